"""The method that serves any arrangement: each thread follows its element's index through the graph to a buffer.

Each step is entered once, with a guard that says whether this element passes through it, so the shader grows with the
number of steps and not of paths. Behind a false guard an index may be anything, as nothing is loaded there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd
from typing import NamedTuple

from shapestride.layout.aliases import Scalar
from shapestride.layout.core import Layout
from shapestride.layout.symbols import ceil_div, content

from ...index.nodes import Const, Expr, all_of
from ..arrangements import Arrangement, Either, Joined, Listed, Lookup, Selected, Stored, grain_of, graph_of
from ..builder import FALSE, MAX_INDEX, TRUE, U32_MAX, Builder, word_named
from ..statements import Insert, Merge, Statement, Store
from ..views import VECTOR, WORD, View
from .base import Binding, Direct
from .words import element_at


class Request(NamedTuple):
    """The element `at` an index of something, which is wanted where `guard` holds."""

    guard: Expr
    at: Expr


@dataclass(frozen=True)
class Following(Direct):
    """Does the elements of a lookup that come from some of its buffers.

    Attributes:
        arrays: What the shader calls each of those buffers, and the target.
        firsts: For a buffer that may not fit a window, the first element of its window.
        window: The elements in such a window.
    """

    lookup: Lookup
    width: int
    arrays: Mapping[str, str]
    firsts: Mapping[str, Scalar]
    window: int
    title = "each thread follows an index back to its source"

    @cached_property
    def _graph(self) -> list[Arrangement]:
        """The steps that lead to this shader's buffers."""
        needed: dict[Arrangement, None] = {}
        for step in reversed(graph_of(self.lookup.source)):
            if step.buffer in self.arrays if isinstance(step, Stored) else any(base in needed for base in step.bases):
                needed[step] = None
        return list(reversed(needed))

    @cached_property
    def _run(self) -> int:
        """The elements that stay together, up to a vector of them."""
        source, target = self.lookup
        return gcd(VECTOR // self.width, content(source.size), grain_of(target), *(step.grain for step in self._graph))

    @property
    def _unit(self) -> int:
        return max(self._run * self.width, WORD)

    @property
    def _is_whole(self) -> bool:
        """Whether the target is the start of its buffer, so that the elements of a word have neighbouring indices."""
        return self.lookup.target.offset == 0 and self.lookup.target.strides in ((1,), (0,))

    @property
    def _atom(self) -> int:
        return self._unit // self.width if self._is_whole else self._run

    @property
    def grid(self) -> tuple[Scalar, ...]:
        return (ceil_div(self.lookup.source.size, self._atom),)

    @property
    def cost(self) -> int:
        return 12 * len(self._graph) * (self._atom // self._run)

    def bindings(self) -> list[Binding]:
        *sources, target = self.arrays.values()
        written = Binding(target, self._unit, "atomic" if self._atom * self.width < WORD else "write")
        return [*(Binding(name, self._unit, "read") for name in sources), written]

    def steps(self) -> list[tuple[str, View | Layout]]:
        views = [(f"step {n}", step.view) for n, step in enumerate(self._graph, 1) if isinstance(step, Selected)]
        return [("dst", self.lookup.target), *views, ("threads", self.thread_values)]

    def write_atom(self, builder: Builder, coord: Sequence[Expr]) -> list[Statement]:
        target, per_unit = self.lookup.target, self._unit // self.width
        array, first = builder.arrays[self.arrays[target.buffer]], coord[0] * self._atom
        with builder.block() as statements:
            address = builder.let(builder.address(target, builder.coordinate(first, target.extents)))
            guard, address = self._in_window(builder, target.buffer, Request(TRUE, address))
            at = builder.simplest(address // per_unit)
            if self._run == per_unit:
                for name, request in self._sources(builder, Request(guard, first)):
                    with builder.when(request.guard):
                        builder.add(Store(array, at, builder.load(builder.arrays[name], request.at // per_unit)))
                return statements
            value, mask, bits = builder.declare(1), builder.declare(1), 8 * self.width
            with builder.loop(self._atom // self._run) as turn:
                index = builder.let(first + turn * self._run)
                shift = builder.let((turn * self._run if self._is_whole else address % per_unit) * bits)
                wanted = all_of(guard, index < builder.number(self.lookup.source.size))
                for name, request in self._sources(builder, Request(builder.let(wanted), index)):
                    with builder.when(request.guard):
                        word = builder.load_word(builder.arrays[name], request.at // per_unit)
                        run = element_at(word, builder.simplest(request.at % per_unit * bits), self._run * self.width)
                        builder.add(Insert(value, FALSE, run << shift))
                        builder.add(Insert(mask, FALSE, Const((1 << bits * self._run) - 1) << shift))
            filled = word_named(mask.name)
            with builder.when(filled > 0):
                builder.add(Merge(array, at, value, mask, filled < U32_MAX))
        return statements

    def _sources(self, builder: Builder, root: Request) -> list[tuple[str, Request]]:
        """For each array that the element may come from, whether it does and from where."""
        requests: dict[Arrangement, list[Request]] = defaultdict(list, {self.lookup.source: [root]})
        found = []
        for step in self._graph:
            request = _merged(builder, requests[step], min(builder.number(step.size).greatest - 1, MAX_INDEX))
            if request.guard == FALSE:
                continue
            if isinstance(step, Stored):
                found.append((self.arrays[step.buffer], self._in_window(builder, step.buffer, request)))
            for base, each in _passed_on(builder, step, request):
                requests[base].append(each)
        return found

    def _in_window(self, builder: Builder, buffer: str, request: Request) -> Request:
        if buffer not in self.firsts:
            return request
        first = builder.number(self.firsts[buffer])
        guard = all_of(request.guard, request.at >= first, request.at < first + self.window)
        return Request(builder.let(guard), builder.let(request.at - first, self.window - 1))


def _merged(builder: Builder, requests: Sequence[Request], greatest: float) -> Request:
    """One request for several, of which no two are wanted at once."""
    guards = [builder.let(each.guard) for each in requests]
    live = [Request(guard, each.at) for guard, each in zip(guards, requests) if guard != FALSE]
    if len(live) == 1:
        return Request(live[0].guard, builder.let(live[0].at, greatest))
    total = Request(FALSE, FALSE)
    for guard, index in live:
        total = Request(builder.let(total.guard + guard, 1), builder.let(total.at + guard * index, greatest))
    return total


def _passed_on(builder: Builder, step: Arrangement, request: Request) -> Iterator[tuple[Arrangement, Request]]:
    """What a request for an element of `step` asks of its bases."""
    guard, index = request
    match step:
        case Selected():
            yield step.base, Request(guard, builder.address(step.view, builder.coordinate(index, step.view.extents)))
        case Joined():
            digits = (index, FALSE) if step.is_one_row else builder.coordinate(index, (step.starts[-1], 1))
            column, row = map(builder.let, digits)
            starts = list(map(builder.number, step.starts))
            for number, (part, width) in enumerate(zip(step.parts, step.widths)):
                inside = [column >= starts[number], column < starts[number + 1]][: 1 + (number + 1 < len(step.parts))]
                yield part, Request(all_of(guard, *inside), row * builder.number(width) + column - starts[number])
        case Listed():
            within, position, row = builder.coordinate(index, (step.block, len(step.indices), 1))
            back, length = max(0, -min(step.indices)), builder.number(step.length)
            entry = builder.entry(tuple(each + back for each in step.indices), position)
            block = row * length + entry + (entry < back) * length - back
            yield step.base, Request(guard, block * builder.number(step.block) + within)
        case Either():
            yield step.general, request
