"""A program as WGSL: its layouts, evaluated at the invocation id."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from shapestride.layout.nested import text
from shapestride.tensor.threads import offset_of

from ..index.nodes import Var, minimum
from .body import TRUE, Body
from .jobs import Job
from .programs import Program, port_names

_SHOWN = 3


class Shader(NamedTuple):
    """`fields` are the words of its uniform, in order."""

    source: str
    entry_point: str
    fields: list[str]


def shader_of(program: Program, jobs: Sequence[Job], suffix: str) -> Shader | None:
    """The shader for `jobs`, or None if it would write nothing. With distinct suffixes, shaders can share a module."""
    job, schedule, groups = program.job, program.schedule, program.most_groups
    names = [name + suffix for name in port_names(job)]
    body = Body(names)
    grid = program.padded_grid(job)
    count = body.simplest(prod(grid))
    thread_values = schedule.thread_values(program.lanes, groups, program.values)
    whole = schedule.adjacent and body.is_zero(count % program.values)  # Then one guard serves all the values.
    launched = groups * program.lanes
    body.require(offset_of(thread_values, [Var("id.x", 0, launched - 1), 0]) < count)
    # Only the invocations that have an atom get past that guard, and the narrower range simplifies more.
    thread = Var("id.x", 0, min(launched - 1, (count.greatest - 1) // (program.values if schedule.adjacent else 1)))
    for value in range(program.values):
        index = body.simplest(offset_of(thread_values, [thread, value]))
        if schedule.adjacent or not value:
            guards = [index < count] * (value > 0 and not whole) + [index % grid[0] < job.atom.grid(job)[0]] * (len(grid) > 1 and program.pads)
            if not all(map(body.require, guards)):
                break
            job.atom.emit(body, job, index, grid)
        else:  # All the loads go first, so that they overlap. One past the end reads the last atom again.
            body.guard = index < count
            if not body.is_zero(body.guard):
                job.atom.emit(body, job, minimum(index, count - 1), grid)
            body.guard = TRUE
        if schedule.adjacent:
            body.flush()
    if not body.writes:
        return None
    lines, used = body.render()
    fields = [name for name in program.scales if f"sizes.{name}" in used]

    source = _header(program, jobs, str(thread_values))
    for binding, (name, port) in enumerate(zip(names, job.ports)):
        access = "read_write" if port.writes else "read"
        source.append(f"@group(0) @binding({binding}) var<storage, {access}> {name}: array<{job.atom.element_type(binding)}>;")
    if fields:
        source.append(f"struct Sizes{suffix} {{ {', '.join(f'{name}: u32' for name in fields)} }}")
        source.append(f"@group(0) @binding({len(names)}) var<uniform> sizes{suffix}: Sizes{suffix};")
    source += ["", f"@compute @workgroup_size({program.lanes})"]
    source.append(f"fn main{suffix}(@builtin(global_invocation_id) id: vec3<u32>) {{")
    source += ["    " + line.replace("sizes.", f"sizes{suffix}.") for line in lines]
    return Shader("\n".join([*source, "}", ""]), f"main{suffix}", fields)


def _header(program: Program, jobs: Sequence[Job], thread_values: str) -> list[str]:
    atom = program.job.atom
    lines = [f"Atom, in {atom.width}-byte elements: {atom.describe()}", f"(invocation, value) to atom: {thread_values}"]
    for job in jobs[:_SHOWN]:
        for name, port in zip(port_names(job), job.ports):
            place = f"{text(job.extents)}:{text(port.strides)}"
            ending = "" if port.is_plain else f", then through {str(port.after).removesuffix(' o 0 o 1:1')}"
            lines.append(f"{name} = {port.buffer}, stepping {place} from {port.offset}{ending}")
    lines += [f"and {len(jobs) - _SHOWN} more like these"] * (len(jobs) > _SHOWN)
    return [f"// {line}" for line in lines]
