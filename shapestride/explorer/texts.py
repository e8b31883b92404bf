"""A whole text, as typed or pasted: lines that may name their values, or else a log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import shapestride
from shapestride.algebra.explanation import Explanation
from shapestride.layout.core import BaseLayout
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_TEXT, check_limit, too_deep, too_long_to_print
from shapestride.layout.nested import text as tuple_text
from shapestride.layout.parsing.pointers import Origin, Pointer
from shapestride.layout.parsing.texts import parse
from shapestride.layout.parsing.tokens import Tokens
from shapestride.layout.parsing.values import holds
from shapestride.logs.listing import summary_of
from shapestride.logs.reading import read_quietly

from .allowed import FUNCTIONS, unknown
from .expressions import STRING, AtomName, Expression, TritonText

_COMMENT = r"(?://|#(?!\w))[^\n]*"
_STRUCTURE = re.compile(rf"(?P<comment>{_COMMENT})|{STRING}|[][()\n;]")
_NAMING = re.compile(r"\s*(?:>>> )?(?:(?:auto|const|constexpr)\s+)*(?:(?P<name>[^\W\d]\w{0,79})\s*=(?!=))?")
_CALL = re.compile(r"\s*(?:\w+\.)?(\w+)\s*\(")
# How a line of a program may start. The lines of a log start in other ways too, as with a time.
_EXPRESSION = re.compile(r"\s*(?!\s)(?!\d+[-:]\d+[-:]\d)(?:[(_'\"-]|\d|[\w.]+\s*(?:[(\[<*+]|o\s|:[^\s:]|$))")


class Entry(NamedTuple):
    """A value, its name or "", and its text. It is `literal` if no call made it."""

    label: str
    value: object
    text: str
    steps: tuple[str, ...] = ()
    explanation: Explanation | None = None
    literal: bool = True


class Refusal(NamedTuple):
    """Lines and columns count from 1."""

    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message}"


@dataclass
class Outcome:
    """A program stops at its first refusal, and `steps` are those that led to it. A log may have several."""

    entries: list[Entry] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    steps: tuple[str, ...] = ()
    is_log: bool = False


def evaluate(text: str) -> Outcome:
    """The values of a text. One that is no program, and does not look like one, is read as a log."""
    Tokens.check(text)
    text = re.sub(r"\r\n?", "\n", text)
    statements = list(_statements(text))
    outcome = _run(text, statements)
    if not outcome.refusals:
        return outcome
    if not _is_program([statement for _, statement in statements]) and ((log := read_quietly(text)) or log.unread):
        entries = [Entry(label, value, text_of(value)) for label, value in log.items()]
        return Outcome(entries, list(map(_in_a_log, log.unread)), is_log=True)
    with suppress(LayoutError):  # It may be a tensor's print, or a compiler's message.
        return Outcome([Entry("", layout := parse(text), text_of(layout))])
    return outcome


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Where each starts, and its text with blanks for comments. One goes on for as long as a bracket is open."""
    plain = _STRUCTURE.sub(lambda found: " " * len(found[0]) if found["comment"] else found[0], text) + "\n"
    start = level = 0
    for found in _STRUCTURE.finditer(plain):
        level = max(level + (found[0] in ("(", "[")) - (found[0] in (")", "]")), 0)
        if (found[0] in ("\n", ";") and not level) or found.end() == len(plain):
            if (statement := plain[start : found.start()]).strip():
                yield start, statement.rstrip()
            start = found.end()


def _is_program(statements: list[str]) -> bool:
    """Whether every line starts as one of a program does, or some line names or ends on a call."""
    looks = []
    for number, statement in enumerate(statements, 1):
        naming = _NAMING.match(statement)
        assert naming
        call = _CALL.match(statement, naming.end())
        if call and call[1] in FUNCTIONS and (naming["name"] or (number == len(statements) and "=" not in statement)):
            return True
        looks.append(naming["name"] or _EXPRESSION.match(statement, naming.end()))
    return all(looks)


def _run(text: str, statements: list[tuple[int, str]]) -> Outcome:
    outcome, names = Outcome(), dict[str, object]()
    for start, statement in statements:
        tokens, naming = Tokens(statement), _NAMING.match(statement)
        assert naming
        tokens.seek(naming.end())
        expression = Expression(tokens, names)
        try:
            entry = _entry(naming["name"] or "", expression)
        except LayoutError as error:
            at = start + (tokens.position if expression.failed_at is None else expression.failed_at)
            outcome.refusals.append(Refusal(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at), str(error)))
            outcome.steps = tuple(expression.steps)
            break
        outcome.entries.append(entry)
        names[entry.label or "\n"] = entry.value
    return outcome


def _entry(label: str, expression: Expression) -> Entry:
    tokens = expression.tokens
    whole = tokens.plain[tokens.position :]
    if label in ("o", "_", "True", "False", "None"):
        raise LayoutError(f"{label} has a meaning of its own, so it cannot be a name")
    try:
        values = [expression.value(0)]
        while tokens.accept(","):
            values.append(expression.value(0))
        value = values[0] if len(values) == 1 else tuple(values)
        tokens.expect("")
        if whole.isidentifier() and whole not in expression.names and not label and not isinstance(value, AtomName):
            expression.failed_at = len(tokens.text) - len(whole)
            raise unknown(f"{whole[:40]} has no value", whole, [*expression.names, *FUNCTIONS])
        if holds(value, Pointer, Origin):
            raise tokens.expected("`o` and a layout")
        if not expression.steps and isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], BaseLayout):
            value = value[0]
        if isinstance(value, AtomName) or (isinstance(value, TritonText) and not label):
            expression.failed_at = len(tokens.text) - len(whole)
            value = value.resolved() if isinstance(value, AtomName) else shapestride.from_triton(value)
        check_limit(len(shown := text_of(value)), MAX_TEXT, "characters in a value")
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        if "integer string conversion" in str(error):
            raise too_long_to_print() from None
        raise
    last = expression.last if expression.last and expression.last.result is value else None
    return Entry(label, value, shown, tuple(expression.steps), last, not expression.steps)


def _in_a_log(message: str) -> Refusal:
    found = re.fullmatch(r"line (\d+): (?:cannot parse at column (\d+): )?(.*)", message, re.DOTALL)
    assert found
    return Refusal(int(found[1]), int(found[2] or 1), found[3])


def text_of(value: object) -> str:
    """A value as it is shown."""
    match value:
        case BaseLayout():
            return repr(value)
        case (BaseLayout() as layout, offset) if not isinstance(offset, (BaseLayout, tuple)):
            return f"{layout!r} at offset {offset}"
        case tuple() if type(value) is tuple:
            return tuple_text(value)
    return str(value) if hasattr(value, "conflicts") or hasattr(value, "moves") else summary_of(value)
