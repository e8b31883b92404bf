"""The plan for a lookup: a shader for each few of its sources, run for each pair of windows."""

from __future__ import annotations

from collections.abc import Mapping

from shapestride.layout.aliases import Scalar
from shapestride.layout.symbols import content, names_in, symbol

from ..index.nodes import Var
from ..limits import Limits
from .arrangements import Lookup, buffers_of, graph_of
from .builder import MAX_INDEX
from .bundles import most_copies
from .launch import Allocate, Check, Number, Step, Window, perform
from .methods.following import Following
from .numbers import number_of
from .programs import Program
from .schedules import Schedule
from .statements import UNIFORM
from .views import Fill
from .windows import each_corner


class LookupPlan:
    """`lengths` has the elements in each buffer.

    A source that may be empty, or may not fit a window, has a shader to itself. That runs once for each of its windows,
    and does the elements that come from there.
    """

    def __init__(
        self, lookup: Lookup, lengths: Mapping[str, Scalar], width: int, schedule: Schedule, limits: Limits
    ) -> None:
        graph, target = graph_of(lookup.source), lookup.target
        self._lengths, self._width = lengths, width
        self._sizes = list(dict.fromkeys([lengths[target.buffer], *(step.size for step in graph)]))
        perform([_countable(max(map(content, self._sizes)))], {})
        self._window = max(limits.window // limits.alignment, 1) * limits.alignment // width
        numbers = [target.offset, *target.extents, *target.strides, *(n for step in graph for n in step.numbers())]
        names = sorted({name for number in numbers for name in names_in(number)})
        variables = {name: Var(f"{UNIFORM}n{number}", 0, MAX_INDEX) for number, name in enumerate(names)}
        variables |= {f"first.{side}": Var(f"{UNIFORM}{side}_first", 0, MAX_INDEX) for side in ("src", "dst")}
        self._symbols = {name: Var(name) for name in variables}

        def fits(buffer: str) -> bool:
            return isinstance(lengths[buffer], int) and lengths[buffer] <= self._window

        fills = [each for each in buffers_of(lookup.source) if isinstance(each, Fill)]
        sources = [each for each in buffers_of(lookup.source) if each not in fills and lengths[each] != 0]
        small, most = list(filter(fits, sources)), most_copies(limits)
        groups = [small[start : start + most] for start in range(0, len(small), most)] or [[]] * bool(fills)
        groups += [[source] for source in sources if not fits(source)]
        self.programs: list[Program] = []
        self._methods: list[Following] = []
        for number, group in enumerate(groups):
            arrays = {buffer: f"src{n}" if len(group) > 1 else "src" for n, buffer in enumerate(group)}
            arrays |= {fill: fill for fill in fills if not number} | {target.buffer: "dst"}
            firsts = {each: symbol(f"first.{arrays[each]}") for each in (*group, target.buffer) if not fits(each)}
            method = Following(schedule, lookup, width, arrays, firsts, self._window)
            if (program := Program(method, variables, schedule, limits)).shader.body:
                self.programs.append(program)
                self._methods.append(method)

    def launch(self, first: int, buffers: Mapping[str, Allocate]) -> list[Step]:
        """The steps that run the programs, whose shaders are numbered from `first`."""
        steps: list[Step] = [_countable(number_of(size)) for size in self._sizes if not isinstance(size, int)]
        for number, (program, method) in enumerate(zip(self.programs, self._methods), first):
            starts = {buffer: number_of(start) for buffer, start in method.firsts.items()}
            windows = {
                array: (buffer, Window(starts.get(buffer, 0) * self._width, self._window * self._width))
                for buffer, array in method.arrays.items()
            }
            loops = [
                (str(start), number_of(self._lengths[each]), self._window) for each, start in method.firsts.items()
            ]
            steps += each_corner(loops, program.launch(number, self._symbols, windows, buffers))
        return steps


def _countable(size: Number) -> Check:
    return Check(size <= MAX_INDEX, "a step has {:,} elements, which is past what a shader can count", (size,))
