"""Programs: one shader for many like jobs. A number on which the jobs differ becomes a uniform."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from math import gcd
from typing import Any

from shapestride.layout.symbols import ceil_div, content, lower_bound

from ..index.nodes import Var
from ..limits import Limits
from .jobs import Job, Port
from .schedules import Schedule

_U32_MAX = 2**32 - 1
_MOST_VARIANTS = 3  # Up to this many like jobs of different inner extents keep their extents as constants.


def numbers_of(job: Job) -> list[Any]:
    """Every number that a shader may take from a uniform. None is negative: the signs belong to the shader."""
    numbers = list(job.extents)
    for port in job.ports:
        numbers += [port.offset, port.origin, port.window, *map(abs, port.strides)]
    return numbers


def port_names(job: Job) -> list[str]:
    """What a shader calls the job's buffers."""
    names = []
    for prefix, writes in (("src", False), ("dst", True)):
        count = sum(port.writes == writes for port in job.ports)
        names += [f"{prefix}{number}" for number in range(count)] if count > 1 else [prefix]
    return names


def _names_of(job: Job) -> list[str]:
    modes = range(len(job.extents))
    names = [f"extent{mode}" for mode in modes]
    for port in port_names(job):
        names += [f"{port}_{field}" for field in ("offset", "origin", "window", *(f"stride{mode}" for mode in modes))]
    return names


def grouped(jobs: Sequence[Job]) -> list[list[int]]:
    """The positions of the jobs that share each shader."""
    kinds: dict[Hashable, dict[Hashable, list[int]]] = {}
    for position, job in enumerate(jobs):
        ports = tuple((port.writes, port.after, tuple(stride < 0 for stride in port.strides)) for port in job.ports)
        geometry = job.extents[:-1], tuple(port.strides for port in job.ports)
        kinds.setdefault((job.atom, ports), {}).setdefault(geometry, []).append(position)
    groups = []
    for variants in kinds.values():
        separate = list(variants.values())
        groups += (
            separate if len(separate) <= _MOST_VARIANTS else [[position for group in separate for position in group]]
        )
    return groups


class Program:
    """What a group of jobs has in common.

    Attributes:
        job: The first job, with an expression for each number that is a uniform.
        scales: For each uniform, its position in `numbers_of` and what it is multiplied by.
        deal: How its atoms go to invocations.
        most_groups: The most workgroups that it is ever dispatched with.
    """

    def __init__(self, jobs: Sequence[Job], schedule: Schedule, limits: Limits) -> None:
        first = jobs[0]
        self.lanes = schedule.lanes_within(limits)
        self.scales: dict[str, tuple[int, int]] = {}
        numbers = []
        for position, (name, column) in enumerate(zip(_names_of(first), zip(*map(numbers_of, jobs)))):
            known = all(isinstance(number, int) for number in column)
            if known and len(set(column)) == 1:
                numbers.append(column[0])
                continue
            scale = gcd(*map(content, column), 0 if position < len(first.extents) else 16)
            if known:
                least, greatest = min(column), max(column)
            else:
                least = max(min(lower_bound(number) or 0 for number in column), 1) * (position < len(first.extents))
                greatest = _U32_MAX
            self.scales[name] = position, scale
            numbers.append(Var(f"sizes.{name}", ceil_div(least, scale), greatest // scale) * scale)
        self.job = _with_numbers(first, iter(numbers))
        self.deal = schedule.deal(first.atom, [job.atom.grid(job) for job in jobs])
        needed = [self.groups(job) for job in jobs]
        self.most_groups = max(needed) if all(isinstance(n, int) for n in needed) else schedule.most_groups(limits)

    def groups(self, job: Job) -> Any:
        """The workgroups that a job needs, which is symbolic if the job is."""
        return ceil_div(self.deal.threads(job.atom.grid(job)), self.lanes)

    def uniform(self, job: Job, fields: Sequence[str]) -> list[int]:
        """The words that make the shader do `job`."""
        numbers = numbers_of(job)
        words = [numbers[self.scales[name][0]] // self.scales[name][1] for name in fields]
        return words + [0] * (-len(words) % 4)


def _with_numbers(job: Job, numbers: Iterator[Any]) -> Job:
    extents = tuple(next(numbers) for _ in job.extents)
    ports = []
    for port in job.ports:
        offset, origin, window = next(numbers), next(numbers), next(numbers)
        strides = tuple(next(numbers) * (-1 if stride < 0 else 1) for stride in port.strides)
        ports.append(Port(port.buffer, port.writes, offset, strides, port.after, origin, window))
    return Job(job.atom, extents, tuple(ports))
