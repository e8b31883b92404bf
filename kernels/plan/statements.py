"""The statements of a shader. Indices, conditions and the words that are moved are all integer expressions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from ..index.nodes import Expr, Var

Access: TypeAlias = Literal["read", "write", "atomic", "workgroup"]


class Array(NamedTuple):
    """An array whose elements are `words` words. Only one in workgroup memory has a `length`."""

    name: str
    words: int
    access: Access
    length: int = 0


class Vector(NamedTuple):
    """A whole value of one, two or four words, by name."""

    name: str
    words: int


Value: TypeAlias = Vector | list[Expr]


class Let(NamedTuple):
    name: str
    value: Expr


class Load(NamedTuple):
    name: str
    array: Array
    at: Expr


class Constant(NamedTuple):
    """Name a constant of one, two or four words."""

    name: str
    words: tuple[int, ...]


class Entry(NamedTuple):
    """Name a word of the uniform's table."""

    name: str
    at: Expr


class Extract(NamedTuple):
    """Name the word at a computed position in a vector."""

    name: str
    vector: Vector
    position: Expr


class Declare(NamedTuple):
    """A vector of zeros, for Insert to fill."""

    vector: Vector


class Insert(NamedTuple):
    """Set the bits of `word` in the word at a computed position."""

    vector: Vector
    position: Expr
    word: Expr


class Store(NamedTuple):
    array: Array
    at: Expr
    value: Value


class Merge(NamedTuple):
    """Store the bits of `value` that `mask` has, and keep the others. The mask is full unless `partial` holds."""

    array: Array
    at: Expr
    value: Value
    mask: Value
    partial: Expr


class Barrier(NamedTuple):
    """Wait for the workgroup's stores to its memory."""


class Require(NamedTuple):
    """End the invocation unless the condition holds."""

    condition: Expr


class When(NamedTuple):
    condition: Expr
    body: list[Statement]


class Loop(NamedTuple):
    """Run the body for each value in the range of the counter.

    One in which lanes skip different turns is `unrolled`, so that a warp's lanes keep to one turn on any compiler.
    """

    counter: Var
    body: list[Statement]
    unrolled: bool


Statement: TypeAlias = (
    Let | Load | Constant | Entry | Extract | Declare | Insert | Store | Merge | Barrier | Require | When | Loop
)

# The variables that hold the number of the workgroup, of the invocation in it, and of the invocation in the dispatch.
GROUP, LANE, THREAD = "group.x", "lane", "id.x"
UNIFORM = "sizes."  # What the name of a variable starts with if it is read from the uniform.


class Shader(NamedTuple):
    """`arrays` are bound in order, and then the uniform. Its words are `fields`, padded to a vector, and `table`."""

    notes: list[str]
    arrays: list[Array]
    fields: list[str]
    table: list[int]
    lanes: int
    body: list[Statement]


def parts_of(statements: Iterable[object]) -> list[Expr | Array]:
    """Every expression and array in some statements, in order."""
    parts: list[Expr | Array] = []
    for part in statements:
        if isinstance(part, (Expr, Array)):
            parts.append(part)
        elif isinstance(part, (list, tuple)):
            parts += parts_of(part)
    return parts
