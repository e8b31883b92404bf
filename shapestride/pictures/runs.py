"""Labels for rectangles of like cells, where a cell is too small for a label of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .grid import Grid
from .scene import ASPECT

SMALLEST_FONT = 8
_MOST_CELLS = 2**17
_MOST_RUNS = 2**14
_FITTING = 0.9  # The share of the runs whose labels must fit. Those at a ragged edge may not.


class Run(NamedTuple):
    """A rectangle, in cells of one panel."""

    panel: int
    row: int
    column: int
    height: int
    width: int
    label: str

    def side(self, turned: bool) -> float:
        """The least side of a cell at which the label fits, in the smallest font."""
        along, across = (self.height, self.width) if turned else (self.width, self.height)
        return max((len(self.label) * ASPECT * SMALLEST_FONT + 2) / along, (SMALLEST_FONT + 1) / across)


class Level(NamedTuple):
    """The runs of one kind of label, and the side of a cell that most of them need."""

    runs: list[Run]
    side: float


def levels_of(grid: Grid) -> list[Level]:
    """From the finest up, leaving out those with too many labels to draw."""
    levels = []
    for labels in grid.runs if grid.size <= _MOST_CELLS else ():
        if 0 < len(runs := _runs(grid, labels)) <= _MOST_RUNS:
            kinds = Counter(Run(0, 0, 0, run.height, run.width, "0" * len(run.label)) for run in runs)
            sides = sorted(side for run, n in kinds.items() for side in [min(run.side(False), run.side(True))] * n)
            levels.append(Level(runs, sides[int(_FITTING * len(sides))]))
    return levels


def _runs(grid: Grid, labels: Sequence[str]) -> list[Run]:
    """Stretches of a row, each joined to the same stretch in the rows above it."""
    rows, _, panels = grid.axes
    runs = []
    for panel in range(panels.size):
        tops: dict[tuple[int, int, str], int] = {}
        for row in range(rows.size + 1):
            cells, column, stretches = grid.row(panel, row) if row < rows.size else range(0), 0, []
            for label, group in groupby(labels[cells.start : cells.stop : cells.step]):
                stretches.append((column, width := len(list(group)), label))
                column += width
            going_on = {stretch: tops.pop(stretch, row) for stretch in stretches}
            runs += [
                Run(panel, top, left, row - top, width, label) for (left, width, label), top in tops.items() if label
            ]
            tops = going_on
    return runs
