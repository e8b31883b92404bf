"""Reading CuTe's C++ names."""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import accumulate

from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.parsing.cpp import TYPE_BITS
from shapestride.layout.swizzle import bits_of, log2

_LONGEST = 400
_WRAPPERS = ("MMA_Atom", "MMA_Traits", "Copy_Atom", "Copy_Traits")


def look_up(name: object, known: Collection[str], what: str) -> tuple[str, list[str]]:
    """The known name that `name` starts with, and its template arguments. A misspelling suggests the near ones."""
    base, arguments, _ = unwrapped(name, what)
    if base not in known:
        by_capitals = {each.upper(): each for each in known}
        near = [by_capitals[each] for each in get_close_matches(base.upper(), by_capitals, 3, 0.5)]
        raise LayoutError(f"{base!r} is not {what}" + (f"; did you mean {' or '.join(near)}?" if near else ""))
    return base, arguments


def unwrapped(name: object, what: str) -> tuple[str, list[str], list[str]]:
    """A name without its namespaces and wrappers, its template arguments, and the element type of a `Copy_Atom`."""
    if not isinstance(name, str) or len(name) > _LONGEST:
        raise wrong_type(f"the name of {what}", "a short string", name)
    plain = re.sub(r"\s|\{\}|\(\)", "", name)
    plain = re.sub(r"\bSM90::GMMA::MMA_", "SM90_", plain)
    plain = re.sub(r"\b(?:cute|cutlass|std|SM1[0-9]+|BLOCKSCALED|SM90|GMMA|UMMA)::", "", plain).removeprefix("::")
    element: list[str] = []
    base, arguments = _split(plain)
    while base in _WRAPPERS and arguments:
        if base == "MMA_Traits" and len(arguments) > 1:  # The SM100 atoms' arguments may follow the name.
            return arguments[0], arguments[1:], element
        if len(arguments) > 1 + (base == "Copy_Atom"):
            raise LayoutError(f"{base} has too many template arguments")
        element += arguments[1:]
        base, arguments = _split(arguments[0])
    return base, arguments, element


def _split(name: str) -> tuple[str, list[str]]:
    base, bracket, inside = name.partition("<")
    levels = list(accumulate((each == "<") - (each == ">") for each in inside))
    if bracket and (levels[-1:] != [-1] or -1 in levels[:-1]):
        raise LayoutError(f"the template arguments of {base} are not closed")
    marked = "".join("\n" if each == "," and not level else each for each, level in zip(inside[:-1], levels))
    return base, marked.split("\n") if marked else []


def type_bits(name: str) -> int:
    """The width of the element type that C++ calls `name`."""
    if sized := re.fullmatch(r"(?:uint_(bit|byte)_t|(integer_subbyte))<([1-9][0-9]{0,2})(?(2),(?:true|false))>", name):
        return int(sized[3]) * (8 if sized[1] == "byte" else 1)
    base, arguments = look_up(name.removeprefix("const").removesuffix("const"), TYPE_BITS, "an element type")
    if arguments:
        raise LayoutError(f"the type {base} takes no template arguments")
    return TYPE_BITS[base]


def element_bits(arguments: list[str], element_bytes: float | None, default: int = 16) -> int:
    """The width that an atom's element type, or else `element_bytes`, gives."""
    if len(arguments) > 1:
        raise LayoutError("this atom takes at most one template argument, the element type")
    widths = set(map(type_bits, arguments))
    if element_bytes is not None:
        widths.add(1 << log2(bits_of(element_bytes), "in bits, element_bytes"))
    if len(widths) > 1:
        raise LayoutError(f"{arguments[0]} has {type_bits(arguments[0])} bits, but element_bytes is {element_bytes}")
    return widths.pop() if widths else default
