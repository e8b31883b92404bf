"""A tile staged in workgroup memory, so that warps read runs of the source and write runs of the target.

The source's words are staged as they are. Each thread then collects whole target words from them. Threads are dealt
from the start of a sector, so that no two warps ask for the same one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import NamedTuple

from shapestride.layout.aliases import Scalar
from shapestride.layout.core import Layout, leaf_modes
from shapestride.layout.modes import make_layout
from shapestride.layout.symbols import ceil_div

from ...index.nodes import Const, Expr, all_of, as_expr, maximum, minimum
from ..builder import FALSE, Builder, word_named
from ..statements import Array, Barrier, Extract, Insert, Merge, Store
from ..views import SECTOR, VECTOR, WORD, View, flat_layout, guess
from .base import Binding, Method, Owners
from .padding import Memory, rotated
from .tiles import Runs, starts_of
from .words import element_at

_WORDS = VECTOR // WORD


class _Slot(NamedTuple):
    """One thread's access to a run. The run's elements are at `lead` up to `end`, counted like `place`."""

    row: list[Expr]
    at: Expr
    place: Expr
    lead: Expr
    end: Expr


class Staged(Method):
    """One side is a single view. Several views on the other lie side by side along its first mode, in one tile.

    A word that the runs of two tiles share is left to `Seams`.
    """

    title = "each tile is staged in workgroup memory"

    def __init__(self, sources: Sequence[Runs], targets: Sequence[Runs], memory: Memory) -> None:
        self.sources, self.targets, self.memory = sources, targets, memory
        self.whole = sources[0] if len(sources) == 1 else targets[0]
        self._width, self._per_word = self.whole.width, WORD // self.whole.width
        self._tile = Array("tile", 1, "workgroup", memory.length)

    def bindings(self) -> list[Binding]:
        reads = [Binding(runs.view.buffer, VECTOR, "read") for runs in self.sources]
        return reads + [Binding(runs.view.buffer, runs.store_unit, "write") for runs in self.targets]

    def groups(self, lanes: int) -> Scalar:
        return prod(self.whole.across.extents)

    def steps(self) -> list[tuple[str, View | Layout]]:
        steps: list[tuple[str, View | Layout]] = []
        for runs, (name, unit, _) in zip([*self.sources, *self.targets], self.bindings()):
            rows = flat_layout(zip(runs.rows, runs.inside.strides))
            accesses = Layout((runs.slots(unit), prod(runs.rows)), (unit // self._width, 0))
            steps += [(name, runs.view), (f"{name} tile", runs.inside.layout), (f"{name} tiles", runs.across.layout)]
            steps += [(f"{name} runs", make_layout(Layout(runs.length), rows)), (f"{name} threads", accesses)]
        for runs, pitch in zip(self.sources, self.memory.pitches):
            words = Layout((runs.units(WORD, WORD), prod(runs.rows)), (1, pitch))
            steps.append((f"{runs.view.buffer} staged", words))
        return [*steps, ("padding", self.memory.padded)]

    def owners(self, lanes: int) -> list[Owners]:
        def lane_at(runs: Runs, unit: int, coord: Sequence[int]) -> int:
            return runs.thread_at(unit, coord) % lanes

        return [
            Owners(f"the {access}s of a tile of {name}", tuple(map(guess, runs.tile)), partial(lane_at, runs, unit))
            for runs, (name, unit, access) in zip([*self.sources, *self.targets], self.bindings())
        ]

    def write(self, builder: Builder) -> None:
        builder.scratch.append(self._tile)
        which = [builder.let(digit) for digit in builder.coordinate(builder.group, self.whole.across.extents)]
        corners = [builder.let(builder.address(runs.across, which)) for runs in self.sources]
        for number, runs in enumerate(self.sources):
            with self._slots(builder, runs, VECTOR, which) as slot:
                self._stage(builder, number, slot)
        builder.add(Barrier())
        for start, runs in zip(starts_of(self.targets), self.targets):
            with self._slots(builder, runs, runs.store_unit, which) as slot:
                self._store(builder, runs, slot, builder.number(start), corners)

    @contextmanager
    def _slots(self, builder: Builder, runs: Runs, unit: int, which: Sequence[Expr]) -> Iterator[_Slot]:
        """The `with` block runs for each aligned unit that holds part of a run of this workgroup's tile."""
        per_unit, per_sector, count = unit // self._width, SECTOR // self._width, prod(runs.rows)
        inside = [_inside(builder, *mode) for mode in zip(runs.view.extents, runs.tile, which)]
        corner = builder.let(builder.address(runs.across, which))
        length = builder.let(prod(inside[mode] for mode in runs.along))
        slots, largest = runs.slots(unit), runs.largest()
        threads = largest.slots(unit) * prod(largest.rows)
        threads = threads if count != 1 else min(threads, (self.memory.length * WORD + 2 * SECTOR) // unit)
        with builder.loop(ceil_div(threads, builder.lanes), unrolled=count != 1 and not runs.fills(SECTOR)) as turn:
            thread = builder.let(turn * builder.lanes + builder.lane)
            slot, number = builder.coordinate(thread, (slots, count)) if count != 1 else (thread, Const(0))
            place, row = (
                slot * per_unit,
                builder.coordinate(builder.narrowed(builder.let(number), prod(largest.rows) - 1), runs.rows),
            )
            start = builder.let(corner + builder.offset(runs.inside.layout, row))
            lead = builder.let(start % per_sector // runs.alignment) * runs.alignment
            guards = [row[mode] < inside[mode] for mode in range(len(row)) if mode not in runs.along]
            with builder.when(number < builder.number(count), *guards, place < lead + length, place + per_unit > lead):
                index = start // per_sector * (SECTOR // unit) + slot
                yield _Slot(row, builder.simplest(index), place, lead, lead + length)

    def _padded(self, builder: Builder, word: Expr) -> Expr:
        shape = [extent for extent, _ in leaf_modes(self.memory.padded)]
        coord = builder.coordinate(builder.let(word, self.memory.length), shape)
        return builder.simplest(builder.offset(self.memory.padded, coord))

    def _first_word(self, builder: Builder, source: int, row: Sequence[Expr]) -> Expr:
        """Where one of a source's runs starts, before padding."""
        number = builder.offset(self.sources[source].row, row)
        return builder.number(self.memory.bases[source]) + number * self.memory.pitches[source]

    def _stage(self, builder: Builder, source: int, slot: _Slot) -> None:
        runs = self.sources[source]
        vector = builder.load(builder.arrays[runs.view.buffer], slot.at)
        with builder.loop(_WORDS, unrolled=prod(runs.rows) != 1 and not runs.fills(VECTOR)) as turn:
            position = builder.let(rotated(turn, builder.lane))
            word, skipped = slot.place // self._per_word + position, slot.lead // self._per_word
            with builder.when(runs.fills(VECTOR) or all_of(word >= skipped, word * self._per_word < slot.end)):
                builder.add(Extract(name := builder.name(), vector, position))
                index = self._padded(builder, self._first_word(builder, source, slot.row) + word - skipped)
                builder.add(Store(self._tile, index, [word_named(name)]))

    def _store(self, builder: Builder, runs: Runs, slot: _Slot, start: Expr, corners: Sequence[Expr]) -> None:
        array, per_unit = builder.arrays[runs.view.buffer], runs.store_unit // self._width
        overruns = (slot.place < slot.lead) + (slot.place + per_unit > slot.end) > 0
        cut = FALSE if runs.fills(runs.store_unit) else builder.simplest(overruns)
        merges = cut != FALSE and runs.owns(WORD)
        with builder.when(merges or cut < 1):
            value = builder.declare(array.words)
            mask = builder.declare(array.words) if merges else value
            with builder.loop(per_unit) as turn:
                position = builder.let(rotated(turn // self._per_word, builder.lane) if array.words > 1 else 0)
                step = builder.simplest(turn % self._per_word)
                place = builder.let(slot.place + position * self._per_word + step)
                nearest = minimum(maximum(place, slot.lead), slot.end - 1) if merges else place
                index = builder.let(nearest - slot.lead, builder.number(runs.length).greatest)
                coord = list(slot.row)
                for mode, digit in zip(runs.along, builder.coordinate(index, [runs.tile[m] for m in runs.along])):
                    coord[mode] = digit
                element = self._element(builder, [coord[0] + start, *coord[1:]], corners)
                builder.add(Insert(value, position, self._shifted(builder, element, step)))
                if merges:
                    ones = builder.simplest(all_of(place >= slot.lead, place < slot.end)) * ((1 << 8 * self._width) - 1)
                    builder.add(Insert(mask, position, self._shifted(builder, ones, step)))
            builder.add(Merge(array, slot.at, value, mask, cut) if merges else Store(array, slot.at, value))

    def _shifted(self, builder: Builder, element: Expr, step: Expr) -> Expr:
        return element << builder.simplest(step * (8 * self._width)) if self._per_word > 1 else element

    def _element(self, builder: Builder, coord: Sequence[Expr], corners: Sequence[Expr]) -> Expr:
        """The element at a coordinate of the whole tile, from where its source staged it."""
        address = previous = as_expr(0)
        for source, (start, runs) in enumerate(zip(map(builder.number, starts_of(self.sources)), self.sources)):
            own = [coord[0] - start, *coord[1:]]
            row = [Const(0) if mode in runs.along else digit for mode, digit in enumerate(own)]
            here = self._first_word(builder, source, row) * self._per_word + builder.offset(runs.place, own)
            if runs.alignment % self._per_word:
                here += (corners[source] + builder.offset(runs.inside.layout, row)) % self._per_word
            address += (coord[0] >= start) * builder.simplest(here - previous) if source else here
            previous = here
        address = builder.let(address, self.memory.length * self._per_word)
        word = builder.load_word(self._tile, self._padded(builder, address // self._per_word))
        if self._per_word == 1:
            return word
        return element_at(word, builder.simplest(address % self._per_word * (8 * self._width)), self._width)


def _inside(builder: Builder, extent: Scalar, side: Scalar, position: Expr) -> Expr:
    """How much of the tile at `position` lies inside a mode."""
    if extent % side == 0:
        return builder.number(side)
    return builder.let(minimum(builder.number(extent) - position * builder.number(side), builder.number(side)))
