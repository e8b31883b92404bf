"""Showing which threads hold each cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from shapestride.algebra.dealing import thread_count
from shapestride.algebra.gaps import complement
from shapestride.algebra.inverses import nullspace
from shapestride.algebra.merging import filter
from shapestride.layout.composed import AnyLayout, as_concrete
from shapestride.layout.core import Layout, size_of
from shapestride.layout.errors import LayoutIndexError
from shapestride.layout.modes import make_layout
from shapestride.layout.nested import as_integer, runs_text

from . import palette
from .cells import grouped, short_legend, values_of
from .grid import Grid, Pins

Numbers = tuple[int, ...]

_LONGEST_NAME = 6  # Of the threads in one cell of a drawing.


def owned(grid: Grid, tv: AnyLayout, thread: int | None = None, lanes: int = 32, caption: str | None = None) -> Grid:
    """`grid` with every owner of each cell, under a layout from (thread, value) to the index of a cell."""
    tv = as_concrete(tv, "the thread-value layout")
    count = thread_count(tv)
    if thread is not None and not 0 <= as_integer(thread, "the thread") < count:
        raise LayoutIndexError(f"thread {thread} is out of range for {count} threads")
    threads, values = _holders(tv, grid.size)
    crews, spelled = set(threads) - {()}, cache(runs_text)
    labels = [f"T{spelled(crew)}\nV{spelled(held)}" if crew else "" for crew, held in zip(threads, values)]
    grid = replace(
        grid, caption=caption or f"{tv} on {grid.caption}", layers={**grid.layers, "owner": labels}, shown="owner"
    )
    if (most := max(map(len, crews), default=0)) > 1:
        each = f"each cell is shared by {'all ' * (most == count)}"
        grid.caption += f"\n{each if min(map(len, crews)) == most else 'cells are shared by up to '}{most} threads"
        if max(len(spelled(crew)) for crew in crews) >= _LONGEST_NAME:
            firsts = {crew: _first_of(crew) for crew in crews}
            grid.short = [f"{firsts[crew]}\nV{spelled(held)}" if crew else "" for crew, held in zip(threads, values)]
    return by_thread(grid, threads, thread, lanes)


def _first_of(crew: Numbers) -> str:
    """A short name for the threads of a cell: `T5`, or `T5+` if there are others."""
    return f"T{min(crew)}{'+' * (len(crew) > 1)}" if crew else ""


def _holders(tv: AnyLayout, size: int) -> tuple[list[Numbers], list[Numbers]]:
    """The threads of each cell, and its values. Threads that hold all the same, as a whole block may, go together."""
    if not size_of(tv):
        return [()] * size, [()] * size
    first, *rest = tv.core if len(tv) else [Layout(1)]
    repeats = nullspace(first)
    steps = values_of(repeats)
    crews = [tuple(start + step for step in steps) for start in values_of(complement(repeats, size_of(first)))]
    indices = values_of(tv.rearranged(lambda _: make_layout(filter(first), *rest)))
    for index in (min(indices), max(indices)):
        if not 0 <= index < size:
            raise LayoutIndexError(f"the thread-value layout {tv} reaches index {index} of a tile of {size}")
    threads: list[Numbers] = [()] * size
    values, further = threads.copy(), defaultdict(list)
    for index, (value, crew) in zip(indices, product([(n,) for n in range(len(indices) // len(crews))], crews)):
        if threads[index]:
            further[index].append((crew, value))
        else:
            threads[index], values[index] = crew, value
    for index, others in further.items():
        threads[index], values[index] = (
            tuple(sorted({number for numbers in column for number in numbers}))
            for column in zip((threads[index], values[index]), *others)
        )
    return threads, values


def by_thread(grid: Grid, threads: Sequence[Numbers], chosen: int | None = None, lanes: int = 32) -> Grid:
    """`grid` coloured by the warps that hold each cell or, if there is only one warp, by the first of its threads."""
    firsts = {crew: min(crew, default=None) for crew in set(threads)}
    names = {crew: _first_of(crew) for crew in firsts}
    warps = {crew: tuple(sorted({thread // lanes for thread in crew})) for crew in firsts if crew}
    runs = [list(map(names.__getitem__, threads))]
    if len({warp for each in warps.values() for warp in each}) <= 1:
        grid = grouped(grid, list(map(firsts.__getitem__, threads)), "T{}".format)
    else:
        kinds = sorted(set(warps.values()))
        titles = {kind: f"warp{'s' * (len(kind) > 1)} {runs_text(kind)}" for kind in kinds}
        hues = {kind: palette.hue_of(kind) for kind in kinds}
        # Neighbouring lanes take turns in lightness, along a quad and from one quad to the next.
        colors = {
            crew: palette.mix(hues[kind], palette.WHITE, (min(crew) + min(crew) // 4) % 2 * 0.4)
            for crew, kind in warps.items()
        }
        legend = short_legend([(hues[kind], titles[kind]) for kind in kinds])
        grid = replace(grid, colors=[colors.get(crew, palette.EMPTY) for crew in threads], legend=legend, graded=False)
        runs.append([titles[warps[crew]] if crew else "" for crew in threads])
    if chosen is not None:
        grid.chosen = {index for index, crew in enumerate(threads) if chosen in crew}
    return replace(grid, runs=runs, pins=Pins("thread", threads))
