"""The numpy functions that only move elements, each under numpy's own name and parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import prod

import numpy as np

from shapestride.layout.aliases import Scalar
from shapestride.layout.core import mode_number
from shapestride.layout.errors import LayoutError, brief, wrong_type
from shapestride.layout.limits import MAX_LISTED, MAX_PIECES, check_limit
from shapestride.layout.nested import as_choice, as_integer
from shapestride.layout.symbols import long_division
from shapestride.tensor.rules import RULES

from .indexing import as_indices, is_list, picked, taken
from .numbers import as_number, items_of, shown
from .padding import pad
from .strided import Strided, joined, template


def axis_of(a: Strided, axis: object, added: int = 0) -> int:
    return mode_number(axis, len(a.modes) + added, "axis")


def axes_of(a: Strided, axes: object, added: int = 0) -> list[int]:
    """Distinct axes. None stands for all."""
    numbers = list(range(len(a.modes))) if axes is None else items_of(axes, partial(axis_of, a, added=added))
    if len(set(numbers)) < len(numbers):
        raise LayoutError(f"the axes {brief(axes)} name one twice")
    return numbers


def numbers_of(a: Strided, values: object, what: str) -> list[Scalar]:
    return items_of(values, lambda each: as_number(each, a.trace.sizes, what))


def extents_of(a: Strided, values: Iterable[Scalar], what: str) -> list[Scalar]:
    """Numbers that may not be negative."""
    return [a.trace.sizes.checked_extent(value, what) for value in values]


def reshape(
    a: Strided, shape: object = None, order: str = "C", *, newshape: object = None, copy: bool | None = None
) -> Strided:
    sizes, wanted = a.trace.sizes, numbers_of(a, newshape if shape is None else shape, "an extent")
    if as_choice(order, "the order", ("C", "F")) == "F":
        return transpose(reshape(transpose(a), [shown(extent, sizes) for extent in wanted[::-1]], copy=copy))
    known = iter(extents_of(a, (extent for extent in wanted if extent != -1), "an extent"))
    result, size = [1 if extent == -1 else next(known) for extent in wanted], prod(a.shape)
    if wanted.count(-1) > 1 or (-1 in wanted and prod(result) == 0):
        raise LayoutError(f"in the shape {a.trace.text(wanted)}, -1 could stand for anything")
    if -1 in wanted:
        quotient, rest = long_division(size, prod(result))
        if rest:
            sizes.require_at_most(
                1, prod(result), f"in the shape {template(wanted)}, -1 could stand for anything", *wanted
            )
        result[wanted.index(-1)] = sizes.extent(sizes.divide(size, prod(result)) if rest else quotient)
    sizes.require_equal(
        size, prod(result), f"cannot reshape {template(a.shape)} to {template(wanted)}", *a.shape, *wanted
    )
    return a.reshaped(result).copied() if copy else a.reshaped(result)


def ravel(a: Strided, order: str = "C") -> Strided:
    flat = reshape(a, -1, order)
    return flat if flat.modes[0][1] == 1 else flat.copied()


def copy(a: Strided, order: str = "K", subok: bool = False) -> Strided:
    return a.copied()


def transpose(a: Strided, axes: object = None) -> Strided:
    order = axes_of(a, axes)[:: -1 if axes is None else 1]
    if len(order) != len(a.modes):
        raise LayoutError(f"the axes {brief(axes)} are not the {len(a.modes)} of the array")
    return a.permuted(order)


def moveaxis(a: Strided, source: object, destination: object) -> Strided:
    sources, places = axes_of(a, source), axes_of(a, destination)
    if len(sources) != len(places):
        raise LayoutError(f"{len(sources)} axes cannot move to {len(places)} places")
    moved, others = dict(zip(places, sources)), (axis for axis in range(len(a.modes)) if axis not in sources)
    return a.permuted([moved[place] if place in moved else next(others) for place in range(len(a.modes))])


def swapaxes(a: Strided, axis1: int, axis2: int) -> Strided:
    swap = {axis_of(a, axis1): axis_of(a, axis2), axis_of(a, axis2): axis_of(a, axis1)}
    return a.permuted(swap.get(axis, axis) for axis in range(len(a.modes)))


def rollaxis(a: Strided, axis: int, start: int = 0) -> Strided:
    axis, place = axis_of(a, axis), len(a.modes) if start == len(a.modes) else axis_of(a, start)
    return moveaxis(a, axis, place - (axis < place))


def squeeze(a: Strided, axis: object = None) -> Strided:
    sizes, dropped = a.trace.sizes, [n for n in axes_of(a, axis) if axis is not None or a.shape[n] == 1]
    for number, extent in enumerate(a.shape):
        if number in dropped:
            sizes.require_equal(extent, 1, f"cannot squeeze axis {number}, of length {{}}", extent)
        elif axis is None:
            differs = sizes.at_most(extent, 0) + sizes.at_most(2, extent) > 0
            sizes.require(differs, f"squeeze keeps the dynamic axis {number}, so its length cannot be 1; name the axes")
    return a.permuted(n for n in range(len(a.modes)) if n not in dropped)


def expand_dims(a: Strided, axis: object) -> Strided:
    for place in sorted(axes_of(a, axis, len(items_of(axis, id)))):
        a = a.inserted(place)
    return a


def at_least(rank: int, a: Strided) -> Strided:
    """With leading axes added. As in np.atleast_3d, the third is added last."""
    while len(a.modes) < rank:
        a = a.inserted(2 if rank == 3 and len(a.modes) == 2 else 0)
    return a


def broadcast_to(array: Strided, shape: object, subok: bool = False) -> Strided:
    return array.broadcast(extents_of(array, numbers_of(array, shape, "an extent"), "an extent"))


def tile(A: Strided, reps: object) -> Strided:
    counts = extents_of(A, numbers_of(A, reps, "a number of tiles"), "a number of tiles")
    a = A.broadcast((1,) * (len(counts) - len(A.modes)) + A.shape)
    counts = [1] * (len(a.modes) - len(counts)) + counts
    modes = [each for count, mode in zip(counts, a.modes) for each in ((count, 0), mode)]
    return a.with_modes(modes).reshaped([count * extent for count, extent in zip(counts, a.shape)])


def repeat(a: Strided, repeats: object, axis: int | None = None) -> Strided:
    a, axis = _along(a, axis)
    counts = extents_of(a, numbers_of(a, repeats, "a number of repeats"), "a number of repeats")
    if len(counts) != 1:
        message = f"there are {len(counts)} numbers of repeats for an axis of length {{}}"
        a.trace.sizes.require_equal(len(counts), a.shape[axis], message, a.shape[axis])
    if len(set(counts)) == 1:
        return a.repeated(axis, counts[0], each=True)
    if all(isinstance(count, int) for count in counts) and sum(counts) <= MAX_LISTED:
        return taken(a, axis, np.repeat(np.arange(len(counts)), counts))
    check_limit(len(counts), MAX_PIECES, "different numbers of repeats")
    return joined([a.ranged(axis, index, count, 0) for index, count in enumerate(counts)], axis)


def _along(a: Strided, axis: object) -> tuple[Strided, int]:
    """The array and its axis, or else the flattened array and its only one."""
    return (reshape(a, -1), 0) if axis is None else (a, axis_of(a, axis))


def flip(m: Strided, axis: object = None) -> Strided:
    for number in axes_of(m, axis):
        m = m.ranged(number, m.shape[number] - 1, m.shape[number], -1)
    return m


def rot90(m: Strided, k: int = 1, axes: Sequence[int] = (0, 1)) -> Strided:
    if len(plane := axes_of(m, axes)) != 2:
        raise LayoutError(f"the axes {brief(axes)} are not two")
    for _ in range(as_integer(k, "k") % 4):
        m = swapaxes(flip(m, plane[1]), *plane)
    return m


def roll(a: Strided, shift: object, axis: object = None) -> Strided:
    if axis is None:
        return roll(reshape(a, -1), shift, 0).reshaped(a.shape)
    shifts, axes = numbers_of(a, shift, "a shift"), items_of(axis, partial(axis_of, a))
    shifts, axes = shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts) if len(axes) == 1 else axes
    if len(shifts) != len(axes):
        raise LayoutError(f"there are {len(shifts)} shifts for {len(axes)} axes")
    sizes = a.trace.sizes
    for number in sorted(set(axes)):
        length = a.shape[number]
        moved = sizes.remainder(sum(each for each, along in zip(shifts, axes) if along == number), length)
        a = joined([a.ranged(number, length - moved, moved), a.ranged(number, 0, length - moved)], number, length)
    return a.copied()


def split(ary: Strided, indices_or_sections: object, axis: int = 0, *, rule: str = "sections") -> list[Strided]:
    axis, sizes = axis_of(ary, axis), ary.trace.sizes
    if is_list(indices_or_sections):
        check_limit(len(indices_or_sections) + 1, MAX_PIECES, "pieces")  # type: ignore[arg-type]
        count, piece = RULES["indices"](sizes, ary.shape[axis], numbers_of(ary, indices_or_sections, "an index"))
    else:
        check_limit(count := as_integer(indices_or_sections, "the number of sections", 1), MAX_PIECES, "pieces")
        piece = RULES[rule](sizes, ary.shape[axis], count).piece
    return [ary.ranged(axis, *piece(number)) for number in range(count)]


def unstack(x: Strided, *, axis: int = 0) -> tuple[Strided, ...]:
    axis = axis_of(x, axis)
    if not isinstance(length := x.shape[axis], int):
        raise LayoutError(f"the dynamic axis {axis} cannot be taken apart, as the number of arrays would change")
    check_limit(length, MAX_PIECES, "pieces")
    return tuple(picked(x, axis, index) for index in range(length))


def concatenate(arrays: Sequence[Strided], axis: int | None = 0) -> Strided:
    check_limit(len(arrays), MAX_PIECES, "pieces")
    parts = [reshape(each, -1) for each in arrays] if axis is None else arrays
    first, axis = parts[0], axis_of(parts[0], axis or 0)
    for part in parts[1:]:
        message = f"cannot join the shapes {template(first.shape)} and {template(part.shape)} along axis {axis}"
        pairs = [pair for number, pair in enumerate(zip(first.shape, part.shape)) if number != axis]
        for a, b in [(len(first.modes), len(part.modes)), *pairs]:
            first.trace.sizes.require_equal(a, b, message, *first.shape, *part.shape)
    return joined(parts, axis)


def stack(arrays: Sequence[Strided], axis: int = 0) -> Strided:
    check_limit(len(arrays), MAX_PIECES, "pieces")
    return concatenate([expand_dims(each, as_integer(axis, "the axis")) for each in arrays], axis)


def take(a: Strided, indices: object, axis: int | None = None, mode: str = "raise") -> Strided:
    a, axis = _along(a, axis)
    if as_choice(mode, "the mode", ("raise", "wrap", "clip")) == "raise" and not is_list(indices):
        return picked(a, axis, indices).copied()
    numbers, length = as_indices(indices).astype(np.int64), a.shape[axis]
    if mode != "raise" and not isinstance(length, int):
        raise wrong_type("along a dynamic axis, the mode", "'raise'", mode)
    if mode != "raise" and length:
        numbers = np.asarray(numbers % length if mode == "wrap" else numbers.clip(0, length - 1))
    return taken(a, axis, numbers)


def sliding_window_view(
    x: Strided, window_shape: object, axis: object = None, *, subok: bool = False, writeable: bool = False
) -> Strided:
    windows = extents_of(x, numbers_of(x, window_shape, "a window"), "a window")
    axes = axes_of(x, None) if axis is None else items_of(axis, partial(axis_of, x))
    if len(windows) != len(axes):
        raise LayoutError(f"there are {len(windows)} windows for {len(axes)} axes")
    for number, window in zip(axes, windows):
        (length, stride), message = x.modes[number], "a window of {} is longer than its axis of {}"
        x.trace.sizes.require_at_most(window, length, message, window, length)
        x = x.ranged(number, 0, length - window + 1)
        x = x.with_modes([*x.modes, (window, stride)])
    return x.copied()


def _stacker(rank: int, axis: int) -> Callable[[Sequence[Strided]], Strided]:
    return lambda tup: concatenate([at_least(rank, each) for each in tup], min(axis, max(len(tup[0].modes), rank) - 1))


_NAMED = (
    *(reshape, ravel, copy, transpose, moveaxis, swapaxes, rollaxis, squeeze, expand_dims, broadcast_to, tile),
    *(repeat, flip, rot90, roll, pad, unstack, take, sliding_window_view, concatenate, stack),
)

# By numpy's name. The first argument of each is an array, or for those in JOINS a list of them.
OPERATIONS: dict[str, Callable[..., object]] = {
    **{operation.__name__: operation for operation in _NAMED},
    **{f"atleast_{rank}d": partial(at_least, rank) for rank in (1, 2, 3)},
    "matrix_transpose": lambda x: swapaxes(x, -2, -1),
    "fliplr": lambda m: flip(m, 1),
    "flipud": lambda m: flip(m, 0),
    "split": lambda ary, indices_or_sections, axis=0: split(ary, indices_or_sections, axis),
    "array_split": lambda ary, indices_or_sections, axis=0: split(ary, indices_or_sections, axis, rule="parts"),
    "vsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, 0 * axis_of(ary, 1)),
    "hsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, int(len(ary.modes) > 1)),
    "dsplit": lambda ary, indices_or_sections: split(ary, indices_or_sections, 2),
    "vstack": _stacker(2, 0),
    "hstack": _stacker(1, 1),
    "dstack": _stacker(3, 2),
    "column_stack": lambda tup: concatenate([a if len(a.modes) > 1 else reshape(a, (-1, 1)) for a in tup], 1),
}
JOINS = ("concatenate", "stack", "vstack", "hstack", "dstack", "column_stack")
