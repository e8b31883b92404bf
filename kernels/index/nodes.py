"""The integer expression tree. Nodes are immutable, compare by structure, and know their least and greatest value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from math import inf
from typing import SupportsIndex, TypeAlias

from shapestride.layout.errors import LayoutError, LayoutTypeError, wrong_type

from .brackets import Printed, joined
from .ranges import OPERATORS, Bound

Operand: TypeAlias = "Expr | SupportsIndex"


def _method(op: str, reflected: bool = False) -> Callable[[Expr, Operand], Expr]:
    def method(self: Expr, other: Operand) -> Expr:
        if not isinstance(other, Expr):
            if not hasattr(other, "__index__"):
                return NotImplemented  # type: ignore[no-any-return]
            other = Const(other)
        return Binary(op, other, self) if reflected else Binary(op, self, other)

    return method


class Expr:
    """An integer expression, built with Python's operators and with Python's meaning: division rounds down.

    A comparison is an expression too, with the value 0 or 1. `==` alone compares structure.

    >>> i = Var("i", 0, 31)
    >>> e = i % 4 * 8 + i // 4
    >>> e, e.least, e.greatest
    (i % 4 * 8 + i // 4, 0, 31)
    """

    __slots__ = ("_greatest", "_hash", "_key", "_least")
    __array_ufunc__ = None  # So that a numpy integer on the left comes to the reflected operator.

    _key: tuple[object, ...]  # The arguments of the constructor, which are what equality compares.
    _hash: int
    _least: Bound
    _greatest: Bound

    @property
    def least(self) -> Bound:
        """A bound that the value never falls below; it may be `-math.inf`."""
        return self._least

    @property
    def greatest(self) -> Bound:
        """A bound that the value never rises above; it may be `math.inf`."""
        return self._greatest

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._hash == other._hash and self._key == other._key)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._key

    def __bool__(self) -> bool:
        raise LayoutTypeError(f"the expression {self} has no truth value until its variables have values")

    def __repr__(self) -> str:
        return _as_built(self).text

    __add__, __radd__ = _method("+"), _method("+", True)
    __sub__, __rsub__ = _method("-"), _method("-", True)
    __mul__, __rmul__ = _method("*"), _method("*", True)
    __floordiv__, __rfloordiv__ = _method("//"), _method("//", True)
    __mod__, __rmod__ = _method("%"), _method("%", True)
    __and__, __rand__ = _method("&"), _method("&", True)
    __or__, __ror__ = _method("|"), _method("|", True)
    __xor__, __rxor__ = _method("^"), _method("^", True)
    __lshift__, __rlshift__ = _method("<<"), _method("<<", True)
    __rshift__, __rrshift__ = _method(">>"), _method(">>", True)
    __lt__, __gt__ = _method("<"), _method("<", True)

    def __le__(self, other: Operand) -> Expr:
        return self < as_expr(other) + 1

    def __ge__(self, other: Operand) -> Expr:
        return as_expr(other) < self + 1

    def __neg__(self) -> Expr:
        return self * -1

    def __abs__(self) -> Expr:
        return maximum(self, 0) + maximum(-self, 0)  # In this form the bounds show that it is not negative.


class Const(Expr):
    """An integer.

    Args:
        value: The integer.
    """

    __slots__ = ("_value",)

    def __init__(self, value: SupportsIndex) -> None:
        try:
            self._least = self._greatest = value = operator.index(value)
        except TypeError:
            raise wrong_type("an operand", "an integer or an index expression", value) from None
        self._value = value
        self._key = (value,)
        self._hash = hash(value)

    @property
    def value(self) -> int:
        """The integer itself."""
        return self._value


class Var(Expr):
    """A named integer from `least` to `greatest`, both included.

    Args:
        name: An identifier.
        least: Its least value, or `-math.inf`.
        greatest: Its greatest value, or `math.inf`.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str, least: Bound = 0, greatest: Bound = inf) -> None:
        if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
            raise wrong_type("the name of a variable", "an identifier", name)
        self._least = -inf if least == -inf else Const(least).value  # type: ignore[arg-type]
        self._greatest = inf if greatest == inf else Const(greatest).value  # type: ignore[arg-type]
        if least > greatest:
            raise LayoutError(f"the range {least} to {greatest} of {name} is empty")
        self._name = name
        self._key = (name, self._least, self._greatest)
        self._hash = hash(self._key)

    @property
    def name(self) -> str:
        """What the variable is called in printed code."""
        return self._name


class Binary(Expr):
    """`left op right`, where `op` is one of `+ - * // % & | ^ << >> < min max and`.

    Args:
        op: The operator.
        left: The first operand.
        right: The second operand.
    """

    __slots__ = ("_left", "_op", "_right")

    def __init__(self, op: str, left: Expr, right: Expr) -> None:
        try:
            self._least, self._greatest = OPERATORS[op].bounds(
                left._least, left._greatest, right._least, right._greatest
            )
        except (KeyError, AttributeError, TypeError):
            raise wrong_type("a Binary", "an operator and two expressions", (op, left, right)) from None
        self._op, self._left, self._right = self._key = (op, left, right)
        self._hash = hash((op, left._hash, right._hash))

    @property
    def op(self) -> str:
        """The operator."""
        return self._op

    @property
    def left(self) -> Expr:
        """The first operand."""
        return self._left

    @property
    def right(self) -> Expr:
        """The second operand."""
        return self._right


def _as_built(node: Expr) -> Printed:
    if isinstance(node, Binary):
        left, right = _as_built(node.left), _as_built(node.right)
        if node.op in ("min", "max"):
            return Printed(f"{node.op}({left.text}, {right.text})")
        return joined(left, node.op, right, node.op)
    return Printed(node.name if isinstance(node, Var) else str(node.least))


def as_expr(value: Operand) -> Expr:
    """`value` if it is an expression, and a Const if it is an integer."""
    return value if isinstance(value, Expr) else Const(value)


def minimum(a: Operand, b: Operand) -> Expr:
    """The smaller of two expressions.

    Args:
        a: An expression or an integer.
        b: Another.
    """
    return Binary("min", as_expr(a), as_expr(b))


def maximum(a: Operand, b: Operand) -> Expr:
    """The larger of two expressions.

    Args:
        a: An expression or an integer.
        b: Another.
    """
    return Binary("max", as_expr(a), as_expr(b))


def all_of(*conditions: Operand) -> Expr:
    """1 where every one of the comparisons holds.

    Args:
        *conditions: Comparisons, such as `i < 8`.
    """
    result = as_expr(conditions[0]) if conditions else Const(1)
    for condition in conditions[1:]:
        result = Binary("and", result, as_expr(condition))
    return result


def balanced_all(conditions: Sequence[Expr]) -> Expr:
    """`all_of` as a balanced tree, which stays shallow for thousands of conditions."""
    half = len(conditions) // 2
    return all_of(balanced_all(conditions[:half]), balanced_all(conditions[half:])) if half > 1 else all_of(*conditions)
