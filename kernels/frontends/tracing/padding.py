"""np.pad, for the modes that only move elements or add a constant."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from shapestride.layout.aliases import Scalar
from shapestride.layout.core import mode_number
from shapestride.layout.errors import LayoutError, brief
from shapestride.layout.symbols import proved_from_zero
from shapestride.tensor.storage import Array

from .constants import filled_by
from .numbers import as_number
from .strided import Strided, joined

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def pad(
    array: Strided,
    pad_width: object,
    mode: object = "constant",
    *,
    constant_values: object = None,
    reflect_type: str = "even",
) -> Strided:
    if not isinstance(mode, str) or mode not in _MODES or reflect_type != "even":
        found = f"mode {brief(mode)}" if reflect_type == "even" else f"reflect_type {brief(reflect_type)}"
        raise LayoutError(f"padding with the {found} is not a move; the modes that are: {', '.join(_MODES)}")
    if constant_values is not None and mode != "constant":
        raise LayoutError(f"constant_values has no effect with the mode {mode!r}")
    sizes, rank = array.trace.sizes, len(array.modes)
    if isinstance(pad_width, Mapping):
        by_axis = {mode_number(axis, rank, "axis"): _pairs(each, 1, "a width")[0] for axis, each in pad_width.items()}
        pad_width = [by_axis.get(axis, (0, 0)) for axis in range(rank)]
    values = _pairs(0 if constant_values is None else constant_values, rank, "constant_values", None)
    for axis, pair in enumerate(_pairs(pad_width, rank, "pad_width")):
        before, after = (sizes.checked_extent(as_number(width, sizes, "a width"), "a width") for width in pair)
        if mode == "constant":
            ends = _constants(array, axis, (before, after), values[axis])
        else:
            message = f"an empty axis cannot be padded by {{}} in the mode {mode!r}"
            sizes.require_at_most(sizes.minimum(before + after, 1), array.shape[axis], message, before + after)
            ends = [_end(array, axis, before, mode, False), _end(array, axis, after, mode, True)]
        array = joined([ends[0], array, ends[1]], axis)
    return array.copied()


def _pairs(value: object, rank: int, what: str, dtype: type | None = object) -> Array:
    try:
        return np.broadcast_to(np.array(value, dtype), (rank, 2))
    except LayoutError:
        raise
    except ValueError:
        raise LayoutError(f"{what} must be one number, a pair, or a pair for each of {rank} axes") from None


def _constants(array: Strided, axis: int, widths: tuple[Scalar, Scalar], values: Array) -> list[Strided]:
    ends = filled_by(array.trace, values, lambda dtype: np.pad(np.zeros(0, dtype), 1, constant_values=values))
    shapes = [(*array.shape[:axis], width, *array.shape[axis + 1 :]) for width in widths]
    return [array.trace.constant(ends[side, ...]).broadcast(shape) for side, shape in enumerate(shapes)]


def _end(array: Strided, axis: int, width: Scalar, mode: str, after: bool) -> Strided:
    """The padding at one end of an axis."""
    sizes, length = array.trace.sizes, array.shape[axis]
    if mode == "edge" or width == 0:
        return array.ranged(axis, (length - 1) * after, width, 0)
    skipped = int(mode == "reflect")  # The element at the edge is not repeated.
    if mode == "wrap":
        simple = array.ranged(axis, 0 if after else length - width, width)
    else:
        simple = array.ranged(axis, length - 1 - skipped if after else width - 1 + skipped, width, -1)
    if proved_from_zero(length - skipped - width):
        return simple
    back = array.ranged(axis, length - 1 - skipped, 0 if mode == "wrap" else length - 2 * skipped, -1)
    period = joined([array, back], axis)  # Padding longer than the axis goes round this again and again.
    turn = period.shape[axis]
    start = sizes.remainder(length if after else -width, turn)
    general = period.repeated(axis, sizes.divide(width, turn) + 2).ranged(axis, start, width)
    fits = sizes.at_most(width + skipped, length)
    return general.simply(fits, simple) if fits.greatest else general
