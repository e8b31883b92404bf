"""The cell grid that every picture is made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from shapestride.layout.aliases import Nested
from shapestride.layout.nested import leaves, product, top_modes

from . import palette

Label = int | str

_WRAP = 32  # Cells in each row of a long one-dimensional layout.


class Axis(NamedTuple):
    """A mode laid along one direction. Each position is `step` further on in the grid's cells."""

    shape: Nested
    step: int
    scale: int = 1  # What a position counts for in its label.

    @property
    def size(self) -> int:
        return int(product(self.shape))

    def tiers(self) -> list[tuple[int, int]]:
        """For each row of numbers along the axis, the cells that one number covers and how many numbers there are.

        The mode (2,3) gives [(1, 2), (2, 3)]. Leaves of extent 1 are left out, unless there is no other.
        """
        tiers, period = [], 1
        for extent in leaves(self.shape):
            tiers += [(period, extent)] * (extent != 1)
            period *= extent
        return tiers or [(1, 1)]

    def weights(self) -> list[int]:
        """For the border before each position, how many leaves start again there."""
        weights = [0] * self.size
        for period, _ in self.tiers()[1:]:
            for position in range(period, self.size, period):
                weights[position] += 1
        return weights

    def labels(self) -> list[str]:
        """The coordinate of each position, in text."""
        return _coordinates(self.shape) if self.scale == 1 else [str(n * self.scale) for n in range(self.size)]


def _coordinates(shape: Nested) -> list[str]:
    if not isinstance(shape, tuple):
        return list(map(str, range(shape)))
    texts = [""]
    for mode in shape:
        texts = [f"{before},{label}" for label in _coordinates(mode) for before in texts]
    return [f"({each[1:]})" for each in texts]


class AxisNames(NamedTuple):
    """What the rows and columns of a bank picture stand for, and the phase that its first panel shows."""

    rows: str
    columns: str
    first_phase: int


class Pins(NamedTuple):
    """What a click can pin: for each cell, the numbers of the threads, tiles or outputs that it belongs to."""

    kind: str
    members: Sequence[tuple[int, ...]]


@dataclass
class Grid:
    """Cells in the index order of `shape`: mode 0 runs down, mode 1 across, and later modes make panels.

    Attributes:
        layers: What is known of each cell, by name, such as "offset" or "owner". Hovering shows it all.
        shown: The layer that labels the cells, on one line or two.
        colors: Each cell's fill.
        short: Labels for a drawing, where those of `shown` are long.
        runs: Labels that neighbours share, from the finest up, for a drawing whose cells are too small for their own.
        tags: What the colours say, in a word for each cell, for tables that have no colour.
        legend: (colour, meaning) pairs. With `graded`, they are steps from one end of a scale to the other.
        padding: Cells that are not part of the layout.
        chosen: The highlighted cells, or None.
        regions: A number for each cell. Where neighbours' numbers differ, a heavy border parts them.
        names: What the axes stand for, where they are not modes.
        links: Keys for the cells, by name. Cells of two grids are one element if they agree in the first shared name.
        slot: The grid's row and column on its board. By default it follows the one before it.
        transposed: Whether mode 1 runs down.
    """

    caption: str
    shape: Nested
    layers: Mapping[str, Sequence[Label]]
    shown: str
    colors: Sequence[str] = ()
    short: Sequence[str] = ()
    runs: Sequence[Sequence[str]] = ()
    tags: Sequence[str] = ()
    legend: Sequence[tuple[str, str]] = ()
    graded: bool = False
    padding: set[int] = field(default_factory=set)
    chosen: set[int] | None = None
    regions: Sequence[int | None] = ()
    names: AxisNames | None = None
    links: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    pins: Pins | None = None
    slot: tuple[int, int] | None = None
    transposed: bool = False

    @property
    def size(self) -> int:
        return len(self.layers[self.shown])

    @cached_property
    def labels(self) -> list[str]:
        return list(map(str, self.layers[self.shown]))

    @cached_property
    def axes(self) -> tuple[Axis, Axis, Axis]:
        """The rows, the columns and the panels."""
        modes = top_modes(self.shape)
        if len(modes) > 1:
            rows, columns = product(modes[0]), product(modes[1])
            down, across = (Axis(modes[0], 1), Axis(modes[1], rows))[:: -1 if self.transposed else 1]
            return down, across, Axis(modes[2:], rows * columns)
        if self.size > 2 * _WRAP:
            return Axis(-(-self.size // _WRAP), _WRAP, _WRAP), Axis(_WRAP, 1), Axis((), 0)
        return Axis((), 0), Axis(modes[0] if modes else 1, 1), Axis((), 0)

    @property
    def heading(self) -> str:
        """The caption, and what the axes stand for."""
        return self.caption + (f"\n{self.names.rows} down, {self.names.columns} across" if self.names else "")

    def fills(self) -> list[str]:
        """Each cell's colour, paled where it is padding or outside the highlight."""
        colors = list(self.colors)
        for index in self.padding if self.chosen is None else self.padding | (set(range(self.size)) - self.chosen):
            colors[index] = palette.mix(colors[index], palette.WHITE, 0.8)
        return colors

    def details(self) -> list[str]:
        """All that the layers say of each cell, on one line."""
        layers = [list(map(str, layer)) for layer in self.layers.values()]
        details = layers[0] if len(layers) == 1 else [", ".join(filter(None, cell)) for cell in zip(*layers)]
        for index in self.padding:
            details[index] = f"padding, {details[index]}".removesuffix(", ")
        return [detail.replace("\n", " ") or "empty" for detail in details]

    def row(self, panel: int, row: int) -> range:
        """The cells of one row. The last row of a wrapped layout may be short."""
        rows, columns, panels = self.axes
        first = panel * panels.step + row * rows.step
        return range(first, min(first + columns.size * columns.step, self.size), columns.step)

    def panel_names(self) -> list[str]:
        _, _, panels = self.axes
        if self.names and panels.shape:
            return [f"phase {self.names.first_phase + panel}" for panel in range(panels.size)]
        return [f"(_,_,{label[1:]}" if panels.shape else "" for label in panels.labels()]

    def coordinates(self) -> list[str]:
        """The coordinate of each cell, in text."""
        return _coordinates(self.shape)


class Board(NamedTuple):
    """The grids of one value. They have one size of cell and one legend, and stay together."""

    name: str
    grids: Sequence[Grid]

    def slots(self) -> list[tuple[int, int]]:
        return [grid.slot or (0, number) for number, grid in enumerate(self.grids)]

    def legend(self) -> list[tuple[str, str]]:
        """The scale of the first grid, or else the meanings of all the grids' colours."""
        if self.grids[0].graded:
            return list(self.grids[0].legend)
        return list(dict.fromkeys(entry for grid in self.grids for entry in grid.legend))
