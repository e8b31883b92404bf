"""A whole plan: the shaders for a list of jobs, and the dispatches that run them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shapestride.layout.symbols import evaluate, symbol

from ..limits import Limits
from .atoms import Funnel
from .jobs import Job
from .planner import choose_atoms
from .programs import Program, grouped
from .schedules import Schedule
from .shader import Shader, shader_of
from .windows import Window, cut, outermost, widest, windows_of

_MOST_SHADERS = 10


class Dispatch(NamedTuple):
    """`bindings` pairs each buffer with its window."""

    shader: int
    groups: int
    bindings: list[tuple[str, Window]]
    uniform: list[int]


class _Pass(NamedTuple):
    """A job for one dispatch, with its addresses counted from the starts of its windows."""

    job: Job
    windows: list[Window]


class Plan:
    """What static and dynamic plans share. They differ in when a job's numbers, and so its windows, are known."""

    def __init__(self, schedule: Schedule, limits: Limits, first_shader: int) -> None:
        self.schedule, self.limits = schedule, limits
        self.shaders: list[Shader] = []
        self._first_shader = first_shader
        self._programs: list[Program] = []
        self._shader_of: dict[int, int] = {}

    def _plan(self, jobs: Sequence[Job], expand: Callable[[Job], list[_Pass]]) -> tuple[list[Job], list[_Pass]]:
        """Choose atoms, tailored unless that takes too many shaders, and write the shaders for their passes."""
        for tailored in (True, False):
            chosen: list[Job] = []
            kinds = set()
            for job in choose_atoms(jobs, self.schedule, self.limits, tailored):
                chosen.append(job)
                kinds.add(job.atom)
                if tailored and len(kinds) > _MOST_SHADERS:
                    break
            else:
                passes = [each for job in chosen for each in expand(job)]
                groups = grouped([each.job for each in passes])
                if len(groups) <= _MOST_SHADERS:
                    break
        for positions in groups:
            like = [passes[position].job for position in positions]
            number = self._first_shader + len(self.shaders)
            program = Program(like, self.schedule, self.limits)
            if shader := shader_of(program, like, f"_{number}" if number else ""):
                self._shader_of.update(dict.fromkeys(positions, len(self.shaders)))
                self._programs.append(program)
                self.shaders.append(shader)
        return chosen, passes

    def _bindable(self, job: Job, sizes: Mapping[str, int]) -> bool:
        return all(window.size <= self.limits.window for window in windows_of(job, sizes, self.limits))

    def _launchable(self, job: Job) -> bool:
        """Whether each pass surely fits one dispatch, whichever program it comes to share."""
        most = self.schedule.most_groups(self.limits) * self.schedule.lanes_within(self.limits)
        return all(self.schedule.most_threads(each.atom, each.atom.grid(each)) <= most for each in job.atom.passes(job))

    def _pieces(self, job: Job, sizes: Mapping[str, int]) -> Iterator[list[_Pass]]:
        """The passes of each piece that `job` must be cut into."""
        for piece in cut(
            job, lambda part: self._launchable(part) and self._bindable(part, sizes), outermost, self.limits
        ):
            windows = windows_of(piece, sizes, self.limits)
            ports = tuple(port.seen_from(window.offset // job.atom.width) for port, window in zip(piece.ports, windows))
            yield [_Pass(each, windows) for each in job.atom.passes(piece._replace(ports=ports))]

    def _dispatches(self, passes: list[_Pass], first_position: int) -> Iterator[Dispatch]:
        for position, (job, windows) in enumerate(passes, first_position):
            if (number := self._shader_of.get(position)) is not None:
                program = self._programs[number]
                bindings = [(port.buffer, window) for port, window in zip(job.ports, windows)]
                uniform = program.uniform(job, self.shaders[number].fields)
                yield Dispatch(self._first_shader + number, program.groups(job), bindings, uniform)


class StaticPlan(Plan):
    """Every number is known, so the jobs are cut first, and what the pieces agree on is constant."""

    def __init__(self, jobs: Sequence[Job], sizes: Mapping[str, int], schedule: Schedule, limits: Limits) -> None:
        super().__init__(schedule, limits, 0)
        pieces = [piece for job in jobs for piece in cut(job, lambda part: self._bindable(part, sizes), widest, limits)]
        _, passes = self._plan(
            [piece.coalesced() for piece in pieces] if len(pieces) > len(jobs) else jobs,
            lambda job: [each for piece in self._pieces(job, sizes) for each in piece],
        )
        self.dispatches = list(self._dispatches(passes, 0))


class DynamicPlan(Plan):
    """The shaders come first, with a uniform for whatever the symbols or a later cut may change."""

    def __init__(self, jobs: Sequence[Job], schedule: Schedule, limits: Limits, first_shader: int) -> None:
        super().__init__(schedule, limits, first_shader)
        self._jobs, _ = self._plan(jobs, lambda job: [_Pass(each, []) for each in job.atom.passes(self._opened(job))])

    def dispatches(
        self, values: Mapping[str, int], names: Mapping[str, str], sizes: Mapping[str, int]
    ) -> Iterator[Dispatch]:
        """The dispatches for these values of the symbols. `names` gives other buffers for those that the jobs name."""
        position = 0
        for symbolic in self._jobs:
            job = symbolic.map_numbers(lambda number: evaluate(number, values.__getitem__))
            job = job._replace(
                ports=tuple(port._replace(buffer=names.get(port.buffer, port.buffer)) for port in job.ports)
            )
            for passes in self._pieces(job, sizes) if job.size else ():
                yield from self._dispatches(passes, position)
            position += len(job.atom.passes(job))

    def _opened(self, job: Job) -> Job:
        """`job` with a symbol for each number that a cut can change."""
        rank = len(job.extents)
        kept = next((count for count in range(rank - 1, 0, -1) if self._always_fits(job, count)), 0)
        extents = [*job.extents[:kept], *(symbol(f"n{mode}") for mode in range(kept, rank))]
        if isinstance(job.atom, Funnel) and not kept:
            extents[0] += job.atom.shortest - 1
        ports = []
        for number, port in enumerate(job.ports):
            start = symbol("start") * job.atom.grain(number)
            ports.append(port._replace(offset=start, window=0 if port.is_plain else start))
        return Job(job.atom, tuple(extents), tuple(ports))

    def _always_fits(self, job: Job, modes: int) -> bool:
        """Whether the first `modes` modes are static, and fit the limits wherever they start."""
        box = job.with_modes(job.extents[:modes], [port.strides[:modes] for port in job.ports])
        for number, port in enumerate(box.ports):
            span = sum((extent - 1) * abs(stride) for extent, stride in zip(box.extents, port.strides))
            room = self.limits.window - self.limits.alignment - 16
            if (
                not port.is_plain
                or not isinstance(span, int)
                or (span + job.atom.reach(number)) * job.atom.width > room
            ):
                return False
        slab = job._replace(extents=box.extents + (1,) * (len(job.extents) - modes))
        return isinstance(box.size, int) and self._launchable(
            slab.map_numbers(lambda n: n if isinstance(n, int) else 1)
        )
