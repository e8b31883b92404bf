"""Integer index expressions: a tree, the bases for passes over it, a simplifier and printers."""

from .functors import Functor, Mutator, Visitor, evaluate, nodes_of, substitute
from .nodes import Binary, Const, Expr, Var, all_of, maximum, minimum
from .printer import to_code
from .rules import Rule
from .simplifier import RULES, Simplifier, common_subexpressions, simplify
from .symbolic import from_sympy, to_sympy

__all__ = [
    "RULES",
    "Binary",
    "Const",
    "Expr",
    "Functor",
    "Mutator",
    "Rule",
    "Simplifier",
    "Var",
    "Visitor",
    "all_of",
    "common_subexpressions",
    "evaluate",
    "from_sympy",
    "maximum",
    "minimum",
    "nodes_of",
    "simplify",
    "substitute",
    "to_code",
    "to_sympy",
]
