"""Grids from a layout's offsets, and the ways to colour them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shapestride.layout.basis import as_coordinate
from shapestride.layout.composed import AnyLayout, as_concrete
from shapestride.layout.core import size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_CELLS, check_limit
from shapestride.layout.nested import text
from shapestride.layout.swizzle import bits_of

from . import palette
from .grid import Axis, Grid

_LEGEND_ENTRIES = 8
_LEGEND_STEPS = 16
_WORTH_NUMPY = 2**11  # Fewer cells than this are evaluated in less time than numpy takes to load.
_BANKS, _BANK_BITS, _CHUNK_BITS = 32, 32, 128


def values_of(value: Any) -> list[Any]:
    """The offsets or coordinates of a layout that is small enough to draw."""
    layout = as_concrete(value, coordinates=True)
    size, paths = size_of(layout), layout.paths
    check_limit(size, MAX_CELLS, "cells in a picture")
    if size >= _WORTH_NUMPY and all(len(path) == 1 for path in paths):
        with suppress(LayoutError):  # Offsets may be too wide for an array.
            values: list[Any] = layout.offsets().tolist()
            return list(map(tuple, values)) if paths else values
    values = list(map(layout.at, range(size)))
    return [as_coordinate(step, paths) for step in values] if paths else values


def layout_grid(layout: AnyLayout) -> Grid:
    """Each cell shows its offset, or the coordinate that it gives, and is coloured by it."""
    values = values_of(layout)
    labels = list(map(text, values)) if layout.paths else values
    grid = Grid(str(layout), layout.shape, {"offset": labels}, "offset", links={"offset": labels})
    if not layout.paths:
        return graded(grid, values, "offset")
    ranks = {value: rank for rank, value in enumerate(sorted(set(values), key=lambda value: value[::-1]))}
    return replace(grid, colors=palette.ramp([ranks[value] for value in values]))


def graded(grid: Grid, values: Sequence[int], meaning: str) -> Grid:
    """`grid` coloured along a scale."""
    least, greatest = min(values, default=0), max(values, default=0)
    names = [f"{meaning} {least}", *[""] * (_LEGEND_STEPS - 2), str(greatest)]
    legend = list(zip(palette.ramp(range(_LEGEND_STEPS)), names)) if least < greatest else []
    return replace(grid, colors=palette.ramp(values), legend=legend, graded=True)


def grouped(grid: Grid, groups: Sequence[int | None], name: Callable[[int], str]) -> Grid:
    """`grid` with a colour for each group. None is in no group."""
    present = sorted({group for group in set(groups) if group is not None})
    colors: dict[int | None, str] = {None: palette.EMPTY, **dict(zip(present, palette.categories(len(present))))}
    legend = short_legend([(colors[group], name(group)) for group in present])
    return replace(grid, colors=list(map(colors.__getitem__, groups)), legend=legend, graded=False)


def short_legend(entries: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The entries or, if there are many, the first few and the last."""
    if len(entries) <= _LEGEND_ENTRIES:
        return entries
    return [*entries[: _LEGEND_ENTRIES // 2], (entries[-1][0], f"... {entries[-1][1]}")]


def named(numbers: Sequence[int | None], form: str) -> list[str]:
    """Each number in `form`, as "tile {}", and nothing for None."""
    names = {number: "" if number is None else form.format(number) for number in set(numbers)}
    return list(map(names.__getitem__, numbers))


def banked(grid: Grid, offsets: Sequence[int], element_bytes: object) -> Grid:
    """`grid` coloured by the bank where each element starts, or by fours of them if it is all vectors of 16 bytes."""
    if element_bytes is None:
        raise LayoutError("colouring by bank needs element_bytes")
    bits = bits_of(element_bytes)
    banks = [offset * bits // _BANK_BITS % _BANKS for offset in offsets]
    tags = named(banks, "b{}")
    if _CHUNK_BITS % bits == 0 and any(_is_in_vectors(offsets, axis, _CHUNK_BITS // bits) for axis in grid.axes[:2]):
        groups = [bank // 4 for bank in banks]
        colored = grouped(grid, groups, lambda chunk: f"banks {4 * chunk}-{4 * chunk + 3}")
        colored = replace(colored, runs=[named([4 * chunk for chunk in groups], "b{}")])
    else:
        colored = replace(grouped(grid, banks, "bank {}".format), runs=[tags])
    return replace(colored, layers={**grid.layers, "bank": named(banks, "bank {}")}, tags=tags)


def _is_in_vectors(offsets: Sequence[int], axis: Axis, length: int) -> bool:
    """Whether each `length` cells along `axis` are one aligned run of offsets."""
    return axis.size % length == 0 and all(
        offset == offsets[index - axis.step] + 1 if index // (axis.step or 1) % length else offset % length == 0
        for index, offset in enumerate(offsets)
    )
