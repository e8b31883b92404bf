"""A whole plan: the shaders for a list of copies, and the dispatches that run them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import inf

from shapestride.layout.symbols import evaluate

from ..index.nodes import Expr
from ..limits import Limits
from .bundles import Bundle, bundles
from .choice import methods_for
from .launch import Allocate, Step, Window
from .methods.base import Method
from .numbers import number_of
from .programs import Program
from .schedules import Schedule
from .templates import Task, Template, same_kind, same_layouts
from .views import Copy
from .windows import Chunk, Chunks, Uncut, check_indices

_MOST_SHADERS = 16


class Plan:
    """The programs that do some copies.

    Args:
        copies: The copies.
        symbols: Each of their symbols, as an expression of the dynamic dimensions.
        sizes: The bytes in each buffer, where that does not depend on those.
        cuts: Whether dynamic copies are cut to fit their windows. If not, the plan serves only where `conditions` hold.
    """

    def __init__(
        self,
        copies: Sequence[Copy],
        symbols: Mapping[str, Expr],
        sizes: Mapping[str, int],
        schedule: Schedule,
        limits: Limits,
        cuts: bool = True,
    ) -> None:
        self._schedule, self._limits, self._cuts = schedule, limits, cuts
        tasks = [
            task for bundle in bundles(copies, sizes, schedule, limits) for task in self._tasks(bundle, symbols, sizes)
        ]
        self.conditions = [task.chunks.condition for task in tasks if isinstance(task.chunks, Uncut)]
        groups = _grouped(tasks, same_layouts)
        methods = self._methods(groups) if len(groups) <= _MOST_SHADERS else None
        if methods is None or sum(len(each) for _, each in methods) > _MOST_SHADERS:
            methods = self._methods(
                _grouped((Task((copy,), task.chunks) for task in tasks for copy in task.bundle), same_kind)
            )
        self._programs: list[tuple[Template, list[Program]]] = []
        for template, chosen in methods:
            programs = (Program(method, template.variables, schedule, limits) for method in chosen)
            self._programs.append((template, [program for program in programs if program.shader.body]))
        self.programs = [program for _, programs in self._programs for program in programs]

    def launch(self, first: int, buffers: Mapping[str, Allocate]) -> list[Step]:
        """The steps that run the programs, whose shaders are numbered from `first`."""
        steps: list[Step] = []
        for template, programs in self._programs:
            for task, symbols in zip(template.tasks, template.values):
                chunk = task.chunks.chunk
                values = {name: number_of(value, chunk.values) for name, value in symbols.items()}
                windows = {array: (buffer, chunk.windows[buffer]) for buffer, array in task.arrays().items()}
                each = (program.launch(n, values, windows, buffers) for n, program in enumerate(programs, first))
                steps += task.chunks.around([step for own in each for step in own])
            first += len(programs)
        return steps

    def _tasks(self, bundle: Bundle, symbols: Mapping[str, Expr], sizes: Mapping[str, int]) -> Iterator[Task]:
        views = [view for copy in bundle for view in copy.views]
        if not symbols and all(sizes.get(view.buffer, inf) <= self._limits.window for view in views):
            for view in views:
                check_indices(view)
            yield Task(bundle, Chunk({}, {view.buffer: Window(0, sizes[view.buffer]) for view in views}))
            return
        if not self._cuts and all(copy.is_plain for copy in bundle):
            yield Task(bundle, Uncut(bundle, symbols, self._limits))
            return
        chunks = Chunks(bundle, symbols, sizes, self._limits)
        if symbols:
            yield Task(chunks.bundle, chunks)
            return
        for chunk, values in chunks.known():  # Every number is known, so the shaders can have them as constants.
            known = partial(evaluate, lookup=values.__getitem__)
            yield Task(tuple(copy.map(known).coalesced() for copy in chunks.bundle), chunk)

    def _methods(self, groups: Iterable[list[Task]]) -> list[tuple[Template, list[Method]]]:
        templates = map(Template, groups)
        return [
            (each, list(methods_for(each.bundle, each.greatest, self._schedule, self._limits))) for each in templates
        ]


def _grouped(tasks: Iterable[Task], key: Callable[[Task], Hashable]) -> list[list[Task]]:
    groups: dict[Hashable, list[Task]] = {}
    for task in tasks:
        groups.setdefault(key(task), []).append(task)
    return list(groups.values())
