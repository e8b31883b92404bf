"""draw and table: choosing the view of whatever the user has."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from shapestride.algebra.explanation import Derived, Explanation
from shapestride.algebra.tiler import Tiler
from shapestride.layout.composed import AnyLayout, as_concrete
from shapestride.layout.core import Arranged, Layout
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, LayoutTypeError, is_piece, reports_call, wrong_type
from shapestride.layout.extent import cosize
from shapestride.layout.limits import MAX_CELLS, check_limit
from shapestride.layout.nested import as_choice
from shapestride.tensor.slicing import KeyLike

from . import palette
from .cells import banked, values_of
from .grid import Board, Grid
from .overlays import highlighted, tiled
from .owners import owned
from .picture import Picture, printable
from .views import DRAWABLE, cell_count, grids_of

COLORS = ("offset", "tile", "thread", "bank", "none")

# Some types need numpy, which a table of a layout should not wait for. A value of such a type can exist only once its
# module has loaded, so its picture loads then too.
_LATE_VIEWS = {
    "shapestride.kernels.kernel": ".kernels",
    "shapestride.tensor.core": ".tensors",
    "shapestride.algebra.hardware": ".hardware",
}


def load_views() -> None:
    """Register the picture of every type that is in use."""
    for module, views in _LATE_VIEWS.items():
        if module in sys.modules:
            import_module(views, __package__)


@reports_call
def draw(
    layout: object,
    title: str | None = None,
    *,
    color: str | None = None,
    tile: Tiler = None,
    tv: AnyLayout | None = None,
    thread: int | None = None,
    highlight: KeyLike = None,
    element_bytes: float | None = None,
) -> Picture:
    """A picture of a layout, tensor, partition, kernel, atom, conversion or bank report, or of a list or dict of them.

    Args:
        layout: What to draw.
        title: A line above the picture.
        color: "offset", "tile", "thread", "bank" or "none". By default it follows from the other options.
        tile: A tiler to colour by. With `color="thread"`, the shape of the tile that `layout`, a thread-value
            layout, is drawn on.
        tv: A layout from (thread, value) to an index of `layout`, whose owners are then shown.
        thread: A thread to highlight.
        highlight: A slice to highlight, given as in `t[...]`.
        element_bytes: The element size for colouring by bank.

    >>> draw(Layout((5, 8)), "Ragged", tile=(2, 4)).svg[:4]
    '<svg'
    """
    if color is not None:
        as_choice(color, "the colour", COLORS)
    items, options = _named_items(layout), (color, tile, tv, highlight, element_bytes)
    load_views()
    check_limit(sum(cell_count(item) for _, item in items), MAX_CELLS, "cells in a picture")
    boards = []
    for name, item in items:
        if isinstance(item, Arranged):
            own = [_view(item, color, tile, tv, thread, highlight, element_bytes)]
        elif any(option is not None for option in options):
            raise LayoutError(
                f"a {type(item).__name__} has a view of its own; these options are for layouts and tensors"
            )
        else:
            own = grids_of(item, thread)
        boards.append(Board(name, own))
    if isinstance(layout, Explanation) and layout.refusal is None:
        from .operations import linked

        boards = linked(layout, boards, recolor=all(option is None for option in options))
    return Picture(boards, title)


@reports_call
def table(layout: Any, title: str | None = None, *, ansi: bool = False, **view: Any) -> str:
    """`draw` as a text table, with the same options.

    Args:
        layout: What to show.
        title: A line above the table.
        ansi: Whether to colour it for a terminal.
        **view: The options of `draw`.

    >>> print(table(Layout((2, (2, 2)), (1, (4, 2)))))
    (2,(2,2)):(1,(4,2))
        0     1
        0 1   0 1
      ┌─────┬─────┐
    0 │ 0 4 │ 2 6 │
    1 │ 1 5 │ 3 7 │
      └─────┴─────┘
    """
    if unknown := set(view) - set(inspect.signature(draw).parameters):
        raise LayoutTypeError(f"{unknown.pop()} is not an option of a picture")
    return draw(layout, title, **view).text(ansi)


def _named_items(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Explanation):
        named = [*value.operands, *[("result", value.result)] * (value.refusal is None)]
        return [(name, item) for name, item in named if isinstance(item, Displayed)] or _named_items(str(value))
    if isinstance(value, Mapping) and value:
        return [(printable(str(name)), _drawable(item)) for name, item in value.items()]
    if isinstance(value, (list, tuple)) and not isinstance(value, Displayed) and value and _is_item(value[0]):
        if is_piece(value):
            raise wrong_type("what is drawn", "a layout or a whole partition", value)
        return [("", _drawable(item)) for item in value]
    return [("", _drawable(value))]


def _is_item(value: Any) -> bool:
    return isinstance(value, (Displayed, Derived)) or _holds_data(value)


def _holds_data(value: object) -> bool:
    """Whether `value` is an array of numpy's or of another framework's."""
    return hasattr(value, "__array__") and getattr(value, "ndim", 0) > 0


def _drawable(value: Any) -> Any:
    if _holds_data(value):
        from shapestride.tensor.core import from_numpy

        return from_numpy(value)
    if isinstance(value, (Displayed, Derived)):
        return value
    if isinstance(value, (list, tuple)) and value:
        return Layout(value)
    raise wrong_type("what is drawn", DRAWABLE, value)


def _view(
    item: Any, color: str | None, tile: Any, tv: Any, thread: int | None, highlight: Any, element_bytes: Any
) -> Grid:
    if tv is None and (color == "thread" or thread is not None):
        item, tv, tile = Layout(cosize(as_concrete(item)) if tile is None else tile), item, None
    asked = [name for name, option in (("tile", tile), ("thread", tv), ("bank", element_bytes)) if option is not None]
    color = color or (asked[0] if asked else "offset")
    if unused := [name for name in asked if name != color]:
        raise LayoutError(f"a picture is coloured one way, but both {color} and {unused[0]} were asked for")
    [grid] = grids_of(item)
    if highlight is not None:
        grid = highlighted(grid, highlight)
    if color == "tile":
        if tile is None:
            raise LayoutError("colouring by tile needs tile=, the tiler")
        return tiled(grid, tile)
    if color == "bank":
        layout, first = (item.layout, item.offset) if hasattr(item, "layout") else (item, 0)
        width = item.dtype.itemsize if element_bytes is None and hasattr(item, "dtype") else element_bytes
        return banked(grid, [first + offset for offset in values_of(as_concrete(layout))], width)
    if color == "none":
        return replace(grid, colors=[palette.WHITE] * grid.size, legend=())
    return owned(grid, tv, thread) if color == "thread" else grid
