"""What the front ends share: pieces of a buffer, and the sizes that are dynamic."""

from __future__ import annotations

from math import prod

from shapestride.layout.aliases import Scalar
from shapestride.layout.composed import symbols_of
from shapestride.layout.modes import row_major
from shapestride.layout.symbols import names_in
from shapestride.tensor.partitions import range_key
from shapestride.tensor.slicing import take

from ..buffers import Buffer, check_start
from ..plan.views import Side
from ..sizes import Sizes

# The range of a piece along a dynamic axis. No dimension can have these names.
START, LENGTH = "range.start", "range.length"


def flattened(buffer: Buffer, side: Side) -> Side:
    """`side` for `axis=None`. A shape flattens row-major; a layout's own index order already serves."""
    return side if buffer.flat else Side(buffer.name, row_major((prod(buffer.shape),)))


def piece_of(whole: Side, axis: int | None, start: Scalar, count: Scalar) -> Side:
    layout, offset = take(whole.layout, range_key(whole.layout, axis, start, count), keepdims=True)
    return Side(whole.buffer, layout, whole.offset + offset)


def sizes_of(buffers: list[Buffer]) -> Sizes:
    """The sizes that these buffers depend on. A layout's symbols are positive, as its length assumes."""
    sizes = Sizes()
    for buffer in buffers:
        for name in sorted(name for extent in (*buffer.shape, buffer.offset or 0) for name in names_in(extent)):
            sizes.dimension(name)
        for name in symbols_of(buffer.layout) if buffer.layout else ():
            sizes.dimension(name, 1)
        if buffer.layout and buffer.offset is not None:
            check_start(sizes, buffer.layout, buffer.offset, buffer.role)
    return sizes
