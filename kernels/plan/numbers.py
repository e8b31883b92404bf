"""The planner's numbers, which may hold symbols, as index expressions."""

from __future__ import annotations

from collections.abc import Mapping

from shapestride.layout.aliases import Scalar
from shapestride.layout.symbols import DIVISIONS, Division, evaluate

from ..index.nodes import Expr, Var, as_expr, maximum


def _by_positive(divide: Division) -> Division:
    """A divisor is 0 only where there is nothing to do, so there it may as well be 1."""
    return lambda a, b: divide(a, maximum(b, 1) if isinstance(b, Expr) and b.least < 1 else b)


_DIVISIONS = {name: _by_positive(divide) for name, divide in DIVISIONS.items()}


def number_of(number: Scalar, symbols: Mapping[str, int | Expr] | None = None) -> int | Expr:
    """`number`, with something in place of each of its symbols: by default, a variable of the same name."""
    lookup = (lambda name: Var(str(name))) if symbols is None else symbols.__getitem__
    result: int | Expr = evaluate(number, lookup, _DIVISIONS)
    return result


def expression_of(number: Scalar, symbols: Mapping[str, Expr] | None = None) -> Expr:
    """`number_of`, as an expression even if it is constant."""
    return as_expr(number_of(number, symbols))
