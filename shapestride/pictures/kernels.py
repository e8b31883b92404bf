"""The picture of a kernel: a corner of its first tile, with the threads that read it and those that write it."""

from __future__ import annotations

from dataclasses import replace
from math import prod

from shapestride.kernels.kernel import Kernel
from shapestride.kernels.plan.methods.base import Owners
from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.errors import LayoutError
from shapestride.layout.nested import as_integer, text

from .grid import Grid
from .owners import by_thread
from .views import grids_of

_SIDE = 16  # The most cells that are shown along a mode.
_CELLS = 512


@grids_of.register
def _kernel(kernel: Kernel, thread: int | None = None) -> list[Grid]:
    if not (sides := kernel._owners_()):
        raise LayoutError("every output of the kernel is empty, so it has no tile to draw")
    return [_corner(side, None if thread is None else as_integer(thread, "the thread", 0)) for side in sides]


def _corner(side: Owners, thread: int | None) -> Grid:
    shape: tuple[int, ...] = ()
    for extent in side.shape:
        shape += (min(extent, _SIDE, _CELLS // prod(shape)),)
    threads = [side.thread_at(natural_coordinate(index, shape)) for index in range(prod(shape))]
    caption = side.title if shape == side.shape else f"{side.title}: {text(shape)} of {text(side.shape)}"
    grid = Grid(caption, shape, {"owner": [f"T{each}" for each in threads]}, "owner")
    grid = replace(grid, links={f"a tile of {side.shape}": range(grid.size)})
    return by_thread(grid, [(each,) for each in threads], thread)
