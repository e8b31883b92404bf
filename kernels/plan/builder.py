"""Collecting a shader's statements, with each index simplified as it comes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import cast

from shapestride.layout.aliases import Scalar
from shapestride.layout.composed import after_core, offset_of
from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.core import Layout

from ..index.functors import nodes_of
from ..index.nodes import Binary, Const, Expr, Operand, Var, all_of, as_expr, maximum, minimum
from ..index.ranges import Bound
from ..index.simplifier import Simplifier
from .numbers import expression_of
from .statements import (
    GROUP,
    LANE,
    THREAD,
    Array,
    Constant,
    Declare,
    Entry,
    Let,
    Load,
    Loop,
    Require,
    Statement,
    Vector,
    When,
    parts_of,
)
from .views import Fill, View

TRUE, FALSE = Const(1), Const(0)
U32_MAX = 2**32 - 1
MAX_INDEX = 2**31 - 1  # So that the sum of two fits.


def word_named(name: str) -> Var:
    """A variable that may hold any bits."""
    return Var(name, 0, U32_MAX)


class Builder:
    """The statements of one shader.

    Attributes:
        arrays: The arrays that are bound, by buffer.
        group: The number of the workgroup.
        lane: The number of the invocation in its workgroup.
        thread: The number of the invocation among all.
        scratch: The arrays in workgroup memory.
        table: The constant words at the end of the uniform.
    """

    def __init__(self, arrays: Mapping[str, Array], symbols: Mapping[str, Var], groups: int, lanes: int) -> None:
        self.arrays, self.lanes = arrays, lanes
        self.group: Expr = Var(GROUP, 0, groups - 1)
        self.thread: Expr = Var(THREAD, 0, groups * lanes - 1)
        self.lane = Var(LANE, 0, lanes - 1)
        self.body: list[Statement] = []
        self.scratch: list[Array] = []
        self.table: list[int] = []
        self._tables: dict[tuple[int, ...], int] = {}
        self._symbols = symbols
        self._simplifier = Simplifier()
        self._names = count()
        self._named: dict[Expr, str] = {}  # What `let` has named in this block and those around it.

    def finish(self, symbols: Mapping[str, Var]) -> tuple[list[Array], list[str]]:
        """The arrays that the statements use, and those of `symbols` that they read. Nothing else may be bound."""
        parts = parts_of(self.body)
        arrays = {part for part in parts if isinstance(part, Array)}
        if not any(array.access in ("write", "atomic") for array in arrays):
            self.body.clear()
        names = {node.name for node in nodes_of(*(p for p in parts if isinstance(p, Expr))) if isinstance(node, Var)}
        used = [array for array in (*self.arrays.values(), *self.scratch) if array in arrays]
        return used, [name for name, variable in symbols.items() if variable.name in names]

    def number(self, value: Scalar) -> Expr:
        """A number of the plan, whose symbols are read from the uniform."""
        return expression_of(value, self._symbols)

    def simplest(self, value: Operand) -> Expr:
        return self._simplifier(as_expr(value))

    def coordinate(self, index: Expr, extents: Sequence[Scalar]) -> list[Expr]:
        """The coordinate of `index` in a box. No shader is launched with an extent of 0."""
        shape = [self.number(extent) for extent in extents]
        divisors = tuple(extent if extent.least > 0 else maximum(extent, 1) for extent in shape)
        digits = natural_coordinate(index, cast("tuple[Scalar, ...]", divisors))
        return [self._simplifier(digit) for digit in digits]

    def offset(self, layout: Layout, coord: Sequence[Operand]) -> Expr:
        """A flat layout at a coordinate."""
        return as_expr(offset_of(layout.map_scalars(lambda n: cast("Scalar", self.number(n))), coord))

    def address(self, view: View, coord: Sequence[Operand], within: int = 0) -> Expr:
        """The element `within` past the one at `coord`, counted from the start of the binding."""
        index = self.offset(view.layout, coord) + self.number(view.offset + within)
        return as_expr(after_core(view.then, index, forward=True)) + self.number(view.origin) if view.then else index

    def name(self) -> str:
        return f"v{next(self._names)}"

    def add(self, statement: Statement) -> None:
        self.body.append(statement)

    def let(self, value: Operand, greatest: Bound = U32_MAX) -> Expr:
        """A name for a value that is known to be from 0 to `greatest` wherever it is used."""
        value = self.simplest(value)
        if not isinstance(value, Binary):
            return value
        if value not in self._named:
            self._named[value] = self.name()
            self.add(Let(self._named[value], value))
        return Var(self._named[value], 0, max(min(greatest, value.greatest), 0))

    def narrowed(self, value: Expr, greatest: Bound) -> Expr:
        """A result of `let`, past a guard that bounds it. The narrower range simplifies more."""
        return Var(value.name, 0, max(min(greatest, value.greatest), 0)) if isinstance(value, Var) else value

    def load(self, array: Array, index: Operand) -> Vector:
        name = self.name()
        if isinstance(array.name, Fill):
            self.add(Constant(name, array.name.words[: array.words]))
        else:
            self.add(Load(name, array, self.simplest(index)))
        return Vector(name, array.words)

    def entry(self, words: tuple[int, ...], index: Expr) -> Var:
        """One of some constant words, which the shader reads from its uniform."""
        if words not in self._tables:
            self._tables[words] = len(self.table)
            self.table += words
        self.add(Entry(name := self.name(), self.let(minimum(index, len(words) - 1) + self._tables[words])))
        return Var(name, min(words), max(words))

    def declare(self, words: int) -> Vector:
        self.add(Declare(vector := Vector(self.name(), words)))
        return vector

    def load_word(self, array: Array, index: Operand) -> Var:
        return word_named(self.load(array, index).name)

    def require(self, condition: Expr) -> None:
        if (condition := self.simplest(condition)) != TRUE:
            self.add(Require(condition))

    @contextmanager
    def when(self, *conditions: Operand) -> Iterator[None]:
        """What is added in the `with` block runs only where all the conditions hold."""
        needed = [test for test in map(self.simplest, conditions) if test != TRUE]
        with self.block() as body:
            yield
        if FALSE not in needed and body:
            self.body += [When(all_of(*needed), body)] if needed else body

    @contextmanager
    def loop(self, turns: int, unrolled: bool = False) -> Iterator[Expr]:
        """What is added in the `with` block runs for each turn, and is given its number."""
        counter = Var(self.name(), 0, turns - 1)
        with self.block() as body:
            yield counter
        self.body += [Loop(counter, body, unrolled)] if turns > 1 else body

    @contextmanager
    def block(self) -> Iterator[list[Statement]]:
        """What is added in the `with` block goes to a list of its own."""
        outer, named, self.body = self.body, dict(self._named), []
        yield self.body
        self.body, self._named = outer, named
