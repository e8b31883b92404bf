"""What stands between square brackets, and `take`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError, LayoutIndexError, wrong_type
from shapestride.layout.symbols import proved_from_zero
from shapestride.tensor.storage import Array

from .numbers import as_number
from .strided import Strided


def indexed(array: Strided, key: object) -> Strided:
    """`array[key]`, for basic indexing with at most one constant array of indices."""
    items = list(key) if isinstance(key, tuple) else [key]
    gaps = [place for place, item in enumerate(items) if item is Ellipsis]
    spare = len(array.modes) - sum(item is not None and item is not Ellipsis for item in items)
    if len(gaps) > 1 or spare < 0:
        found = "two ellipses" if len(gaps) > 1 else "too many entries"
        raise LayoutIndexError(f"an index into the shape {array.trace.text(array.shape)} has {found}")
    advanced = [n for n, item in enumerate(items) if not (item is None or item is Ellipsis or isinstance(item, slice))]
    axis, lists = 0, []
    for item in items:
        if item is Ellipsis:
            axis += spare
        elif item is None or isinstance(item, slice):
            array, axis = array.inserted(axis) if item is None else sliced(array, axis, item), axis + 1
        elif is_list(item):
            lists.append((axis, item))
            axis += 1
        else:
            array = picked(array, axis, item)
    if not lists:
        return array if array.modes or gaps else array.copied()  # numpy gives a scalar there, which is no view.
    if len(lists) > 1:
        raise LayoutError("an index holds several arrays, which is not supported; take along one axis at a time")
    [(axis, item)] = lists
    indices = as_indices(item)
    if indices.dtype == bool:
        if indices.ndim != 1:
            raise LayoutError("a mask must have one axis")
        message = "a mask of {} entries indexes an axis of length {}"
        array.trace.sizes.require_equal(len(indices), array.shape[axis], message, len(indices), array.shape[axis])
        indices = np.flatnonzero(indices)
    result, new = taken(array, axis, indices), range(axis, axis + indices.ndim)
    apart = advanced[-1] - advanced[0] >= len(advanced)  # Then numpy puts the new axes first.
    return result.permuted([*new, *(n for n in range(len(result.modes)) if n not in new)]) if apart else result


def is_list(item: object) -> bool:
    """Whether an index is a sequence or an array, and not one number."""
    return isinstance(item, (list, tuple, range)) or (
        isinstance(item, np.ndarray) and (item.ndim > 0 or type(item) is not np.ndarray)
    )


def as_indices(item: object) -> Array:
    """Constant indices, or a mask."""
    if isinstance(item, np.ndarray) and not issubclass(type(item), np.ndarray):
        raise LayoutError(
            "indexing by a traced array depends on the data, so it is not a move; indices must be constants"
        )
    indices = np.asarray(item)
    if indices.size and indices.dtype.kind not in "iub":
        raise wrong_type("a list of indices", "constant integers", item)
    return indices if indices.dtype == bool else indices.astype(np.int64)


def picked(array: Strided, axis: int, item: object) -> Strided:
    """The array at one index of an axis, which is dropped."""
    sizes, length = array.trace.sizes, array.shape[axis]
    index = as_number(item, sizes, "an index")
    _require_in_range(array, axis, index, index)
    narrowed = array.ranged(axis, index + sizes.less(index, 0) * length, 1)
    return narrowed.permuted(each for each in range(len(array.modes)) if each != axis)


def taken(array: Strided, axis: int, indices: Array) -> Strided:
    """The array with the axes of `indices` in place of one of its own."""
    if indices.size:
        _require_in_range(array, axis, int(indices.min()), int(indices.max()))
    shape = (*array.shape[:axis], *indices.shape, *array.shape[axis + 1 :])
    # A table of indices is often a layout itself, as the windows of a signal are.
    steps = [np.diff(indices, axis=each) for each in range(indices.ndim)]
    if (
        indices.size
        and indices.min() >= 0
        and all((step == step.flat[:1]).all() if step.size else True for step in steps)
    ):
        first, stride = array.ranged(axis, int(indices.flat[0]), 1), array.modes[axis][1]
        new = [(extent, int(step.flat[0]) * stride if step.size else 0) for extent, step in zip(indices.shape, steps)]
        return replace(first, modes=(*array.modes[:axis], *new, *array.modes[axis + 1 :]), writable=False)
    return array.listed(axis, indices.reshape(-1)).reshaped(shape)


def _require_in_range(array: Strided, axis: int, least: Scalar, greatest: Scalar) -> None:
    length, message = array.shape[axis], "the index {} is out of range for an axis of length {}"
    array.trace.sizes.require_at_most(greatest + 1, length, message, greatest, length)
    array.trace.sizes.require_at_most(-length, least, message, least, length)


def sliced(array: Strided, axis: int, item: slice) -> Strided:
    """One axis, sliced and clamped as Python does."""
    sizes, length = array.trace.sizes, array.shape[axis]
    start, stop, step = (
        None if part is None else as_number(part, sizes, "a slice bound") for part in (item.start, item.stop, item.step)
    )
    step = 1 if step is None else step
    backward = proved_from_zero(-step)
    stride = -step if backward else step
    sizes.require_at_most(1, stride, "the step of a slice is {}", step)
    if backward:
        first = length - 1 if start is None else sizes.clamped(start, length, -1)
        span = first - (-1 if stop is None else sizes.clamped(stop, length, -1))
    else:  # A start past the end selects nothing, so it need not be clamped.
        first = 0 if start is None else start if proved_from_zero(start) else sizes.clamped(start, length)
        span = (length if stop is None else sizes.clamped(stop, length)) - first
    stride = sizes.extent(stride)
    count = sizes.divide_up(sizes.extent(span), stride)
    return array.ranged(axis, first if count != 0 else 0, count, -stride if backward else stride)
