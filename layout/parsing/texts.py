"""parse and parse_tiler: a whole text as one value. The text is only ever read by the grammar, and never evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from ..composed import AnyLayout
from ..errors import LayoutError
from ..swizzle import bits_of
from .finding import found_in
from .pointers import Origin, Pointer
from .reader import Reader, is_mojo
from .tokens import Tokens
from .values import Value, holds, layout_or_swizzle, settled

T = TypeVar("T")

# A name before a layout. In `M:1` it is an extent, so a colon must have a whole layout or a tensor after it.
_LABEL = re.compile(r"\s*[^\W\d][\w.]*\s*(?:=|:(?!:)(?=[^:<]*(?:[:<]|\bo\b)))")
_MESSAGE = re.compile(r"\b(?:error|note|warning)\b|\[with ")
_VALUES = re.compile(r"(?::|,\s*data\s*=)[^:]*")  # What follows a tensor's header in print_tensor.


def parse(text: str, element_bytes: float | None = None) -> AnyLayout | Any:
    """The one layout that `text` shows. A swizzle of bytes is converted to one of elements.

    The text may have a label, or be a compiler's message about one type. A swizzle alone gives a Swizzle.

    Args:
        text: A layout, a shape, a tensor or a C++ type, as this library or another prints it.
        element_bytes: The size of an element, for a swizzle of bytes whose text does not give it.

    >>> parse("Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)")
    Sw<3,3,3> o 0 o (8,64):(64,1)
    """
    if element_bytes is not None:
        bits_of(element_bytes)
    tokens = Tokens(text)
    try:
        return _whole(Reader(tokens, element_bytes, is_mojo(text)), layout_or_swizzle)
    except LayoutError as refusal:
        if re.search(r"Tiled ?(?:MMA|Copy)\s|(?:MMA|Copy)[_ ]Atom\s", text):
            raise LayoutError("the text shows an atom, a tiled MMA or a tiled copy; `read` takes those") from None
        if (tokens.is_cpp and _MESSAGE.search(text)) or "tensor(raw_ptr(" in text:
            layouts = {each.value for each in found_in(tokens, element_bytes)}
            if len(layouts) > 1:
                raise LayoutError("the text shows several layouts; `read` gives them all") from None
            if layouts:
                return layouts.pop()
        if not (label := _LABEL.match(tokens.plain)):
            raise refusal from None
    tokens.seek(label.end())
    return _whole(Reader(tokens, element_bytes, is_mojo(text[label.end() :])), layout_or_swizzle)


def parse_tiler(text: str) -> Any:
    """The tiler that `text` shows: a layout, an integer, `_` for None, or a tuple of these.

    Args:
        text: A tiler or a coordinate, as CuTe or this library prints it.

    >>> parse_tiler("(_4, 8:2, _)")
    (4, 8:2, None)
    """
    return _whole(Reader(Tokens(text), None, False), _to_tiler)


def _whole(reader: Reader, finish: Callable[[Value], T]) -> T:
    tokens = reader.tokens
    try:
        quote = tokens.take() if tokens.next in ("'", '"', "`") else None
        value = reader.chain(0)
        if quote:
            tokens.expect(quote)
        if not (reader.saw_pointer and _VALUES.fullmatch(tokens.plain, tokens.position)):
            tokens.expect("")
        return finish(settled(value, reader.element_bytes))
    except LayoutError as error:
        raise tokens.pointing(error) from None


def _to_tiler(value: Value) -> Value:
    if holds(value, Pointer, Origin):
        raise LayoutError("a pointer is not a tiler")
    return value
