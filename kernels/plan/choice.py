"""Choosing the methods for a bundle: the widest and most regular that its layouts allow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from math import gcd, inf

from shapestride.algebra.pairs import alignment
from shapestride.layout.symbols import content

from ..limits import Limits
from .blocking import in_blocks
from .bundles import Bundle
from .methods.base import Method
from .methods.registers import LINE, Registers, in_registers
from .methods.tiles import Greatest
from .methods.words import Funnel, Gather, Scatter, Seams
from .schedules import Schedule
from .skewing import skewed
from .staging import staged
from .views import SECTOR, VECTOR, WORD, Copy, flat_layout, guess

_FEW_LINES = 4


def methods_for(bundle: Bundle, greatest: Greatest, schedule: Schedule, limits: Limits) -> Iterator[Method]:
    """Methods that together do the bundle. Each takes as many of the copies as it can."""
    while bundle:
        stages = schedule.stages and not all(map(streams, bundle))
        taken, methods = (stages and staged(bundle, greatest, schedule, limits)) or _direct(bundle, schedule)
        yield from methods
        bundle = bundle[taken:]


def streams(copy: Copy) -> bool:
    """Whether plain vectors do the copy with little waste: its runs are whole sectors, or long and whole vectors."""
    copy = copy.coalesced()
    run = copy.extents[0] if len(copy.extents) > 1 else 0
    rows = (gcd(content(view.offset), alignment(flat_layout(view.modes[1:]))) for view in copy.views)
    grain = gcd(SECTOR, *(number * copy.width for number in (content(run), *rows)))
    long = run == 0 or not isinstance(run, int) or copy.run_bytes >= LINE
    return copy.has_run and grain >= (VECTOR if long else SECTOR)


def _direct(bundle: Bundle, schedule: Schedule) -> tuple[int, list[Method]]:
    """How many of the copies one tile in registers can do, and the methods for those."""
    first = bundle[0].coalesced()
    few_lines = first.run_bytes % LINE == 0 and (len(bundle) > 1 or first.run_bytes <= _FEW_LINES * LINE)
    jumps = 1 in first.source.strides[1:] or few_lines
    widest = VECTOR if jumps else schedule.vector_bytes  # Where accesses jump about, whole vectors make the fewest.
    if schedule.line_per_lane and first.width == WORD and _transposes_lines(first):
        widest = WORD
    for unit in (unit for unit in (16, 8, 4) if first.width <= unit <= widest):
        for count in range(len(bundle), 0, -1):
            if found := in_registers(
                bundle[:count] if count > 1 else [first], schedule, unit, widest, schedule.tile_bytes
            ):
                return count, _with_leftovers(*found, schedule)
    if found := skewed(first, schedule):
        return 1, _with_leftovers(*found, schedule)
    methods = _plain(first, schedule)
    if not isinstance(methods[0], Funnel) or len(bundle) == 1:
        return 1, methods
    alike = list(
        takewhile(lambda copy: abs(copy.run_bytes - first.run_bytes) * 8 <= first.run_bytes and copy.ordered, bundle)
    )
    longest, *beside = sorted(alike, key=lambda copy: -copy.run_bytes)
    return len(alike), [
        Funnel(schedule, longest, tuple(beside)),
        *(Seams(schedule, copy, 1, copy.extents[0]) for copy in alike),
    ]


def _with_leftovers(tiles: Registers, leftovers: list[Copy], schedule: Schedule) -> list[Method]:
    small = replace(schedule, most_values=1, shortest_funnel=inf)  # Little is left, so keep the code short.
    return [*in_blocks(tiles), *(method for copy in leftovers for method in _plain(copy, small))]


def _transposes_lines(copy: Copy) -> bool:
    """Whether the source has whole cache lines along one mode, and the target along another."""
    along = [extent for view in copy.views for extent, stride in view.modes if stride == 1]
    return not copy.has_run and len(along) == 2 and all(guess(extent, 0) * copy.width >= LINE for extent in along)


def _plain(copy: Copy, schedule: Schedule) -> list[Method]:
    """The methods that suit any extents: a vector, a word, or else words that are put together."""
    for unit in (max(copy.width, wanted) for wanted in (schedule.vector_bytes, WORD)):
        found = in_registers([copy], schedule, unit, unit, unit)
        if found and not found[1]:
            return [found[0]]
    if not copy.ordered:
        return [Scatter(schedule, copy)]
    run = copy.extents[0]
    if copy.is_plain and copy.has_run and guess(run) * copy.width >= schedule.shortest_funnel:
        return [Funnel(schedule, copy), Seams(schedule, copy, 1, run)]
    return [Gather(schedule, copy)]
