"""The pictures of atoms and of bank conflicts."""

from __future__ import annotations

from dataclasses import replace
from math import prod

import numpy as np

from shapestride.algebra.compose import composition
from shapestride.algebra.hardware.banks import BankConflicts
from shapestride.algebra.hardware.conversions import Conversion
from shapestride.algebra.hardware.copy_atoms import CopyAtom
from shapestride.algebra.hardware.mma_atoms import OPERAND_MODES, Fragments
from shapestride.algebra.hardware.tiled_copy import TiledCopy
from shapestride.layout.composed import selected_by
from shapestride.layout.core import Layout, size_of
from shapestride.layout.extent import cosize
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import runs_text

from . import palette
from .cells import grouped, layout_grid, owned
from .grid import AxisNames, Grid
from .overlays import highlighted
from .views import cell_count, check_no_thread, grids_of

_MOVES = list(
    zip([palette.WHITE, *palette.categories(3)], ("stays", "changes register", "changes lane", "changes warp"))
)


@grids_of.register
def _mma(mma: Fragments, thread: int | None = None) -> list[Grid]:
    grids = []
    for operand, modes in OPERAND_MODES.items():
        grid = owned(layout_grid(Layout(mma.tile(operand))), layout := getattr(mma, operand), thread)
        rows, columns = ("MNK"[mode] for mode in modes)
        grids.append(replace(grid, caption=f"{operand.upper()} ({rows} down, {columns} across)\n{layout}"))
    return grids


@cell_count.register
def _mma_cells(mma: Fragments) -> int:
    m, n, k = mma.shape_mnk
    return m * k + n * k + m * n


@grids_of.register
def _copy_atom(atom: CopyAtom, thread: int | None = None) -> list[Grid]:
    columns = min(cosize(atom.src), 128 // atom.element_bits or 1)
    rows = cosize(atom.src) // columns
    tile, index_of = Layout((rows, columns), (columns, 1)), Layout((columns, rows), (rows, 1))
    return [
        replace(owned(layout_grid(tile), composition(index_of, tv), thread), caption=f"{side}\n{tv}")
        for side, tv in (("source", atom.src), ("destination", atom.dst))
    ]


@grids_of.register
def _tiled_copy(copy: TiledCopy, thread: int | None = None) -> list[Grid]:
    return [
        replace(owned(layout_grid(Layout(copy.tiler)), tv, thread), caption=f"{side}\n{tv}")
        for side, tv in (("source", copy.src), ("destination", copy.dst))
    ]


@cell_count.register
def _tiled_copy_cells(copy: TiledCopy) -> int:
    return 2 * prod(copy.tiler)


@grids_of.register
def _banks(report: BankConflicts, thread: int | None = None) -> list[Grid]:
    """The worst phase and its neighbours, with a column for each bank and a row for each pass."""
    check_no_thread(report, thread)
    worst = next((conflict.phase for conflict in report.conflicts if conflict.ways == report.ways), 0)
    phases = range(report.phases)[worst : worst + (1 if report.ways > 2 else 4)]
    users: list[list[int]] = []
    for phase in phases:
        words = report.words[phase]
        for bank in range(report.banks):
            wanted = np.unique(words[words % report.banks == bank])
            users += [report.threads[phase][(words == word).any(axis=1)].tolist() for word in wanted]
            users += [[]] * (report.ways - len(wanted))
    labels = [f"T{runs_text(threads)}" if threads else "" for threads in users]
    shown = f"phase {phases[0]}" if len(phases) == 1 else f"phases {phases[0]} to {phases[-1]}"
    shape = (report.ways, report.banks, len(phases))[: 2 + (len(phases) > 1)]
    grid = Grid(f"{str(report).splitlines()[0]}; {shown}", shape, labels, (), [label or "idle" for label in labels])
    colored = grouped(grid, [min(threads, default=None) for threads in users], "T")
    return [replace(colored, details=grid.details, tags=(), names=AxisNames("passes", "banks", phases[0]))]


@grids_of.register
def _conversion(change: Conversion, thread: int | None = None) -> list[Grid]:
    """Both sides, coloured by what each value crosses: on the tile if that is known, and else as threads by values."""
    held = Layout((mode_sizes(change.src)[0], size_of(change.src) // mode_sizes(change.src)[0]))
    arriving, leaving = change.crossed.ravel("F"), np.zeros(size_of(held), np.int8)
    np.maximum.at(leaving, change.sources.ravel("F"), arriving)
    grids = []
    for side, tv, table, crossed in (
        ("source", change.src, held, leaving),
        ("destination", change.dst, Layout(change.sources.shape), arriving),
    ):
        if change.tile is None:
            grid = replace(layout_grid(selected_by(tv, table)), caption=f"{side} (threads down, values across)\n{tv}")
            if thread is not None:
                grid = highlighted(grid, (thread, None))
            kinds = crossed
        else:
            grid = replace(owned(layout_grid(Layout(change.tile)), tv, thread), caption=f"{side}\n{tv}")
            np.maximum.at(kinds := np.zeros(len(grid.labels), np.int8), tv.offsets(), crossed)
        names = [_MOVES[kind][1] for kind in kinds.tolist()]
        details = [f"{detail}, {name}" for detail, name in zip(grid.details, names)]
        colors, legend = [_MOVES[kind][0] for kind in kinds.tolist()], [_MOVES[kind] for kind in np.unique(kinds)]
        grids.append(replace(grid, colors=colors, details=details, legend=legend, graded=False))
    return grids
