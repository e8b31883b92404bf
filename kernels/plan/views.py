"""What the planner copies between: a flat layout at an offset in a buffer, aligned with the other side's."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from shapestride.algebra.divides import zipped_divide
from shapestride.algebra.merging import coalesce
from shapestride.algebra.pairs import alignment, coalesce_together, common_modes, mode_order
from shapestride.layout.aliases import Mode, Scalar
from shapestride.layout.composed import AnyLayout, ComposedLayout, stages_of, symbols_of
from shapestride.layout.core import Layout, leaf_modes
from shapestride.layout.errors import LayoutError, UnprovedError
from shapestride.layout.modes import select
from shapestride.layout.nested import outward
from shapestride.layout.swizzle import Swizzle
from shapestride.layout.symbols import content, evaluate, proved_from_zero
from shapestride.tensor.partitions import Piece

WORD, VECTOR, SECTOR = 4, 16, 32  # Bytes: what a shader moves, the most it moves at once, and what memory serves.


class Fill(str):
    """What stands for a source buffer whose every element is one constant. `words` are a vector of that."""

    words: tuple[int, ...]

    @classmethod
    def of(cls, element: bytes) -> Fill:
        """The fill for an element's little-endian bytes."""
        fill = cls(f"0x{element[::-1].hex()}")
        fill.words = struct.unpack("<4I", element * (VECTOR // len(element)))
        return fill


class Side(NamedTuple):
    """One end of a move: the elements of `buffer` at `offset + layout(i)`."""

    buffer: str
    layout: AnyLayout
    offset: Scalar = 0


class Move(NamedTuple):
    """Element i of `source` goes to element i of `target`.

    `ordered` vouches that the layouts are flat and alike, and that each of the target's modes steps past all that
    those before it reach. With symbols, that may be more than the layout itself shows.
    """

    source: Side
    target: Side
    ordered: bool = False


def guess(number: Scalar, large: int = 4099) -> int:
    """A number, with every symbol taken to be large."""
    return int(evaluate(number, lambda _: large))


def flat_layout(modes: Iterable[Mode]) -> Layout:
    """The layout with these (extent, stride) modes, or with one of extent 1 if there are none."""
    return _flat_layout(tuple(modes) or ((1, 0),))


# The thousands of outputs that a split may have are all taken apart and put together alike.
@lru_cache(maxsize=256)
def _flat_layout(modes: tuple[Mode, ...]) -> Layout:
    return Layout(*zip(*modes))


@lru_cache(maxsize=256)
def _extents_and_strides(layout: Layout) -> tuple[tuple[Scalar, ...], ...]:
    return tuple(zip(*leaf_modes(layout)))


class View(NamedTuple):
    """The elements `offset + layout(c)` of a buffer, for a flat layout.

    A composed layout ends in `then`, a function of one index. Its elements are `origin + then(offset + layout(c))`.
    """

    buffer: str
    layout: Layout
    offset: Scalar
    then: AnyLayout | None = None
    origin: Scalar = 0

    @property
    def modes(self) -> list[Mode]:
        return list(zip(*_extents_and_strides(self.layout)))

    @property
    def extents(self) -> tuple[Scalar, ...]:
        return _extents_and_strides(self.layout)[0]

    @property
    def strides(self) -> tuple[Scalar, ...]:
        return _extents_and_strides(self.layout)[1]

    @property
    def granule(self) -> int:
        """The length of the aligned runs that `then` keeps whole, or 0 if there is nothing to break them."""
        run = content(self.origin)
        for function, offset in stages_of(self.then) if self.then else ():
            run = gcd(run, offset, 1 << function.base if isinstance(function, Swizzle) else _run_of(function))
        return run

    def with_modes(self, modes: Iterable[Mode]) -> View:
        return self._replace(layout=flat_layout(modes))

    def restricted(self, mode: int, start: Scalar, count: Scalar) -> View:
        """The part with `count` coordinates from `start` in one mode."""
        modes = self.modes
        stride = modes[mode][1]
        modes[mode] = count, stride
        return self._replace(layout=flat_layout(modes), offset=self.offset + start * stride)

    def reversed(self, mode: int) -> View:
        """The same elements, with one mode running the other way."""
        modes = self.modes
        extent, stride = modes[mode]
        modes[mode] = extent, -stride
        return self._replace(layout=flat_layout(modes), offset=self.offset + (extent - 1) * stride)

    def divided(self, tile: Sequence[Scalar]) -> tuple[View, View]:
        """The first tile, and the first element of every tile. The last tiles may overrun."""
        inside, across = zipped_divide(self.layout, tuple(tile))
        return self._replace(layout=inside), self._replace(layout=across)

    def map(self, function: Callable[[Scalar], Scalar]) -> View:
        """The view with `function` applied to each of its numbers."""
        layout = self.layout.map_scalars(function)
        return View(self.buffer, layout, function(self.offset), self.then, function(self.origin))

    def side(self) -> Side:
        """A plain view as one end of a move."""
        return Side(self.buffer, self.layout, self.offset)

    def piece(self) -> Piece:
        """The view as users see it."""
        if self.then is None:
            return Piece(self.layout, outward(self.offset))
        return Piece(self.then.sliced(lambda _: (self.layout, self.offset))[0], outward(self.origin))

    def __str__(self) -> str:
        return "{} at {}".format(*self.piece()) if self.then else f"{self.layout} at {self.offset}"


def _run_of(layout: Layout) -> int:
    (extent, stride), *rest = leaf_modes(coalesce(layout))
    return gcd(extent, alignment(flat_layout(rest))) if stride == 1 else 1


def coalesced(views: Sequence[View]) -> list[View]:
    """Views of one shape, with their modes merged wherever they merge in all."""
    layouts = coalesce_together(*(view.layout for view in views))
    return [view._replace(layout=layout) for view, layout in zip(views, layouts)]


class Copy(NamedTuple):
    """Two views of one shape, with modes in the order of the target, and elements of `width` bytes.

    It is `ordered` if the target's addresses rise with the index, so that elements that share a word are neighbours.
    """

    source: View
    target: View
    width: int
    ordered: bool

    @property
    def views(self) -> tuple[View, View]:
        return self.source, self.target

    @property
    def extents(self) -> tuple[Scalar, ...]:
        return self.target.extents

    @property
    def is_plain(self) -> bool:
        return self.source.then is None and self.target.then is None

    @property
    def has_run(self) -> bool:
        """Whether the first mode is contiguous on both sides."""
        return self.source.strides[0] == self.target.strides[0] == 1

    @property
    def run_bytes(self) -> int:
        """The bytes that are known to lie together on both sides."""
        run = self.extents[0]
        return self.width * (run if self.is_plain and self.has_run and isinstance(run, int) else 1)

    def each(self, function: Callable[[View], View]) -> Copy:
        """The copy with `function` applied to both views."""
        return Copy(function(self.source), function(self.target), self.width, self.ordered)

    def map(self, function: Callable[[Scalar], Scalar]) -> Copy:
        return self.each(lambda view: view.map(function))

    def restricted(self, mode: int, start: Scalar, count: Scalar) -> Copy:
        return self.each(lambda view: view.restricted(mode, start, count))

    def coalesced(self) -> Copy:
        source, target = coalesced(self.views)
        return Copy(source, target, self.width, self.ordered)

    def with_run(self) -> Copy:
        """The copy with a contiguous first mode, even if that is one element, so that neighbours' modes line up."""
        return self if self.has_run else self.each(lambda view: view.with_modes([(1, 1), *view.modes]))


def aligned(move: Move, width: int) -> Copy:
    """A move over the modes that its two layouts have in common."""

    def placed(view: View, side: Side) -> View:
        if view.then is None:
            return View(side.buffer, view.layout, view.offset + side.offset)
        return view._replace(buffer=side.buffer, origin=side.offset)

    copy = _aligned_layouts(move.source.layout, move.target.layout, width, move.ordered)
    return Copy(placed(copy.source, move.source), placed(copy.target, move.target), width, copy.ordered)


@lru_cache(maxsize=256)  # The outputs of a split have few layouts between them.
def _aligned_layouts(source: AnyLayout, target: AnyLayout, width: int, ordered: bool) -> Copy:
    try:
        cores = common_modes(source.core, target.core)
    except LayoutError:  # Then the source is a function of the index that the target's coordinate stands for.
        source = ComposedLayout(source, 0, Layout(tuple(extent for extent, _ in leaf_modes(target.core))))
        cores = common_modes(source.core, target.core)
    copy = Copy(_view(source, cores[0]), _view(target, cores[1]), width, False)
    for mode, stride in enumerate(copy.target.strides):
        if stride < 0:
            copy = copy.each(lambda view: view.reversed(mode))  # noqa: B023
    if ordered:
        return copy.coalesced()._replace(ordered=True)
    order = mode_order(copy.target.layout)
    copy = copy.each(lambda view: view._replace(layout=select(view.layout, order))).coalesced()
    return copy._replace(ordered=copy.target.then is None and gaps_exceed(copy.target.modes, 0))


def _view(layout: AnyLayout, core: Layout) -> View:
    core = flat_layout(leaf_modes(core))
    if isinstance(layout, Layout):
        return View("", core, 0)
    offset = stages_of(layout)[0][1]
    then = layout.sliced(lambda _: (Layout(1, 1), -offset))[0]
    if symbols_of(then):
        raise LayoutError(
            f"the modes of {layout} must cut those of the other layout evenly for all values of the symbols"
        )
    return View("", core, offset, then)


def gaps_exceed(modes: Sequence[Mode], distance: int, first: int = 0) -> bool:
    """Whether each step in the modes from `first` lands more than `distance` past all that the earlier modes reach.

    The modes are a target's, so they are known to give no element twice. A symbol may be 0, unless it is an extent.
    """
    if not distance and len(modes) <= 2 and modes[0][1] == 1:
        return True
    positive = {str(extent // (content(extent) or 1)) for extent, _ in modes}
    with suppress(UnprovedError):
        return all(
            extent == 1 or proved_from_zero(stride - span(modes[:mode]) - distance - 1, positive)
            for mode, (extent, stride) in enumerate(modes)
            if mode >= first
        )
    return False


def span(modes: Iterable[Mode]) -> Scalar:
    """The distance from the least offset of the modes to the greatest."""
    return sum((extent - 1) * abs(stride) for extent, stride in modes)
