"""From a recipe and a schedule to shaders, and to the manifest that any WebGPU host can run."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod

from shapestride.layout.core import size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.symbols import names_in

from .buffers import Buffer
from .dtypes import WIDTHS
from .index.functors import evaluator
from .index.nodes import Const, Expr, all_of
from .limits import Limits
from .manifest import FORMAT, Binding, DispatchEntry, Manifest
from .plan.lookups import LookupPlan
from .plan.programs import Dispatch
from .plan.schedules import Schedule
from .plan.variants import Variant, variants_of
from .plan.views import VECTOR, Fill, aligned
from .recipes import Recipe, Use
from .wgsl.printer import entry_point, to_wgsl


class Compiled:
    """The shaders of a recipe for one schedule."""

    def __init__(self, recipe: Recipe, dtype: str, schedule: Schedule, limits: Limits) -> None:
        self._recipe, self._dtype, self._width, self._limits = recipe, dtype, WIDTHS[dtype], limits
        sizes = self._sizes([buffer for buffer in recipe.buffers if not any(map(names_in, buffer.shape))])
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

    def manifest(self, values: Mapping[str, int]) -> Manifest:
        """The manifest for these values of the dynamic dimensions."""
        buffers, uses = self._recipe.at(values)
        sizes = self._sizes(buffers)
        return {
            "format": FORMAT,
            "buffers": [
                {"name": b.name, "role": b.role, "dtype": self._dtype, "shape": list(b.shape), "bytes": sizes[b.name]}
                for b in buffers
            ],
            "shaders": list(self.shaders),
            "dispatches": [entry for use in uses for entry in self._entries(use, sizes)],
        }

    def _entries(self, use: Use, sizes: Mapping[str, int]) -> list[DispatchEntry]:
        holds, first, entries = evaluator(use.values), 0, []
        for wanted, variants in self._parts:
            for condition, plan in variants:
                if holds(wanted) and holds(condition):
                    entries += [_entry(dispatch, first, use.names, sizes) for dispatch in plan.dispatches(use.values)]
                    wanted = Const(0)
                first += len(plan.programs)
        return entries

    def _sizes(self, buffers: list[Buffer]) -> dict[str, int]:
        sizes = {buffer.name: buffer.bytes(self._width) for buffer in buffers}
        for name, size in sizes.items():
            if size > self._limits.max_buffer_size:
                raise LayoutError(
                    f"the buffer {name} needs {size:,} bytes, past the limit maxBufferSize of "
                    f"{self._limits.max_buffer_size:,}; pass a larger device's own as limits="
                )
        return sizes


def _entry(dispatch: Dispatch, first_shader: int, names: Mapping[str, str], sizes: Mapping[str, int]) -> DispatchEntry:
    bindings: list[Binding] = []
    for number, (planned, (offset, size)) in enumerate(dispatch.bindings):
        name = names.get(planned, planned)
        bindings.append({"binding": number, "buffer": name, "offset": offset, "size": min(size, sizes[name] - offset)})
    if dispatch.uniform:
        bindings.append({"binding": len(bindings), "uniform": dispatch.uniform})
    shader = first_shader + dispatch.shader
    return {
        "shader": shader,
        "entry_point": entry_point(shader),
        "workgroups": [dispatch.groups, 1, 1],
        "bindings": bindings,
    }
