"""Symbolic extents and strides: polynomials over positive integers, whose comparisons prove or raise.

`Sym` has the operators of `int`, so the algebra's integer loops serve symbols unchanged:

- `a == b` and `not a` are true only when proved for every value. Callers take the other branch as "not known".
- `a < b` and its kin return what is proved, and otherwise raise UnprovedError.
- `a // b` and `a % b` are exact. What does not divide becomes an opaque factor, such as `floor_div(M,4)`.

A polynomial that turns out constant is a plain `int`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping
from math import gcd, prod
from typing import Any, TypeAlias

from .aliases import IntegerLike, Scalar
from .errors import LayoutError, R, UnprovedError
from .limits import MAX_DEPTH, MAX_TERMS, check_limit


class Factor(str):
    """A symbol, or a division that did not come out exactly. Its text is its identity, so factors sort."""

    operation = ""
    operands: tuple[Scalar, ...] = ()
    least: int | None = 1
    origin: object = None  # The user's own sympy symbol, which results hand back.


Monomial = tuple[Factor, ...]
Terms = dict[Monomial, int]


def _arithmetic(method: Callable[[Sym, Scalar], R]) -> Callable[[Sym, Scalar], R]:
    def checked(self: Sym, other: Scalar) -> R:
        return method(self, other) if isinstance(other, (int, Sym)) else NotImplemented

    return checked


class Sym(IntegerLike):
    """A polynomial with integer coefficients that is not constant."""

    __slots__ = ("terms",)

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __reduce__(self) -> tuple[object, ...]:
        return Sym, (self.terms,)

    @_arithmetic
    def __add__(self, other: Scalar) -> Scalar:
        terms = dict(self.terms)
        for monomial, coefficient in _terms(other).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
        return _polynomial(terms)

    @_arithmetic
    def __mul__(self, other: Scalar) -> Scalar:
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in _terms(other).items():
                monomial = tuple(sorted(left + right))
                check_limit(len(monomial), MAX_TERMS, "factors in a symbolic term")
                terms[monomial] = terms.get(monomial, 0) + a * b
        return _polynomial(terms)

    __radd__ = __add__
    __rmul__ = __mul__
    __sub__ = _arithmetic(lambda self, other: self + -other)
    __rsub__ = _arithmetic(lambda self, other: -self + other)
    __floordiv__ = _arithmetic(lambda self, other: _divide("floor_div", self, other))
    __rfloordiv__ = _arithmetic(lambda self, other: _divide("floor_div", other, self))
    __mod__ = _arithmetic(lambda self, other: _divide("mod", self, other))
    __rmod__ = _arithmetic(lambda self, other: _divide("mod", other, self))
    __lt__ = _arithmetic(lambda self, other: _decide(other - self - 1, self, "<", other))
    __le__ = _arithmetic(lambda self, other: _decide(other - self, self, "<=", other))
    __gt__ = _arithmetic(lambda self, other: _decide(self - other - 1, self, ">", other))
    __ge__ = _arithmetic(lambda self, other: _decide(self - other, self, ">=", other))

    def __neg__(self) -> Scalar:
        return self * -1

    def __abs__(self) -> Scalar:
        return self if self >= 0 else -self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sym) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        text = ""
        for monomial in sorted(self.terms, key=lambda monomial: (-len(monomial), monomial)):
            coefficient = self.terms[monomial]
            scale = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
            text += ("-" if coefficient < 0 else "+") + "*".join(scale + list(monomial))
        return text.removeprefix("+")


def symbol(name: str, origin: object = None) -> Sym:
    """The positive integer called `name`."""
    factor = Factor(name)
    factor.origin = origin
    return Sym({(factor,): 1})


def ceil_div(a: Scalar, b: Scalar) -> Scalar:
    """`a / b` rounded up: of integers, symbols, arrays or index expressions."""
    if isinstance(a, int) and isinstance(b, int):
        return -(-a // b)
    if isinstance(a, Sym) or isinstance(b, Sym):
        return _divide("ceil_div", a, b)
    return (a + (b - 1)) // b  # Unlike -(-a // b), this is right in unsigned arithmetic too.


Division: TypeAlias = Callable[[Scalar, Scalar], Scalar]
DIVISIONS: dict[str, Division] = {
    "floor_div": operator.floordiv,
    "ceil_div": ceil_div,
    "mod": operator.mod,
}


def evaluate(value: Scalar, lookup: Callable[[Factor], Any], divisions: Mapping[str, Division] = DIVISIONS) -> Any:
    """`value` with `lookup(symbol)` in place of each symbol, in whatever arithmetic the replacements have."""
    if not isinstance(value, Sym):
        return value

    def factor_value(factor: Factor) -> Any:
        if not factor.operation:
            return lookup(factor)
        return divisions[factor.operation](*(evaluate(operand, lookup, divisions) for operand in factor.operands))

    return sum(prod(map(factor_value, monomial)) * coefficient for monomial, coefficient in value.terms.items())


def names_in(value: Scalar) -> set[str]:
    """The names of the symbols that `value` depends on."""
    names: set[str] = set()
    for monomial in value.terms if isinstance(value, Sym) else ():
        for factor in monomial:
            names.update(*map(names_in, factor.operands), () if factor.operation else (str(factor),))
    return names


def alphabetical(names: set[str]) -> list[str]:
    """`names` as a dictionary would list them, whatever their case."""
    return sorted(names, key=lambda name: (name.casefold(), name))


def has_symbols(what: str, layout: object, names: list[str]) -> LayoutError:
    """The refusal of a layout with the symbols `names`, where numbers are needed."""
    return LayoutError(f"{what} {layout} has the symbols {', '.join(names)}; give them values with subs")


def content(value: Scalar) -> int:
    """The greatest integer known to divide `value`: 4 for 8*M+12. It is 0 for 0."""
    return gcd(*_terms(value).values())


def constant_of(value: Scalar) -> int:
    """The term of `value` that has no symbol: 12 for 8*M+12."""
    return _terms(value).get((), 0)


def proved_nonnegative(value: Scalar) -> bool:
    """Whether `value >= 0` is known for every value of its symbols."""
    least = lower_bound(value)
    return least is not None and least >= 0


def proved_from_zero(value: Scalar, positive: Collection[str] = ()) -> bool:
    """`proved_nonnegative`, where the symbols that are not among `positive` may be 0, as a dynamic dimension may."""
    if not isinstance(value, Sym):
        return value >= 0
    least = lower_bound(value, lambda factor: factor.least if factor.operation else int(factor in positive))
    return least is not None and least >= 0


def may_be_zero(count: Scalar) -> bool:
    """Whether `count`, which is never negative, is 0 for some values of its symbols as far as is known."""
    return isinstance(count, Sym) and not proved_nonnegative(count - 1)


def check_not_empty(size: Scalar) -> None:
    """Refuse a size such as `M-1`, for a step whose result would be different for an empty layout."""
    if may_be_zero(size):
        raise unproved(f"the size {size} is at least 1")


def lower_bound(value: Scalar, least: Callable[[Factor], int | None] = operator.attrgetter("least")) -> int | None:
    """A number that `value` never falls below, or None.

    Each symbol M is rewritten as 1 + M, where the new M starts at 0. If no coefficient is then negative, the constant
    term is the minimum: M*N - M becomes M*N + N, so its bound is 0.
    """
    if not isinstance(value, Sym):
        return int(value)
    if any(least(factor) is None for monomial in value.terms for factor in monomial):
        return None
    if all(coefficient > 0 for monomial, coefficient in value.terms.items() if monomial):
        return sum(c * prod(least(factor) or 0 for factor in monomial) for monomial, c in value.terms.items())
    shifted = _terms(
        sum(c * prod(Sym({(f,): 1}) + (least(f) or 0) for f in monomial) for monomial, c in value.terms.items()),
    )
    return shifted.get((), 0) if all(c > 0 for monomial, c in shifted.items() if monomial) else None


def _terms(value: Scalar) -> Terms:
    return value.terms if isinstance(value, Sym) else {(): value}


def _polynomial(terms: Terms) -> Scalar:
    terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    check_limit(len(terms), MAX_TERMS, "terms in a symbolic value")
    return Sym(terms) if any(terms) else terms.get((), 0)


def _decide(margin: Scalar, *claim: object) -> bool:
    """The truth of `claim`, which holds exactly when `margin >= 0`."""
    if proved_nonnegative(margin):
        return True
    if proved_nonnegative(-1 - margin):
        return False
    raise unproved(" ".join(map(str, claim)))


def unproved(assumption: str) -> UnprovedError:
    """The refusal of a step that `assumption` would settle."""
    return UnprovedError(
        f"cannot prove that {assumption}; build that into the symbols (4*K is a multiple of 4, N+P exceeds N), "
        "or substitute integers"
    )


def long_division(a: Scalar, b: Scalar) -> tuple[Scalar, Scalar]:
    """(q, r) with a == q*b + r, taking into q each term that b's leading term divides."""

    def order(monomial: Monomial) -> tuple[int, Monomial]:
        return len(monomial), monomial

    lead = max(_terms(b), key=order)
    scale = _terms(b)[lead]
    quotient = remainder = 0
    while a:
        monomial = max(_terms(a), key=order)
        coefficient = _terms(a)[monomial]
        left = list(monomial)
        for factor in lead:
            if factor in left:
                left.remove(factor)
        if len(left) + len(lead) == len(monomial) and (coefficient % scale == 0 or not monomial):
            term = _polynomial({tuple(left): coefficient // scale})
            quotient, a = quotient + term, a - term * b
            coefficient %= scale
        rest = _polynomial({monomial: coefficient})
        remainder, a = remainder + rest, a - rest
    return quotient, remainder


def _divide(operation: str, a: Scalar, b: Scalar) -> Scalar:
    if not proved_nonnegative(b - 1):
        raise unproved(f"the divisor {b} is positive") if isinstance(b, Sym) else LayoutError(f"cannot divide by {b}")
    if operation == "floor_div" and proved_nonnegative(-a) and not proved_nonnegative(a):
        return -_divide("ceil_div", -a, b)  # So that the integer idiom -(-a // b) serves symbols too.
    quotient, remainder = long_division(a, b)
    if not proved_nonnegative(remainder):
        quotient, remainder = 0, a
    least = lower_bound(remainder)
    if operation == "ceil_div":
        if not remainder or (least is not None and least > 0 and proved_nonnegative(b - remainder)):
            return quotient + bool(remainder)
    elif least is not None and least >= 0 and proved_nonnegative(b - 1 - remainder):
        return remainder if operation == "mod" else quotient
    common = gcd(content(remainder), content(b))
    remainder, b = (_polynomial({m: c // common for m, c in _terms(value).items()}) for value in (remainder, b))
    factor = Factor(f"{operation}({remainder},{b})")
    check_limit(factor.count("("), MAX_DEPTH, "divisions in a symbolic value")
    factor.operation, factor.operands = operation, (remainder, b)
    if operation == "mod":
        factor.least = 0
        return Sym({(factor,): common})
    if least is None or least < 0:
        factor.least = None
    elif isinstance(b, Sym):
        factor.least = int(operation == "ceil_div" and least > 0)
    else:
        factor.least = DIVISIONS[operation](least // common, b)
    return Sym({(factor,): 1}) + quotient
