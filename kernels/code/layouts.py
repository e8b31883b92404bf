"""index_code: a layout as a function in the user's own kernel language."""

from __future__ import annotations

from math import inf
from typing import Any

from shapestride.layout.aliases import Scalar, ScalarLike
from shapestride.layout.basis import as_coordinate
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_layout, offset_of, shifted, stages_of, symbols_of
from shapestride.layout.core import BaseLayout, Layout, flat_of, size_of, trusted
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.flat import unzip
from shapestride.layout.limits import check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import Tree, map_leaves, top_modes
from shapestride.layout.symbols import evaluate

from ..index.languages import check_name, language_named
from ..index.nodes import Expr, Var, as_expr
from ..index.printer import formula
from ..index.simplifier import Simplifier
from .functions import Function, source

_MAX_MODES = 96


@reports_call
def index_code(
    layout: AnyLayout | tuple[AnyLayout, ScalarLike],
    language: str,
    name: str = "offset",
    *,
    by_mode: bool = False,
    expression: bool = False,
) -> str:
    """The source of a function that equals `layout`.

    The function takes the index, and then the symbols in alphabetical order. Its integer type is the first that holds
    every value computed, and the call is refused if the language has none.

    Args:
        layout: A plain or composed layout, or the (layout, offset) of a slice or a partition.
        language: "wgsl", "c", "cuda", "python" or "triton".
        name: The function's name.
        by_mode: Whether to take `c0`, `c1`, ... for the top-level modes, in place of the flat index `i`.
        expression: Whether to give the formula with no function around it.

    >>> print(index_code(Layout((4, 3), (3, 1)), "wgsl"), end="")
    // (4,3):(3,1)
    fn offset(i: u32) -> u32 {
        return (i & 3u) * 3u + (i >> 2u);
    }
    """
    table = language_named(language)
    check_name(name, table, function=not expression)
    if isinstance(layout, tuple) and len(layout) == 2 and isinstance(layout[0], BaseLayout):
        layout = shifted(*layout)
    symbols = symbol_variables(layout := as_layout(layout))
    sizes = mode_sizes(layout) if by_mode else [size_of(layout)]
    names = [f"c{mode}" for mode in range(len(sizes))] if by_mode else ["i"]
    indices = [index_variable(index, size, {*symbols, name}) for index, size in zip(names, sizes)]
    if not size_of(layout):
        result = finish(0, layout)
    else:
        lowered = over_variables(layout, symbols, by_mode)
        result = finish(offset_of(lowered, list(indices)) if by_mode else lowered.at(indices[0]), layout)
    if not expression:
        return source([Function(name, [*indices, *symbols.values()], result, indices=indices)], table, [str(layout)])
    if isinstance(result, tuple):
        raise LayoutError("a layout that gives coordinates is no single expression; ask for the function")
    for symbol in symbols:
        check_name(symbol, table)
    return formula(result, table, list(symbols.values()))


def symbol_variables(layout: AnyLayout) -> dict[str, Var]:
    """A variable for each symbol, in alphabetical order."""
    return {name: Var(name, 1) for name in symbols_of(layout)}


def index_variable(name: str, size: Scalar, taken: set[str]) -> Var:
    """A variable that runs over `size`, under a name that is not `taken`."""
    while name in taken:
        name += "_"
    return Var(name, 0, max(size - 1, 0) if isinstance(size, int) else inf)


def over_variables(layout: AnyLayout, symbols: dict[str, Var], by_mode: bool = True) -> AnyLayout:
    """`layout` with variables for its symbols. Modes are merged first, while the symbols can still prove it."""

    def merged(plain: Layout, by_mode: bool = False) -> Layout:
        check_limit(len(flat_of(plain).head), _MAX_MODES, "modes in index code")
        if by_mode:
            parts = [merged(trusted(*mode)) for mode in zip(top_modes(plain._shape), top_modes(plain._stride))]
            return trusted(tuple(part._shape for part in parts), tuple(part._stride for part in parts))
        flat = flat_of(plain)
        return trusted(*unzip([*flat.head, (flat.last_extent, flat.last_stride)]))

    result: AnyLayout = merged(layout.core, by_mode)
    for function, offset in stages_of(layout):
        if isinstance(function, Layout):
            function = merged(function)
        result = ComposedLayout(function, offset, result)
    return result.map_scalars(lambda scalar: evaluate(scalar, symbols.__getitem__))


def finish(value: Any, layout: AnyLayout) -> Tree[Expr]:
    """The simplified expression of a value of `layout`, or a nested tuple of them for a coordinate."""
    simplifier = Simplifier()

    def simplest(leaf: Scalar) -> Expr:
        return simplifier(as_expr(leaf))

    return map_leaves(simplest, as_coordinate(value, layout.paths) if layout.paths else value)
