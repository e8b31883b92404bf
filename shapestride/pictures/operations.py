"""Which cells of an operation's operands and of its result are one element."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shapestride.algebra.divides import zipped_divide
from shapestride.algebra.explanation import OPERATIONS, Explanation
from shapestride.layout.composed import own_layout, selected_by
from shapestride.layout.core import Arranged, BaseLayout, Layout
from shapestride.layout.errors import LayoutError
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import map_leaves

from .cells import layout_grid, values_of
from .grid import Board, Grid, Label
from .overlays import by_tile, tile_places, tiled


def linked(explanation: Explanation, boards: list[Board], recolor: bool) -> list[Board]:
    """The boards of `explanation`, with their links. With `recolor`, a divide is coloured by tile."""
    name, operands = explanation.operation, dict[str, Any](explanation.operands)
    grids = {board.name: board.grids[0] for board in boards}
    a, b = operands.get("A", 0), operands.get("B", 0)
    with suppress(LayoutError):  # The grids are then linked by their offsets alone.
        if name.endswith("_product") or name == "tile_to_shape":
            grids |= _product(explanation, grids)
        elif "B" in grids and name != "complement":
            # The tiler's offsets are indices of A, so its cell i is the element A(B(i)), as a composition's is.
            through = grids["result"] if name == "composition" else layout_grid(selected_by(own_layout(a), b))
            grids["B"] = replace(grids["B"], links=through.links)
        if name.endswith("_divide") and recolor and isinstance(a, Arranged) and grids["A"].size:
            grids |= {"A": tiled(grids["A"], b), "result": _divided(name, a, b, grids["result"])}
    return [Board(board.name, [grids[board.name]]) for board in boards]


def _divided(name: str, a: Arranged, tiler: Any, result: Grid) -> Grid:
    """The result of any divide has the elements of the zipped one, in which each tile is a column."""
    import numpy as np

    shape = a.core._shape
    (zipped, _), (places, inside) = (tile_places(each, shape, tiler) for each in (zipped_divide, OPERATIONS[name]))  # type: ignore[arg-type]
    tiles = np.empty(len(places), int)
    tiles[np.lexsort(places.T)] = np.lexsort(zipped.T) // mode_sizes(zipped_divide(Layout(shape), tiler))[0]
    links = {"offset": [key if is_inside else "" for key, is_inside in zip(result.links["offset"], inside.tolist())]}
    return by_tile(replace(result, padding=set(np.flatnonzero(~inside).tolist()), links=links), tiles.tolist())


def _product(explanation: Explanation, grids: dict[str, Grid]) -> dict[str, Grid]:
    """Each offset of a product is that of a cell of A, plus where a copy starts. B's offsets rank the copies."""
    (_, a), *others = explanation.operands
    b, result = others[0][1] if others else None, explanation.result
    if not isinstance(a, BaseLayout) or not isinstance(b, Layout) or a.paths or result is None or b.paths:
        return {}
    one_copy = OPERATIONS[explanation.operation](a.core, Layout(b._shape, map_leaves(lambda _: 0, b._stride)))
    within = values_of(one_copy)
    starts = list(map(int.__sub__, values_of(result.core), within))
    ranked = dict(zip(sorted(set(starts)), sorted(set(values_of(b)))))
    copies = [ranked.get(start, "") for start in starts]
    links: dict[str, Mapping[str, Sequence[Label]]] = {
        "A": {"block": values_of(a.core)},
        "B": {"copy": values_of(b)},
        "result": {**grids["result"].links, "block": within, "copy": copies},
    }
    return {name: replace(grids[name], links=each) for name, each in links.items()}
