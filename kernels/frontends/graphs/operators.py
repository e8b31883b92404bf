"""ONNX's operators in plain numpy. Their inputs are positional, and their attributes are keywords.

An operand that was an attribute in an older opset has the same name as the input that replaced it. The operators serve
stand-ins, and also the small arrays of sizes from which a model computes its shapes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from math import prod
from typing import TypeAlias

import numpy as np

from shapestride.layout.core import mode_number
from shapestride.layout.errors import LayoutError
from shapestride.layout.nested import as_choice
from shapestride.tensor.storage import Array

from ..tracing.numbers import require_equal

Numbers: TypeAlias = Array | Sequence[int]  # Any of them may be a Size.


def _listed(numbers: Numbers) -> list[int]:
    return list(np.asarray(numbers).reshape(-1).tolist())


def _is(number: object, value: int) -> bool:
    return isinstance(number, int) and number == value


def _range(x: Array, axis: int, start: int | None, stop: int | None, step: int | None = None) -> Array:
    return x[(slice(None),) * mode_number(axis, x.ndim, "axis") + (slice(start, stop, step),)]


def Split(x: Array, split: Numbers | None = None, *, axis: int = 0, num_outputs: int = 0, outputs: int) -> list[Array]:
    length = x.shape[mode_number(axis, x.ndim, "axis")]
    if split is None and not num_outputs:
        return np.split(x, outputs, axis)
    step = (length + outputs - 1) // outputs
    lengths = [*[step] * (outputs - 1), length - step * (outputs - 1)] if split is None else _listed(split)
    if len(lengths) != outputs or num_outputs not in (0, outputs):
        raise LayoutError(f"it cuts {num_outputs or len(lengths)} pieces for {outputs} outputs")
    require_equal(sum(lengths), length, "pieces of {} elements in all are cut from an axis of length {}")
    stops = accumulate(lengths)
    return [_exactly(x, axis, stop - count, count) for stop, count in zip(stops, lengths)]


def _exactly(x: Array, axis: int, start: int, count: int) -> Array:
    """`count` indices of an axis, which must all be there."""
    part = _range(x, axis, start, start + count)
    require_equal(count, part.shape[axis], "{} elements are wanted where an axis has {}")
    return np.broadcast_to(part, [count if n == axis % x.ndim else extent for n, extent in enumerate(x.shape)])


def Reshape(x: Array, shape: Numbers, *, allowzero: int = 0) -> Array:
    extents = _listed(shape)
    if not allowzero:
        if any(_is(extent, 0) for extent in extents[x.ndim :]):
            raise LayoutError(f"the shape {extents} has a 0 where the input has no axis to copy")
        extents = [x.shape[axis] if _is(extent, 0) else extent for axis, extent in enumerate(extents)]
    return x.reshape(extents)


def Flatten(x: Array, *, axis: int = 1) -> Array:
    axis = axis if axis == x.ndim else mode_number(axis, x.ndim, "axis")
    return x.reshape(prod(x.shape[:axis]), prod(x.shape[axis:]))


def Squeeze(x: Array, axes: Numbers | None = None) -> Array:
    return np.squeeze(x, None if axes is None else tuple(_listed(axes)))


def Slice(x: Array, starts: Numbers, ends: Numbers, axes: Numbers | None = None, steps: Numbers | None = None) -> Array:
    count = len(_listed(starts))
    columns = starts, ends, range(count) if axes is None else axes, [1] * count if steps is None else steps
    for start, end, axis, step in zip(*map(_listed, columns), strict=True):
        length = x.shape[mode_number(axis, x.ndim, "axis")]
        # Going backward from before the first element, ONNX takes that element and Python none.
        x = _range(x, axis, np.maximum(start, -length) if step < 0 else start, end, step)
    return x


def Pad(
    x: Array, pads: Numbers, constant_value: Array | None = None, axes: Numbers | None = None, *, mode: str = "constant"
) -> Array:
    mode = as_choice(mode, "the mode", ("constant", "edge", "reflect", "wrap"))
    numbers, counts = list(range(x.ndim)) if axes is None else _listed(axes), _listed(pads)
    if len(counts) != 2 * len(numbers):
        raise LayoutError(f"there are {len(counts)} pads for {len(numbers)} axes")
    has_value = mode == "constant" and constant_value is not None and constant_value.size
    options = {"constant_values": np.reshape(constant_value, ())} if has_value else {}  # type: ignore[arg-type]
    for axis, before, after in zip(numbers, counts, counts[len(numbers) :]):
        widths = [(0, 0)] * x.ndim
        widths[mode_number(axis, x.ndim, "axis")] = np.maximum(before, 0), np.maximum(after, 0)
        # Negative pads crop. Other modes repeat only what that leaves, while constants may be cropped too.
        x = np.pad(x, widths, **options) if mode == "constant" else x  # type: ignore[call-overload]
        cut = np.maximum(-before, 0)
        x = _exactly(x, axis, cut, x.shape[axis] - cut - np.maximum(-after, 0))
        x = x if mode == "constant" else np.pad(x, widths, mode)  # type: ignore[call-overload]
    return x


def Expand(x: Array, shape: Numbers) -> Array:
    wanted = [1] * (x.ndim - len(_listed(shape))) + _listed(shape)
    own = (1,) * (len(wanted) - x.ndim) + x.shape
    return np.broadcast_to(x, [mine if _is(extent, 1) else extent for mine, extent in zip(own, wanted)])


def Tile(x: Array, repeats: Numbers) -> Array:
    if len(_listed(repeats)) != x.ndim:
        raise LayoutError(f"there are {len(_listed(repeats))} repeats for {x.ndim} axes")
    return np.tile(x, _listed(repeats))


def DepthToSpace(x: Array, *, blocksize: int, mode: str = "DCR") -> Array:
    (n, c, h, w), b = x.shape, blocksize
    if as_choice(mode, "the mode", ("DCR", "CRD")) == "DCR":
        blocks = x.reshape(n, b, b, c // (b * b), h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(n, c // (b * b), b, b, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, c // (b * b), h * b, w * b)


def SpaceToDepth(x: Array, *, blocksize: int, mode: str = "DCR") -> Array:
    (n, c, h, w), b = x.shape, blocksize
    order = (0, 3, 5, 1, 2, 4) if as_choice(mode, "the mode", ("DCR", "CRD")) == "DCR" else (0, 1, 3, 5, 2, 4)
    return x.reshape(n, c, h // b, b, w // b, b).transpose(order).reshape(n, c * b * b, h // b, w // b)


def Gather(x: Array, indices: Array, *, axis: int = 0) -> Array:
    if indices.dtype == object and indices.size == 1:  # One size, as in picking the last token.
        picked = np.take(x, indices.reshape(-1)[0], axis)
        first = mode_number(axis, x.ndim, "axis")
        return np.expand_dims(picked, tuple(range(first, first + indices.ndim)))
    return np.take(x, indices, axis)


MOVES: dict[str, Callable[..., object]] = {
    **{each.__name__: each for each in (Split, Reshape, Flatten, Squeeze, Slice, Pad, Expand, Tile, Gather)},
    **{each.__name__: each for each in (DepthToSpace, SpaceToDepth)},
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Transpose": lambda x, *, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(_listed(axes))),
    "Identity": lambda x: x,
}
FREE = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")  # Runtimes do these without touching the data.


def _truncated(a: int, b: int) -> int:
    """ONNX's division of integers, which rounds toward 0."""
    return (np.maximum(a, 0) // abs(b) - np.maximum(-a, 0) // abs(b)) * (1 if not isinstance(b, int) or b > 0 else -1)  # type: ignore[no-any-return]


def _cast(x: Array, *, to: int, **_: int) -> Array:
    if to not in (6, 7):  # ONNX's numbers for int32 and int64.
        raise LayoutError("a dynamic size is cast to a type other than int32 or int64; give the size a value")
    return x


def _elementwise(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *operands: reduce(np.frompyfunc(function, 2, 1), operands)


# What else a model may do to compute a shape from dynamic sizes.
ARITHMETIC: dict[str, Callable[..., object]] = {
    **{name: _elementwise(getattr(operator, name.lower())) for name in ("Add", "Sub", "Mul")},
    "Div": _elementwise(_truncated),
    "Max": _elementwise(np.maximum),
    "Min": _elementwise(np.minimum),
    "Equal": _elementwise(operator.eq),
    "Mod": lambda a, b, *, fmod=0: a - b * _elementwise(_truncated)(a, b) if fmod else a % b,
    "Neg": operator.neg,
    "Where": np.where,
    "Cast": _cast,
    "ReduceProd": lambda x, axes=None, *, keepdims=1, **_: np.prod(x, keepdims=bool(keepdims)),
}


def Shape(x: Array, *, start: int = 0, end: int | None = None) -> Array:
    return np.array(x.shape[start:end], object)


QUESTIONS: dict[str, Callable[..., object]] = {"Shape": Shape, "Size": np.size}
