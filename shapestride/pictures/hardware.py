"""The pictures of atoms, tiled MMAs and copies, bank conflicts and conversions."""

from __future__ import annotations

from dataclasses import replace
from math import prod

import numpy as np

from shapestride.algebra.compose import composition
from shapestride.algebra.dealing import thread_count
from shapestride.algebra.hardware.architectures import WAVE_LANES
from shapestride.algebra.hardware.banks import WARP, BankConflicts
from shapestride.algebra.hardware.conversions import Conversion
from shapestride.algebra.hardware.copy_atoms import CopyAtom
from shapestride.algebra.hardware.mma_atoms import OPERAND_MODES, Fragments
from shapestride.algebra.hardware.tiled_copy import TiledCopy
from shapestride.layout.composed import AnyLayout, selected_by
from shapestride.layout.core import Layout, size_of
from shapestride.layout.extent import cosize
from shapestride.layout.nested import runs_text

from . import palette
from .cells import layout_grid, values_of
from .grid import AxisNames, Grid
from .owners import by_thread, owned
from .views import cell_count, check_no_thread, grids_of

# For each thing that a value may cross: its colour, its meaning, and its mark in a table.
_MOVES = list(
    zip(
        [palette.EMPTY, *palette.categories(3)],
        ["stays", "changes register", "changes lane", "changes warp"],
        ["", "reg", "lane", "warp"],
    )
)


@grids_of.register
def _mma(mma: Fragments, thread: int | None = None) -> list[Grid]:
    """As CuTe prints it: A on the left, and B transposed above C, so that rows and columns line up."""
    grids, families = [], getattr(mma, "atom", mma).families  # type: ignore[union-attr]
    for (operand, modes), slot in zip(OPERAND_MODES.items(), ((1, 0), (0, 1), (1, 1))):
        tile, tv, names = mma.tile(operand), getattr(mma, operand), ["MNK"[mode] for mode in modes]
        down, across = names[::-1] if operand == "b" else names
        caption = f"{operand.upper()} ({down} down, {across} across)\n{tv}"
        grid = owned(layout_grid(Layout(tile)), tv, thread, _lanes(families), caption)
        # A cell of C is linked to the row of A and the column of B that make it.
        along = {name: values_of(Layout(tile, steps)) for name, steps in zip(names, ((1, 0), (0, 1)))}
        grids.append(replace(grid, links={operand: range(grid.size), **along}, slot=slot, transposed=operand == "b"))
    return grids


def _lanes(families: tuple[str, ...]) -> int:
    return WAVE_LANES[families[0]] if families else WARP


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
        owned(layout_grid(tile), composition(index_of, tv), thread, caption=f"{side}\n{tv}")
        for side, tv in (("source", atom.src), ("destination", atom.dst))
    ]


@grids_of.register
def _tiled_copy(copy: TiledCopy, thread: int | None = None) -> list[Grid]:
    return [
        owned(layout_grid(Layout(copy.tiler)), tv, thread, _lanes(copy.families), f"{side}\n{tv}")
        for side, tv in (("source", copy.src), ("destination", copy.dst))
    ]


@cell_count.register
def _tiled_copy_cells(copy: TiledCopy) -> int:
    return 2 * prod(copy.tiler)


@grids_of.register
def _banks(report: BankConflicts, thread: int | None = None) -> list[Grid]:
    """The worst phase and its neighbours, with a row for each pass and a column for each bank, or each 16 bytes."""
    check_no_thread(report, thread)
    worst = next((conflict.phase for conflict in report.conflicts if conflict.ways == report.ways), 0)
    phases = range(report.phases)[worst : worst + (1 if report.ways > 2 else 4)]
    wide = report.words.shape[2]
    in_chunks = (
        report.vector_bytes == 16 and wide > 1 and not report.banks % wide and not (report.words[:, :, 0] % wide).any()
    )
    columns = range(0, report.banks, wide if in_chunks else 1)
    users: list[tuple[int, ...]] = []
    for phase in phases:
        words = report.words[phase]
        for bank in columns:
            wanted = np.unique(words[words % report.banks == bank])
            users += [tuple(np.unique(report.threads[phase][(words == word).any(axis=1)]).tolist()) for word in wanted]
            users += [()] * (report.ways - len(wanted))
    shown = f"phase {phases[0]}" if len(phases) == 1 else f"phases {phases[0]} to {phases[-1]}"
    grid = Grid(
        f"{str(report).splitlines()[0]}; {shown}",
        (report.ways, len(columns), len(phases))[: 2 + (len(phases) > 1)],
        {"owner": [f"T{runs_text(threads)}" if threads else "" for threads in users]},
        "owner",
        names=AxisNames("passes", f"16-byte chunks of {wide} banks" if in_chunks else "banks", phases[0]),
    )
    return [replace(by_thread(grid, users), legend=())]


@cell_count.register
def _conversion_cells(change: Conversion) -> int:
    return size_of(change.src) + size_of(change.dst) if change.tile is None else 2 * prod(change.tile)


@grids_of.register
def _conversion(change: Conversion, thread: int | None = None) -> list[Grid]:
    """Both sides, coloured by what each value crosses: on the tile if that is known, and else as threads by values."""
    arriving, leaving = change.crossed.ravel("F"), np.zeros(size_of(change.src), np.int8)
    np.maximum.at(leaving, change.sources.ravel("F"), arriving)
    grids = []
    for side, tv, crossed in (("source", change.src, leaving), ("destination", change.dst, arriving)):
        if change.tile is None:
            grid, kinds = _by_thread_and_value(tv, thread, f"{side}\n{tv}"), crossed
        else:
            grid = owned(layout_grid(Layout(change.tile)), tv, thread, change.lanes, f"{side}\n{tv}")
            np.maximum.at(kinds := np.zeros(grid.size, np.int8), tv.offsets(), crossed)
        colors, names, tags = zip(*map(_MOVES.__getitem__, kinds.tolist()))
        legend = [_MOVES[kind][:2] for kind in np.unique(kinds)]
        layers = {**grid.layers, "move": names}
        grids.append(replace(grid, colors=colors, layers=layers, tags=tags, legend=legend, graded=False))
    return grids


def _by_thread_and_value(tv: AnyLayout, thread: int | None, caption: str) -> Grid:
    threads = thread_count(tv)
    table = Layout((threads, size_of(tv) // threads))
    grid = owned(layout_grid(selected_by(tv, table)), table, thread, caption=caption)
    return replace(grid, shown="offset", short=(), runs=(), names=AxisNames("threads", "values", 0))
