"""Thread partitions: which block, thread and value each element of a tensor belongs to."""

from __future__ import annotations

from math import gcd, prod
from typing import TYPE_CHECKING, NamedTuple

from shapestride.algebra.dealing import as_numbering, dealt, make_layout_tv
from shapestride.algebra.inverses import right_inverse
from shapestride.algebra.merging import coalesce
from shapestride.layout.aliases import CoordLike, Scalar, ShapeLike
from shapestride.layout.basis import component
from shapestride.layout.composed import AnyLayout, as_concrete, as_layout, offset_of
from shapestride.layout.coordinates import idx2crd
from shapestride.layout.core import Layout, flat_of, size_of
from shapestride.layout.display import Displayed, shown_by
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.flat import modes_of
from shapestride.layout.locate import locate
from shapestride.layout.modes import make_identity_layout, make_layout, make_ordered_layout, mode_sizes
from shapestride.layout.nested import as_integer, as_nested, as_shape, outward, product, text, top_modes
from shapestride.layout.symbols import Sym, ceil_div

if TYPE_CHECKING:
    from .storage import Array


class Owner(NamedTuple):
    """Who holds an element."""

    block: int
    thread: int
    value: int


class ThreadPartition(Displayed):
    """A tensor's layout cut into block tiles, and each tile dealt out to threads in vectors.

    Attributes:
        layout: The tensor's layout.
        tile: The extent of a block's tile along each mode.
        tv: From (thread, value) to a column-major index in the tile. Each vector's values are consecutive.
        vector: The values in a vector.
        coordinates: From (block, thread, value) to a coordinate of the tensor, which is past its edge for padding.
        ragged: The modes that can overrun.
    """

    def __init__(
        self, layout: AnyLayout, tile: ShapeLike, threads: Layout | ShapeLike, vector: Layout | ShapeLike = 1
    ) -> None:
        self.layout = as_layout(layout)
        if layout.paths:
            raise LayoutError("the layout gives coordinates, and offsets are needed here")
        self._sizes = mode_sizes(layout)
        self.tile = _extents(tile, len(self._sizes), "the tile")
        order = _contiguous_first(layout.core)
        values = _value_layout(vector, order)
        one_pass, tv = make_layout_tv(_thread_layout(threads, self.tile, mode_sizes(values), order), values)
        if len(one_pass) > len(self.tile) or any(whole % part for whole, part in zip(self.tile, one_pass)):
            raise LayoutError(
                f"the threads and their vectors cover {text(one_pass)}, which does not divide {text(self.tile)}"
            )
        (thread_mode, vector_mode), repeats = dealt(Layout(self.tile), one_pass, tv)
        self.vector = int(size_of(values))
        self.tv = make_layout(thread_mode, coalesce(make_layout(vector_mode, repeats)))
        shares, blocks = dealt(make_identity_layout(self._sizes), self.tile, self.tv)
        self.coordinates = make_layout(blocks, *shares)
        self.ragged = tuple(mode for mode, (size, extent) in enumerate(zip(self._sizes, self.tile)) if size % extent)

    @property
    def blocks(self) -> tuple[Scalar, ...]:
        """The number of tiles along each mode. Blocks are numbered with the first mode running fastest."""
        return tuple(outward(ceil_div(size, extent)) for size, extent in zip(self._sizes, self.tile))

    def addresses(self, block: ShapeLike, thread: int | None = None) -> Array:
        """The offset of each value of a thread or, with a row each, of every thread. See `mask` for the padding.

        Args:
            block: The block's number, or its coordinate.
            thread: A thread of the block, or None for all.
        """
        position = self._position(block, thread)
        self.layout.core(tuple(0 * index for index in position))  # Refuses offsets too wide for arrays.
        offsets: Array = offset_of(self.layout, position)
        return offsets

    def mask(self, block: ShapeLike, thread: int | None = None) -> Array:
        """For each of `addresses`, whether its coordinate is inside the tensor.

        Args:
            block: The block's number, or its coordinate.
            thread: A thread of the block, or None for all.
        """
        import numpy as np

        inside: Array = np.all(
            [index < size for index, size in zip(self._position(block, thread), self._sizes)], axis=0
        )
        return inside

    def owner(self, coord: CoordLike) -> Owner:
        """The block, thread and value of the element at `coord`.

        Args:
            coord: An index or a coordinate of the tensor.
        """
        modes = idx2crd(coord, as_concrete(self.layout))
        position = [Layout(mode)(part) for mode, part in zip(top_modes(self.layout.shape), top_modes(modes))]
        block = Layout(self.blocks)([index // extent for index, extent in zip(position, self.tile)])
        place = Layout(self.tile)([index % extent for index, extent in zip(position, self.tile)])
        value, thread = divmod(right_inverse(self.tv)(place), mode_sizes(self.tv)[0])
        return Owner(block, thread, value)

    def code(self, language: str, prefix: str = "", *, by_mode: bool = False) -> str:
        """The functions `offset(block, thread, value)` and `in_bounds(...)`.

        Symbols follow those parameters, in alphabetical order. The guard tests only the modes that can overrun.

        Args:
            language: "wgsl", "c", "cuda", "python" or "triton".
            prefix: What goes before the names of the functions.
            by_mode: Whether to take `block0`, `block1`, ... in place of `block`.
        """
        return shown_by("kernels.code.partitions", self, language, prefix, by_mode)

    def _position(self, block: ShapeLike, thread: int | None) -> list[Array]:
        import numpy as np

        as_concrete(self.layout)
        threads, values = map(np.arange, mode_sizes(self.tv))
        block = as_nested(block, lambda index: as_integer(index, "the block"))
        wanted = threads[:, None] if thread is None else as_integer(thread, "the thread")
        steps = locate((block, wanted, values), self.coordinates._shape, self.coordinates._stride)
        shape = np.broadcast_shapes(np.shape(wanted), values.shape)
        return [np.broadcast_to(component(steps, (mode,)), shape) for mode in range(len(self.tile))]

    def __repr__(self) -> str:
        return f"{self.layout} in tiles of {text(self.tile)}, with (thread, value) layout {self.tv}"


@reports_call
def thread_partition(
    layout: AnyLayout, tile: ShapeLike, threads: Layout | ShapeLike, vector: Layout | ShapeLike = 1
) -> ThreadPartition:
    """Cut `layout` into block tiles, and deal each tile out to threads in vectors.

    The threads and their vectors must divide the tile, but the tile need not divide the tensor.

    Args:
        layout: The tensor's layout.
        tile: The shape of a block's tile.
        threads: A count, a shape, or a layout from a position to a thread.
        vector: What a thread moves at once: a width along the most contiguous mode, a shape or a layout.

    >>> plan = thread_partition(row_major((1000, 520)), (128, 64), 256, 8)
    >>> plan.blocks, plan.owner((999, 519)), int(plan.mask((7, 8)).sum())
    ((8, 9), Owner(block=71, thread=56, value=31), 832)
    """
    return ThreadPartition(layout, tile, threads, vector)


def _extents(value: object, rank: int, what: str) -> tuple[int, ...]:
    extents = tuple(as_integer(product(mode), f"each extent of {what}", 1) for mode in top_modes(as_shape(value)))
    if not 0 < len(extents) <= rank:
        raise LayoutError(f"{what} {text(extents)} must have from 1 to {rank} modes, as the tensor has {rank}")
    return extents + (1,) * (rank - len(extents))


def _contiguous_first(layout: Layout) -> list[int]:
    """The order of each top-level mode by its first stride, from the smallest: (1, 0) for a row-major matrix."""

    def distance(mode: int) -> tuple[bool, float]:
        step = next((stride for _, stride in modes_of(flat_of(layout[mode]))), 0)
        return (True, 0) if not step else (False, float("inf") if isinstance(step, Sym) else abs(step))

    order = sorted(range(len(layout)), key=distance)
    return [order.index(mode) for mode in range(len(layout))]


def _value_layout(vector: Layout | ShapeLike, order: list[int]) -> Layout:
    if isinstance(vector, Layout):
        return as_numbering(vector, "the value layout")
    if isinstance(vector, (tuple, list)):
        return make_ordered_layout(_extents(vector, len(order), "the vector"), order)
    return Layout([as_integer(vector, "the vector width", 1) if rank == 0 else 1 for rank in order])


def _thread_layout(
    threads: Layout | ShapeLike, tile: tuple[int, ...], vector: tuple[int, ...], order: list[int]
) -> Layout:
    """A shape or a count of threads is laid out along the contiguous mode first, so that neighbours coalesce."""
    if isinstance(threads, Layout):
        return threads
    if isinstance(threads, (tuple, list)):
        return make_ordered_layout(_extents(threads, len(order), "the thread shape"), order)
    left = as_integer(threads, "the threads", 1)
    vector = vector + (1,) * len(tile)
    shape = [1] * len(tile)
    for mode in sorted(range(len(tile)), key=order.__getitem__):
        shape[mode] = gcd(left, tile[mode] // vector[mode] or 1)
        left //= shape[mode]
    if left != 1:
        raise LayoutError(
            f"{threads} threads do not divide the {prod(tile) // prod(vector)} vectors of a tile {text(tile)}"
        )
    return make_ordered_layout(shape, order)
