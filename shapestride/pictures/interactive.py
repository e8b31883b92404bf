"""Boards as data for the viewer, which only paints what it is given."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import TypeVar

from shapestride.layout.nested import top_modes

from . import palette
from .grid import Axis, Board, Grid, Label

T = TypeVar("T", bound=Hashable)
Data = dict[str, object]

_EXACT = 2**53  # JavaScript rounds larger integers.


@cache
def viewer_script() -> str:
    """The script that defines the element `<shapestride-picture>`: its modules, joined so that a page can hold them."""
    folder = Path(__file__).parent / "viewer"
    modules = [(folder / f"{name}.js").read_text(encoding="utf-8") for name in ("common", "sheet", "board", "picture")]
    return re.sub(r"^(?:import .*\n|export )", "", "\n".join(modules), flags=re.MULTILINE)


def render_element(boards: Sequence[Board], title: str | None, fallback: str) -> str:
    """An element and its script. `fallback` is the markup that shows if the script does not run."""
    data = json.dumps(picture_data(boards, title), separators=(",", ":"))
    attribute = escape(data, quote=False).replace("'", "&#39;")
    element = f"<shapestride-picture data-picture='{attribute}'>{fallback}</shapestride-picture>"
    return f'{element}\n<script type="module">{viewer_script()}</script>'


def render_page(title: str, element: str) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f'<meta name="color-scheme" content="light dark"><title>{escape(title)}</title>'
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{element}\n</body></html>\n'


def picture_data(boards: Sequence[Board], title: str | None) -> Data:
    return {
        "title": title or "",
        "boards": [
            {
                "name": board.name,
                "legend": board.legend(),
                "graded": board.grids[0].graded,
                "grids": [_grid_data(grid, slot) for grid, slot in zip(board.grids, board.slots())],
            }
            for board in boards
        ],
    }


def _grid_data(grid: Grid, slot: tuple[int, int]) -> Data:
    if not grid.size:
        return {"caption": f"{grid.heading}\n(empty)", "slot": slot, "size": 0}
    rows, columns, panels = grid.axes
    colors, fills = _numbered(grid.fills())
    layers = {name: _exact(layer) for name, layer in grid.layers.items()}
    if len(top_modes(grid.shape)) < 2:  # Otherwise a coordinate is the labels of its row, column and panel.
        layers["coordinate"] = list(grid.coordinates())
    # A link that is also a layer goes by that layer's name.
    names = {id(layer): name for name, layer in grid.layers.items()}
    crews, members = _numbered(grid.pins.members if grid.pins else ())
    return {
        "caption": grid.heading,
        "slot": slot,
        "size": grid.size,
        "rows": _axis_data(rows),
        "columns": _axis_data(columns),
        "panels": {**_axis_data(panels), "names": grid.panel_names()},
        "transposed": grid.transposed,
        "colors": colors,
        "inks": list(map(palette.ink_on, colors)),
        "fills": fills,
        "layers": layers,
        "shown": grid.shown,
        "short": grid.short,
        "padding": sorted(grid.padding),
        "regions": grid.regions,
        "links": [(space, names.get(id(keys)) or _exact(keys)) for space, keys in grid.links.items()],
        "pins": grid.pins and {"kind": grid.pins.kind, "sets": crews, "members": members},
    }


def _axis_data(axis: Axis) -> Data:
    return {"size": axis.size, "step": axis.step, "labels": axis.labels(), "weights": axis.weights()}


def _numbered(values: Sequence[T]) -> tuple[list[T], list[int]]:
    """The distinct values, and the position of each value among those."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), list(map(numbers.__getitem__, values))


def _exact(labels: Sequence[Label]) -> list[Label]:
    return [str(each) if type(each) is int and not -_EXACT < each < _EXACT else each for each in labels]
