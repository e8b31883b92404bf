"""A program: a method as a shader, and the dispatches that run it for given values of its symbols."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from ..index.nodes import Var
from ..limits import Limits
from .builder import U32_MAX, Builder
from .launch import Allocate, Check, Dispatch, Each, Number, Step, Window, smaller
from .methods.base import Method
from .numbers import expression_of, number_of
from .schedules import Schedule
from .statements import UNIFORM, Array, Shader
from .views import WORD, View

N = TypeVar("N", bound=Number)
_FIRST_GROUP = "first.group"  # In the uniform, where the work may need more workgroups than one dispatch has.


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

    def launch(
        self,
        number: int,
        values: Mapping[str, Number],
        windows: Mapping[str, tuple[str, Window]],
        buffers: Mapping[str, Allocate],
    ) -> list[Step]:
        """The dispatches of the shader `number`, given its symbols, and the buffer and the window of each array."""
        groups, allowed = number_of(self.groups, values), self._allowed
        bindings = []
        for name, (offset, size) in (windows[each.name] for each in self.shader.arrays if each.access != "workgroup"):
            bindings.append((buffers[name].name, Window(offset, smaller(size, buffers[name].bytes - offset))))

        def dispatch(first: Number) -> Dispatch:
            # The index into a composed layout may be negative. It is only added to, so it may wrap.
            words = [first if name == _FIRST_GROUP else values[name] for name in self._symbols]
            return Dispatch(
                number, smaller(groups - first, allowed), bindings, [*_in_vectors(words), *self.shader.table]
            )

        fits = Check(
            groups <= U32_MAX // self.shader.lanes, "{:,} workgroups are more than a shader can count", (groups,)
        )
        if isinstance(groups, int):
            return list(map(dispatch, range(0, groups, allowed))) if fits.holds else [fits]
        return [fits, Each(_FIRST_GROUP, groups, allowed, [dispatch(Var(_FIRST_GROUP))])]


def _in_vectors(words: Sequence[N]) -> list[N | int]:
    return [*words, *[0] * (-len(words) % 4)]
