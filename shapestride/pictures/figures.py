"""Drawing one grid in a scene: its cells, labels, borders and axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from . import palette
from .grid import Axis, Grid
from .runs import SMALLEST_FONT, Level
from .scene import CHAR, FONT, LEADING, MARGIN, PAGE, Scene, Style

_HOVERED_CELLS = 2**15
_RULE = "#8c8c8c"


class Cells(NamedTuple):
    """The size of a cell, and of the font of its label. That is 0 where a cell has no label of its own."""

    width: float
    height: float
    font: int


class Figure:
    """A grid at some size. `left` and `top` are the room that its axes take."""

    def __init__(self, grid: Grid, cells: Cells, levels: Sequence[Level]) -> None:
        self.grid, (self.cell_width, self.cell_height, self.font) = grid, cells
        self.rows, self.columns, self.panels = rows, columns, panels = grid.axes
        self.level = next((level for level in levels if level.side <= min(cells.width, cells.height)), None)
        self.has_axes = grid.size > 0 and panels.size <= 64
        self.names = grid.panel_names() if self.has_axes else [""]
        self.row_tiers = self._legible(rows, self.cell_height) if rows.step else []
        self.column_tiers = self._legible(columns, self.cell_width)
        self.tier_widths = [len(str((extent - 1) * rows.scale)) * CHAR + 9 for _, extent in self.row_tiers]
        self.left = ceil(sum(self.tier_widths))
        self.top = LEADING * (len(self.column_tiers) + bool(self.names[-1])) + 3
        gap = MARGIN * 1.5 if self.has_axes else 2
        self.pitch = self.left + max(columns.size * self.cell_width, len(self.names[-1]) * CHAR) + gap
        self.depth = self.top + rows.size * self.cell_height + gap / 2
        self.per_row = max(1, min(panels.size, int((PAGE + gap) / self.pitch)))
        self.width = self.per_row * self.pitch - gap if grid.size else 0
        self.height = ceil(panels.size / self.per_row) * self.depth if grid.size else self.top

    def _legible(self, axis: Axis, cell: float) -> list[tuple[int, int]]:
        """The rows of numbers that have room on this axis. The outermost always stays, since it can skip numbers."""
        tiers = axis.tiers()
        return [(period, n) for period, n in tiers if period * cell >= 13 or (period, n) == tiers[-1]] * self.has_axes

    def draw(self, scene: Scene, x: float, y: float) -> None:
        grid = self.grid
        if not grid.size:
            return
        colors, hovers = grid.fills(), None
        regions = grid.regions if grid.chosen is None else [index in grid.chosen for index in range(grid.size)]
        if grid.size <= _HOVERED_CELLS:
            hovers = [f"{coordinate}: {detail}" for coordinate, detail in zip(grid.coordinates(), grid.details())]
        corners = [
            (x + panel % self.per_row * self.pitch + self.left, y + panel // self.per_row * self.depth + self.top)
            for panel in range(self.panels.size)
        ]
        for panel, (left, top) in enumerate(corners):
            self._cells(scene, left, top, panel, colors, hovers)
            if self.has_axes:
                self._borders(scene, left, top)
                self._outlines(scene, left, top, panel, regions)
                self._axes(scene, left, top, self.names[panel])
        if self.level:
            self._runs(scene, self.level, corners, colors)

    def _cells(
        self, scene: Scene, left: float, top: float, panel: int, colors: list[str], hovers: list[str] | None
    ) -> None:
        grid, width, height, leading = self.grid, self.cell_width, self.cell_height, self.font + 1
        labels = (grid.short or grid.labels) if self.font else ()
        for row in range(self.rows.size):
            x, y, cells = left, top + row * height, grid.row(panel, row)
            if hovers is None:  # Too many cells to list one by one, so like neighbours are one box.
                for color, run in groupby(colors[cells.start : cells.stop : cells.step]):
                    length = len(list(run)) * width
                    scene.boxes.append((x, y, length, height, color, ""))
                    x += length
                continue
            for index in cells:
                scene.boxes.append((x, y, width, height, colors[index], hovers[index]))
                if index in grid.padding:
                    scene.line(0.6, palette.FAINT, x, y + height, x + width, y)
                elif labels and labels[index]:
                    chosen = grid.chosen is not None and index in grid.chosen
                    ink = palette.ink_on(colors[index]) if chosen or grid.chosen is None else palette.FAINT
                    parts = labels[index].split("\n")
                    for number, part in enumerate(parts):
                        middle = y + height / 2 + leading * (number - (len(parts) - 1) / 2)
                        scene.text(x + width / 2, middle, part, Style("middle", ink, chosen, self.font))
                x += width

    def _runs(self, scene: Scene, level: Level, corners: list[tuple[float, float]], colors: list[str]) -> None:
        width, height = self.cell_width, self.cell_height
        font = min(FONT, int(SMALLEST_FONT * min(width, height) / level.side))
        room = min(width, height) * SMALLEST_FONT / font + 1e-9
        for run in level.runs:
            left, top = corners[run.panel]
            x, y, across, down = (
                left + run.column * width,
                top + run.row * height,
                run.width * width,
                run.height * height,
            )
            scene.line(0.3, _RULE, x, y, x + across, y)
            scene.line(0.3, _RULE, x, y, x, y + down)
            if not (turned := run.side(False) > room) or run.side(True) <= room:
                ink = palette.ink_on(colors[self.grid.row(run.panel, run.row)[run.column]])
                scene.text(x + across / 2, y + down / 2, run.label, Style("middle", ink, size=font, turned=turned))

    def _borders(self, scene: Scene, left: float, top: float) -> None:
        right, bottom = left + self.columns.size * self.cell_width, top + self.rows.size * self.cell_height
        heaviest = 1
        for axis, cell in ((self.rows, self.cell_height), (self.columns, self.cell_width)):
            # A leaf's borders are drawn only where they lie far enough apart to leave the colours visible.
            hidden = sum(period * cell < (6 if period == 1 else 12) for period, _ in axis.tiers())
            for position, weight in enumerate(axis.weights()):
                if position and weight >= max(hidden, bool(self.level)):
                    level = min(weight - max(hidden - 1, 0), 4)
                    heaviest = max(heaviest, level)
                    at = (top if axis is self.rows else left) + position * cell
                    ends = (left, at, right, at) if axis is self.rows else (at, top, at, bottom)
                    scene.line(self._stroke(level), palette.INK if level else _RULE, *ends)
        for ends in (
            (left, top, right, top),
            (left, bottom, right, bottom),
            (left, top, left, bottom),
            (right, top, right, bottom),
        ):
            scene.line(self._stroke(heaviest), palette.INK, *ends)

    def _outlines(self, scene: Scene, left: float, top: float, panel: int, regions: Sequence[int | None]) -> None:
        width, height, stroke = self.cell_width, self.cell_height, self._stroke(2)
        if not regions or min(width, height) < 6 or (not self.font and 16 * len(set(regions)) > len(regions)):
            return
        for row in range(self.rows.size):
            for column, index in enumerate(self.grid.row(panel, row)):
                x, y = left + column * width, top + row * height
                if column and regions[index] != regions[index - self.columns.step]:
                    scene.line(stroke, palette.INK, x, y, x, y + height)
                if row and regions[index] != regions[index - self.rows.step]:
                    scene.line(stroke, palette.INK, x, y, x + width, y)

    def _stroke(self, level: int) -> float:
        return (0.5, 1.4, 2.6, 3.6, 4.4)[level] * (1 if self.font else 0.6)

    def _axes(self, scene: Scene, left: float, top: float, name: str) -> None:
        if name:
            scene.text(left, top - self.top + LEADING / 2, name, Style("start"))
        for number, (period, extent) in enumerate(self.column_tiers):
            for position, label in _ticks(
                self.columns, period, extent, period * self.cell_width, len(str(extent - 1)) * CHAR + 6
            ):
                scene.text(
                    left + position * self.cell_width,
                    top - 3 - (number + 0.5) * LEADING,
                    label,
                    Style("middle", palette.FAINT),
                )
        for number, (period, extent) in enumerate(self.row_tiers):
            x = left - 6 - sum(self.tier_widths[:number])
            for position, label in _ticks(self.rows, period, extent, period * self.cell_height, 13):
                scene.text(x, top + position * self.cell_height, label, Style("end", palette.FAINT))


def _ticks(axis: Axis, period: int, extent: int, room: float, needed: float) -> list[tuple[float, str]]:
    """The middle and the number of each run of a leaf, skipping by powers of two where they would collide."""
    skip = 1
    while skip * room < needed:
        skip *= 2
    runs = axis.size // period
    return [
        ((run + 0.5) * period, str(run % extent * axis.scale))
        for run in range(runs)
        if run % extent % skip == 0 and (skip == 1 or run % extent + skip <= extent or runs == extent)
    ]
