"""fuse: a numpy function that only moves elements, as one kernel."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence

from shapestride.layout.aliases import Items, ScalarLike
from shapestride.layout.errors import LayoutError, LayoutTypeError, reports_call, wrong_type
from shapestride.layout.limits import MAX_PIECES, check_limit
from shapestride.layout.nested import is_array

from ..buffers import Buffer, as_dimensions
from ..dtypes import DTypeLike, dtype_name
from ..kernel import Kernel
from ..limits import LimitsLike
from .sides import sizes_of
from .tracing.constants import numpy_dtype
from .tracing.numbers import shown
from .tracing.recipes import argument, recipe_of
from .tracing.standins import StandIn, is_traced, strided
from .tracing.strided import Trace


@reports_call
def fuse(
    function: Callable[..., object],
    shapes: Sequence[Items[ScalarLike | str]],
    dtype: DTypeLike,
    *,
    scalars: Sequence[str] = (),
    target: str | None = None,
    limits: LimitsLike = None,
) -> Kernel:
    """A kernel that gives what `function` gives on real arrays, bit for bit, with no buffer between its steps.

    The function is plain numpy, and is called once, with stand-ins. Anything in it that is not a move is refused.
    The outputs are what it returns, `y0`, `y1`, ..., then those of its arguments `x0`, `x1`, ... that it assigns to.

    Args:
        function: It takes an array for each shape, and a keyword for each scalar.
        shapes: A row-major shape for each array, in which a name is a dynamic dimension.
        dtype: The element type of them all, such as "float16".
        scalars: The names of integers from 0 that are given at run time, such as a position.
        target: "gpu", or "cpu" for a software adapter. By default `run` and `bind` go by the adapter.
        limits: A device's limits. By default they are WebGPU's own.

    >>> kernel = fuse(lambda x: np.pad(x.T, 1), [("rows", 2)], "uint8")
    >>> kernel.run(np.array([[1, 2]], "uint8"))[0].tolist()
    [[0, 0, 0], [0, 1, 0], [0, 2, 0], [0, 0, 0]]
    """
    if not callable(function):
        raise wrong_type("the function", "callable", function)
    if not isinstance(shapes, (list, tuple)) or not shapes or not all(map(_is_shape, shapes)):
        raise wrong_type("shapes", "a list with a shape for each argument, such as [(8, 'seq', 64)]", shapes)
    if not isinstance(scalars, (list, tuple)) or not all(isinstance(n, str) and n.isidentifier() for n in scalars):
        raise wrong_type("scalars", "a list of the function's keywords, such as ['pos']", scalars)
    check_limit(len(shapes), MAX_PIECES, "arguments")
    arguments = [Buffer(f"x{number}", "input", as_dimensions(shape)) for number, shape in enumerate(shapes)]
    sizes = sizes_of(arguments)
    arguments = [buffer._replace(shape=tuple(map(sizes.checked_extent, buffer.shape))) for buffer in arguments]
    trace = Trace(sizes, numpy_dtype(dtype_name(dtype)))
    arrays = [StandIn(argument(trace, buffer)) for buffer in arguments]
    keywords = {name: shown(sizes.dimension(name), sizes) for name in scalars}
    _check_call(function, arrays, keywords)
    returned = _flattened(function(*arrays, **keywords))
    results = {f"y{number}": strided(trace, each) for number, each in enumerate(returned)}
    if not results and not trace.writes:
        raise LayoutError("the function neither returns an array nor assigns to one")
    name = getattr(function, "__name__", "")
    shown_shapes = ", ".join(trace.text(buffer.shape) for buffer in arguments[:8]) + ", ..." * (len(arguments) > 8)
    title = f"{name if isinstance(name, str) and name.isidentifier() else 'a function'} of {shown_shapes}"
    return Kernel(recipe_of(title, trace, arguments, results), dtype, target, limits)


def _is_shape(value: object) -> bool:
    return isinstance(value, (list, tuple)) or (is_array(value) and value.ndim == 1 and value.dtype.kind in "iu")


def _check_call(function: Callable[..., object], arrays: Sequence[object], keywords: Mapping[str, object]) -> None:
    try:
        inspect.signature(function).bind(*arrays, **keywords)
    except TypeError as error:
        raise LayoutTypeError(f"the function does not take an array for each shape and the scalars: {error}") from None
    except ValueError:  # Some built-in functions have no signature.
        pass


def _flattened(result: object) -> Iterator[object]:
    """The arrays in what a function returned."""
    if isinstance(result, (list, tuple, Iterator)):
        for number, item in enumerate(result, 1):
            check_limit(number, MAX_PIECES, "pieces")
            yield from _flattened(item)
    elif is_traced(result) or is_array(result):
        yield result
    elif result is not None:
        raise wrong_type("what the function returns", "an array, or a tuple or list of them", result)
