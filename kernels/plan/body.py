"""The body of a shader as it is written: lines of WGSL with index expressions in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from ..index.functors import nodes_of
from ..index.languages import U32, WGSL
from ..index.nodes import Const, Expr, Var, all_of, as_expr
from ..index.printer import Printer
from ..index.simplifier import Simplifier, common_subexpressions

TRUE = Const(1)


class Code:
    """A piece of WGSL. `{}` in the template stands for each part: more code, or an index expression."""

    __slots__ = ("parts", "template")

    def __init__(self, template: str, *parts: Code | Expr | str | int) -> None:
        self.template, self.parts = template, parts

    def expressions(self) -> Iterator[Expr]:
        for part in self.parts:
            if isinstance(part, Code):
                yield from part.expressions()
            elif isinstance(part, Expr):
                yield part

    def text(self, printed: Iterator[str]) -> str:
        """The WGSL, given the text of each of `expressions` in turn."""
        return self.template.format(
            *(
                p.text(printed) if isinstance(p, Code) else next(printed) if isinstance(p, Expr) else p
                for p in self.parts
            )
        )


def joined(separator: str, parts: Sequence[Code | str]) -> Code:
    return Code(separator.join(["{}"] * len(parts)), *parts)


class Body:
    """Collects loads and stores. All the stores come after all the loads."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.guard: Expr = TRUE  # What every store is under, for now.
        self._simplifier = Simplifier()
        self._lines: list[Code] = []
        self._stores: list[Code] = []
        self._loaded: dict[tuple[int, Expr], str] = {}
        self._values = count()

    @property
    def writes(self) -> bool:
        return bool(self._stores)

    def simplest(self, value: Any) -> Expr:
        return self._simplifier(as_expr(value))

    def is_zero(self, value: Any) -> bool:
        return self.simplest(value) == Const(0)

    def let(self, value: Code) -> str:
        """Name a value."""
        name = f"v{next(self._values)}"
        self._lines.append(Code("let {} = {};", name, value))
        return name

    def element(self, port: int, index: Any) -> Code:
        return Code("{}[{}]", self.names[port], self.simplest(index))

    def load(self, port: int, index: Any) -> str:
        """The name of an element of a port's array, which is loaded once however often it is asked for."""
        key = port, self.simplest(index)
        if key not in self._loaded:
            self._loaded[key] = self.let(self.element(port, index))
        return self._loaded[key]

    def store(self, port: int, index: Any, value: Code | str, condition: Expr = TRUE) -> None:
        self.write(Code("{} = {};", self.element(port, index), value), condition)

    def write(self, statement: Code, condition: Expr = TRUE) -> None:
        """Queue a statement that changes a buffer, under the guard and `condition`."""
        needed = [test for test in map(self.simplest, (self.guard, condition)) if test != TRUE]
        if Const(0) not in needed:
            self._stores.append(Code("if {} {{ {} }}", all_of(*needed), statement) if needed else statement)

    def require(self, condition: Expr) -> None:
        """End the invocation here unless `condition` holds."""
        if (condition := self.simplest(condition)) != TRUE:
            self._lines.append(Code("if !({}) {{ return; }}", condition))

    def render(self) -> tuple[list[str], set[str]]:
        """The lines, with each shared subexpression named just before its first use; and the variables used."""
        statements = self._lines + self._stores
        roots = [root for line in statements for root in line.expressions()]
        definitions, named = common_subexpressions(roots, (f"t{number}" for number in count()))
        waiting = dict(definitions)
        printer = Printer(WGSL, U32)
        lines: list[str] = []
        used: set[str] = set()

        def define(root: Expr) -> str:
            for node in nodes_of(root):
                if isinstance(node, Var):
                    used.add(node.name)
                    if node in waiting:
                        lines.append(f"let {node.name} = {define(waiting.pop(node))};")
            return printer.visit(root).text

        printed = map(define, named)
        for line in statements:
            lines.append(line.text(printed))
        return lines, used
