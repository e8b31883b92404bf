"""The picture that a value shows in Jupyter."""

from __future__ import annotations

from shapestride.layout.errors import LayoutError

from .drawing import load_views
from .grid import Board
from .picture import MOST_INLINE_CELLS, Picture
from .views import cell_count, grids_of


def show(value: object) -> str:
    """The SVG of `value`, or nothing if it is huge, symbolic or unreadable."""
    load_views()
    try:
        return Picture([Board("", grids_of(value))]).svg if cell_count(value) <= MOST_INLINE_CELLS else ""
    except LayoutError:
        return ""
