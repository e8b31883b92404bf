"""A launch: the steps from a kernel's sizes to its buffers and dispatches, as expressions of those sizes.

Python walks these steps to make a manifest, and the JavaScript module is printed from them.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import NamedTuple, TypeAlias

from shapestride.algebra.predicates import is_injective
from shapestride.layout.core import Layout
from shapestride.tensor.arithmetic import refusal

from ..index.functors import Evaluation
from ..index.nodes import Expr, minimum

Number: TypeAlias = int | Expr


class Name(NamedTuple):
    """The name of a buffer: `text`, and then `number` if there is one."""

    text: str
    number: Number | None = None


class Let(NamedTuple):
    name: str
    value: Number


class Check(NamedTuple):
    """Refuse the sizes unless `holds`. The message has `{}` for each of the values."""

    holds: Number
    message: str
    values: tuple[Number, ...] = ()


class Injective(NamedTuple):
    """Refuse the sizes if this flat layout gives an offset twice."""

    extents: tuple[Number, ...]
    strides: tuple[Number, ...]
    message: str


class When(NamedTuple):
    condition: Number
    body: Sequence[Step]
    otherwise: Sequence[Step] = ()


class Each(NamedTuple):
    """Do the body with `name` at 0, `step`, and so on below `stop`."""

    name: str
    stop: Number
    step: Number
    body: Sequence[Step]


class Rows(NamedTuple):
    """Do the body with `names` at the values of each row."""

    names: tuple[str, ...]
    rows: Sequence[tuple[Number, ...]]
    body: Sequence[Step]


class Allocate(NamedTuple):
    """An entry of the manifest's buffers."""

    name: Name
    role: str
    shape: tuple[Number, ...]
    bytes: Number


class Window(NamedTuple):
    """The bytes of a buffer that one binding shows."""

    offset: Number
    size: Number


class Dispatch(NamedTuple):
    """An entry of the manifest's dispatches. The words of the uniform are taken modulo 2^32."""

    shader: int
    groups: Number
    bindings: list[tuple[Name, Window]]
    uniform: list[Number]


Step: TypeAlias = Let | Check | Injective | When | Each | Rows | Allocate | Dispatch
ValueOf: TypeAlias = Callable[[Number], int]


def smaller(a: Number, b: Number) -> Number:
    """`minimum`, which keeps integers as they are."""
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else minimum(a, b)


def escaped(text: str) -> str:
    """`text` as part of a message."""
    return text.replace("{", "{{").replace("}", "}}")


def walk(steps: Sequence[Step], values: MutableMapping[str, int]) -> Iterator[tuple[Allocate | Dispatch, ValueOf]]:
    """Do the steps, and give each entry of the manifest with the means to evaluate it. `values` gains their Lets."""
    evaluation = Evaluation(values)

    def value_of(number: Number) -> int:
        return number if isinstance(number, int) else int(evaluation.visit(number))

    waiting = list(reversed(steps))
    while waiting:
        match step := waiting.pop():
            case Allocate() | Dispatch():
                yield step, value_of
            case Let(name, value):
                values[name] = value_of(value)
            case Check(holds, message, shown) if not value_of(holds):
                raise refusal(message, *map(value_of, shown))
            case Injective(extents, strides, message):
                if not is_injective(Layout(tuple(map(value_of, extents)), tuple(map(value_of, strides)))):
                    raise refusal(message)
            case When(condition, body, otherwise):
                waiting += reversed(body if value_of(condition) else otherwise)
            case Each(name, stop, stride, body):
                for number in range(0, value_of(stop), value_of(stride)):
                    yield from walk(body, _within(values, {name: number}))
            case Rows(names, rows, body):
                for row in rows:
                    yield from walk(body, _within(values, dict(zip(names, map(value_of, row)))))


def perform(steps: Sequence[Step], values: MutableMapping[str, int]) -> None:
    """`walk` steps that only define and check."""
    list(walk(steps, values))


def _within(outer: MutableMapping[str, int], own: Mapping[str, int]) -> MutableMapping[str, int]:
    return ChainMap(dict(own), outer)
