"""split_kernel: a move from each piece of the input to an output."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import SupportsIndex

from shapestride.layout.aliases import Items, Scalar
from shapestride.layout.errors import brief
from shapestride.layout.modes import mode_sizes, row_major
from shapestride.layout.symbols import Sym, symbol
from shapestride.tensor.partitions import axis_and_length
from shapestride.tensor.rules import LIST_RULES, Cuts, one_rule, takes_a_rule

from ..buffers import Buffer, BufferLike, described
from ..dtypes import DTypeLike
from ..index.nodes import Var
from ..kernel import Kernel
from ..limits import LimitsLike
from ..plan.bundles import MOST_COPIES
from ..plan.launch import Each, Let, Name, Rows, Step
from ..plan.numbers import number_of
from ..plan.views import Move, Side
from ..recipes import Part, Recipe, Repeat
from ..sizes import Sizes
from .sides import LENGTH, START, flattened, piece_of, sizes_of

_NUMBER = "range.number"


@takes_a_rule
def split_kernel(
    shape_or_layout: BufferLike,
    dtype: DTypeLike,
    axis: int | None = 0,
    *,
    target: str | None = None,
    limits: LimitsLike = None,
    sizes: Items[SupportsIndex] | None = None,
    num_outputs: int | None = None,
    chunk_size: int | None = None,
    chunks: int | None = None,
    parts: int | None = None,
    sections: int | None = None,
    indices: Items[SupportsIndex] | None = None,
) -> Kernel:
    """A kernel that splits the input `x` into the row-major outputs `y0`, `y1`, ... by one rule.

    Args:
        shape_or_layout: A row-major shape, in which a name is a dynamic dimension; or a layout, Piece or Tensor.
        dtype: The element type, such as "float16".
        axis: The axis to split, or None to flatten first.
        target: "gpu", or "cpu" for a software adapter. By default `run` and `bind` go by the adapter.
        limits: A device's limits. By default they are WebGPU's own.
        sizes: The length of each output. One may be -1, for the rest.
        num_outputs: This many outputs, as in ONNX: the last may be shorter.
        chunk_size: Outputs of this length, as in `torch.split`.
        chunks: At most this many outputs, as in `torch.chunk`.
        parts: This many outputs that differ by at most 1, as in `numpy.array_split`.
        sections: This many equal outputs, as in `numpy.split`.
        indices: The cut points, as in `numpy.split`.

    >>> kernel = split_kernel(("batch", 5), "float16", -1, sizes=[3, 2])
    >>> [buffer["shape"] for buffer in kernel.manifest(batch=2)["buffers"]]
    [[2, 5], [2, 3], [2, 2]]
    """
    rule = one_rule(locals())
    source, whole = described("x", "input", shape_or_layout)
    whole = flattened(source, whole) if axis is None else whole
    axis, length = axis_and_length(whole.layout, axis)
    shown = whole.layout if source.flat else brief(source.shape)
    title = f"split {shown} on axis {axis} by {rule.name}={brief(rule.argument)}"

    def output(name: str, start: Scalar, count: Scalar) -> tuple[Buffer, Move]:
        piece = piece_of(whole, axis, start, count)
        shape = mode_sizes(piece.layout) if axis is not None else (count,)
        return Buffer(name, "output", shape), Move(piece, Side(name, row_major(shape)))

    dynamic = sizes_of([source])
    count, piece = cuts = rule.cuts(length, dynamic)
    if isinstance(length, Sym) and not (isinstance(count, int) and count <= MOST_COPIES):
        template, move = output("y", symbol(START), symbol(LENGTH))
        repeat = Repeat(template, Name("y", Var(_NUMBER)), _loop(cuts, rule.name in LIST_RULES, dynamic))
        return Kernel(Recipe(title, [source], [Part([move])], dynamic, repeat), dtype, target, limits)
    ranges = list(map(piece, range(count)))
    if isinstance(length, Sym):  # With a symbol for each, one set of shaders serves all ways to cut a row.
        ranges = [
            (dynamic.define(f"{START}{n}", start), dynamic.define(f"{LENGTH}{n}", count))
            for n, (start, count) in enumerate(ranges)
        ]
    buffers, moves = zip(*(output(f"y{number}", *each) for number, each in enumerate(ranges)))
    return Kernel(Recipe(title, [source, *buffers], [Part(moves)], dynamic), dtype, target, limits)


def _loop(cuts: Cuts, listed: bool, sizes: Sizes) -> Callable[[list[Step]], Step]:
    """Many outputs along a dynamic axis are all one move, done in a loop, so that even their number may change."""
    if listed:
        rows = [(number, *map(number_of, cuts.piece(number))) for number in range(cuts.outputs)]
        return partial(Rows, (_NUMBER, START, LENGTH), rows)
    outside = dict(sizes.derived)
    for name, value in zip((START, LENGTH), cuts.piece(symbol(_NUMBER))):
        sizes.define(name, value)
    inside = [Let(name, value) for name, value in sizes.derived.items() if name not in outside]
    sizes.derived = outside
    return lambda body: Each(_NUMBER, number_of(cuts.outputs), 1, [*inside, *body])
