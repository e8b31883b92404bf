"""With dynamic dimensions the best plan depends on the sizes, so a kernel has a few, each with its condition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

from shapestride.layout.symbols import content, evaluate, names_in, symbol

from ..index.nodes import Expr, Var, all_of, balanced_all, maximum, minimum
from ..limits import Limits
from .choice import streams
from .lookups import LookupPlan
from .methods.tiles import SHORT_RUN
from .numbers import expression_of
from .planner import Plan
from .rows import RowsPlan, are_rows
from .schedules import Schedule
from .views import VECTOR, WORD, Copy

_LONG_RUN = 16  # Elements in a dynamic run; with fewer, most threads of a tile or a funnel would be idle.


class Variant(NamedTuple):
    """A plan, for the sizes at which `condition` holds."""

    condition: Expr
    plan: Plan | RowsPlan | LookupPlan


def variants_of(copies: Sequence[Copy], sizes: Mapping[str, int], schedule: Schedule, limits: Limits) -> list[Variant]:
    """Plans from the quickest to the one that serves all sizes. `sizes` has the bytes of the static buffers."""
    numbers = [
        n for copy in copies for view in copy.views for n in (view.offset, view.origin, *view.extents, *view.strides)
    ]
    symbols: dict[str, Expr] = {name: Var(name) for number in numbers for name in names_in(number)}
    if not symbols:
        return [Variant(all_of(), Plan(copies, {}, sizes, schedule, limits))]

    def variant(own: Sequence[Copy], values: Mapping[str, Expr], conditions: Sequence[Expr]) -> Variant:
        """Where tiles are staged and a cut might fall inside one, the plan is for sizes that need no cut."""
        if not schedule.stages or all(streams(copy) or _only_grows_outward(copy) for copy in own):
            return Variant(balanced_all(conditions), Plan(own, values, sizes, schedule, limits))
        plan = Plan(own, values, sizes, schedule, limits, cuts=False)
        long = dict.fromkeys(each for copy in own for each in _fills_tiles(copy, values))
        return Variant(balanced_all([*conditions, *long, *plan.conditions]), plan)

    variants = []
    if schedule.stages and are_rows(copies, limits):
        rows = RowsPlan(copies, symbols, schedule, limits)
        variants.append(Variant(rows.condition, rows))
    vector = VECTOR // copies[0].width
    if unaligned := sorted({name for copy in copies for name in _unaligned_symbols(copy, vector)}):
        scaled = {name: symbol(name) * vector for name in unaligned}
        own = [copy.map(partial(evaluate, lookup=lambda name: scaled.get(name, symbol(name)))) for copy in copies]
        values = symbols | {name: symbols[name] // vector for name in unaligned}
        variants.append(variant(own, values, [symbols[name] % vector < 1 for name in unaligned]))
    if schedule.stages:
        for names, bound in _maybe_short(copies):
            values = symbols | {name: minimum(symbols[name], bound) for name in names}
            variants.append(variant(copies, values, [symbols[name] <= bound for name in names]))
        variants.append(variant(copies, symbols, []))
        if variants[-1].condition == all_of():
            return variants
    direct = replace(schedule, stages=False)
    runs = [copy.extents[0] for copy in copies if copy.has_run and len(copy.extents) > 1]
    may_be_short = all(content(run) < _LONG_RUN for run in runs)
    if copies[0].width < WORD and may_be_short and not all(isinstance(run, int) for run in runs):
        plan = Plan(copies, symbols, sizes, replace(direct, shortest_funnel=inf), limits, cuts=False)
        short = (expression_of(run, symbols) < _LONG_RUN for run in runs)
        variants.append(Variant(balanced_all([*short, *plan.conditions]), plan))
    return [*variants, Variant(all_of(), Plan(copies, symbols, sizes, direct, limits))]


def _maybe_short(copies: Sequence[Copy]) -> list[tuple[list[str], int]]:
    """For a lone copy, the symbols that are the extent of a contiguous mode, and bounds under which a tile holds it."""
    copy = copies[0]
    if len(copies) > 1 or len(copy.extents) == 1 or _only_grows_outward(copy):
        return []
    modes = [mode for view in copy.views for mode in view.modes]
    names = sorted({name for extent, _ in modes for name in names_in(extent) if (symbol(name), 1) in modes})
    short = SHORT_RUN // copy.width
    # A tile is sized for the bound, so narrow elements have a second one for the shortest runs.
    bounds = [short // 4, short] if copy.width < WORD else [short]
    both = [(names, short)] if len(names) > 1 else []
    return both + [([name], bound) for name in names for bound in bounds]


def _only_grows_outward(copy: Copy) -> bool:
    """Whether only the last extent and the offsets are dynamic."""
    return all(isinstance(n, int) for view in copy.views for n in (*view.extents[:-1], *view.strides))


def _unaligned_symbols(copy: Copy, vector: int) -> set[str]:
    """The symbols on which it depends whether the copy's runs are whole vectors."""
    numbers = [number for view in copy.views for number in (view.offset, view.origin, *view.strides)]
    numbers += copy.extents[:1] * (len(copy.extents) > 1)
    return {name for number in numbers if content(number) % vector for name in names_in(number)}


def _fills_tiles(copy: Copy, symbols: Mapping[str, Expr]) -> list[Expr]:
    """The conditions under which a tile that was chosen for long dynamic runs is worth staging."""

    number = partial(expression_of, symbols=symbols)
    modes = [mode for view in copy.views for mode in view.modes] if len(copy.extents) > 1 else []
    runs = [number(extent) for extent, stride in modes if stride == 1 and not isinstance(extent, int)]
    runs = [run for run in runs if run.greatest * copy.width > SHORT_RUN]  # A tile holds the others whole.
    if runs and copy.has_run:  # A short piece of a long row is a small part of the work.
        row = maximum(*(number(view.strides[1]) for view in copy.views))
        return [(runs[0] >= _LONG_RUN) + (row >= _LONG_RUN**2) > 0]
    return [run >= _LONG_RUN for run in runs]
