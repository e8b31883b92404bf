"""Finding the layouts in text that has other things too. Each place that may start one is tried by the grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..composed import AnyLayout, symbols_of
from ..errors import LayoutError
from ..swizzle import Swizzle
from .reader import Reader, is_mojo
from .tokens import Tokens
from .values import layout_or_swizzle, settled, to_layout

# The first alternative is inside a layout, and the others start one.
_SIGN = re.compile(
    r"(?P<inside>\) ?(?::\s?\(|o [(\w]))|!cute\.(?:composed_)?layout<|(?<![\w.])(?:"
    r"(?:Sw|S|Swizzle)[<(]\d+, ?\d+, ?-?\d+[>)]|SW_\d|\w{0,20}ptr(?:\[\d+b\]|\(0x|<[^:()]{1,100}> o )|tmem_\["
    r"|DescriptorIterator o|ArithTuple\(|counting_iter\(|[tT]ensor<(?:\(|0x)"
    r"|(?P<type>(?:Composed)?Layout ?<|Tensor< *\w*Engine)|Layout\(\("
    r"|(?P<short>(?:_\d+:_?-?\d+|\d+:_-?\d+)(?:@\d+)*)(?![\w:]))"
)
# This is unlike a time, a port or a line number.
_ALONE = re.compile(r"(?:^|[^\W\d]\s*[:=]\s)\s*([1-9]\d*:(?:0|-?[1-9]\d*))\s*$")
_FRESH = re.compile(r"d[0-9]+")


class Found(NamedTuple):
    """A value, and where its text starts and ends."""

    start: int
    end: int
    value: AnyLayout | Swizzle


def found_in(tokens: Tokens, element_bytes: float | None) -> Iterator[Found]:
    """Each layout and swizzle in a line. It raises at one that cannot be read, so the time stays linear."""
    text, done, reader = tokens.plain, 0, None
    while sign := _SIGN.search(text, done):
        start = _opening(text, done, sign.start()) if sign["inside"] else sign.start()
        reader = reader or Reader(tokens, element_bytes, False)
        try:
            tokens.seek(sign.start() if start is None else start)
            if start is None:
                raise LayoutError("this bracket closes nothing")
            if sign["short"]:  # It ends where it is seen to, since words and signs may follow.
                value, end = Reader(Tokens(sign["short"]), None, False).chain(0), sign.end()
            else:
                reader.mojo = text[start - 1 : start] == "(" and is_mojo(
                    text[start - 1 :][:400].partition("))")[0] + "))"
                )
                value, end = settled(reader.chain(0), element_bytes), tokens.position
                if (
                    tokens.next == ")"
                    and text.count("(", done, start) <= text.count(")", done, start)
                    and not reader.saw_pointer
                ):
                    raise tokens.expected("the end")
            value = layout_or_swizzle(value)
        except LayoutError as error:
            if sign["type"] and _is_declaration(text, sign.end()):
                done = sign.end()
                continue
            raise tokens.pointing(error) from None
        done = max(end, sign.end())
        if not sign["type"] or isinstance(value, Swizzle) or all(map(_FRESH.fullmatch, symbols_of(value))):
            yield Found(start, end, value)
    if not done and (alone := _ALONE.search(text[-200:])):
        start = len(text) - len(text[-200:]) + alone.start(1)
        yield Found(start, len(text), to_layout(Reader(Tokens(alone[1]), None, False).chain(0)))


def _opening(text: str, first: int, closing: int) -> int | None:
    """Where the bracket opens that closes at `closing`, if that is from `first` on."""
    level = 0
    for position in range(closing, first - 1, -1):
        level += (text[position] == ")") - (text[position] == "(")
        if not level:
            return position
    return None


def _is_declaration(text: str, position: int) -> bool:
    """Whether a template's arguments are its parameters, as in a compiler's `ComposedLayout<A, O, B>`."""
    return re.match(r"[A-Za-z_, .]{1,100}>", text[position : position + 101]) is not None
