"""A tile in registers, whose words are always arranged the same way: a vector, some short rows, a transposed block.

Dividing each mode just far enough that all the steps between tiles are whole vectors leaves a tile that sits
alike in its words every time. So its loads, shifts and stores are constants, read off the tile's own layout.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import gcd, prod
from typing import NamedTuple

from shapestride.algebra.pairs import alignment
from shapestride.layout.aliases import Scalar
from shapestride.layout.core import Layout
from shapestride.layout.symbols import constant_of, content

from ...index.nodes import Expr
from ..builder import U32_MAX, Builder, word_named
from ..schedules import Schedule
from ..statements import Statement, Store, Vector
from ..views import VECTOR, WORD, Copy, View, coalesced
from .base import Binding, Deal, Direct

_SHORT_RUN = 48  # Bytes.
LINE = 64  # Bytes in a cache line.
_UNITS = (4, 8, 16)


class Byte(NamedTuple):
    """A byte of a tile, counted from where the tile starts in its buffer."""

    buffer: str
    place: int


@dataclass(frozen=True)
class Registers(Direct):
    """`starts` has where the tiles start in each buffer, and `tiles` what is copied from there.

    `units` has the bytes in an element of each buffer's array. With `own`, an invocation takes all of the last mode.
    `blocked` says that the tiles are walked in blocks that suit a cache.
    """

    starts: tuple[View, ...]
    tiles: tuple[Copy, ...]
    units: dict[str, int]
    own: bool = False
    blocked: bool = False
    title = "each tile is rearranged in registers"

    @cached_property
    def _sources(self) -> dict[Byte, Byte]:
        return _byte_map(self.tiles)

    @property
    def grid(self) -> tuple[Scalar, ...]:
        return self.starts[0].extents

    @property
    def cost(self) -> int:
        return len(self._sources)

    @property
    def is_vector(self) -> bool:
        """Whether each tile is one whole vector."""
        return set(self.units.values()) == {VECTOR} and self.cost == VECTOR * len(self.tiles)

    def bindings(self) -> list[Binding]:
        targets = {tile.target.buffer for tile in self.tiles}
        return [Binding(name, unit, "write" if name in targets else "read") for name, unit in self.units.items()]

    def steps(self) -> list[tuple[str, View | Layout]]:
        return [
            *((f"{view.buffer} tile", view) for tile in self.tiles for view in tile.views),
            *((f"{view.buffer} tiles", view) for view in self.starts),
            ("threads", self.thread_values),
        ]

    def _choose_deal(self) -> Deal:
        if self.own:
            return Deal(self.grid[-1], len(self.grid) - 1)
        run, per_line = self.grid[0], LINE // VECTOR
        short_lines = isinstance(run, int) and run % per_line == 0 and run * VECTOR < self.schedule.long_run
        if self.schedule.line_per_lane and self.is_vector and len(self.grid) > 1 and short_lines:
            return Deal(per_line, 0, adjacent=True)
        if self.schedule.line_per_lane and self.blocked and self.cost > VECTOR:
            return Deal(1, None)  # Further tiles would be in other blocks, which then compete for the cache.
        return super()._choose_deal()

    def write_atom(self, builder: Builder, coord: Sequence[Expr]) -> list[Statement]:
        width, starts = self.tiles[0].width, {view.buffer: view for view in self.starts}

        def index(first: Byte) -> Expr:
            address = builder.address(starts[first.buffer], coord, first.place // width)
            return builder.simplest(address // (self.units[first.buffer] // width))

        firsts = sorted({self._unit_of(byte) for byte in self._sources.values()})
        loaded = {first: builder.load(builder.arrays[first.buffer], index(first)) for first in firsts}
        stores: list[Statement] = []
        for first in sorted({self._unit_of(byte) for byte in self._sources}):
            unit, source = self.units[first.buffer], self._sources[first]
            sources = [self._sources[Byte(first.buffer, first.place + n)] for n in range(unit)]
            intact = sources == [(source.buffer, source.place + n) for n in range(unit)]
            if intact and self.units[source.buffer] == unit and source in loaded:
                stores.append(Store(builder.arrays[first.buffer], index(first), loaded[source]))
            else:
                words = [self._word(sources[n : n + WORD], loaded) for n in range(0, unit, WORD)]
                stores.append(Store(builder.arrays[first.buffer], index(first), words))
        return stores

    def _unit_of(self, byte: Byte) -> Byte:
        return Byte(byte.buffer, byte.place - byte.place % self.units[byte.buffer])

    def _word(self, sources: Sequence[Byte], loaded: dict[Byte, Vector]) -> Expr:
        """The word with these bytes. Those that move alike out of one word move together."""
        masks: dict[tuple[str, int], int] = {}
        for place, byte in enumerate(sources):
            unit = self.units[byte.buffer]
            name = loaded[self._unit_of(byte)].name + ("." + "xyzw"[byte.place % unit // WORD]) * (unit > WORD)
            key = name, 8 * (place - byte.place % WORD)
            masks[key] = masks.get(key, 0) | 0xFF << 8 * place
        return reduce(operator.or_, (_moved(word_named(name), bits, mask) for (name, bits), mask in masks.items()))


def _moved(word: Expr, bits: int, mask: int) -> Expr:
    """What `mask` keeps of `word`, once that is moved up by `bits`."""
    survivors = (U32_MAX << bits) & U32_MAX if bits > 0 else U32_MAX >> -bits
    if bits:
        word = word << bits if bits > 0 else word >> -bits
    return word if mask == survivors else word & mask


def _byte_map(tiles: Sequence[Copy]) -> dict[Byte, Byte]:
    """From each byte that the tiles write to the one that it comes from."""
    result = {}
    for source, target, width, _ in tiles:
        for index in range(prod(source.extents)):
            read, written = ((view.offset + view.layout(index)) * width for view in (source, target))
            result.update({Byte(target.buffer, written + n): Byte(source.buffer, read + n) for n in range(width)})
    return result


def in_registers(
    copies: Sequence[Copy], schedule: Schedule, unit: int, widest: int, most_bytes: int
) -> tuple[Registers, list[Copy]] | None:
    """One method for all of `copies` that stores whole `unit`s, and the copies that are left over past its last tile.

    None if there is no such tile of at most `most_bytes`. No access is wider than `widest`.
    """
    width = copies[0].width
    copies = [copy.with_run() for copy in copies] if len(copies) > 1 else copies
    shapes = _tile_shapes(copies, unit // width)
    if shapes is None or sum(map(prod, shapes)) * width > most_bytes:
        return None
    mode = len(shapes[0]) - 1
    whole, left = (
        copies[0].extents[mode] // shapes[0][mode] * shapes[0][mode],
        copies[0].extents[mode] % shapes[0][mode],
    )
    halves = [
        copy.views[side].restricted(mode, 0, whole).divided(shape)
        for side in (0, 1)
        for copy, shape in zip(copies, shapes)
    ]
    starts = _starts(halves, widest // width)
    if starts is None:
        return None
    inner = [View(tile.buffer, tile.layout, tile.offset - starts[tile.buffer][0].offset) for tile, _ in halves]
    tiles = tuple(Copy(*pair, width, False).coalesced() for pair in zip(inner, inner[len(copies) :]))
    units = _units(tiles, {name: vector * width for name, (_, vector) in starts.items()}, unit)
    if units is None:
        return None
    method = Registers(schedule, tuple(coalesced([view for view, _ in starts.values()])), tiles, units)
    return method, [copy.restricted(mode, whole, left).coalesced() for copy in copies if left != 0]


def _tile_shapes(copies: Sequence[Copy], vector: int) -> list[tuple[int, ...]] | None:
    """For each copy, the extent of the tile in each mode: the least after which all strides are whole vectors."""
    first, rank = copies[0].extents, len(copies[0].extents)
    if any(copy.extents[1:] != first[1:] or (rank == 1 and copy.extents != first) for copy in copies):
        return None
    columns = []
    for mode in range(rank):
        extents = [copy.extents[mode] for copy in copies]
        needed = vector // gcd(vector, *(content(view.strides[mode]) for copy in copies for view in copy.views))
        long_last = mode == rank - 1 and (not isinstance(extents[0], int) or extents[0] > needed)
        if len(set(extents)) == 1 and (long_last or content(extents[0]) % needed == 0):
            columns.append([needed] * len(copies))
        elif all(isinstance(extent, int) for extent in extents) and (mode or _too_short(extents, copies[0].width)):
            columns.append(extents)
        else:
            return None
    return list(zip(*columns))


def _too_short(runs: list[int], width: int) -> bool:
    """Whether a tile should hold these runs whole. Words are cheap to move alone; a few odd bytes are not."""
    return (max(runs) if width >= WORD else min(runs)) * width <= _SHORT_RUN


def _starts(halves: Sequence[tuple[View, View]], most: int) -> dict[str, tuple[View, int]] | None:
    """For each buffer, the whole vector at or before the first element of its tiles, and the elements in that vector.

    None unless the tiles in a buffer step alike and lie at constant distances.
    """
    firsts: dict[str, View] = {}
    for tile, starts in halves:
        if not all(isinstance(stride, int) for stride in tile.strides):
            return None
        first = tile.offset + sum(min(0, (extent - 1) * stride) for extent, stride in tile.modes)
        known = firsts.get(tile.buffer, starts._replace(offset=first))
        if starts._replace(offset=known.offset) != known or not isinstance(first - known.offset, int):
            return None
        firsts[tile.buffer] = known._replace(offset=known.offset + min(first - known.offset, 0))
    result = {}
    for name, view in firsts.items():
        fixed = constant_of(view.offset)
        vector = gcd(most, view.granule, alignment(view.layout), content(view.offset - fixed))
        result[name] = view._replace(offset=view.offset - fixed % vector), vector
    return result


def _units(tiles: Sequence[Copy], widest: dict[str, int], least_store: int) -> dict[str, int] | None:
    """For each buffer, the widest access that wastes no word. None if a target's would be below `least_store`."""
    mapping = _byte_map(tiles)
    targets = {tile.target.buffer for tile in tiles}
    units = {}
    for name, most in widest.items():
        touched = {place for buffer, place in (mapping if name in targets else mapping.values()) if buffer == name}
        needed = len(touched) if name in targets else WORD * len({place // WORD for place in touched})
        fitting = [u for u in _UNITS if tiles[0].width <= u <= most and u * len({n // u for n in touched}) == needed]
        if max(fitting, default=0) < (least_store if name in targets else WORD):
            return None
        units[name] = max(fitting)
    return units
