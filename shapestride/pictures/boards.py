"""Placing boards in a scene: the size of their cells, the slots of their grids, and their legends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil, sqrt

from . import palette
from .figures import Cells, Figure
from .grid import Board, Grid
from .runs import Level, levels_of
from .scene import ASPECT, CHAR, FONT, LEADING, MARGIN, PAGE, Scene, Style, wrapped

_LABELLED = 2100  # Labels that would make a board wider or taller than this are dropped.
_LABELLED_CELLS = 4096
_LABELLED_BY_RUNS = 3200
_SMALL_FONT = 9


def scene_of(boards: Sequence[Board], title: str | None) -> Scene:
    """The boards side by side, under the title. A legend is not repeated."""
    scene = Scene()
    top: float = MARGIN
    if title:
        widest = max((sum(1 + (ord(char) > 0x2E7F) for char in line) for line in title.splitlines()), default=0)
        scene.width = MARGIN + min(widest * CHAR + 1, PAGE)
        top = scene.paragraph(MARGIN, top, wrapped(title, PAGE), Style("start", bold=True)) + 6
    x: float = MARGIN
    scene.height, legends = top, []
    for board in boards:
        placed = _Placed(board)
        if x > MARGIN and x + placed.width > PAGE + 2 * MARGIN:
            x, top = MARGIN, scene.height + 2 * MARGIN
        bottom = placed.draw(scene, x, top)
        legend = board.legend() + [(palette.EMPTY, "padding")] * any(grid.padding for grid in board.grids)
        if legend and legend not in legends:
            legends.append(legend)
            bottom = (_scale if board.grids[0].graded else _legend)(scene, x, bottom, placed.width, legend)
        scene.width, scene.height = max(scene.width, x + placed.width), max(scene.height, bottom)
        x += placed.width + 3 * MARGIN
    scene.width, scene.height = ceil(scene.width + MARGIN), ceil(scene.height + MARGIN)
    return scene


class _Placed:
    """A board's figures. Those in one row of slots have their rows of cells in line, and likewise for columns."""

    def __init__(self, board: Board) -> None:
        self.board, self.slots = board, board.slots()
        rows, columns = (sum(self._greatest(way, [grid.axes[way].size for grid in board.grids])) for way in (0, 1))
        cells = _labelled(board.grids, rows, columns)
        levels = [[] if cells else levels_of(grid) for grid in board.grids]
        cells = cells or _unlabelled(board.grids, rows, columns, levels)
        self.figures = [Figure(grid, cells, each) for grid, each in zip(board.grids, levels)]
        self.lefts = self._greatest(1, [figure.left for figure in self.figures])
        self.widths = self._greatest(
            1, self._by_slot(lambda figure, _, column: self._width(figure, self.lefts[column]))
        )
        name = min(max(map(len, board.name.split("\n"))) * CHAR + 1, 480)
        self.width = max(sum(self.widths) + 2 * MARGIN * (len(self.widths) - 1), name, 240 * bool(board.legend()))
        if len(self.widths) == 1:
            self.widths = [self.width]

    def _width(self, figure: Figure, left: float) -> float:
        caption = max(map(len, figure.grid.heading.split("\n"))) * CHAR + 1
        return max(figure.width - figure.left + left, min(caption, 480 if len(self.slots) < 3 else 260))

    def _by_slot(self, measure: Callable[[Figure, int, int], float]) -> list[float]:
        return [measure(figure, *slot) for figure, slot in zip(self.figures, self.slots)]

    def _greatest(self, way: int, amounts: Sequence[float]) -> list[float]:
        """The greatest of the grids' `amounts` in each row of slots, or with a `way` of 1 in each column."""
        lines = range(1 + max(slot[way] for slot in self.slots))
        return [max(amount for amount, slot in zip(amounts, self.slots) if slot[way] == line) for line in lines]

    def draw(self, scene: Scene, left: float, y: float) -> float:
        """Draw from (left, y), and return the bottom."""
        y = scene.paragraph(left, y, wrapped(self.board.name, self.width), Style("start"))
        captions = [
            wrapped(figure.grid.heading + "\n(empty)" * (not figure.grid.size), self.widths[column])
            for figure, (_, column) in zip(self.figures, self.slots)
        ]
        heads = self._greatest(0, [len(lines) * LEADING + 4 + each.top for lines, each in zip(captions, self.figures)])
        bodies = self._greatest(0, [figure.height - figure.top for figure in self.figures])
        for figure, lines, (row, column) in zip(self.figures, captions, self.slots):
            x, top = left + sum(self.widths[:column]) + 2 * MARGIN * column, y + sum(heads[:row] + bodies[:row])
            scene.paragraph(x, top, lines, Style("start"))
            figure.draw(scene, x + self.lefts[column] - figure.left, top + heads[row] - figure.top)
        return y + sum(heads + bodies)


def _labelled(grids: Sequence[Grid], rows: float, columns: float) -> Cells | None:
    """Cells that each hold their own label, if the board has room for them."""
    if max(grid.size for grid in grids) > _LABELLED_CELLS:
        return None
    labels = [label.split("\n") for grid in grids for label in {"00", *(grid.short or grid.labels)}]
    length, lines = max(len(line) for label in labels for line in label), max(map(len, labels))
    for font, room in ((FONT, PAGE), (_SMALL_FONT, _LABELLED)):
        cells = Cells(ceil(font * (length * ASPECT + 0.75)), ceil(font * (lines * 13 + 10) / FONT), font)
        if columns * cells.width <= room and rows * cells.height <= room:
            return cells
    return None


def _unlabelled(grids: Sequence[Grid], rows: float, columns: float, levels: list[list[Level]]) -> Cells:
    """Square cells, large enough for the finest runs of the largest grid if those fit."""
    largest, longest = max(range(len(grids)), key=lambda number: grids[number].size), max(rows, columns, 1)
    side = max(2, min(16, int(1000 / sqrt(grids[largest].size or 1)), int(1100 / longest)))
    needed = next((ceil(level.side) for level in levels[largest] if ceil(level.side) * longest <= _LABELLED_BY_RUNS), 0)
    if side < needed <= 32:
        return Cells(needed, needed, 0)
    return Cells(min(side, PAGE / (columns or 1)), min(side, PAGE / (rows or 1)), 0)


def _scale(scene: Scene, x: float, y: float, width: float, legend: list[tuple[str, str]]) -> float:
    steps = [entry for entry in legend if entry[1] != "padding"]
    if not steps:
        return _legend(scene, x, y, width, legend)
    left, ((_, lowest), *_, (_, highest)) = x, steps
    scene.text(x, y + 7, lowest, Style("start", palette.FAINT))
    x += len(lowest) * CHAR + 6
    for color, _ in steps:
        scene.boxes.append((x, y + 1, 6, 12, color, ""))
        x += 6
    scene.text(x + 6, y + 7, highest, Style("start", palette.FAINT))
    scene.width = max(scene.width, x + 6 + len(highest) * CHAR)
    return _legend(scene, left, y + LEADING, width, legend[len(steps) :])


def _legend(scene: Scene, left: float, y: float, width: float, legend: list[tuple[str, str]]) -> float:
    x = left
    for color, name in legend:
        if x > left and x + len(name) * CHAR + 16 > left + width:
            x, y = left, y + LEADING + 2
        scene.boxes.append((x, y + 1, 12, 12, color, ""))
        if name == "padding":
            scene.line(0.6, palette.FAINT, x, y + 13, x + 12, y + 1)
        scene.text(x + 16, y + 7, name, Style("start", palette.FAINT))
        x += len(name) * CHAR + 28
    return y + LEADING * bool(legend)
