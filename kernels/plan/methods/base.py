"""What every method has, and the dealing of atoms to invocations that all but the staged one share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from shapestride.layout.aliases import Scalar
from shapestride.layout.basis import from_steps
from shapestride.layout.composed import along
from shapestride.layout.core import Layout, size_of
from shapestride.layout.modes import flatten
from shapestride.layout.symbols import ceil_div

from ...index.nodes import Expr, minimum
from ..builder import FALSE, TRUE, Builder
from ..schedules import Schedule
from ..statements import Access, Statement
from ..views import View, guess

_LONG = 8  # A mode this many times longer than an invocation's atoms wastes little by rounding up.


class Binding(NamedTuple):
    """A buffer as a method needs it: in elements of `unit` bytes, and with the access of `statements.Array`."""

    buffer: str
    unit: int
    access: Access


class Owners(NamedTuple):
    """For a picture: the number of the thread at each coordinate of `shape`. Symbols are given some large value."""

    title: str
    shape: tuple[int, ...]
    thread_at: Callable[[Sequence[int]], int]


class Method(ABC):
    """One shader's way to do some copies. Its numbers may be symbols, which become uniforms."""

    title: str

    @abstractmethod
    def bindings(self) -> list[Binding]:
        """The sources, and then the targets."""

    @abstractmethod
    def groups(self, lanes: int) -> Scalar:
        """The workgroups of `lanes` invocations that the work takes."""

    @abstractmethod
    def steps(self) -> list[tuple[str, View | Layout]]:
        """The derivation, as labelled layouts."""

    @abstractmethod
    def owners(self, lanes: int) -> list[Owners]:
        """The threads that move the first tile, on each side."""

    @abstractmethod
    def write(self, builder: Builder) -> None:
        """Add the statements."""


class Deal(NamedTuple):
    """Each invocation takes `values` atoms along `mode` or, if that is None, along the flat index.

    As a rule, neighbouring invocations take neighbouring atoms, which suits the lanes of a warp and of a SIMD register
    alike. An invocation's own atoms lie evenly along one mode, so their addresses differ by constants.
    """

    values: int
    mode: int | None
    period: int = 1  # The distance between them is a multiple of this,
    adjacent: bool = False  # unless they are next to each other.

    def box(self, grid: Sequence[Scalar]) -> Sequence[Scalar]:
        """The extents that `thread_values` gives coordinates in."""
        return [prod(grid)] if self.mode is None else grid

    def thread_values(self, grid: Sequence[Scalar]) -> Layout:
        """From (invocation, value) to a coordinate of `box`. The last values may overrun their mode."""
        shape, mode = list(self.box(grid)), self.mode or 0
        shape[mode] = ceil_div(shape[mode], self.values * self.period) * self.period
        thread_step, value_step = (self.values, 1) if self.adjacent else (1, shape[mode])
        steps = tuple(from_steps({(number,): thread_step if number == mode else 1}) for number in range(len(shape)))
        return Layout((tuple(shape), self.values), (steps, from_steps({(mode,): value_step})))


@dataclass(frozen=True)
class Direct(Method):
    """A method in which each invocation takes some atoms of a grid straight from the source to the target."""

    schedule: Schedule

    @property
    @abstractmethod
    def grid(self) -> tuple[Scalar, ...]:
        """The box of atoms."""

    @property
    @abstractmethod
    def cost(self) -> int:
        """The bytes that one atom writes or, if it takes more code than that suggests, a like figure."""

    @property
    def period(self) -> int:
        """Atoms this far apart in any mode sit alike in their words."""
        return 1

    @abstractmethod
    def write_atom(self, builder: Builder, coord: Sequence[Expr]) -> list[Statement]:
        """Add the loads of the atom at `coord`, and return its stores."""

    @cached_property
    def deal(self) -> Deal:
        return self._choose_deal()

    def _choose_deal(self) -> Deal:
        grid, period = self.grid, self.period
        values = max(1, min(self.schedule.most_bytes // self.cost, self.schedule.most_values))
        known = [isinstance(extent, int) for extent in grid]
        if all(known):
            values = min(values, prod(grid))
        for mode in reversed(range(len(grid))):
            settled = all(known[mode:])  # Otherwise a dynamic mode further out is likely the better one.
            shortest = _LONG * values * period if settled else 256 * values
            if known[mode] and (grid[mode] >= shortest or (settled and grid[mode] % values == 0)):
                return Deal(values, mode, period if grid[mode] >= shortest else 1)
        return Deal(values, len(grid) - 1, period) if not known[-1] and all(known[:-1]) else Deal(values, None)

    @cached_property
    def thread_values(self) -> Layout:
        return self.deal.thread_values(self.grid)

    def owners(self, lanes: int) -> list[Owners]:
        grid, deal = tuple(map(guess, self.grid)), self.deal
        threads = tuple(guess(size_of(mode)) for mode in self.thread_values[0])

        def thread_at(coord: Sequence[int]) -> int:
            own, mode = [Layout(grid)(tuple(coord))] if deal.mode is None else list(coord), deal.mode or 0
            own[mode] = own[mode] // deal.values if deal.adjacent else own[mode] % threads[mode]
            return int(Layout(threads)(tuple(own)))

        return [Owners("the atoms, each read and written by one thread", grid, thread_at)]

    def groups(self, lanes: int) -> Scalar:
        return ceil_div(size_of(self.thread_values[0]), lanes)

    def write(self, builder: Builder) -> None:
        """All loads go before all stores, so that they overlap. A value past the end loads the last atom again."""
        deal, box = self.deal, self.deal.box(self.grid)
        threads = builder.simplest(builder.number(size_of(self.thread_values[0])))
        thread = builder.let(builder.thread)
        builder.require(thread < threads)
        thread = builder.narrowed(thread, threads.greatest - 1)
        own = builder.coordinate(thread, [size_of(mode) for mode in self.thread_values[0]])
        mode, extent = deal.mode or 0, builder.number(box[deal.mode or 0])
        steps = flatten(along(self.thread_values, (mode,)).core)
        stores = []
        for value in range(deal.values):
            position = builder.simplest(builder.offset(steps, [*own, value]))
            guard = TRUE if value == 0 and deal.period == 1 else builder.simplest(position < extent)
            if guard != FALSE:
                position = position if guard == TRUE else builder.simplest(minimum(position, extent - 1))
                coord = [*own[:mode], position, *own[mode + 1 :]]
                coord = builder.coordinate(position, self.grid) if deal.mode is None else coord
                stores.append((guard, self.write_atom(builder, coord)))
        for guard, statements in stores:
            with builder.when(guard):
                builder.body += statements
