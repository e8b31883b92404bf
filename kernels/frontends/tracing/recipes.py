"""From what a trace found to a recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from shapestride.algebra.pairs import mode_order
from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError
from shapestride.layout.symbols import proved_from_zero

from ...buffers import Buffer
from ...index.nodes import balanced_all
from ...plan.arrangements import Lookup, Stored, buffers_of, graph_of
from ...plan.views import Move, flat_layout, span
from ...recipes import Part, Recipe
from .pieces import moves_of
from .strided import Strided, Trace


def argument(trace: Trace, buffer: Buffer) -> Strided:
    """The array that a buffer holds."""
    return trace.whole(Stored(prod(buffer.shape), buffer.name), buffer.shape, writable=True)


def recipe_of(title: str, trace: Trace, arguments: list[Buffer], results: Mapping[str, Strided]) -> Recipe:
    """The recipe that writes `results` to buffers of their names, and does the trace's assignments."""
    trace.count(len(results))
    outputs = [Buffer(name, "output", result.shape) for name, result in results.items()]
    writes = [(argument(trace, output), results[output.name]) for output in outputs] + trace.writes
    lookups = [_lookup(target, value) for target, value in writes]
    turns, written = _in_turns(lookups), {lookup.target.buffer for lookup in lookups}
    if both := [name for lookup in lookups for name in buffers_of(lookup.source) if name in written]:
        raise LayoutError(f"the argument {both[0]} is assigned to, so it cannot also be read or returned")
    arguments = [buffer._replace(role="output") if buffer.name in written else buffer for buffer in arguments]
    inputs, assigned = ([buffer for buffer in arguments if buffer.role == role] for role in ("input", "output"))
    parts = [part for turn in turns for part in _parts(trace, turn)]
    buffers = [*inputs, *outputs, *assigned]
    numbers = [
        *(extent for buffer in buffers for extent in buffer.shape),
        *(n for part in parts for n in _numbers(part)),
    ]
    trace.sizes.keep_only(numbers, [part.condition for part in parts])
    return Recipe(title, buffers, parts, trace.sizes, arguments=arguments)


def _lookup(target: Strided, value: Strided) -> Lookup:
    """The assignment, with both sides' axes in the order of the target's memory."""
    assert isinstance(target.base, Stored)
    buffer, target = target.base.buffer, target.with_modes(zip(value.shape, (stride for _, stride in target.modes)))
    order = mode_order(flat_layout(target.modes))[::-1] if target.modes else []
    return Lookup(value.permuted(order).arrangement, target.permuted(order).view._replace(buffer=buffer))


def _in_turns(lookups: Sequence[Lookup]) -> list[list[Lookup]]:
    """Groups to be done in order. An assignment waits for a new turn unless it lies past those before it."""
    turns: list[list[Lookup]] = []
    latest: dict[str, tuple[int, Scalar | None]] = {}  # The turn of each buffer's last assignment, and its end.
    for lookup in (lookup for lookup in lookups if lookup.source.size != 0):
        view = lookup.target
        first = view.offset - span(mode for mode in view.modes if not proved_from_zero(mode[1]))
        turn, end = latest.get(view.buffer, (-1, None))
        turn += not (isinstance(first, int) and isinstance(end, int) and first >= end)
        turns += [[]] * (turn == len(turns))
        turns[turn].append(lookup)
        latest[view.buffer] = turn, first + span(view.modes) + 1
    return turns


def _parts(trace: Trace, lookups: Sequence[Lookup]) -> Iterator[Part]:
    """Moves where they serve, and lookups for the outputs and the sizes that they do not."""
    moves: list[Move] = []
    irregular = []
    for lookup in lookups:
        found = moves_of(lookup, trace.sizes)
        if found is None:
            irregular.append(lookup)
        elif found[1]:
            holds = balanced_all(found[1])
            yield from (Part(found[0], [], holds), Part([], [lookup], holds < 1))
        else:
            moves += found[0]
    yield Part(moves, irregular)


def _numbers(part: Part) -> Iterator[Scalar]:
    for side in (side for move in part.moves for side in (move.source, move.target)):
        yield from (side.offset, *side.layout.core._shape, *side.layout.core._stride)  # type: ignore[misc]
    for source, target in part.lookups:
        yield from (target.offset, *target.extents, *target.strides)
        yield from (number for step in graph_of(source) for number in step.numbers())
