"""Templates: one bundle that stands for many like ones. A number on which they differ becomes a symbol."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import gcd
from typing import NamedTuple

from shapestride.layout.aliases import Scalar
from shapestride.layout.symbols import constant_of, content, evaluate, symbol

from ..index.nodes import Var
from .bundles import Bundle
from .numbers import expression_of
from .statements import UNIFORM
from .views import SECTOR, VECTOR, WORD, Copy, Fill, View
from .windows import Chunk, Chunks, Uncut

_LONG_RUN = 256  # Bytes.


class Task(NamedTuple):
    """A bundle that fits its windows: either one concrete chunk, or any of a loop of them."""

    bundle: Bundle
    chunks: Chunk | Chunks | Uncut

    @property
    def views(self) -> list[View]:
        return [view for copy in self.bundle for view in copy.views]

    def arrays(self) -> dict[str, str]:
        """What a shader calls each of the buffers."""
        names: dict[str, str] = {}
        for side, prefix in enumerate(("src", "dst")):
            buffers = dict.fromkeys(copy.views[side].buffer for copy in self.bundle)
            names |= {buffer: f"{prefix}{n}" if len(buffers) > 1 else prefix for n, buffer in enumerate(buffers)}
        return names | {fill: fill for fill in self.fills}

    @property
    def fills(self) -> tuple[str, ...]:
        return tuple(copy.source.buffer for copy in self.bundle if isinstance(copy.source.buffer, Fill))


def same_layouts(task: Task) -> Hashable:
    """A key on which tasks agree if they differ only in where they start, by whole sectors."""
    firsts: dict[str, Scalar] = {}
    places = []
    for view in task.views:
        first = firsts.setdefault(view.buffer, view.offset)
        phase = constant_of(first) * task.bundle[0].width % SECTOR
        places.append((view.layout, view.then, phase, view.offset - first, view.granule))
    return tuple(places), task.fills, tuple(copy.ordered for copy in task.bundle)


def same_kind(task: Task) -> Hashable:
    """A key with few values, for a task of one copy: which modes are contiguous, and how well it is aligned."""
    [copy] = task.bundle
    numbers = [n for view in copy.views for n in (view.offset, view.granule, *view.strides[copy.has_run :])]
    grain = gcd(VECTOR, *(content(number) * copy.width for number in (*numbers, copy.extents[0])))
    kinds = tuple((view.then, tuple(_kind(stride) for stride in view.strides)) for view in copy.views)
    return kinds, task.fills, copy.ordered, grain >= WORD, grain == VECTOR, copy.run_bytes >= _LONG_RUN


def _kind(stride: Scalar) -> int:
    return stride if stride in (0, 1) else -2 if stride < 0 else 2


class Template:
    """What some tasks have in common.

    Attributes:
        bundle: Their bundle, with the names that a shader gives the buffers.
        variables: The range of each of its symbols, as a word of the uniform.
        values: For each task, what each symbol stands for.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks
        self.variables: dict[str, Var] = {}
        self.values: list[dict[str, Scalar]] = [{} for _ in tasks]
        self._symbols: dict[tuple[Scalar, ...], Scalar] = {}
        names = tasks[0].arrays()
        columns = list(zip(*(task.views for task in tasks)))
        views = [self._view(column, names[column[0].buffer]) for column in columns]
        pairs = zip(tasks[0].bundle, views[::2], views[1::2])
        self.bundle = tuple(Copy(source, target, copy.width, copy.ordered) for copy, source, target in pairs)

    def greatest(self, number: Scalar) -> int:
        """The greatest value that a number of the bundle may have."""
        return int(expression_of(number, self.variables).greatest)

    def _view(self, column: Sequence[View], buffer: str) -> View:
        modes, name = [], "fill" if isinstance(buffer, Fill) else buffer
        layouts = [view.modes for view in column] if len({view.layout for view in column}) > 1 else [column[0].modes]
        for mode, pairs in enumerate(zip(*layouts)):
            extents, strides = (numbers * (len(column) // len(layouts)) for numbers in zip(*pairs))
            sign = -1 if strides[0] < 0 else 1
            stride = self._scaled(f"{name}_stride{mode}", [sign * each for each in strides])
            modes.append((self._scaled(f"extent{mode}", extents), sign * stride))
        offset = self._shifted(f"{name}_offset", [view.offset for view in column])
        origin = self._scaled(f"{name}_origin", [view.origin for view in column])
        return column[0].with_modes(modes)._replace(buffer=buffer, offset=offset, origin=origin)

    def _shifted(self, name: str, column: Sequence[Scalar]) -> Scalar:
        """An offset keeps its least value as a constant, so that the views of a buffer share a symbol."""
        least = min(map(constant_of, column))
        return least + self._scaled(name, [number - least for number in column])

    def _scaled(self, name: str, column: Sequence[Scalar]) -> Scalar:
        """The number that all of `column` are, or else a multiple of a symbol. Equal columns have one symbol."""
        if len(set(column)) == 1:
            shared: Scalar = evaluate(column[0], lambda each: self._symbol(name, [symbol(each)] * len(column)))
            return shared
        return self._symbol(name, column)

    def _symbol(self, name: str, column: Sequence[Scalar]) -> Scalar:
        scale = gcd(*map(content, column))
        values = tuple(number // scale for number in column)
        if values not in self._symbols:
            name += "_" * sum(each.rstrip("_") == name for each in self.variables)
            self._symbols[values] = symbol(name)
            ranges = [_range(value, task) for value, task in zip(values, self.tasks)]
            self.variables[name] = Var(UNIFORM + name, min(low for low, _ in ranges), max(high for _, high in ranges))
            for own, value in zip(self.values, values):
                own[name] = value
        return self._symbols[values] * scale


def _range(value: Scalar, task: Task) -> tuple[int, int]:
    if isinstance(task.chunks, Chunk):
        return value, value
    bounded = expression_of(value, task.chunks.variables)
    return int(bounded.least), int(bounded.greatest)
