"""A grid as a text table. Borders inside it mark nested modes, and are heavier for the outer ones."""

from __future__ import annotations

from . import palette
from .grid import Grid

_UPRIGHTS = " │┃"
# For the top, a light rule, a heavy rule and the bottom: the left end, the crossing of each upright, the right end.
_TOP, _LIGHT, _HEAVY, _BOTTOM = "┌─┬┰┐", "├─┼╂┤", "┝━┿╋┥", "└─┴┸┘"


def render_text(grid: Grid, ansi: bool) -> str:
    """The table. With `ansi`, cells have their colours; without, tags and brackets say the same."""
    lines = [grid.heading]
    if not grid.size:
        return "\n".join([*lines, "(empty)"])
    rows, columns, _ = grid.axes
    cells = _cell_texts(grid, ansi)
    width = max(*map(len, cells), *(len(str(extent - 1)) for _, extent in columns.tiers()))
    cells = [cell.rjust(width) for cell in cells]
    if ansi:
        cells = [_painted(cell, color) for cell, color in zip(cells, grid.fills())]
    row_names = rows.labels() if rows.step else [""]
    margin = max(map(len, row_names))
    across = [min(weight, 2) for weight in columns.weights()]
    gaps = ["", *(f" {_UPRIGHTS[weight]} " if weight else " " for weight in across[1:])]

    def rule(glyphs: str) -> str:
        left, line, *crossings, right = list(glyphs)
        joints = (
            "".join(crossings[weight - 1] if char != " " else line for char in gap) for gap, weight in zip(gaps, across)
        )
        middle = "".join(joint + line * width for joint in joints)
        return f"{'':{margin}} {left}{line}{middle}{line}{right}"

    header = []
    for period, extent in reversed(columns.tiers()):
        numbers = (str(column // period % extent) if column % period == 0 else "" for column in range(columns.size))
        header.append(
            (" " * (margin + 3) + "".join(" " * len(gap) + n.rjust(width) for gap, n in zip(gaps, numbers))).rstrip()
        )
    top, light, heavy, bottom = map(rule, (_TOP, _LIGHT, _HEAVY, _BOTTOM))
    down = rows.weights()
    for panel, title in enumerate(grid.panel_names()):
        lines += ["", title] if title else []
        lines += [*header, top]
        for row, (name, weight) in enumerate(zip(row_names, down)):
            lines += [light if weight == 1 else heavy] if weight else []
            shown = [cells[index] for index in grid.row(panel, row)]
            shown += [" " * width] * (len(gaps) - len(shown))
            lines.append(f"{name:>{margin}} │ {''.join(gap + cell for gap, cell in zip(gaps, shown))} │")
        lines.append(bottom)
    if ansi and grid.legend and not grid.graded:
        lines.append(" ".join(_painted(f" {name} ", color) for color, name in grid.legend))
    return "\n".join(lines + ["x marks padding"] * bool(grid.padding))


def _cell_texts(grid: Grid, ansi: bool) -> list[str]:
    cells = [label.replace("\n", "") or "." for label in grid.labels]
    if grid.tags and not ansi:
        cells = [f"{cell}:{tag}" if tag else cell for cell, tag in zip(cells, grid.tags)]
    for index in grid.padding:
        cells[index] = "x"
    if grid.chosen is not None:
        cells = [f"[{cell}]" if index in grid.chosen else f"{cell} " for index, cell in enumerate(cells)]
    return cells


def _painted(cell: str, color: str) -> str:
    back, fore = (";".join(map(str, palette.channels(each))) for each in (color, palette.ink_on(color)))
    return f"\x1b[48;2;{back};38;2;{fore}m{cell}\x1b[0m"
