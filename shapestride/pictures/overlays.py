"""What `draw` can lay over a grid of a layout: a tiling, or a highlighted slice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any

from shapestride.algebra.divides import zipped_divide
from shapestride.algebra.tiler import as_tiler
from shapestride.layout.aliases import Nested
from shapestride.layout.composed import as_concrete
from shapestride.layout.core import Layout, size_of, trusted
from shapestride.layout.errors import brief
from shapestride.layout.limits import MAX_CELLS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import compact_strides, map_leaves, product, top_modes, weights_of
from shapestride.tensor.edges import tile_coordinates
from shapestride.tensor.slicing import as_key, take

from .cells import grouped, named, values_of
from .grid import Grid, Label, Pins

if TYPE_CHECKING:
    from numpy.typing import NDArray


def highlighted(grid: Grid, key: Any) -> Grid:
    """`grid` with the cells of a slice, given as in `t[key]`, picked out."""
    indices, first = take(Layout(grid.shape), as_key(key, grid.shape))
    return replace(grid, chosen={first + index for index in values_of(indices)})


def tiled(grid: Grid, tiler: Any) -> Grid:
    """`grid` coloured by tile. Where the tiles overhang it grows, and the new cells are padding."""
    import numpy as np

    tiler, modes = as_tiler(tiler), top_modes(grid.shape)
    sizes = [product(mode) for mode in modes]
    tile_size, count = mode_sizes(divided := zipped_divide(Layout(grid.shape), tiler))
    if not grid.size or not modes:
        return grid
    check_limit(size_of(as_concrete(divided)), MAX_CELLS, "cells in a picture")
    if type(tiler) is tuple:  # The index within one mode is a layout too, so it can be divided alike.
        zeros = [map_leaves(lambda _: 0, mode) for mode in modes]
        probes = [trusted(modes, (*zeros[:k], _steps(mode), *zeros[k + 1 :])) for k, mode in enumerate(modes)]
        points = np.array([zipped_divide(probe, tiler).offsets() for probe in probes])
    else:
        flat = zipped_divide(Layout(prod(sizes), 1), tiler).offsets()
        points = np.array(np.unravel_index(flat, [*sizes[:-1], flat.max() + 1], order="F"))
    _, inside = tile_places(zipped_divide, grid.shape, tiler)
    grown = (points.max(axis=1) + 1).tolist()
    check_limit(prod(grown), MAX_CELLS, "cells in a picture")
    cells, numbers = np.dot(weights_of(grown), points), np.arange(count).repeat(tile_size)
    sources, tiles = np.full((2, prod(grown)), -1)
    sources[cells[inside]] = np.dot(weights_of(sizes), points[:, inside])
    tiles[cells[::-1]] = numbers[::-1]
    tiles[cells[inside]] = numbers[inside]

    def moved(layer: Sequence[Label]) -> list[Label]:
        return list(map([*layer, ""].__getitem__, sources.tolist()))

    def among(cells: set[int]) -> set[int]:
        return set(np.flatnonzero(np.isin(sources, list(cells))).tolist())

    shape = tuple(mode if size == extent else extent for mode, size, extent in zip(modes, sizes, grown))
    padded = Grid(
        f"{grid.caption} in tiles of {brief(tiler)}",
        shape if type(grid.shape) is tuple else shape[0],
        {name: moved(layer) for name, layer in grid.layers.items()},
        grid.shown,
        padding=among(grid.padding | {-1}),
        chosen=grid.chosen and among(grid.chosen),
        links={name: moved(keys) for name, keys in grid.links.items()},
    )
    return by_tile(padded, [None if tile < 0 else tile for tile in tiles.tolist()])


def tile_places(divide: Callable[..., Layout], shape: Nested, tiler: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each index of a divide of `shape`: its place along each tiled mode, and whether that is inside the mode."""
    coordinates, limits = tile_coordinates(shape, tiler)
    places = (divided := divide(coordinates, tiler)).offsets().reshape(size_of(divided), -1)
    inside: Any = (places[:, : len(limits)] < limits[: places.shape[1]]).all(axis=1)
    return places, inside


def by_tile(grid: Grid, tiles: Sequence[int | None]) -> Grid:
    """`grid`, coloured by the number of each cell's tile."""
    members = {tile: () if tile is None else (tile,) for tile in set(tiles)}
    return replace(
        grouped(grid, tiles, "tile {}".format),
        layers={**grid.layers, "tile": named(tiles, "tile {}")},
        tags=(tags := named(tiles, "t{}")),
        runs=[tags],
        regions=tiles,
        pins=Pins("tile", list(map(members.__getitem__, tiles))),
    )


def _steps(mode: Any) -> Any:
    """Compact strides that keep counting past the end of the mode, even where it ends in a unit leaf."""
    return compact_strides(mode) if type(mode) is tuple else 1
