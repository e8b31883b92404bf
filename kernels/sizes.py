"""The numbers that a kernel gets at run time, those that follow from them, and what they must satisfy.

A size is a polynomial in symbols that may be 0. What is no polynomial, such as `min(n, 8)`, gets a symbol of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError
from shapestride.layout.nested import as_integer
from shapestride.layout.symbols import (
    Sym,
    alphabetical,
    content,
    long_division,
    names_in,
    proved_from_zero,
    symbol,
)
from shapestride.tensor.arithmetic import Arithmetic

from .index.functors import evaluator, nodes_of
from .index.nodes import Expr, Var, all_of, as_expr, maximum, minimum
from .plan.launch import Check, Let, Step, perform
from .plan.numbers import expression_of

MAX_SIZE = 2**53 - 1  # JavaScript counts exactly up to here.
_MOST_TERMS = 8  # A longer sum gets a name, so that the starts of a long concat do not each repeat it.
_INTERNAL = re.compile(r"(?:given|derived)\.n[0-9]+")
_SAMPLES = ((48, 0), (48, 48), (240, -24), (101, 2), (4, 0), (7, -1))  # The first size, and the step to each next.


class Sizes(Arithmetic):
    """A kernel's sizes.

    Attributes:
        given: The variable for each size that users give, by their name for it.
        derived: What each further symbol stands for, in terms of those before it. None is negative.
        checks: What could not be proved when planning.
    """

    def __init__(self) -> None:
        self.given: dict[str, Var] = {}
        self.derived: dict[str, Expr] = {}
        self.checks: list[Check] = []
        self._symbols: dict[Expr, Sym] = {}

    @property
    def names(self) -> list[str]:
        return alphabetical(set(self.given))

    def dimension(self, name: str, least: int = 0) -> Scalar:
        """The size that users give as `name`, which may be any text."""
        if name not in self.given or least:
            self.given[name] = Var(name if name.isidentifier() else f"given.n{len(self.given)}", least)
        return symbol(self.given[name].name)

    def define(self, name: str, value: Scalar | Expr) -> Sym:
        """A symbol for `value`, which is not negative."""
        self.derived[name] = value if isinstance(value, Expr) else expression_of(value)
        return symbol(name)

    def extent(self, value: Scalar) -> Scalar:
        """`max(value, 0)`, as a short sum with nothing taken away. The planner can tell the sign of those."""
        if isinstance(value, Sym) and not proved_from_zero(-value):
            scale, terms = content(value), value.terms
            plain = proved_from_zero(value) and not any(factor.operation for term in terms for factor in term)
            if not plain or len(terms) > _MOST_TERMS:
                return scale * self._named(maximum(expression_of(value // scale), 0))
            return value
        return max(value, 0) if isinstance(value, int) else 0

    def starts(self, lengths: Iterable[Scalar]) -> list[Scalar]:
        """Where each of `lengths` starts when they are joined, and then where the last ends."""
        return list(accumulate(lengths, lambda start, length: self.extent(start + length), initial=0))

    def checked_extent(self, value: Scalar, what: str = "an extent") -> Scalar:
        """`extent`, of a number that is refused if it is negative."""
        self.require_at_most(0, value, f"{what} is {{}}, which is negative", value)
        return self.extent(value)

    def minimum(self, a: Scalar, b: Scalar) -> Scalar:
        for low, high in ((a, b), (b, a)):
            if proved_from_zero(high - low) or (isinstance(high, int) and high > MAX_SIZE and _is_given(low)):
                return low
        if proved_from_zero(a) and proved_from_zero(b):
            scale = content(a * symbol("_") + b)
            return scale * self._named(minimum(expression_of(a // scale), expression_of(b // scale)))
        return a - self.extent(a - b)

    def maximum(self, a: Scalar, b: Scalar) -> Scalar:
        return a if proved_from_zero(a - b) else b + self.extent(a - b)

    def less(self, a: Scalar, b: Scalar) -> Scalar:
        if proved_from_zero(a - b) or proved_from_zero(b - a - 1):
            return int(not proved_from_zero(a - b))
        return self._named(expression_of(a) < expression_of(b))

    def divide(self, a: Scalar, b: Scalar) -> Scalar:
        quotient, rest = long_division(a, b) if b else (0, 0)
        if not rest or (isinstance(b, int) and isinstance(rest, int)):
            return quotient
        divisor = maximum(expression_of(b), 1) if isinstance(b, Sym) else b
        if proved_from_zero(a):
            return self._named(expression_of(a) // divisor)
        rounded = expression_of(a) // divisor
        return self._named(maximum(rounded, 0)) - self._named(maximum(-rounded, 0))

    def remainder(self, a: Scalar, b: Scalar) -> Scalar:
        """`a % b`, for a `b` that is not negative. If `b` is 0 the result is some number, which must not matter."""
        rest = long_division(a, b)[1] if b else 0
        if not rest or (isinstance(b, int) and isinstance(rest, int)):
            return rest
        scale = content(rest * symbol("_") + b)
        return scale * self._named(expression_of(rest // scale) % maximum(expression_of(b // scale), 1))

    def at_most(self, a: Scalar, b: Scalar) -> Expr:
        """The condition that `a <= b`."""
        if proved_from_zero(b - a) or proved_from_zero(a - b - 1):
            return as_expr(int(proved_from_zero(b - a)))
        return expression_of(a) <= expression_of(b)

    def require(self, holds: Expr, message: str, *values: Scalar) -> None:
        """Refuse at once if `holds` is known to be false, and else whenever it is."""
        if not holds.greatest:
            raise LayoutError(message.format(*map(self.text, values)))
        if not holds.least and all(holds != check.holds for check in self.checks):
            self.checks.append(Check(holds, message, tuple(map(expression_of, values))))

    def require_at_most(self, a: Scalar, b: Scalar, message: str, *values: Scalar) -> None:
        self.require(self.at_most(a, b), message, *values)

    def require_equal(self, a: Scalar, b: Scalar, message: str, *values: Scalar) -> None:
        self.require(all_of(self.at_most(a, b), self.at_most(b, a)), message, *values)

    def text(self, value: Scalar) -> str:
        """A size in the user's own names."""
        names = {variable.name: name for name, variable in self.given.items()}

        def spelled(match: re.Match[str]) -> str:
            inner = self.derived.get(match[0])
            is_short = inner is not None and len(nodes_of(inner)) < 9 and "." not in str(inner)
            return names.get(match[0]) or (f"[{inner}]" if is_short else "[...]")

        return _INTERNAL.sub(spelled, str(value))

    def may_hold(self, conditions: Sequence[Expr]) -> bool:
        """False if, at several likely sizes that pass the checks, some condition fails every time."""
        verdicts = []
        for first, step in _SAMPLES if conditions else ():
            with suppress(LayoutError):
                value_of = evaluator(self.values({name: first + n * step for n, name in enumerate(self.given)}))
                verdicts.append(all(map(value_of, conditions)))
        return any(verdicts) or not verdicts

    def keep_only(self, numbers: Iterable[Scalar], conditions: Iterable[Expr]) -> None:
        """Forget the derived symbols that neither these nor the checks depend on."""
        roots = [*conditions, *(each for check in self.checks for each in (check.holds, *check.values))]
        needed = {name for number in numbers for name in names_in(number)} | _names(roots)
        for name in reversed(self.derived):
            needed |= _names([self.derived[name]]) if name in needed else set()
        self.derived = {name: value for name, value in self.derived.items() if name in needed}

    @property
    def launch(self) -> list[Step]:
        """The steps that work out the derived symbols, and make the checks."""
        return [*(Let(*each) for each in self.derived.items()), *self.checks]

    def values(self, sizes: Mapping[str, object]) -> dict[str, int]:
        """The value of every symbol, or a refusal."""
        if set(sizes) != set(self.given):
            expected, found = (", ".join(names) or "none" for names in (self.names, sizes))
            raise LayoutError(f"the dynamic dimensions are {expected}, but the sizes given are {found}")
        values = {self.given[name].name: as_integer(n, name, int(self.given[name].least)) for name, n in sizes.items()}
        if max(values.values(), default=0) > MAX_SIZE:
            raise LayoutError(f"a size is past the limit of {MAX_SIZE:,}")
        perform(self.launch, values)
        return values

    def _named(self, value: Expr) -> Sym:
        if value not in self._symbols:
            self._symbols[value] = self.define(f"derived.n{len(self._symbols)}", value)
        return self._symbols[value]


def _is_given(value: Scalar) -> bool:
    """Whether `value` is one given size, perhaps less a constant."""
    names = names_in(value)
    return len(names) == 1 and "derived." not in str(value) and proved_from_zero(symbol(*names) - value)


def _names(roots: Iterable[int | Expr]) -> set[str]:
    return {node.name for node in nodes_of(*map(as_expr, roots)) if isinstance(node, Var)}
