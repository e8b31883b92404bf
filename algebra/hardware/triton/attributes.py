"""Reading TTGIR's attributes, and the types that hold them.

attribute = "#" alias | "#" dialect "." kind ["<" fields ">"]      fields = "{" [name "=" value ("," ...)*] "}"
value     = number | "true" | "false" | attribute | fields | "[" [value ("," value)*] "]"
type      = ["tensor" | "!ttg.memdesc"] "<" (number "x")* element "," attribute ("," other)* ">"
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_DEPTH, check_limit, too_deep
from shapestride.layout.parsing.tokens import Tokens

Value: TypeAlias = "int | bool | Attribute | tuple[Value, ...]"
Aliases: TypeAlias = Mapping[str, "Attribute | LayoutError"]  # An alias that could not be read has its refusal.

_DIALECTS = ("ttg", "triton_gpu")
_MOST_RANK = 16
# All of a type up to its attribute. An operation may print a memdesc with no name before it.
TYPE_HEAD = re.compile(
    r"(?:\btensor|!?(?:\w{1,12}\.)?memdesc|(?<![\w.]))\s?<\s*(?P<shape>(?:[0-9]{1,10}\s?x\s?){1,17})"
    r"(?P<element>![\w.]{1,30}<[^<>]{1,40}>|\w{1,30})\s*,\s*(?=#)"
)
DEFINITION = re.compile(r"(?<![\w.])#(?P<alias>\w{1,80})\s*=\s*(?=#\w{1,20}\.)")
_TYPE_TAIL = re.compile(
    r"(?:,\s*#[\w.]+\s*)?(?:,\s*mutable\s*)?(?:,\s*(?P<whole>[0-9]{1,10}(?:x[0-9]{1,10}){0,16})\s*)?>"
)


@dataclass(frozen=True)
class Attribute:
    """`#ttg.blocked<{order = [1, 0]}>` has the kind "blocked" and the fields (("order", (1, 0)),)."""

    kind: str
    fields: tuple[tuple[str, Value], ...]

    def __post_init__(self) -> None:
        # Aliases that each use the one before twice would otherwise make a few lines stand for billions of parts.
        check_limit(_count(self), MAX_DEPTH, "attributes in one")


def _count(value: Value) -> int:
    if isinstance(value, Attribute):
        return 1 + sum(_count(each) for _, each in value.fields)
    return sum(map(_count, value)) if isinstance(value, tuple) else 0


class Type(NamedTuple):
    """A tensor's or a memdesc's type. `spelled` is its attribute's text, and a view's `whole` is its allocation."""

    shape: tuple[int, ...]
    element: str
    attribute: Attribute
    spelled: str
    whole: tuple[int, ...]


def read_type(tokens: Tokens, head: re.Match[str], aliases: Aliases) -> Type:
    """The type that starts with `head`, a match of TYPE_HEAD."""
    tokens.seek(head.end())
    attribute = read_attribute(tokens, aliases)
    spelled = " ".join(tokens.plain[head.end() : tokens.position].split())
    if not (tail := _TYPE_TAIL.match(tokens.plain, tokens.position)):
        raise tokens.expected("the end of the type")
    tokens.seek(tail.end())
    shape, whole = (
        tuple(map(int, re.findall("[0-9]+", each))) for each in (head["shape"], tail["whole"] or head["shape"])
    )
    return Type(shape, head["element"], attribute, spelled, whole)


def read_attribute(tokens: Tokens, aliases: Aliases, depth: int = 0) -> Attribute:
    tokens.expect("#")
    name = _name(tokens)
    if not tokens.accept("."):
        found = aliases.get(name) or LayoutError(f"#{name} is not defined; paste its line `#{name} = #ttg...` too")
        if isinstance(found, LayoutError):
            raise LayoutError(found.reason)
        return found
    kind = _name(tokens) if name in _DIALECTS else f"{name}.{_name(tokens)}"
    if tokens.next != "<" or not re.match(r"<\s*\{", tokens.plain[tokens.position : tokens.position + 80]):
        tokens.inside("<")  # No kind that we know has this form, so it will be refused by its name.
        return Attribute(kind, ())
    tokens.take()
    fields = _fields(tokens, aliases, depth)
    tokens.expect(">")
    return Attribute(kind, fields)


def _name(tokens: Tokens) -> str:
    if not tokens.next.isidentifier():
        raise tokens.expected("a name")
    return tokens.take()[:80]


def _fields(tokens: Tokens, aliases: Aliases, depth: int) -> tuple[tuple[str, Value], ...]:
    tokens.expect("{")
    fields: dict[str, Value] = {}
    while not tokens.accept("}"):
        if fields:
            tokens.expect(",")
        if tokens.next in fields:
            raise LayoutError(f"{tokens.next} is given twice")
        name = _name(tokens)
        tokens.expect("=")
        fields[name] = _value(tokens, aliases, depth + 1)
    return tuple(fields.items())


def _value(tokens: Tokens, aliases: Aliases, depth: int) -> Value:
    if depth > MAX_DEPTH:
        raise too_deep()
    if tokens.next == "#":
        return read_attribute(tokens, aliases, depth)
    if tokens.next == "{":
        return Attribute("", _fields(tokens, aliases, depth))
    if tokens.next in ("true", "false"):
        return tokens.take() == "true"
    if tokens.accept("["):
        items: list[Value] = []
        while not tokens.accept("]"):
            if items:
                tokens.expect(",")
            items.append(_value(tokens, aliases, depth + 1))
        return tuple(items)
    if not re.fullmatch("[0-9]{1,10}", tokens.next):
        raise tokens.expected("a number, a list or an attribute")
    return int(tokens.take())


class Fields:
    """An attribute's fields, each checked as it is taken. `finish` refuses any that nobody took."""

    def __init__(self, attribute: Attribute) -> None:
        self.kind, self._left = attribute.kind, dict(attribute.fields)
        several = self._left.pop("CGALayout", ()) or self._left.pop("block", ())
        counts = [self._left.pop(name, ()) for name in ("CTAsPerCGA", "CTASplitNum")]
        self._left.pop("CTAOrder", None)
        if several or not all(isinstance(each, tuple) and set(each) <= {1} for each in counts):
            raise LayoutError(
                f"this {self.kind} is for more than one CTA (CGALayout, CTAsPerCGA or block); only one is read"
            )

    def _take(self, name: str, default: Value | None) -> Value:
        if (value := self._left.pop(name, default)) is None:
            others = f"; it has {', '.join(self._left)}" * bool(self._left)
            raise LayoutError(f"{self.kind} lacks the field {name}{others}")
        return value

    def refusal(self, name: str, wanted: str) -> LayoutError:
        return LayoutError(f"in {self.kind}, {name} must be {wanted}")

    def choice(self, name: str, choices: tuple[int, ...], default: int | None = None) -> int:
        value = self._take(name, default)
        if type(value) is not int or value not in choices:
            raise self.refusal(name, " or ".join(map(str, choices)))
        return value

    def flag(self, name: str, default: bool | None = None) -> bool:
        if not isinstance(value := self._take(name, default), bool):
            raise self.refusal(name, "true or false")
        return value

    def power(self, name: str) -> int:
        if type(value := self._take(name, None)) is not int or value.bit_count() != 1:
            raise self.refusal(name, "a power of two")
        return value

    def numbers(self, name: str, default: tuple[int, ...] | None = None) -> tuple[int, ...]:
        return self._numbers(name, self._take(name, default))

    def _numbers(self, name: str, value: Value) -> tuple[int, ...]:
        numbers = tuple(each for each in value if type(each) is int) if isinstance(value, tuple) else ()
        if numbers != value or len(numbers) > _MOST_RANK:
            raise self.refusal(name, "a short list of numbers")
        return numbers

    def powers(self, name: str, rank: int, default: tuple[int, ...] | None = None) -> tuple[int, ...]:
        if len(numbers := self.numbers(name, default)) != rank or any(each.bit_count() != 1 for each in numbers):
            raise self.refusal(name, f"{rank} powers of two, for a tensor of rank {rank}")
        return numbers

    def order(self, rank: int | None) -> tuple[int, ...]:
        """The dimensions, from the one that runs fastest."""
        order = self.numbers("order")
        if not order or sorted(order) != list(range(rank or len(order))):
            raise self.refusal("order", f"a permutation of the {rank or len(order)} dimensions")
        return order

    def bases(self, name: str, rank: int, default: tuple[()] | None = None) -> list[tuple[int, ...]]:
        value = self._take(name, default)
        if not isinstance(value, tuple) or any(len(self._numbers(name, each)) != rank for each in value):
            raise self.refusal(name, f"a list of coordinates of rank {rank}")
        return [self._numbers(name, each) for each in value]

    def nested(self, name: str) -> Fields:
        if not isinstance(value := self._take(name, None), Attribute):
            raise self.refusal(name, "an attribute")
        return Fields(Attribute(value.kind or name, value.fields))

    def finish(self) -> None:
        if self._left:
            raise LayoutError(f"{next(iter(self._left))} is not a known field of {self.kind}")
