"""The atom whose words are always arranged the same way: a vector, a tile of short rows, a transposed block.

Dividing each mode just far enough that all the steps between tiles are whole vectors leaves a tile that sits
alike in its words every time. So its loads, shifts and stores are constants, read off the tile's own layout.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import gcd, prod
from typing import Any

from shapestride.layout.core import Layout
from shapestride.layout.symbols import content

from ..index.nodes import Expr
from .atoms import Atom
from .body import Body, Code, joined
from .jobs import Job, Port

_TYPES = {4: "u32", 8: "vec2<u32>", 16: "vec4<u32>"}
_SHORT_RUN = 48  # Bytes.

# A tile of one move: its shape, then (port, first element, strides) for the source and for the target.
Tile = tuple[tuple[int, ...], tuple[int, int, tuple[int, ...]], tuple[int, int, tuple[int, ...]]]


@dataclass(frozen=True)
class Shuffle(Atom):
    """`tiles` say which element goes where. `units` are the bytes in an element of each port's array."""

    tiles: tuple[Tile, ...]
    units: tuple[int, ...]

    @cached_property
    def _bytes(self) -> dict[tuple[int, int], tuple[int, int]]:
        return byte_map(self.tiles, self.width)

    @cached_property
    def _reaches(self) -> dict[int, int]:
        return {port: byte // self.width + 1 for port, byte in sorted([*self._bytes, *self._bytes.values()])}

    @property
    def cost(self) -> int:
        return len(self._bytes)

    @property
    def vector(self) -> int:
        unit = self.units[0]
        return unit if set(self.units) == {unit} and self.cost == unit * len(self.tiles) else 0

    def describe(self) -> str:
        return ", ".join(
            dict.fromkeys(
                f"{Layout(shape, source[2])} to {Layout(shape, target[2])}" for shape, source, target in self.tiles
            )
        )

    def element_type(self, port: int) -> str:
        return _TYPES[self.units[port]]

    def reach(self, port: int) -> int:
        return self._reaches[port]

    def grain(self, port: int) -> int:
        return max(self.units[port] // self.width, 1)

    def emit(self, body: Body, job: Job, coord: Sequence[Expr]) -> None:
        def slot(port: int, byte: int) -> Any:
            first = byte // self.units[port] * self.units[port]
            return job.address(job.ports[port], coord, first // self.width) // self.grain(port)

        loads = sorted({(port, byte - byte % self.units[port]) for port, byte in self._bytes.values()})
        loaded = {(port, byte): body.load(port, slot(port, byte)) for port, byte in loads}

        def source_word(port: int, byte: int) -> str:
            unit = self.units[port]
            return loaded[port, byte - byte % unit] + ("." + "xyzw"[byte % unit // 4]) * (unit > 4)

        def word(port: int, first: int) -> str:
            masks: dict[tuple[str, int], int] = {}
            for place in range(4):
                source, byte = self._bytes[port, first + place]
                key = source_word(source, byte), place - byte % 4
                masks[key] = masks.get(key, 0) | 0xFF << 8 * place
            return " | ".join(_moved(name, places, mask) for (name, places), mask in masks.items())

        for port, first in sorted(key for key in self._bytes if key[1] % self.units[key[0]] == 0):
            unit = self.units[port]
            source, byte = self._bytes[port, first]
            intact = all(self._bytes[port, first + n] == (source, byte + n) for n in range(unit))
            if intact and self.units[source] == unit and byte % unit == 0:
                body.store(port, slot(port, first), loaded[source, byte])
            else:
                words = joined(", ", [word(port, first + n) for n in range(0, unit, 4)])
                body.store(port, slot(port, first), Code("{}({})", _TYPES[unit], words) if unit > 4 else words)


def _moved(word: str, places: int, mask: int) -> str:
    """The bytes of `word`, moved up by `places`, that `mask` keeps."""
    if places:
        word = f"({word} {'<<' if places > 0 else '>>'} {8 * abs(places)}u)"
    survivors = (0xFFFFFFFF << 8 * places) & 0xFFFFFFFF if places > 0 else 0xFFFFFFFF >> -8 * places
    return word if mask == survivors else f"({word} & {mask:#x}u)"


def byte_map(tiles: Sequence[Tile], width: int) -> dict[tuple[int, int], tuple[int, int]]:
    """From each (target port, byte) to its (source port, byte)."""
    result = {}
    for shape, (source, source_first, source_steps), (target, target_first, target_steps) in tiles:
        sources, targets = Layout(shape, source_steps), Layout(shape, target_steps)
        for index in range(prod(shape)):
            read, written = (source_first + sources(index)) * width, (target_first + targets(index)) * width
            result.update({(target, written + n): (source, read + n) for n in range(width)})
    return result


def shuffled(
    jobs: Sequence[Job], unit: int, most_bytes: int, most_reach: int, widest_unit: int
) -> tuple[Job, list[Job]] | None:
    """One job that does all of `jobs` by a Shuffle that stores whole `unit`s, and the jobs for what is left over.

    None if there is no such tile of at most `most_bytes`, within `most_reach` bytes of each buffer.
    """
    width = jobs[0].atom.width
    jobs = [_with_run(job) for job in jobs] if len(jobs) > 1 else jobs
    factors = _factors(jobs, unit // width)
    if factors is None or sum(map(prod, factors)) * width > most_bytes:
        return None
    last, step = jobs[0].extents[-1], factors[0][-1]
    whole, left = last // step * step, last % step
    leftovers = [job.restricted(len(job.extents) - 1, whole, left).coalesced() for job in jobs if left]
    parts = [job.restricted(len(job.extents) - 1, 0, whole).divided(own) for job, own in zip(jobs, factors)]

    ports = _shared_ports(parts)
    if ports is None:
        return None
    extents = parts[0][1].extents
    lanes = {name: _lane(port, extents, widest_unit // width) for name, port in ports.items()}
    # Each port starts at a whole vector at or before its first element, and the tiles count from there.
    ports = {name: port._replace(offset=port.offset - port.offset % lanes[name]) for name, port in ports.items()}
    numbers = {name: number for number, name in enumerate(ports)}
    tiles = []
    for tile in (tile.coalesced() for tile, _ in parts):
        sides = [(numbers[p.buffer], p.offset - ports[p.buffer].offset, p.strides) for p in tile.ports]
        tiles.append((tile.extents, sides[0], sides[1]))
    atom = _shuffle(width, tuple(tiles), tuple(lane * width for lane in lanes.values()), unit)
    if atom is None or max(map(atom.reach, range(len(ports)))) * width > most_reach:
        return None
    return Job(atom, extents, tuple(ports.values())).coalesced(), leftovers


def _shared_ports(parts: Sequence[tuple[Job, Job]]) -> dict[str, Port] | None:
    """For (tile, grid) pairs, one port of the grid for each buffer, at the first element that any tile touches.

    None unless the tiles in a buffer step alike and lie at constant distances.
    """
    ports: dict[str, Port] = {}
    for side in (0, 1):
        for tile, grid in parts:
            port, strides = grid.ports[side], tile.ports[side].strides
            if not all(isinstance(stride, int) for stride in strides):
                return None
            first = port.offset + sum(min(0, (extent - 1) * stride) for extent, stride in zip(tile.extents, strides))
            known = ports.get(port.buffer, port._replace(offset=first))
            if port._replace(offset=known.offset) != known or not isinstance(first - known.offset, int):
                return None
            ports[port.buffer] = known._replace(offset=known.offset + min(first - known.offset, 0))
    return ports


def _lane(port: Port, extents: tuple[Any, ...], most: int) -> int:
    """The most elements, up to `most`, by whole multiples of which the port always moves."""
    steps = [content(stride) for extent, stride in zip(extents, port.strides) if extent != 1]
    return gcd(most, port.granule, *steps, content(port.offset - _constant(port.offset)))


def _constant(value: Any) -> int:
    return value if isinstance(value, int) else value.terms.get((), 0)


def _with_run(job: Job) -> Job:
    """The job with its contiguous run as mode 0, even if that is one element, so that neighbours' modes line up."""
    if all(port.strides[0] == 1 for port in job.ports):
        return job
    return job.with_modes((1, *job.extents), [(1, *port.strides) for port in job.ports])


def _factors(jobs: Sequence[Job], lane: int) -> list[tuple[int, ...]] | None:
    """For each job, the extent of the tile in each mode: the least after which all strides are whole units."""
    rank = len(jobs[0].extents)
    if any(job.extents[1:] != jobs[0].extents[1:] or (rank == 1 and job.extents != jobs[0].extents) for job in jobs):
        return None
    columns = []
    for mode in range(rank):
        extents = [job.extents[mode] for job in jobs]
        needed = lane // gcd(lane, *(content(port.strides[mode]) for job in jobs for port in job.ports))
        long_last = mode == rank - 1 and (not isinstance(extents[0], int) or extents[0] > needed)
        if len(set(extents)) == 1 and (long_last or not extents[0] % needed):
            columns.append([needed] * len(jobs))
        elif all(isinstance(extent, int) for extent in extents) and (
            mode or _too_short_alone(extents, jobs[0].atom.width)
        ):
            columns.append(extents)
        else:
            return None
    return list(zip(*columns))


def _too_short_alone(runs: list[int], width: int) -> bool:
    """Whether a tile should hold these runs whole. Words are cheap to move alone; a few odd bytes are not."""
    return (max(runs) if width >= 4 else min(runs)) * width <= _SHORT_RUN


@lru_cache(maxsize=256)
def _shuffle(width: int, tiles: tuple[Tile, ...], widest: tuple[int, ...], least_store: int) -> Shuffle | None:
    """The atom with the widest accesses that waste no word; None if a target's would be below `least_store`."""
    mapping = byte_map(tiles, width)
    targets = {target[0] for _, _, target in tiles}
    units = []
    for port, most in enumerate(widest):
        touched = {byte for number, byte in (mapping if port in targets else mapping.values()) if number == port}
        needed = len(touched) if port in targets else 4 * len({byte // 4 for byte in touched})
        fitting = [u for u in _TYPES if width <= u <= most and u * len({byte // u for byte in touched}) == needed]
        if max(fitting, default=0) < (least_store if port in targets else 4):
            return None
        units.append(max(fitting))
    return Shuffle(width, tiles, tuple(units))
