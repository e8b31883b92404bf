"""The one grammar of layout text, as CuTe C++ and its compilers, the DSL, pycute, tensor-layouts and Mojo print it.

The text is only ever read by the grammar below, and never evaluated.

    chain  = item ("o" item)*                 item = swizzle | pointer | group [":" group]
    group  = "(" [chain ("," chain)*] ")" | "[" ... "]" | "<" ... ">" | "_" | sum ("x" sum)*
    sum    = term (("+" | "-") term)*         term = factor ("*" factor)* ("@" number)*
    factor = ["-"] (number ["T"] | name | name group | "?" ["{" ... "}"] | division "(" sum "," sum ")" | "[" sum "]")
"""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import count
from typing import cast

from ..aliases import Scalar
from ..basis import Basis
from ..core import BaseLayout, Layout
from ..errors import LayoutError
from ..limits import MAX_BITS, MAX_DEPTH, check_limit, too_deep
from ..nested import map_leaves, top_modes
from ..swizzle import Swizzle
from ..symbols import DIVISIONS, Sym, symbol
from .cpp import DYNAMIC, TEMPLATES
from .pointers import DslSwizzle, Origin, Pointer
from .tokens import CLOSERS, Tokens
from .values import Value, composed, is_arithmetic, to_layout

_SWIZZLES = ("Sw", "S", "Swizzle")
_POINTER = re.compile(r"\w*ptr|storage|tmem_")
_ORIGINS = ("ArithTuple", "counting_iter")
_ELEMENT_BITS = re.compile(r"[a-z]+([0-9]{1,4})(?![0-9])|([0-9]{1,4}) b\b")
_TIMES = ("\u00d7", "x", "X")

_MOJO = re.compile(r"[\s'\"`]*\(([-0-9(),\s]+):[-0-9(),\s]+\)[\s'\"`]*")


def is_mojo(text: str) -> bool:
    """Mojo alone puts brackets around a whole layout: `((4, 8):(8, 1))`."""
    found = _MOJO.fullmatch(text.replace("\u2212", "-"))
    return found is not None and found[1].count("(") == found[1].count(")")


def _times_or_comma() -> LayoutError:
    return LayoutError("among commas, a times sign could part two modes or multiply; write ',' or '*'")


class Reader:
    def __init__(self, tokens: Tokens, element_bytes: float | None, mojo: bool) -> None:
        self.tokens, self.element_bytes, self.mojo = tokens, element_bytes, mojo
        self.saw_pointer = False
        taken = set(re.findall(r"d[0-9]+", tokens.text)) if "d" in tokens.text else set()
        self.fresh_symbols = (symbol(f"d{number}") for number in count() if f"d{number}" not in taken)

    def chain(self, depth: int) -> Value:
        tokens = self.tokens
        headless = tokens.accept("o")
        items = [self.item(depth)]
        while tokens.accept("o"):
            check_limit(len(items), 2 * MAX_DEPTH, "composed parts")
            items.append(self.item(depth))
        self.saw_pointer |= len(items) > 1 and not isinstance(items[0], (Swizzle, DslSwizzle, BaseLayout))
        return composed(items, self.element_bytes) if headless or len(items) > 1 else items[0]

    def item(self, depth: int) -> Value:
        tokens = self.tokens
        if not depth and not self.mojo and (plain := tokens.plain_layout()):
            return plain
        first = self.group(depth)
        if isinstance(first, Swizzle | Pointer) or not tokens.accept(":"):
            return first
        stride = self.group(depth)
        if stride is None:
            raise tokens.expected("a stride after ':'")
        return self.layout(first, stride)

    def layout(self, shape: Value, stride: Value) -> Layout:
        if not is_arithmetic(shape) or not is_arithmetic(stride):
            raise LayoutError("a shape and a stride hold only numbers and symbols")
        if self.mojo:  # Mojo prints a value that it does not know as -1.
            return Layout(map_leaves(self.unknown_as_symbol, shape), map_leaves(self.unknown_as_symbol, stride))
        return Layout(shape, stride)

    def unknown_as_symbol(self, value: Scalar) -> Scalar:
        return next(self.fresh_symbols) if value == -1 else value

    def group(self, depth: int) -> Value:
        tokens = self.tokens
        if tokens.next not in ("(", "[", "<"):
            return self.dimensions(depth)
        if depth >= MAX_DEPTH * (1 + tokens.is_cpp):  # A template and its brackets count as two.
            raise too_deep()
        opener = tokens.take()
        items = []
        while tokens.next != CLOSERS[opener]:
            items.append(self.chain(depth + 1))
            if tokens.next in _TIMES:  # `(4x8)` is one tuple, and `dimensions` has left the rest of it.
                if len(items) > 1:
                    raise _times_or_comma()
                items = list(self.more_dimensions(depth, items[0]))
                if tokens.next == ",":
                    raise _times_or_comma()
            if not tokens.accept(",") and tokens.next != CLOSERS[opener]:
                raise tokens.expected(f"',' or {CLOSERS[opener]!r}")
        tokens.take()
        if len(items) == 1 and tokens.next in ("*", "@", "+", "-"):  # The brackets were arithmetic.
            return self.sum(depth, items[0])
        return tuple(items)

    def dimensions(self, depth: int) -> Value:
        """One value or, outside all brackets, the shape `4x8`."""
        value = self.sum(depth)
        return self.more_dimensions(depth, value) if not depth and self.tokens.next in _TIMES else value

    def more_dimensions(self, depth: int, first: Value) -> tuple[Value, ...]:
        extents = [first]
        while self.tokens.next in _TIMES:
            self.tokens.take()
            extents.append(self.sum(depth))
        return tuple(map(self.scalar, extents))

    def sum(self, depth: int, *first: Value) -> Value:
        tokens = self.tokens
        value = self.term(depth, *first)
        while tokens.next in ("+", "-"):
            sign = -1 if tokens.take() == "-" else 1
            value = self.scalar(value, basis=True) + self.scalar(self.term(depth), basis=True) * sign
        return value

    def term(self, depth: int, *first: Value) -> Value:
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

    def factor(self, depth: int) -> Value:
        tokens = self.tokens
        if tokens.at_number():
            times_t = tokens.is_followed_by("T")  # PTX writes 8T for eight of its 128-bit units.
            return self.integer() * (symbol(tokens.take()) if times_t else 1)
        if tokens.next.startswith("0x"):  # The DSL's pointer, as in 0x2c80@generic.
            tokens.take()
            tokens.expect("@")
            tokens.take()
            return Pointer(None)
        if tokens.accept("!"):
            return self.mlir_type(depth)
        if depth > 2 * MAX_DEPTH:
            raise too_deep()
        if tokens.next in ("_", "None"):
            tokens.take()
            return self.integer() if tokens.next == "-" else None
        if tokens.accept("-"):
            return -self.scalar(self.factor(depth + 1))
        if tokens.accept("?"):
            notes = re.fullmatch(r"(?:[iu][0-9]+ ?,? ?)?(?:div = ([1-9][0-9]{0,17}))?", tokens.inside("{"))
            if not notes:
                raise LayoutError("after '?', braces hold an integer type or a divisor, as in ?{i64 div=8}")
            return next(self.fresh_symbols) * int(notes[1] or 1)
        if tokens.next in ("(", "["):
            closer = CLOSERS[tokens.take()]
            value = self.scalar(self.sum(depth + 2))
            tokens.expect(closer)
            return value
        if tokens.next.startswith("SW_") and (fields := re.fullmatch(r"SW" + r"_(-?[0-9]{1,4})" * 3, tokens.next)):
            tokens.take()
            return Swizzle(*map(int, fields.groups()))
        if not tokens.next.isidentifier() or tokens.next == "o":
            raise tokens.expected("a number, a name or '('")
        return self.named(tokens.take(), depth)

    def named(self, name: str, depth: int) -> Value:
        """What follows a name, if brackets do; otherwise the symbol."""
        tokens = self.tokens
        if name in ("DescriptorIterator", "smem_ptr_flag"):
            return Pointer(1 if name == "smem_ptr_flag" else None)
        if tokens.next not in ("(", "[", "<"):
            return next(self.fresh_symbols) if tokens.is_cpp and name in DYNAMIC else symbol(name)
        if tokens.is_cpp and tokens.next == "<" and name not in _SWIZZLES and not _POINTER.fullmatch(name):
            return self.template(name, depth)
        if name in _SWIZZLES:
            return self.swizzle(name)
        if _POINTER.fullmatch(name):
            return self.pointer()
        if name in _ORIGINS:
            start = self.group(depth + 1)
            if not isinstance(start, tuple) or not is_arithmetic(start):
                raise LayoutError(f"{name} holds only numbers and symbols")
            return Origin(top_modes(start))
        if name in ("tensor", "Tensor", "Layout") or name in DIVISIONS:
            parts = self.group(depth + 1)
            if isinstance(parts, tuple) and name in DIVISIONS and len(parts) == 2:
                if parts[1] == 0:
                    raise LayoutError("cannot divide by 0")
                return DIVISIONS[name](*map(self.scalar, parts))
            if isinstance(parts, tuple) and name not in DIVISIONS and len(parts) in (1, 2):
                return self.layout(*parts) if len(parts) == 2 else to_layout(parts[0])
            raise LayoutError(f"{name} has the wrong number of arguments")
        raise LayoutError(f"{name[:40]!r} is not a swizzle, a pointer or a division, so no bracket may follow it")

    def template(self, name: str, depth: int) -> Value:
        """A C++ type."""
        if name.endswith("Engine"):  # Only a swizzle in it matters, and the element type that it then needs.
            return Pointer.of_engine(self.tokens.inside("<"))
        match name, self.group(depth + 1):
            case "Layout", (shape, stride):
                return self.layout(shape, stride)
            case "Layout", (shape,):
                return to_layout(shape)
            case "ComposedLayout" | "Tensor", (*parts,) if len(parts) == 2 + (name != "Tensor"):
                return composed(parts, self.element_bytes)
            case "smem_ptr_flag_bits", (int(bits),):
                return Pointer(bits)
            case _, (*parts,) if name in TEMPLATES:
                with suppress(TypeError, ValueError):
                    return cast("Value", TEMPLATES[name](*parts))
        raise LayoutError(f"{name[:40]}<...> is not a type of a layout's, or has the wrong arguments")

    def mlir_type(self, depth: int) -> Value:
        """`cute.layout<"(4,8):(1,4)">`, after the `!`."""
        tokens = self.tokens
        for token in ("cute", "."):
            tokens.expect(token)
        if tokens.take() not in ("layout", "composed_layout", "tile", "shape", "swizzle"):
            raise LayoutError("this type of the CuTe DSL's is not a layout")
        for token in '<"':
            tokens.expect(token)
        value = self.chain(depth + 2)
        for token in '">':
            tokens.expect(token)
        return value

    def swizzle(self, name: str) -> Swizzle | DslSwizzle | Pointer:
        tokens = self.tokens
        closer = CLOSERS[tokens.take()]
        fields = []
        for separator in (",", ",", closer):
            fields.append(self.integer())
            tokens.expect(separator)
        swizzle = Swizzle(*fields)
        if _POINTER.fullmatch(tokens.next):
            tokens.take()
            pointer = self.pointer()
            return Pointer(pointer.bits, pointer.address, (swizzle, *pointer.swizzles))
        return DslSwizzle(swizzle) if name == "S" else swizzle

    def pointer(self) -> Pointer:
        """`[16b](0x400)` or `<f16, smem, align<1024>, S<3,4,3>>`, after the pointer's name."""
        words = f"{self.tokens.inside('[')} {self.tokens.inside('<')}".strip()
        place, width = self.tokens.inside("(").replace(" ", ""), _ELEMENT_BITS.match(words)
        swizzles = re.findall(r"\bSw? < ([0-9]{1,4}) , ([0-9]{1,4}) , (-? ?[0-9]{1,4}) >", words)
        address: Scalar | None = 0
        if known := re.fullmatch(r"(0x[0-9a-fA-F]{1,32}|[0-9a-fA-F]{8,16})(?:\.([0-7]))?", place):
            address = 8 * int(known[1], 16) + int(known[2] or 0)
        elif place not in ("", "unset", "(nil)"):
            address = None
        elif swizzles and (alignment := re.search(r"\balign < ([1-9][0-9]{0,8}) >", words)):
            address = next(self.fresh_symbols) * (8 * int(alignment[1]))
        return Pointer(
            int(width[1] or width[2]) if width else None,
            address,
            tuple(Swizzle(*(int(field.replace(" ", "")) for field in fields)) for fields in swizzles),
        )

    def integer(self) -> int:
        tokens = self.tokens
        sign = -1 if tokens.accept("-") else 1
        if not tokens.at_number():
            raise tokens.expected("a number")
        check_limit(3 * len(tokens.next), MAX_BITS, "bits in a number")
        return sign * int(tokens.take().lstrip("_"))

    def scalar(self, value: Value, basis: bool = False) -> Scalar:
        if not isinstance(value, (int, Sym, Basis)) or (isinstance(value, Basis) and not basis):
            raise LayoutError("arithmetic needs numbers or symbols")
        return value
