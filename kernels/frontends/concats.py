"""concat_kernel: a move from each input to its piece of the output."""

from __future__ import annotations

from collections.abc import Sequence

from shapestride.layout.core import mode_number, size_of
from shapestride.layout.errors import LayoutError, brief, reports_call, wrong_type
from shapestride.layout.limits import MAX_OUTPUTS, check_limit
from shapestride.layout.modes import mode_sizes

from ..buffers import BufferLike, described
from ..dtypes import DTypeLike
from ..kernel import Kernel
from ..limits import LimitsLike
from ..plan.views import Move
from ..recipes import Part, Recipe
from .sides import flattened, piece_of, sizes_of


@reports_call
def concat_kernel(
    shapes: Sequence[BufferLike],
    dtype: DTypeLike,
    axis: int | None = 0,
    *,
    target: str | None = None,
    limits: LimitsLike = None,
) -> Kernel:
    """A kernel that joins the inputs `x0`, `x1`, ... along `axis` into the row-major output `y`.

    Args:
        shapes: A shape, layout, Piece or Tensor for each input, as for `split_kernel`.
        dtype: The element type, such as "float16".
        axis: The axis to join along, or None to flatten first.
        target: "gpu", or "cpu" for a software adapter. By default `run` and `bind` go by the adapter.
        limits: A device's limits. By default they are WebGPU's own.

    >>> concat_kernel([(2, 3), (2, 2)], "uint8", 1).manifest()["buffers"][-1]["shape"]
    [2, 5]
    """
    if not isinstance(shapes, (list, tuple)) or not shapes:
        raise wrong_type("shapes", "a list of one or more shapes or layouts", shapes)
    check_limit(len(shapes), MAX_OUTPUTS, "inputs")
    inputs = [described(f"x{number}", "input", shape) for number, shape in enumerate(shapes)]
    sides = [flattened(buffer, side) if axis is None else side for buffer, side in inputs]
    sizes = [mode_sizes(side.layout) if axis is not None else (size_of(side.layout),) for side in sides]
    mode = mode_number(0 if axis is None else axis, len(sizes[0]), "axis")
    before, after = sizes[0][:mode], sizes[0][mode + 1 :]
    for number, shape in enumerate(sizes):
        if len(shape) != len(sizes[0]) or (shape[:mode], shape[mode + 1 :]) != (before, after):
            raise LayoutError(
                f"input {number} has the shape {brief(shape)}, which differs from {brief(sizes[0])} off axis {mode}"
            )
    lengths = [shape[mode] for shape in sizes]
    buffers = [buffer for buffer, _ in inputs]
    dynamic = sizes_of(buffers)
    *starts, total = dynamic.starts(lengths)
    result, whole = described("y", "output", (*before, total, *after))
    moves = [Move(side, piece_of(whole, mode, start, length)) for side, start, length in zip(sides, starts, lengths)]
    recipe = Recipe(f"concat {brief(sizes)} on axis {mode}", [*buffers, result], [Part(moves)], dynamic)
    return Kernel(recipe, dtype, target, limits)
