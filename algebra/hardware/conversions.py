"""What it takes to go from one thread-value layout of a tile to another."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapestride.layout.aliases import ShapeLike
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_concrete
from shapestride.layout.core import Layout, leaf_modes, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.limits import MAX_POINTS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_integer, text, weights_of

from ..dealing import thread_count
from ..fitting import infer_layout
from ..inverses import left_inverse
from .accesses import Integers
from .bit_matrices import from_bit_matrix


class Moves(NamedTuple):
    """How many of the destination's values cross each thing. A value counts once, for the widest that it crosses."""

    nothing: int
    registers: int
    lanes: int
    warps: int


@dataclass(frozen=True)
class Conversion(Displayed):
    """`needs` is the least that data must cross: "nothing", "registers", "lanes" or "warps".

    `sources[thread, value]` is the index of `src` that the destination's value is best taken from, and `crossed` has
    the position in `moves` of what it then crosses. `tile` is the tile's shape, if that was given.
    """

    needs: str
    moves: Moves
    src: AnyLayout = field(repr=False)
    dst: AnyLayout = field(repr=False)
    lanes: int = field(repr=False)
    tile: tuple[int, ...] | None = field(repr=False)
    sources: Integers = field(repr=False, compare=False)
    crossed: Integers = field(repr=False, compare=False)

    @cached_property
    def source(self) -> AnyLayout | None:
        """`sources` as a layout, so that src(source(thread, value)) = dst(thread, value), or None if it is none."""
        table = self.sources
        bases = [[line[1 << bit] for bit in range(len(line).bit_length() - 1)] for line in (table[:, 0], table[0])]
        attempts: list[Callable[[], AnyLayout]] = [
            lambda: infer_layout(table),
            lambda: from_bit_matrix(bases),
            lambda: ComposedLayout(left_inverse(self.src), 0, self.dst),
        ]
        for attempt in attempts:
            with suppress(LayoutError):
                if np.array_equal((layout := attempt()).offsets(), table.ravel("F")):
                    return layout
        return None

    def source_of(self, thread: int, value: int) -> tuple[int, int]:
        """The source's (thread, value) that a value of the destination comes from.

        Args:
            thread: The destination's thread.
            value: The number of its value.
        """
        index = self.sources.ravel("F")[Layout(self.sources.shape)(thread, value)]
        held, holder = divmod(int(index), thread_count(self.src))
        return holder, held

    @property
    def verdict(self) -> str:
        """The answer in one line."""
        if self.needs == "nothing":
            return "needs nothing: every value is in place"
        counts = [f"{count:,} change {kind[:-1]}" for kind, count in zip(Moves._fields[1:], self.moves[1:]) if count]
        return f"needs {self.needs}: of {self.sources.size:,} values, {', '.join(reversed(counts))}"

    def __str__(self) -> str:
        if self.needs == "nothing":
            return self.verdict
        thread, value = map(int, np.unravel_index(self.crossed.argmax(), self.crossed.shape))
        holder, held = self.source_of(thread, value)
        lines = [self.verdict, f"  for example, T{thread} V{value} comes from T{holder} V{held}"]
        return "\n".join(lines + [f"  source: {self.source}"] * (self.source is not None))


@reports_call
def conversion(src: AnyLayout, dst: AnyLayout, lanes: int = 32, *, tile: ShapeLike | None = None) -> Conversion:
    """Who must exchange what with whom, so that threads which hold a tile as `src` says come to hold it as `dst` says.

    An element that several threads hold is taken from the nearest. The two must hold the same elements.

    Args:
        src: A layout from (thread, value) to an index in the tile. Any further modes are further values.
        dst: Another such.
        lanes: The threads in a warp.
        tile: The tile's shape, for the picture.

    >>> conversion(Layout((32, 2), (2, 1)), Layout((32, 2), (1, 32)))
    Conversion(needs='lanes', moves=Moves(nothing=2, registers=0, lanes=62, warps=0))
    """
    lanes = min(as_integer(lanes, "lanes", 1), MAX_POINTS)
    held, wanted = _elements(src, "the source"), _elements(dst, "the destination")
    count = 1 + int(max(held.max(), wanted.max()))
    check_limit(count, 4 * MAX_POINTS, "elements in a tile")
    shape = None if tile is None else mode_sizes(as_concrete(Layout(tile), "the tile"))
    if shape is not None and prod(shape) < count:
        raise LayoutError(f"the index {count - 1} is outside the tile {text(shape)}")

    # Where the source repeats itself, each value is taken from the copy that has its own place in the repeats.
    repeats = _repeats(src).reshape(held.shape).astype(np.int32)
    firsts = np.flatnonzero(repeats.ravel() == 0)
    holders = np.full(count, -1, np.int32)  # Narrow integers take half the time.
    holders[held.ravel()[firsts]] = firsts
    _check_same_elements(holders >= 0, wanted)
    values, threads = _places(wanted)
    sources = holders.take(wanted) + repeats.take(values[:, 0], 0, mode="wrap").take(threads % thread_count(src), 1)
    crossed = _crossed(sources, thread_count(src), lanes)

    # That is the nearest copy, unless the source has other copies too, or its repeats straddle the warps.
    uneven = thread_count(src).bit_count() > 1 or lanes.bit_count() > 1
    if np.count_nonzero(holders >= 0) < len(firsts) or (uneven and len(firsts) < held.size):
        for others in _neighbours(held, wanted):
            further = np.where(held.ravel()[others] == wanted, _crossed(others, thread_count(src), lanes), crossed)
            sources, crossed = np.where(further < crossed, others, sources), np.minimum(further, crossed)
    moves = Moves(*(int(np.count_nonzero(crossed == kind)) for kind in range(4)))
    return Conversion(Moves._fields[crossed.max()], moves, src, dst, lanes, shape, sources.T, crossed.T)


def _elements(layout: AnyLayout, what: str) -> Integers:
    """A row for each value, with a column for each thread."""
    if not size_of(as_concrete(layout, what)):
        raise LayoutError(f"{what} is empty")
    check_limit(size_of(layout), MAX_POINTS, "values in a conversion")
    elements = layout.offsets().reshape(-1, thread_count(layout))
    if elements.min() < 0:
        raise LayoutError(f"{what} gives the index {elements.min()}, and a tile's start at 0")
    return elements


def _repeats(layout: AnyLayout) -> Integers:
    """For each index, the part of it that lies along modes of stride 0."""
    extents, strides = zip(*leaf_modes(layout.core), (1, 0))
    return Layout(extents, [weight * (not stride) for weight, stride in zip(weights_of(extents), strides)]).offsets()


def _check_same_elements(in_source: NDArray[np.bool_], wanted: Integers) -> None:
    in_destination = np.zeros_like(in_source)
    in_destination[wanted] = True
    if (differing := in_source != in_destination).any():
        index = differing.argmax()
        raise LayoutError(
            f"these are not layouts of one tile: the source holds {in_source.sum()} elements and the destination "
            f"{in_destination.sum()}, and only the {'source' if in_source[index] else 'destination'} has index {index}"
        )


def _places(table: Integers) -> tuple[Integers, Integers]:
    """The value of each row, as a column, and the thread of each column."""
    return np.arange(len(table), dtype="int32")[:, None], np.arange(table.shape[1], dtype="int32")


def _crossed(sources: Integers, source_threads: int, lanes: int) -> Integers:
    """What each value crosses on its way from `sources`, as a position in `Moves`."""
    values, threads = _places(sources)
    held = sources // source_threads
    holders = sources - held * source_threads
    other_thread = holders != threads
    other_place, other_warp = other_thread | (held != values), holders // lanes != threads // lanes
    result: Integers = other_place.astype(np.int8) + other_thread + other_warp
    return result


def _neighbours(held: Integers, wanted: Integers) -> list[Integers]:
    """For each wanted value, the two held ones beside it in the order of (element, thread, value).

    If its own register, thread or warp holds the element, then one of those two is in it.
    """
    value_bits, thread_bits = (max(lengths).bit_length() for lengths in zip(held.shape, wanted.shape))
    check_limit(1 << value_bits + thread_bits, 2**38, "pairs of a thread and a value")

    def keys(elements: Integers) -> Integers:
        values, threads = _places(elements)
        result: Integers = (elements << thread_bits | threads) << value_bits | values
        return result

    ordered = np.sort(keys(held), axis=None)
    after = np.searchsorted(ordered, keys(wanted))
    found = [ordered.take(each, mode="clip") for each in (after, after - 1)]
    return [(key % (1 << value_bits)) * held.shape[1] + (key >> value_bits) % (1 << thread_bits) for key in found]
