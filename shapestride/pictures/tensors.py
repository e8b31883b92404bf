"""The picture of a Tensor's values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from shapestride.tensor.core import Tensor

from .cells import layout_grid, values_of
from .grid import Grid
from .picture import printable
from .views import check_no_thread, grids_of

_LONGEST_VALUE = 16


@grids_of.register
def _tensor(tensor: Tensor, thread: int | None = None) -> list[Grid]:
    """Each cell shows its element, and is coloured by where that is stored."""
    check_no_thread(tensor, thread)
    grid = layout_grid(tensor.layout)
    positions = [tensor.offset + offset for offset in values_of(tensor.layout)]
    real = [inside and 0 <= at < len(tensor.data) for inside, at in zip(tensor.mask.ravel("F").tolist(), positions)]
    values = iter(tensor.data[[at for at, is_real in zip(positions, real) if is_real]].tolist())
    labels = [_shown(next(values)) if is_real else "" for is_real in real]
    layers = {"offset": [f"data[{at}]" if is_real else "" for at, is_real in zip(positions, real)], "value": labels}
    padding = {index for index, is_real in enumerate(real) if not is_real}
    links = {"offset": positions}
    return [replace(grid, caption=repr(tensor), layers=layers, shown="value", padding=padding, links=links)]


def _shown(value: Any) -> str:
    words = f"{value:.4g}" if isinstance(value, (float, complex)) else printable(" ".join(str(value).split()))
    return words if len(words) <= _LONGEST_VALUE or isinstance(value, int) else words[: _LONGEST_VALUE - 3] + "..."
