"""The picture of one of a text's values."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from shapestride.algebra.explanation import Derived, Explanation
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_layout
from shapestride.layout.core import BaseLayout, Layout
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError
from shapestride.layout.swizzle import IDENTITY, Swizzle
from shapestride.pictures.drawing import draw
from shapestride.pictures.picture import Picture

from .texts import Entry


def started_at(layout: Any, offset: Any) -> AnyLayout:
    """One layout for the (layout, offset) of a slice or a partition."""
    return ComposedLayout(IDENTITY, offset, layout) if offset != 0 else as_layout(layout)


def picture_of(entry: Entry) -> Picture:
    """An operation is drawn with its operands, where those can be drawn."""
    if entry.explanation:
        with suppress(LayoutError):
            return draw(entry.explanation)
    match value := entry.value:
        case Picture():
            return value
        case Swizzle():  # One period of it, with a row for each value of the upper field.
            low, whole = value.base + abs(value.shift), (value.source | value.target).bit_length()
            return draw(ComposedLayout(value, 0, Layout((1 << max(whole - low, 0), 1 << low), (1 << low, 1))))
        case (BaseLayout() as layout, int(offset)):
            return draw(started_at(layout, offset))
        case Displayed() | Derived() | Explanation() | (Displayed(), *_):
            return draw(value)
        case (_, *_) if entry.literal:
            return draw(value)
    raise LayoutError("This value has no picture.")
