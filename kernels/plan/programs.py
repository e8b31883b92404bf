"""A program: a method as a shader, and the dispatches that run it for given values of its symbols."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shapestride.layout.errors import LayoutError
from shapestride.layout.symbols import evaluate

from ..index.nodes import Var
from ..limits import Limits
from .builder import U32_MAX, Builder
from .methods.base import Method
from .numbers import expression_of
from .schedules import Schedule
from .statements import UNIFORM, Array, Shader
from .views import WORD, View
from .windows import Window

_FIRST_GROUP = "first.group"  # In the uniform, where the work may need more workgroups than one dispatch has.


class Dispatch(NamedTuple):
    """`bindings` pairs each buffer with its window."""

    shader: int
    groups: int
    bindings: list[tuple[str, Window]]
    uniform: list[int]


class Program:
    """`method` as a shader, whose uniform has `variables` for its symbols. A shader with no work has no statements."""

    def __init__(self, method: Method, variables: Mapping[str, Var], schedule: Schedule, limits: Limits) -> None:
        lanes = min(schedule.lanes, limits.lanes)
        self.method, self.groups = method, method.groups(lanes)
        self._allowed = limits.max_compute_workgroups_per_dimension
        most = int(min(expression_of(self.groups, variables).greatest, U32_MAX // lanes))
        arrays = {name: Array(name, unit // WORD, access) for name, unit, access in method.bindings()}
        builder = Builder(arrays, variables, max(min(most, self._allowed), 1), lanes)
        first = Var(UNIFORM + "first_group", 0, max(most - 1, 0))
        if most > self._allowed:
            builder.group, builder.thread = builder.group + first, builder.thread + first * lanes
        if most:
            method.write(builder)
        variables = {**variables, _FIRST_GROUP: first}
        used, self._symbols = builder.finish(variables)
        fields = [variables[name].name.removeprefix(UNIFORM) for name in self._symbols]
        layouts = (f"{name} = {value}" for name, value in method.steps() if isinstance(value, View))
        self.shader = Shader(
            [f"{method.title.capitalize()}.", *layouts], used, fields, _in_vectors(builder.table), lanes, builder.body
        )

    def dispatches(
        self, number: int, values: Mapping[str, int], windows: Mapping[str, tuple[str, Window]]
    ) -> Iterator[Dispatch]:
        """The dispatches of the shader `number`, given the buffer and the window for each of its arrays."""
        groups = evaluate(self.groups, values.__getitem__)
        if groups * self.shader.lanes > U32_MAX:
            raise LayoutError(f"{groups:,} workgroups are more than a shader can count")
        bindings = [windows[array.name] for array in self.shader.arrays if array.access != "workgroup"]
        for first in range(0, groups, self._allowed):
            # The index into a composed layout may be negative. It is only added to, so it may wrap.
            words = [first if name == _FIRST_GROUP else values[name] & U32_MAX for name in self._symbols]
            yield Dispatch(number, min(groups - first, self._allowed), bindings, _in_vectors(words) + self.shader.table)


def _in_vectors(words: list[int]) -> list[int]:
    return words + [0] * (-len(words) % 4)
