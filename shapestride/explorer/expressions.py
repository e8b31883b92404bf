"""The grammar of layout text, with more that a factor may be. Nothing is given to Python's `eval`.

factor  = ... | string | "True" | "False" | atom's name | Triton attribute | (name | function call) trailer*
trailer = call | "." member | "[" number ("," number)* "]"        call = "(" [[keyword "="] chain ("," ...)*] ")"
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import shapestride
from shapestride.algebra.explanation import OPERATIONS, Explanation, explain
from shapestride.layout.core import BaseLayout, Layout
from shapestride.layout.errors import LayoutError, brief
from shapestride.layout.limits import MAX_DEPTH, too_deep
from shapestride.layout.nested import as_scalar, is_sympy
from shapestride.layout.parsing.pointers import DslSwizzle
from shapestride.layout.parsing.reader import Reader, is_mojo
from shapestride.layout.parsing.tokens import Tokens
from shapestride.layout.parsing.values import holds, settled
from shapestride.layout.swizzle import Swizzle

from .allowed import FUNCTIONS, check_arguments, function_named, member_of

STRING = r"\"[^\"]*\"|'[^']*'|\u201c[^\u201c\u201d]*\u201d"
_STRING = re.compile(STRING)
_HALF = re.compile(r"0?\.5(?![0-9])")
_KEYWORD = re.compile(r"\w+\s*=")
_MODULE = re.compile(r"(?:ss|shapestride|cute|pycute)\.")
_ATOM = re.compile(r"SM[0-9]+_\w+|v_(?:mfma|wmma)_\w+|Universal\w+|(?:Default|AutoVectorizing)Copy\w*|\w+_Atom")
_TRITON = re.compile(r"#\w+\.\w+|(?:tensor|!ttg\.memdesc)(?=<[0-9]+x)")
# These know more of an atom than its name says: its architecture, or the size of its elements.
_TAKING_NAMES = ("mma_atom", "copy_atom", "smem_atom", "tile_copy", "copy")
_BRACES = re.compile(r"\{\s*\}")


class AtomName(str):
    """An atom's name with no quotes around it."""

    def resolved(self) -> object:
        if self.startswith("Layout_"):
            return shapestride.smem_atom(self)
        is_copy = re.search("Copy|DSM|TSM|CP_ASYNC|256bit", self)
        return shapestride.copy_atom(self) if is_copy else shapestride.mma_atom(self)


class TritonText(str):
    """An attribute or a type of Triton's, with no quotes around it."""


class Expression(Reader):
    """Reads one expression, and evaluates it on the way.

    Attributes:
        steps: What each call did, in order.
        last: The explanation of the latest call, if that was an operation which has one.
        failed_at: Where the call starts that was refused, if one was.
    """

    def __init__(self, tokens: Tokens, names: Mapping[str, object]) -> None:
        super().__init__(tokens, None, is_mojo(tokens.text[tokens.position :]))
        self.names = names
        self.steps: list[str] = []
        self.last: Explanation | None = None
        self.failed_at: int | None = None

    def value(self, depth: int) -> Any:
        value = self.chain(depth)
        return settled(value, None) if holds(value, DslSwizzle) else value

    def factor(self, depth: int) -> Any:
        tokens = self.tokens
        if module := _MODULE.match(tokens.plain, tokens.position):
            tokens.seek(module.end())
        name, start = tokens.next, tokens.position
        if name in self.names:
            return self.trailers(name, self.names[tokens.take()], start, depth)
        if name in ("True", "False"):
            return tokens.take() == "True"
        if literal := _STRING.match(tokens.text, start) or _HALF.match(tokens.text, start):
            tokens.seek(literal.end())
            return literal[0][1:-1] if literal.re is _STRING else 0.5
        if word := _TRITON.match(tokens.plain, start) or _ATOM.match(tokens.plain, start):
            tokens.seek(word.end())
            tokens.inside("<")
            spelled = tokens.text[start : tokens.position].strip()
            if braces := _BRACES.match(tokens.plain, tokens.position):
                tokens.seek(braces.end())
            if word.re is _ATOM and tokens.next == ".":
                return self.trailers(spelled, AtomName(spelled).resolved(), start, depth)
            return AtomName(spelled) if word.re is _ATOM else TritonText(spelled)
        return super().factor(depth)

    def named(self, name: str, depth: int) -> Any:
        tokens = self.tokens
        after = tokens.position
        start = tokens.plain.rfind(name, 0, after)
        if tokens.next != "(":
            return name if name in OPERATIONS else super().named(name, depth)
        if name not in FUNCTIONS:
            try:
                return super().named(name, depth)
            except LayoutError:
                if tokens.position != after:
                    raise
                tokens.seek(start)
        return self.trailers(name, self.call(name, function_named(name), start, depth), start, depth)

    def trailers(self, name: str, value: Any, start: int, depth: int) -> Any:
        tokens = self.tokens
        while True:
            if tokens.accept("."):
                name, start = tokens.next, tokens.position
                value = member_of(value, name)
                tokens.take()
                value = self.call(name, value, start, depth) if inspect.ismethod(value) else _inward(value)
            elif tokens.next == "(" and isinstance(value, (BaseLayout, Swizzle)):
                value = self.call(name, cast("Layout", value), start, depth)
            elif tokens.accept("["):
                value = self.item_of(value)
                while tokens.accept(","):
                    value = self.item_of(value)
                tokens.expect("]")
            else:
                return value

    def item_of(self, value: Any) -> Any:
        if not isinstance(value, (BaseLayout, tuple, list)):
            raise LayoutError(f"a {type(value).__name__} has no modes")
        if not -len(value) <= (number := self.integer()) < len(value):
            raise LayoutError(f"{number} is out of range for the {len(value)} parts of {brief(value)}")
        return value[number]

    def call(self, name: str, function: Callable[..., Any], start: int, depth: int) -> Any:
        args, keywords = self.arguments(depth)
        self.failed_at, self.last = start, None
        if name not in _TAKING_NAMES:
            args = [each.resolved() if isinstance(each, AtomName) else each for each in args]
        check_arguments(name, function, args, keywords)
        if function is OPERATIONS.get(name):
            self.last = explain(name, *args, **keywords)
            self.steps.append(self.last)
            if self.last.refusal:
                raise self.last.refusal
            result: Any = self.last.result
        else:
            result = _inward(function(*args, **keywords))
            shown = [*map(brief, args), *(f"{key}={brief(value)}" for key, value in keywords.items())]
            self.steps.append(f"{name}({', '.join(shown)})\n= {brief(result)}")
        self.failed_at = None
        return result

    def arguments(self, depth: int) -> tuple[list[Any], dict[str, Any]]:
        tokens = self.tokens
        if depth >= MAX_DEPTH:
            raise too_deep()
        args, keywords = [], {}
        tokens.expect("(")
        while not tokens.accept(")"):
            if _KEYWORD.match(tokens.plain, tokens.position):
                if tokens.next in keywords:
                    raise LayoutError(f"{tokens.next} is given twice")
                keyword, _ = tokens.take(), tokens.take()
                keywords[keyword] = self.value(depth + 1)
            elif keywords:
                raise tokens.expected("a keyword, since one came before")
            else:
                args.append(self.value(depth + 1))
            if not tokens.accept(",") and tokens.next != ")":
                raise tokens.expected("',' or ')'")
        return args, keywords


def _inward(value: Any) -> Any:
    """`value` with the grammar's own symbols for sympy's, so that arithmetic and layouts can be made of it."""
    if type(value) is tuple:
        return tuple(map(_inward, value))
    return as_scalar(value, "a result") if is_sympy(value) else value
