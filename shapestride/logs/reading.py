"""Going through a text line by line, and naming what is found."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from typing import Any

from shapestride.layout.errors import LayoutError
from shapestride.layout.parsing.finding import found_in
from shapestride.layout.parsing.tokens import Tokens
from shapestride.layout.swizzle import bits_of

_LINE_END = re.compile(r"\r\n?|\n")
_COLOR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_PREFIX = re.compile(r"^(?:\s*\[[^\[\]]{0,80}\]:?)+")  # Such as a time or a rank.
_HEADER = re.compile(r"(?:Thr ?(?:MMA|Copy)|Tiled ?(?:MMA|Copy)|(?:MMA|Copy)[_ ]Atom)\s*$")
_MAY_HOLD_ONE = re.compile(r"[:<(]|SW_|[^\x00-\x7f]")
_LONGEST_LABEL = 60


class Log(dict[str, Any]):
    """What `read` found, by label and in order. `unread` has a message for each line that it could not read."""

    def __init__(self) -> None:
        super().__init__()
        self.unread: list[str] = []
        self._seen: Counter[str] = Counter()

    def report(self, line: int, error: LayoutError) -> None:
        self.unread.append(f"line {line}: {error.reason}")

    def add(self, label: str, value: object) -> None:
        """Keep `value`. A label that comes again gets a number."""
        key = label
        while key in self:
            self._seen[label] += 1
            key = f"{label} #{self._seen[label] + 1}"
        self[key] = value


def read(text: str, element_bytes: float | None = None) -> Log:
    """A dict, in order, from label to each layout, tiled MMA, tiled copy and atom in a log or a compiler's message.

    In Triton's GPU IR it finds each layout at each shape, each conversion, and each load and store of shared memory.
    What has no label is called `line 12`. A line that looks like a layout but cannot be read gives a warning, and
    is listed in the result's `unread`.

    Args:
        text: The whole text, with its noise.
        element_bytes: As for `parse`.

    >>> read("starting\\n  tAgA : gmem_ptr[16b](0x7f00) o (_8,_4):(_1,512)\\ndone in 12:30")
    {'tAgA': (8,4):(1,512)}
    """
    log = read_quietly(text, element_bytes)
    if log.unread:
        more = f" (and {len(log.unread) - 1} more, in `unread`)" * (len(log.unread) > 1)
        warnings.warn(log.unread[0] + more, stacklevel=2)
    return log


def read_quietly(text: str, element_bytes: float | None = None) -> Log:
    """`read`, for a caller that shows `unread` itself."""
    Tokens.check(text)
    if element_bytes is not None:
        bits_of(element_bytes)
    lines, log, number = _LINE_END.split(_COLOR.sub("", text).lstrip("\ufeff")), Log(), 0
    module = None
    if "#ttg." in text or "#triton_gpu." in text:
        from .ttgir import Module

        module = Module(text)
    while number < len(lines):
        line, number = lines[number], number + 1
        first = number
        try:
            if module and module.takes(line):
                for label, value in module.read_line(line, number):
                    if isinstance(value, LayoutError):
                        log.report(first, value)
                    else:
                        log.add(label, value)
            elif ("MMA" in line or "Copy" in line) and (header := _HEADER.search(line[-40:])):
                from .blocks import block_at, built

                fields, number = block_at(lines, number)
                if fields:
                    log.add(_label(line[: -len(header[0])]) or _above(lines, first) or f"line {first}", built(fields))
            elif _MAY_HOLD_ONE.search(line):
                _read_line(log, lines, number, element_bytes)
        except LayoutError as error:
            log.report(first, error)
    for name, number in module.unused.items() if module else ():
        log.report(number, LayoutError(f"#{name} is in no tensor type, so its shape is not known"))
    return log


def _read_line(log: Log, lines: list[str], number: int, element_bytes: float | None) -> None:
    tokens, done, seen = Tokens(lines[number - 1]), 0, set()
    for start, end, value in found_in(tokens, element_bytes):
        before, done = tokens.text[done:start], end
        if tokens.is_cpp and value in seen:  # Compilers repeat a type, as "aka".
            continue
        seen.add(value if tokens.is_cpp else None)
        label = _label(before) or (_above(lines, number) if not before.strip() else "")
        log.add(label or f"line {number}", value)


def _label(before: str) -> str:
    """The name in what stands before a value, unless that is prose or code."""
    before = _PREFIX.sub("", before[-400:], count=1).rstrip("( \t").removesuffix("tensor").removesuffix("GMMA::")
    label = " ".join(before.removesuffix("UMMA::").strip(" \t:=>-,;|").split())
    return label if len(label) <= _LONGEST_LABEL and not re.search("[\"'\u2018\u201c]|::", label) else ""


def _above(lines: list[str], number: int) -> str:
    """The label on the line above, if that is all that the line holds."""
    above = lines[number - 2].rstrip() if number > 1 else ""
    return _label(above) if above.endswith((":", "=")) and above.count(":") <= 1 else ""
