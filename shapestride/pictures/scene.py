"""A drawing as boxes, lines and text, in pixels from the top left. SVG and TikZ only spell these out."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

from . import palette

FONT = 12
ASPECT = 0.61  # The width of a monospace character, over the size of its font.
CHAR = ASPECT * FONT
LEADING = 15
MARGIN = 12
PAGE = 1400  # Panels and boards wrap at this width.

Box = tuple[float, float, float, float, str, str]  # x, y, width, height, fill, and what hovering shows.
Text = tuple[float, float, str]  # The middle of its height is at y.
Line = tuple[float, float, float, float]


class Style(NamedTuple):
    """`anchor` is "start", "middle" or "end". Text that is `turned` reads upward."""

    anchor: str
    color: str = palette.INK
    bold: bool = False
    size: float = FONT
    turned: bool = False


@dataclass
class Scene:
    """What to draw, in order: boxes, lines by (width, colour), then texts by style."""

    width: float = 0
    height: float = 0
    boxes: list[Box] = field(default_factory=list)
    lines: dict[tuple[float, str], list[Line]] = field(default_factory=dict)
    texts: dict[Style, list[Text]] = field(default_factory=dict)

    def line(self, width: float, color: str, *ends: float) -> None:
        self.lines.setdefault((width, color), []).append(ends)  # type: ignore[arg-type]

    def text(self, x: float, y: float, words: str, style: Style) -> None:
        self.texts.setdefault(style, []).append((x, y, words))

    def paragraph(self, x: float, y: float, lines: list[str], style: Style) -> float:
        """Write `lines`, and return where they end."""
        for number, line in enumerate(lines):
            self.text(x, y + (number + 0.5) * LEADING, line, style)
        return y + len(lines) * LEADING


def wrapped(words: str, width: float) -> list[str]:
    """The lines of `words` at `width`. A layout breaks after its colon."""
    columns, lines = max(int(width / CHAR), 1), []
    for line in words.splitlines():
        breakable = line if " " in line else line.replace(":", ": ", 1)
        lines += [line] if len(line) <= columns else textwrap.wrap(breakable, columns)
    return lines
