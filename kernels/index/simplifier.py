"""Applying the rules until none changes anything, and naming what is computed twice."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from .division import DIVISION_RULES
from .functors import Mutator, nodes_of
from .nodes import Binary, Const, Expr, Var, as_expr
from .ranges import CONDITIONS, SUMS
from .rules import GENERAL_RULES, Rule

RULES: tuple[Rule, ...] = (*GENERAL_RULES, *DIVISION_RULES)


class Simplifier(Mutator):
    """Rewrites from the leaves up. `fired` counts how often each rule applied.

    Args:
        rules: The rules to apply, in order.
    """

    def __init__(self, rules: Iterable[Rule] = RULES) -> None:
        self.fired: Counter[str] = Counter()
        self._rules: dict[str, list[Rule]] = {}
        for rule in rules:
            for op in rule.ops:
                self._rules.setdefault(op, []).append(rule)

    def visit_var(self, node: Var) -> Expr:
        return Const(int(node.least)) if node.least == node.greatest else node

    def visit_binary(self, node: Binary) -> Expr:
        rebuilt = self._with_simple_terms(node) if node.op in SUMS else super().visit_binary(node)
        assert isinstance(rebuilt, Binary)
        for rule in self._rules.get(rebuilt.op, ()):
            result = rule.rewrite(rebuilt)
            if result is not None and result != rebuilt:
                self.fired[rule.name] += 1
                return self.visit(result)
        return rebuilt

    def _with_simple_terms(self, node: Expr) -> Expr:
        """A sum with its terms simplified. The rules see only the whole sum, and not each partial one."""
        if not isinstance(node, Binary) or node.op not in SUMS:
            return self.visit(node)
        left, right = self._with_simple_terms(node.left), self.visit(node.right)
        return node if left is node.left and right is node.right else Binary(node.op, left, right)


def simplify(node: Expr | int) -> Expr:
    """An expression with the same value wherever the variables are in their ranges.

    Args:
        node: The expression.

    >>> row, column = Var("row", 0, 7), Var("column", 0, 63)
    >>> simplify((row * 64 + column) // 64), simplify((row * 64 + column) % 64)
    (row, column)
    """
    return Simplifier()(node)


def common_subexpressions(
    roots: Sequence[Expr], names: Iterator[str] | None = None
) -> tuple[list[tuple[Var, Expr]], list[Expr]]:
    """Definitions of the operations that `roots` use more than once, in order, and the roots in terms of them.

    Args:
        roots: The expressions.
        names: Names for the definitions. By default they are t0, t1 and so on.

    >>> i = Var("i")
    >>> common_subexpressions([i // 3 % 5, i // 3 // 5])
    ([(t0, i // 3)], [t0 % 5, t0 // 5])
    """
    roots = [as_expr(root) for root in roots]
    nodes = nodes_of(*roots)
    uses = Counter([*roots, *(side for node in nodes if isinstance(node, Binary) for side in (node.left, node.right))])
    taken = {node.name for node in nodes if isinstance(node, Var)}
    fresh = (name for name in names or (f"t{number}" for number in count()) if name not in taken)
    definitions: list[tuple[Var, Expr]] = []

    class Naming(Mutator):
        def visit_binary(self, node: Binary) -> Expr:
            value = super().visit_binary(node)
            if uses[node] == 1 or node.op in CONDITIONS:
                return value
            definitions.append((Var(next(fresh), node.least, node.greatest), value))
            return definitions[-1][0]

    naming = Naming()
    results = [naming(root) for root in roots]
    return definitions, results


def newly_needed(root: Expr, definitions: Mapping[Var, Expr], defined: set[Var]) -> Iterator[Var]:
    """The common subexpressions that `root` needs, each after those that it needs in turn. They join `defined`."""
    for node in nodes_of(root):
        if isinstance(node, Var) and node in definitions and node not in defined:
            defined.add(node)
            yield from newly_needed(definitions[node], definitions, defined)
            yield node
