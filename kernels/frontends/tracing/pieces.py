"""From an arrangement to moves between plain layouts, by following boxes of the target back to the buffers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import prod

from shapestride.layout.core import Layout
from shapestride.layout.symbols import names_in, proved_from_zero

from ...index.nodes import Expr
from ...plan.arrangements import Arrangement, Either, Joined, Lookup, Selected, Stored, buffers_of, graph_of
from ...plan.views import Fill, Move, View, coalesced, gaps_exceed, guess
from ...sizes import Sizes
from .regions import Cutter, IrregularError, Region, scaled

Pair = tuple[View, View]  # A source and a target.

# An output may have this many pieces more than its steps join, and one more for each so many elements.
# Past that, the dispatches and shaders of the pieces would cost more than looking each element up.
_SPARE_PIECES, _ELEMENTS_A_PIECE, _MOST_SPARE = 16, 2**14, 256
_MOST_FILLS = 4  # Each different constant takes shaders of its own.
_MOST_DERIVED = 9  # So does each piece whose extents follow from the sizes by more than sums and products.


def moves_of(lookup: Lookup, sizes: Sizes) -> tuple[list[Move], list[Expr]] | None:
    """Moves that do what `lookup` does where all the conditions hold, or None if no few would."""
    graph, cutter = graph_of(lookup.source), Cutter(sizes)
    most = sum(len(step.parts) for step in graph if isinstance(step, Joined))
    most += min(_SPARE_PIECES + guess(lookup.source.size, 256) // _ELEMENTS_A_PIECE, _MOST_SPARE)
    if sum(isinstance(buffer, Fill) for buffer in buffers_of(lookup.source)) > _MOST_FILLS:
        return None
    pairs: list[Pair] = []
    try:
        waiting = [(lookup.source, Region.of(lookup.target, View("", Layout(lookup.target.extents), 0)))]
        while waiting:
            step, region = waiting.pop()
            if isinstance(step, Stored):
                source = scaled(region.number, int(not isinstance(step.buffer, Fill)))._replace(buffer=step.buffer)
                pairs.append((source, region.target))
            else:
                found = [(base, Region.of(target, index)) for base, target, index in _followed(cutter, step, region)]
                waiting += reversed(found)
            if len(pairs) + len(waiting) > most:
                return None
    except IrregularError:
        return None
    derived = sum(any(name in sizes.derived for name in names_in(prod(target.extents))) for _, target in pairs)
    if derived > _MOST_DERIVED or not sizes.may_hold(list(cutter.assumed)):
        return None
    moves = [Move(source.side(), target.side(), ordered=True) for source, target in _gathered(pairs)]
    return moves, list(cutter.assumed)


def _followed(cutter: Cutter, step: Arrangement, region: Region) -> Iterator[tuple[Arrangement, View, View]]:
    """The parts of `region`, each with the base that it takes from, its target, and its index into that base."""
    match step:
        case Selected():
            *head, (_, last) = step.view.modes
            parts = [region._replace(total=scaled(region.total, 1, step.view.offset))]
            for extent, stride in head:
                parts = [each for part in parts for each in cutter.divide(part, extent)]
                parts = [part._replace(total=scaled(part.digit, stride, part.total)) for part in parts]
                if len(parts) > _MOST_SPARE:
                    raise IrregularError
            yield from ((step.base, part.target, scaled(part.number, last, part.total)) for part in parts)
        case Joined():
            whole = region._replace(digit=region.number, number=region.digit)
            rows = [whole] if step.is_one_row else cutter.divide(region, step.starts[-1])
            for number, part in _among(cutter, rows, step, range(len(step.parts))):
                column = scaled(part.digit, 1, -step.starts[number])
                yield step.parts[number], part.target, scaled(part.number, step.widths[number], column)
        case Either():
            cutter.assume(region, step.condition)
            yield step.simple, region.target, region.number
        case _:
            raise IrregularError


def _among(cutter: Cutter, regions: list[Region], step: Joined, numbers: range) -> Iterator[tuple[int, Region]]:
    """Cut regions, whose digit is a column of the parts `numbers`, into those that lie in each."""
    if len(numbers) == 1:
        yield from ((numbers[0], region) for region in regions)
    elif regions:
        half = len(numbers) // 2
        for side, own in zip(cutter.compare(regions, step.starts[numbers[half]]), (numbers[:half], numbers[half:])):
            yield from _among(cutter, side, step, own)


def _gathered(pairs: Sequence[Pair]) -> list[Pair]:
    """`pairs`, with like ones at even steps from each other as one, so that they share the cache lines they touch."""
    alike: dict[object, list[Pair]] = {}
    for source, target in pairs:
        for mode, stride in enumerate(target.strides):
            if not proved_from_zero(stride):
                source, target = source.reversed(mode), target.reversed(mode)
        alike.setdefault((source.buffer, source.layout, target.layout), []).append((source, target))
    result = [pair for group in alike.values() for pair in _in_runs(sorted(group, key=lambda p: guess(p[1].offset)))]
    return result if len(result) == len(pairs) else _gathered(result)


def _in_runs(pairs: Sequence[Pair]) -> Iterator[Pair]:
    start = 0
    while start < len(pairs):
        steps = (tuple(b.offset - a.offset for a, b in zip(*pairs[n : n + 2])) for n in range(start, len(pairs) - 1))
        step, run = next(groupby(steps), ((), iter(())))
        count = 1 + sum(1 for _ in run)
        merged = _with_mode(pairs[start], count, step) if count > 1 else None
        yield from [merged] if merged else pairs[start : start + max(count - 1, 1)]
        start += count if merged else max(count - 1, 1)


def _with_mode(pair: Pair, count: int, steps: Sequence[int]) -> Pair | None:
    """The pair, repeated at `steps`, if the target's modes stay in order."""
    if not all(proved_from_zero(step) or proved_from_zero(-step) for step in steps) or not proved_from_zero(steps[1]):
        return None
    pair = tuple(coalesced(pair))  # type: ignore[assignment]
    place = sum(guess(stride) < guess(steps[1]) for stride in pair[1].strides)
    views = (view.with_modes([*view.modes[:place], (count, n), *view.modes[place:]]) for view, n in zip(pair, steps))
    source, target = coalesced(list(views))
    return (source, target) if gaps_exceed(target.modes, 0) else None
