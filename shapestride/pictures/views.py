"""The default picture of each type of value."""

from __future__ import annotations

from dataclasses import replace
from functools import singledispatch
from math import prod

from shapestride.layout.composed import as_layout, offset_of, symbols_of
from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.core import Arranged, BaseLayout, size_of
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.limits import MAX_CELLS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import runs_text, text
from shapestride.layout.symbols import Sym
from shapestride.tensor.partitions import Partition
from shapestride.tensor.threads import ThreadPartition

from .cells import grouped, layout_grid
from .grid import Grid, Pins
from .owners import owned

DRAWABLE = "a layout, shape, tensor, partition, kernel, atom, conversion or bank report"


@singledispatch
def grids_of(value: object, thread: int | None = None) -> list[Grid]:
    """The grids that show `value`. Where its cells have owners, `thread` is one to highlight."""
    raise wrong_type("what is drawn", DRAWABLE, value)


@singledispatch
def cell_count(value: object) -> int:
    """About how many cells those grids have, found without making them. It is 0 where that is small or unknown."""
    return 0


def check_no_thread(value: object, thread: int | None) -> None:
    """Refuse a thread to highlight in a picture that shows none."""
    if thread is not None:
        raise LayoutError(f"a {type(value).__name__} has no threads to highlight")


@cell_count.register
def _arranged_cells(value: Arranged) -> int:
    size = size_of(value)
    return 0 if isinstance(size, Sym) else size


@grids_of.register
def _layout(layout: BaseLayout, thread: int | None = None) -> list[Grid]:
    check_no_thread(layout, thread)
    return [layout_grid(as_layout(layout))]


@cell_count.register
def _partition_cells(pieces: Partition) -> int:
    return cell_count(pieces.source)


@grids_of.register
def _partition(pieces: Partition, thread: int | None = None) -> list[Grid]:
    """The layout with each output in its colour. A cell in several has the colour of the first, and names them all."""
    check_no_thread(pieces, thread)
    layout, axis, ranges = pieces.source, pieces.axis, pieces.ranges
    grid = layout_grid(layout)
    sizes = mode_sizes(layout)
    period, length = (1, prod(sizes)) if axis is None else (prod(sizes[:axis]), sizes[axis])
    outputs: list[list[int]] = [[] for _ in range(length if grid.size else 0)]
    for number, (start, stop) in enumerate(ranges):
        for owners in outputs[start:stop]:
            owners.append(number)
    named = [(tuple(owners), f"y{runs_text(owners)}" if owners else "") for owners in outputs]
    cells = [named[index // period % length] for index in range(grid.size)]
    members, tags = [owners for owners, _ in cells], [tag for _, tag in cells]
    firsts = [owners[0] if owners else None for owners in members]
    shown = replace(
        grouped(grid, firsts, "y{}".format),
        caption=f"{layout} split {'by flat index' if axis is None else f'along mode {axis}'}",
        layers={**grid.layers, "output": tags},
        tags=tags,
        runs=[tags],
        regions=firsts,
        pins=Pins("output", members),
    )
    if any(len(owners) > 1 for owners in outputs):
        shown.short = [f"{label}\n{tag}" for label, tag in zip(grid.labels, tags)]
    return [shown]


@cell_count.register
def _tile_cells(plan: ThreadPartition) -> int:
    return prod(plan.tile)


@grids_of.register
def _last_tile(plan: ThreadPartition, thread: int | None = None) -> list[Grid]:
    """The last block's tile with its owners. It is the one that shows the padding of every ragged edge."""
    layout, tile = plan.layout, plan.tile
    check_limit(prod(tile), MAX_CELLS, "cells in a picture")
    offsets, padding, caption = [""] * prod(tile), set(), f"a tile {text(tile)} of {layout}"
    if not symbols_of(layout) and size_of(layout):
        sizes = mode_sizes(layout)
        corner = [(size - 1) // extent * extent for size, extent in zip(sizes, tile)]
        caption = f"the tile at {text(tuple(corner))} of {layout}"
        for index in range(prod(tile)):
            position = [start + step for start, step in zip(corner, natural_coordinate(index, tile))]
            inside = all(map(int.__lt__, position, sizes))
            offsets[index] = str(offset_of(layout, position)) if inside else ""
            padding |= set() if inside else {index}
    grid = Grid(caption, tile, {"offset": offsets}, "offset", padding=padding)
    return [owned(grid, plan.tv, thread)]
