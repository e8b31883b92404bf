"""From a recipe and a schedule to shaders and a launch, and from that to the manifest that any WebGPU host can run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod

from shapestride.layout.core import size_of
from shapestride.layout.symbols import names_in

from .buffers import Buffer
from .dtypes import WIDTHS
from .index.nodes import Expr, all_of
from .limits import Limits
from .manifest import FORMAT, Binding, DispatchEntry, Manifest
from .plan.builder import U32_MAX
from .plan.launch import Allocate, Check, Dispatch, Name, Step, ValueOf, When, escaped, perform, walk
from .plan.lookups import LookupPlan
from .plan.numbers import number_of
from .plan.schedules import Schedule
from .plan.variants import Variant, variants_of
from .plan.views import VECTOR, Fill, aligned
from .recipes import Recipe
from .wgsl.printer import entry_point, to_wgsl


class Compiled:
    """The shaders of a recipe for one schedule."""

    def __init__(self, recipe: Recipe, dtype: str, schedule: Schedule, limits: Limits) -> None:
        self._recipe, self._dtype, self._width, self._limits = recipe, dtype, WIDTHS[dtype], limits
        static = [buffer for buffer in recipe.buffers if not any(map(names_in, buffer.shape))]
        sizes = {buffer.name: buffer.bytes(self._width) for buffer in static}
        perform([self._fits(name, size) for name, size in sizes.items() if size > limits.max_buffer_size], {})
        self._parts: list[tuple[Expr, list[Variant]]] = []
        for moves, lookups, condition in recipe.parts:
            copies = [aligned(move, self._width) for move in moves if size_of(move.source.layout)]
            fills = {copy.source.buffer: VECTOR for copy in copies if isinstance(copy.source.buffer, Fill)}
            self._parts.append((condition, variants_of(copies, sizes | fills, schedule, limits)))
            lengths = {buffer.name: prod(buffer.shape) for buffer in recipe.buffers} if lookups else {}
            plans = (LookupPlan(lookup, lengths, self._width, schedule, limits) for lookup in lookups)
            self._parts += [(condition, [Variant(all_of(), plan)]) for plan in plans]
        self.programs = [program for _, variants in self._parts for _, plan in variants for program in plan.programs]
        self.shaders = [to_wgsl(program.shader, number) for number, program in enumerate(self.programs)]

    @cached_property
    def launch(self) -> list[Step]:
        """The steps that follow those of the recipe's sizes."""
        recipe, repeat = self._recipe, self._recipe.repeat
        buffers = {buffer.name: self._allocation(buffer, Name(buffer.name)) for buffer in recipe.buffers}
        steps = [step for entry in buffers.values() for step in self._allocated(entry)] + recipe.checks
        if repeat:
            own = buffers[repeat.output.name] = self._allocation(repeat.output, repeat.name)
            return [*steps, repeat.around([*self._allocated(own), *self._dispatches(buffers)])]
        return steps + self._dispatches(buffers)

    def _allocation(self, buffer: Buffer, name: Name) -> Allocate:
        return Allocate(name, buffer.role, tuple(map(number_of, buffer.shape)), number_of(buffer.bytes(self._width)))

    def _allocated(self, entry: Allocate) -> list[Step]:
        return [entry] if isinstance(entry.bytes, int) else [self._fits(entry.name.text, entry.bytes), entry]

    def _fits(self, name: str, size: int | Expr) -> Check:
        limit = self._limits.max_buffer_size
        cause = f"past the limit maxBufferSize of {limit:,}; pass a larger device's own as limits="
        return Check(size <= limit, f"the buffer {escaped(name)} needs {{:,}} bytes, {cause}", (size,))

    def _dispatches(self, buffers: Mapping[str, Allocate]) -> list[Step]:
        """For each part, the first of its variants whose condition holds."""
        steps: list[Step] = []
        first = len(self.programs)
        for wanted, variants in reversed(self._parts):
            choice: Sequence[Step] = ()
            for condition, plan in reversed(variants):
                first -= len(plan.programs)
                own = plan.launch(first, buffers)
                choice = own if condition.least else [When(condition, own, choice)]
            steps[:0] = choice if wanted.least else [When(wanted, choice)]
        return steps

    def manifest(self, values: dict[str, int]) -> Manifest:
        """The manifest for these values of the symbols."""
        manifest: Manifest = {"format": FORMAT, "buffers": [], "shaders": list(self.shaders), "dispatches": []}
        for step, value_of in walk(self.launch, values):
            if isinstance(step, Dispatch):
                manifest["dispatches"].append(_entry(step, value_of))
            else:
                name, shape, size = _name(step.name, value_of), list(map(value_of, step.shape)), value_of(step.bytes)
                manifest["buffers"].append(
                    {"name": name, "role": step.role, "dtype": self._dtype, "shape": shape, "bytes": size}
                )
        return manifest


def _name(name: Name, value_of: ValueOf) -> str:
    return name.text if name.number is None else f"{name.text}{value_of(name.number)}"


def _entry(dispatch: Dispatch, value_of: ValueOf) -> DispatchEntry:
    bindings: list[Binding] = [
        {"binding": number, "buffer": _name(name, value_of), "offset": value_of(offset), "size": value_of(size)}
        for number, (name, (offset, size)) in enumerate(dispatch.bindings)
    ]
    if dispatch.uniform:
        bindings.append({"binding": len(bindings), "uniform": [value_of(word) & U32_MAX for word in dispatch.uniform]})
    return {
        "shader": dispatch.shader,
        "entry_point": entry_point(dispatch.shader),
        "workgroups": [value_of(dispatch.groups), 1, 1],
        "bindings": bindings,
    }
