"""Reading layouts and tilers from text, as CuTe C++, the CuTe DSL, pycute, tensor-layouts and Mojo print them.

The text is only ever read by the grammar below, and never evaluated.

    chain  = item ("o" item)*                 item = swizzle | storage | group [":" group]
    group  = "(" [chain ("," chain)*] ")" | "[" ... "]" | "<" ... ">" | "_" | sum
    sum    = term (("+" | "-") term)*         term = factor ("*" factor)* ("@" number)*
    factor = ["-"] (number | name | "?" ["{" ... "}"] | division "(" sum "," sum ")" | "[" sum "]")
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from .basis import Basis
from .composed import AnyLayout, ComposedLayout
from .core import BaseLayout, Layout
from .errors import LayoutError
from .limits import MAX_BITS, MAX_DEPTH, check_limit, too_deep
from .nested import leaves
from .swizzle import Swizzle
from .symbols import DIVISIONS, Sym, symbol
from .tokens import Tokens

T = TypeVar("T")

_CLOSERS = {"(": ")", "[": "]", "<": ">", "{": "}"}
_SWIZZLES = ("Sw", "S", "Swizzle")
_STORAGE = re.compile(r"\w*ptr|ArithTuple|counting_iter|storage")
_ELEMENT_BITS = re.compile(r"(?:[a-z]+)([0-9]+)\w*")


@dataclass(frozen=True)
class _Storage:
    """The pointer of a printed tensor. A swizzle written on it or before it acts on bytes."""

    bits: int | None
    swizzle: Swizzle | None = None


def parse(text: str) -> AnyLayout:
    """The layout that `text` shows. A tensor's pointer is dropped, and a swizzle on it is converted to elements.

    >>> parse("Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)")
    Sw<3,3,3> o 0 o (8,64):(64,1)
    """
    return _read(text, _to_layout)


def parse_tiler(text: str) -> Any:
    """The tiler that `text` shows: a layout, an integer, `_` for None, or a tuple of these.

    >>> parse_tiler("(_4, 8:2, _)")
    (4, 8:2, None)
    """
    return _read(text, _to_tiler)


def _read(text: str, finish: Callable[[Any], T]) -> T:
    tokens = Tokens(text)
    try:
        reader = _Reader(tokens)
        quote = tokens.take() if tokens.next in ("'", '"', "`") else None
        value = reader.chain(0)
        if quote:
            tokens.expect(quote)
        tokens.expect("")
        return finish(value)
    except LayoutError as error:
        raise tokens.pointing(error) from None


def _to_layout(value: Any) -> AnyLayout:
    while type(value) is tuple and len(value) == 1 and any(isinstance(leaf, BaseLayout) for leaf in leaves(value)):
        value = value[0]
    if isinstance(value, (Layout, ComposedLayout)):
        return value
    extents = leaves(value)
    if not all(isinstance(extent, (int, Sym)) for extent in extents):
        raise LayoutError("expected Shape:Stride or a shape (parse_tiler reads tuples of layouts and `_`)")
    bits = sum(extent.bit_length() - 1 for extent in extents if isinstance(extent, int) and extent)
    check_limit(bits, MAX_BITS, "bits in the strides generated for a shape")
    return Layout(value)


def _to_tiler(value: Any) -> Any:
    if any(isinstance(leaf, _Storage) for leaf in leaves(value)):
        raise LayoutError("a pointer is not a tiler")
    return value


def _compose(items: list[Any]) -> AnyLayout:
    """The layout that the parts between the `o`s make."""
    items = [
        item[0] if type(item) is tuple and len(item) == 1 and isinstance(item[0], Swizzle) else item for item in items
    ]
    for position, storage in enumerate(items):
        if isinstance(storage, _Storage):
            on_bytes = [item for item in items[:position] if item != 0] + [storage.swizzle] * bool(storage.swizzle)
            if not all(isinstance(item, Swizzle) for item in on_bytes):
                raise LayoutError("only a swizzle may come before a pointer")
            if on_bytes and not storage.bits:
                raise LayoutError("a swizzle on a pointer acts on bytes, and this pointer gives no element size")
            in_bits = [swizzle.rescaled(3) for swizzle in on_bytes if swizzle.bits]
            items = [swizzle.on_elements(storage.bits or 0) for swizzle in in_bits] + items[position + 1 :]
            break
    if not items:
        raise LayoutError("expected a layout after the pointer")
    layout = _to_layout(items.pop())
    while items:
        offset = items.pop() if isinstance(items[-1], (int, Sym)) and len(items) > 1 else 0
        outer = items.pop()
        if not isinstance(outer, Swizzle) and not any(isinstance(leaf, BaseLayout) for leaf in leaves(outer)):
            raise LayoutError("expected a swizzle, a layout or a pointer before `o`")
        layout = ComposedLayout(outer if isinstance(outer, Swizzle) else _to_layout(outer), offset, layout)
    return layout


class _Reader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        taken = set(re.findall(r"d[0-9]+", tokens.text)) if "?" in tokens.text else set()
        self.fresh_names = (f"d{number}" for number in count() if f"d{number}" not in taken)

    def chain(self, depth: int) -> Any:
        tokens = self.tokens
        headless = tokens.accept("o")
        items = [self.item(depth)]
        while tokens.accept("o"):
            check_limit(len(items), 2 * MAX_DEPTH, "composed parts")
            items.append(self.item(depth))
        return _compose(items) if headless or len(items) > 1 else items[0]

    def item(self, depth: int) -> Any:
        tokens = self.tokens
        first = self.group(depth)
        if not tokens.accept(":"):
            return first
        stride = self.group(depth)
        if stride is None:
            raise tokens.expected("a stride after ':'")
        return Layout(first, stride)

    def group(self, depth: int) -> Any:
        tokens = self.tokens
        if tokens.next not in ("(", "[", "<"):
            return self.sum(depth)
        if depth >= MAX_DEPTH:
            raise too_deep()
        opener = tokens.take()
        items = []
        while tokens.next != _CLOSERS[opener]:
            items.append(self.chain(depth + 1))
            if not tokens.accept(",") and tokens.next != _CLOSERS[opener]:
                raise tokens.expected(f"',' or {_CLOSERS[opener]!r}")
        tokens.take()
        if len(items) == 1 and tokens.next in ("*", "@", "+", "-"):  # The brackets were arithmetic.
            return self.sum(depth, items[0])
        return tuple(items)

    def sum(self, depth: int, *first: Any) -> Any:
        tokens = self.tokens
        value = self.term(depth, *first)
        while tokens.next in ("+", "-"):
            sign = -1 if tokens.take() == "-" else 1
            value = self.scalar(value, Basis) + self.scalar(self.term(depth), Basis) * sign
        return value

    def term(self, depth: int, *first: Any) -> Any:
        tokens = self.tokens
        value = first[0] if first else self.factor(depth)
        while tokens.accept("*"):
            value = self.scalar(value) * self.scalar(self.factor(depth))
            for coefficient in value.terms.values() if isinstance(value, Sym) else [value]:
                check_limit(coefficient.bit_length(), MAX_BITS, "bits in a number")
        path = []
        while tokens.accept("@"):
            path.append(self.integer())
        return Basis(self.scalar(value), *reversed(path)) if path else value

    def factor(self, depth: int) -> Any:
        tokens = self.tokens
        if tokens.at_number():
            return self.integer()
        if depth > 2 * MAX_DEPTH:
            raise too_deep()
        if tokens.next in ("_", "None"):
            tokens.take()
            return self.integer() if tokens.next == "-" else None
        if tokens.accept("-"):
            return -self.scalar(self.factor(depth + 1))
        if tokens.accept("?"):
            divisor = re.search(r"div = ([0-9]{1,18})\b", " ".join(self.skip_brackets("{")))
            return symbol(next(self.fresh_names)) * (int(divisor.group(1)) if divisor else 1)
        if tokens.next in ("(", "["):
            closer = _CLOSERS[tokens.take()]
            value = self.scalar(self.sum(depth + 2))
            tokens.expect(closer)
            return value
        if tokens.next.startswith("SW_") and (fields := re.fullmatch(r"SW" + r"_(-?[0-9]{1,4})" * 3, tokens.next)):
            tokens.take()
            return Swizzle(*map(int, fields.groups()))
        if not tokens.next.isidentifier() or tokens.next == "o":
            raise tokens.expected("a number, a name or '('")
        return self.named(tokens.take(), depth)

    def named(self, name: str, depth: int) -> Any:
        """What follows a name, if brackets do; otherwise the symbol."""
        tokens = self.tokens
        if tokens.next not in ("(", "[", "<"):
            return symbol(name)
        if name in _SWIZZLES:
            return self.swizzle()
        if _STORAGE.fullmatch(name):
            return self.storage()
        if name in ("tensor", "Tensor", "Layout") or name in DIVISIONS:
            parts = self.group(depth + 1)
            if type(parts) is tuple and name in DIVISIONS and len(parts) == 2:
                if parts[1] == 0:
                    raise LayoutError("cannot divide by 0")
                return DIVISIONS[name](*map(self.scalar, parts))
            if type(parts) is tuple and name not in DIVISIONS and len(parts) in (1, 2):
                return Layout(*parts) if len(parts) == 2 else _to_layout(parts[0])
            raise LayoutError(f"{name} has the wrong number of arguments")
        raise LayoutError(f"{name[:40]!r} is not a swizzle, a pointer or a division, so no bracket may follow it")

    def swizzle(self) -> Swizzle | _Storage:
        tokens = self.tokens
        closer = _CLOSERS[tokens.take()]
        fields = []
        for separator in (",", ",", closer):
            fields.append(self.integer())
            tokens.expect(separator)
        if _STORAGE.fullmatch(tokens.next):
            tokens.take()
            return _Storage(self.storage().bits, Swizzle(*fields))
        return Swizzle(*fields)

    def storage(self) -> _Storage:
        """`[16b](0x400)` or `<f16, smem, align<1024>, S<3,4,3>>`, after the pointer's name."""
        described = self.skip_brackets("[") + self.skip_brackets("<")
        self.skip_brackets("(")
        first = described[0] if described else ""
        width = _ELEMENT_BITS.fullmatch(first)
        digits = width.group(1) if width else first if described[1:2] == ["b"] else ""
        swizzle = re.search(r"\bSw? < ([0-9]{1,4}) , ([0-9]{1,4}) , (-? ?[0-9]{1,4}) >", " ".join(described))
        fields = [int(field.replace(" ", "")) for field in swizzle.groups()] if swizzle else None
        return _Storage(
            int(digits) if re.fullmatch("[0-9]{1,4}", digits) else None, Swizzle(*fields) if fields else None
        )

    def skip_brackets(self, opener: str) -> list[str]:
        """The tokens inside the bracket that comes next, if it does."""
        tokens = self.tokens
        inside: list[str] = []
        level = int(tokens.accept(opener))
        while level:
            if not tokens.next:
                raise tokens.expected(repr(_CLOSERS[opener]))
            level += (tokens.next == opener) - (tokens.next == _CLOSERS[opener])
            inside.append(tokens.take())
        return inside[:-1]

    def integer(self) -> int:
        tokens = self.tokens
        sign = -1 if tokens.accept("-") else 1
        if not tokens.at_number():
            raise tokens.expected("a number")
        check_limit(3 * len(tokens.next), MAX_BITS, "bits in a number")
        return sign * int(tokens.take().lstrip("_"))

    def scalar(self, value: Any, *also: type) -> Any:
        if not isinstance(value, (int, Sym, *also)):
            raise LayoutError("arithmetic needs numbers or symbols")
        return value
