"""The tokens of layout text, and errors that point at a column."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from ..core import Layout
from ..errors import LayoutError, wrong_type
from ..limits import MAX_TEXT, check_limit
from .cpp import IS_CPP, without_noise

# Typographic forms that arrive with text pasted from papers and chat.
_PLAIN = {"\u2212": "-", "\u2013": "-", "\u2218": "o", "\u25e6": "o", "\u27e8": "<", "\u27e9": ">"}
_PLAIN |= {"\uff08": "(", "\uff09": ")", "\uff0c": ",", "\uff1a": ":", "\ufeff": " ", "\u200b": " "}
_TOKEN = re.compile(r"0x[0-9a-fA-F]+|_?[0-9]+|SW(?:_-?[0-9]+){3}|(?<=[>)0-9])[oxX](?=_?[0-9])|[^\W\d]\w*|\S")
_NUMBER = re.compile(r"_?[0-9]+")
# CuTe prints a partly static offset as M_0|(272&304)=272, of which the last number is its value.
_MIXED_BITS = re.compile(r"\bM_[0-9]{1,20}\|\([0-9]{1,20}&[0-9]{1,20}\)=")
_INTEGERS = r"\((?:[(),]|_?-?[0-9]{1,18}(?![0-9_])){0,120}\)"
_INTEGER_LAYOUT = re.compile(rf"({_INTEGERS}):({_INTEGERS})(?!\s*[-+*@])")
_AS_JSON = str.maketrans("()", "[]", "_")
CLOSERS = {"(": ")", "[": "]", "<": ">", "{": "}"}
_BRACKETS = {opener: re.compile(rf"[\{opener}\{closer}]") for opener, closer in CLOSERS.items()}
_CONTEXT = 24


def _as_tuples(items: list[Any]) -> tuple[Any, ...]:
    return tuple([_as_tuples(item) if type(item) is list else item for item in items])


class Tokens:
    """A cursor over the tokens of a text. `next` is the coming token, and "" at the end."""

    def __init__(self, text: str) -> None:
        self.check(text)
        self.text, self.is_cpp = text, IS_CPP.search(text) is not None
        self.plain = text if text.isascii() else text.translate(str.maketrans(_PLAIN))
        if "|" in text:
            self.plain = _MIXED_BITS.sub(lambda match: " " * len(match[0]), self.plain)
        if self.is_cpp:
            self.plain = without_noise(self.plain)
        self.seek(0)

    @staticmethod
    def check(text: object) -> None:
        if not isinstance(text, str):
            raise wrong_type("the text to parse", "a string", text)
        check_limit(len(text), MAX_TEXT, "characters (1 MB) of text to parse")

    def seek(self, position: int) -> None:
        """Go on from a position in the text."""
        self._matches = _TOKEN.finditer(self.plain, position)
        self.next = ""
        self.take()

    def plain_layout(self) -> Layout | None:
        """Take a layout of two tuples of integers, if one comes next. This only saves time: a quarter, on a log."""
        if self.next == "(" and (found := _INTEGER_LAYOUT.match(self.plain, self.position)):
            with suppress(ValueError, RecursionError):
                layout = Layout(*(_as_tuples(json.loads(side.translate(_AS_JSON))) for side in found.groups()))
                self.seek(found.end())
                return layout
        return None

    def inside(self, opener: str) -> str:
        """Take the bracket that comes next, if it does, and give the tokens in it with a space between each two."""
        if self.next != opener:
            return ""
        start, level = self.position, 0
        for bracket in _BRACKETS[opener].finditer(self.plain, start):
            level += 1 if bracket[0] == opener else -1
            if not level:
                self.seek(bracket.end())
                return " ".join(_TOKEN.findall(self.plain, start + 1, bracket.start()))
        self.seek(len(self.plain))
        raise self.expected(repr(CLOSERS[opener]))

    def is_followed_by(self, letter: str) -> bool:
        """Whether the coming token has just that letter after it, with no space."""
        after = self.plain[self.position + len(self.next) : self.position + len(self.next) + 2]
        return after[:1] == letter and (len(after) == 1 or not f"_{after[1]}".isidentifier())

    def take(self) -> str:
        """Move past the coming token, and return it."""
        taken = self.next
        if match := next(self._matches, None):
            self.next, self.position = match[0], match.start()
        else:
            self.next, self.position = "", len(self.text)
        return taken

    def accept(self, token: str) -> bool:
        """Move past `token` if it comes next."""
        found = self.next == token
        if found:
            self.take()
        return found

    def expect(self, token: str) -> None:
        """Move past `token`, which must come next."""
        if not self.accept(token):
            raise self.expected(repr(token) if token else "the end")

    def at_number(self) -> bool:
        """Whether digits come next, with or without CuTe's underscore."""
        return _NUMBER.fullmatch(self.next) is not None

    def expected(self, what: str) -> LayoutError:
        """The refusal of the coming token."""
        found = repr(self.next[:_CONTEXT]) if self.next else "the end of the text"
        return LayoutError(f"expected {what}, found {found}")

    def pointing(self, error: LayoutError) -> LayoutError:
        """`error`, with the place where reading stopped."""
        line = self.text.count("\n", 0, self.position) + 1
        column = self.position - self.text.rfind("\n", 0, self.position)
        before = self.text[max(self.position - _CONTEXT, 0) : self.position]
        excerpt = f"{before}>>{self.text[self.position : self.position + _CONTEXT]}"
        place = f"line {line}, column {column}" if line > 1 else f"column {column}"
        return type(error)(f"cannot parse at {place}: {error.reason} (in {excerpt!r})")
