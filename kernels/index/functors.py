"""The bases of every pass over expressions, and the simplest passes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, SupportsIndex, TypeVar, cast

from shapestride.layout.errors import LayoutError, wrong_type

from .nodes import Binary, Const, Expr, Operand, Var, as_expr
from .ranges import OPERATORS

R = TypeVar("R")
Name = TypeVar("Name", bound=Var | str)


class Functor(Generic[R]):
    """Dispatches on the kind of node. Each distinct node is handled once by an instance, which keeps the result."""

    def visit(self, node: Expr) -> R:
        """The result of `visit_const`, `visit_var` or `visit_binary`.

        Args:
            node: The node to handle.
        """
        results: dict[Expr, R] = self.__dict__.get("_results") or self.__dict__.setdefault("_results", {})
        if not isinstance(node, Expr):
            raise wrong_type("the node", "an index expression", node)
        if (known := results.get(node, results)) is not results:  # One lookup, as comparing nodes is the main cost.
            return cast("R", known)
        if isinstance(node, Binary):
            result = self.visit_binary(node)
        elif isinstance(node, Var):
            result = self.visit_var(node)
        else:
            assert isinstance(node, Const)
            result = self.visit_const(node)
        results[node] = result
        return result

    def __call__(self, node: Expr | int) -> R:
        return self.visit(as_expr(node))

    def visit_const(self, node: Const) -> R:
        raise NotImplementedError

    def visit_var(self, node: Var) -> R:
        raise NotImplementedError

    def visit_binary(self, node: Binary) -> R:
        raise NotImplementedError


class Visitor(Functor[None]):
    """Walks the tree. Override a method to look at those nodes, and call `super()` to go on below them."""

    def visit_const(self, node: Const) -> None:
        pass

    def visit_var(self, node: Var) -> None:
        pass

    def visit_binary(self, node: Binary) -> None:
        self.visit(node.left)
        self.visit(node.right)


class Mutator(Functor[Expr]):
    """Rebuilds the tree from what the methods return. Where nothing changes, the same node comes back."""

    def visit(self, node: Expr) -> Expr:
        result = super().visit(node)
        return node if result._hash == node._hash and result == node else result

    def visit_const(self, node: Const) -> Expr:
        return node

    def visit_var(self, node: Var) -> Expr:
        return node

    def visit_binary(self, node: Binary) -> Expr:
        op, left, right = node._op, node._left, node._right
        new_left, new_right = self.visit(left), self.visit(right)
        return node if new_left is left and new_right is right else Binary(op, new_left, new_right)


def nodes_of(*roots: Expr) -> list[Expr]:
    """Every distinct node, with operands before the nodes that use them.

    Args:
        *roots: The expressions to walk.
    """
    found: dict[Expr, None] = {}

    def collect(node: Expr) -> None:
        if node not in found:
            if isinstance(node, Binary):
                collect(node.left)
                collect(node.right)
            found[node] = None

    for root in roots:
        collect(as_expr(root))
    return list(found)


def substitute(node: Expr, values: Mapping[Name, Operand]) -> Expr:
    """`node` with variables, given as Var or by name, replaced by integers or expressions.

    Args:
        node: The expression.
        values: The replacement of each variable.

    >>> substitute(Var("i") * 4 + Var("j"), {"i": Var("k") // 2})
    k // 2 * 4 + j
    """
    named = _by_name(values)

    class Substitution(Mutator):
        def visit_var(self, node: Var) -> Expr:
            return as_expr(named.get(node.name, node))

    return Substitution()(node)


def evaluate(node: Expr, values: Mapping[Name, SupportsIndex]) -> Any:
    """The value of `node`, given integers or numpy arrays for its variables.

    Args:
        node: The expression.
        values: The value of each variable, by Var or by name.

    >>> evaluate(Var("i") // 4, {"i": 9})
    2
    """
    return evaluator(values)(node)


def evaluator(values: Mapping[Name, SupportsIndex]) -> Evaluation:
    """`evaluate` for many expressions, which computes what they share once."""
    return Evaluation(_by_name(values))


class Evaluation(Functor[Any]):
    """Evaluates with the values that some names have. More names may get values later, but none may change."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def visit_const(self, node: Const) -> object:
        return node.value

    def visit_var(self, node: Var) -> object:
        if node.name not in self._values:
            raise LayoutError(f"the variable {node.name} has no value")
        value = self._values[node.name]
        return value.astype("int64", casting="same_kind") if getattr(value, "ndim", 0) else Const(value).value

    def visit_binary(self, node: Binary) -> object:
        return OPERATORS[node.op].compute(self.visit(node.left), self.visit(node.right))


def _by_name(values: Mapping[Name, object]) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise wrong_type("the values", "a dict from variables to values", values)
    return {key.name if isinstance(key, Var) else key: value for key, value in values.items()}
