"""The picture of one of a text's values."""

from __future__ import annotations

from contextlib import suppress

from shapestride.algebra.explanation import Derived, Explanation
from shapestride.layout.composed import ComposedLayout, as_layout, shifted
from shapestride.layout.core import BaseLayout, Layout
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError
from shapestride.layout.swizzle import Swizzle, period_of
from shapestride.pictures.drawing import draw
from shapestride.pictures.picture import Picture

from .texts import Entry


def picture_of(entry: Entry) -> Picture:
    """An operation is drawn with its operands, where those can be drawn."""
    if entry.explanation:
        with suppress(LayoutError):
            return draw(entry.explanation)
    match value := entry.value:
        case Picture():
            return value
        case Swizzle():  # One period of it, with a row for each value of the upper field.
            row = 1 << value.base + abs(value.shift)
            return draw(ComposedLayout(value, 0, Layout((max(period_of(value) // row, 1), row), (row, 1))))
        case (BaseLayout() as layout, int(offset)):
            return draw(shifted(as_layout(layout), offset))
        case Displayed() | Derived() | Explanation() | (Displayed(), *_):
            return draw(value)
        case (_, *_) if entry.literal:
            return draw(value)
    raise LayoutError("This value has no picture.")
