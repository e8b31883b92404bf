"""Random numpy functions that only move data. `draw(n)` gives a number below n.

A step is chosen by looking at a real array, and then replayed on the stand-ins, where it reads their shapes.
"""

from math import prod

import einops
import numpy as np
from host import random_array
from kernel_cases import options, pick
from numpy.lib.stride_tricks import sliding_window_view

import shapestride as ss

MOST_ELEMENTS = 30_000
STEPS = []


def step(maker):
    """`maker(draw, x)` gives a function of an array, the other arrays so far, and the scalar."""
    STEPS.append(maker)
    return maker


def shuffled(draw, items):
    items = list(items)
    return [items.pop(draw(len(items))) for _ in range(len(items))]


def an_axis(draw, x):
    return draw(2 * x.ndim) - x.ndim


@step
def transpose(draw, x):
    order, a, b = shuffled(draw, range(x.ndim)), an_axis(draw, x), an_axis(draw, x)
    forms = (lambda x: x.transpose(order), lambda x: np.transpose(x, order), lambda x: x.T, lambda x: x.swapaxes(a, b))
    form = pick(draw, (*forms, lambda x: np.moveaxis(x, a, b), lambda x: np.rollaxis(x, a, b)))
    return lambda x, *_: form(x)


@step
def reshape_anyhow(draw, x):
    left, shape = x.size, []
    for _ in range(draw(4)):
        shape.append(pick(draw, [n for n in range(1, min(left, 70) + 1) if left % n == 0] or [1]))
        left //= shape[-1]
    shape.insert(draw(len(shape) + 1), -1)
    order = pick(draw, "CCCF")
    return lambda x, *_: x.reshape(shape, order=order)


@step
def merge_axes(draw, x):
    a = draw(x.ndim)
    return pick(
        draw,
        (lambda x, *_: x.ravel(),)
        + (lambda x, *_: x.reshape(*x.shape[:a], prod(x.shape[a : a + 2]), *x.shape[a + 2 :]),) * 4,
    )


@step
def divide_axis(draw, x):
    a = draw(x.ndim)
    n = pick(draw, [n for n in (1, 2, 3, 4, 5, 8, 16) if x.shape[a] % n == 0])
    way = pick(draw, (1, -1))
    return lambda x, *_: x.reshape(*x.shape[:a], *(x.shape[a] // n, n)[::way], *x.shape[a + 1 :])


@step
def index(draw, x):
    def item(n):
        bounds = [pick(draw, (None, None, draw(2 * n + 3) - n - 1, "pos")) for _ in range(2)]
        some = (*bounds, pick(draw, (None, None, None, 2, 3, -1, -1, -2)))
        some = (
            some
            if len(range(n)[slice(*(1 if each == "pos" else each for each in some))]) or not draw(8)
            else (None,) * 3
        )
        return pick(draw, (some, some, some, (None,) * 3, (draw(3), None, None), draw(2 * n or 1) - n, "pos"))

    items = [item(n) for n in x.shape[: 1 + draw(x.ndim)]]
    items.insert(draw(len(items) + 1), pick(draw, (None, (None,) * 3))) if len(items) < x.ndim else None

    def key(each, pos):
        return slice(*(key(part, pos) for part in each)) if isinstance(each, tuple) else pos if each == "pos" else each

    return lambda x, _, pos: x[tuple(key(each, pos) for each in items)]


@step
def unit_axes(draw, x):
    a = draw(x.ndim + 1)
    return (
        (lambda x, *_: np.squeeze(x, x_axis))
        if (x_axis := next((n for n in range(x.ndim) if x.shape[n] == 1), None)) is not None
        else lambda x, *_: np.expand_dims(x, a)
    )


@step
def broadcast(draw, x):
    a, n = draw(x.ndim + 1), pick(draw, (2, 3, 4))
    return lambda x, *_: np.broadcast_to(np.expand_dims(x, a), (*x.shape[:a], n, *x.shape[a:]))


@step
def tile(draw, x):
    reps = [pick(draw, (1, 1, 2, 3)) for _ in range(1 + draw(x.ndim + 1))]
    return lambda x, *_: np.tile(x, reps)


@step
def repeat(draw, x):
    a = an_axis(draw, x)
    counts = pick(draw, (2, 3, 4, [draw(3) for _ in range(x.shape[a])], "pos"))
    return lambda x, _, pos: np.repeat(x, pos if counts == "pos" else counts, a)


@step
def flip(draw, x):
    axes = pick(draw, (None, an_axis(draw, x), an_axis(draw, x)))
    return pick(
        draw, (lambda x, *_: np.flip(x, axes), lambda x, *_: np.flip(x, axes), lambda x, *_: np.rot90(x, axes or 1))
    )


@step
def roll(draw, x):
    shifts, axes = (
        [draw(21) - 10 for _ in range(2)],
        pick(draw, (None, an_axis(draw, x), [an_axis(draw, x), an_axis(draw, x)])),
    )
    by_scalar = draw(3) - 1
    return lambda x, _, pos: np.roll(x, shifts if isinstance(axes, list) else shifts[0] + by_scalar * pos, axes)


@step
def split_and_join(draw, x):
    a, b, count = an_axis(draw, x), an_axis(draw, x), 2 + draw(3)
    cuts, order = sorted(draw(x.shape[a] + 2) for _ in range(count - 1)), shuffled(draw, range(count))
    return pick(
        draw,
        (
            lambda x, *_: np.array_split(x, count, a)[order[0]],
            lambda x, *_: np.concatenate([np.split(x, cuts, a)[n] for n in order], a),
            lambda x, *_: np.concatenate([np.split(x, count, a)[n] for n in order], b),
            lambda x, *_: np.stack(np.split(x, count, a), b),
        ),
    )


@step
def join(draw, x):
    a, which, join = an_axis(draw, x), draw(9), pick(draw, (np.concatenate, np.concatenate, np.stack))
    return pick(
        draw,
        (
            lambda x, others, _: join([x, others[which % len(others)]], a),
            lambda x, others, _: join([others[which % len(others)], np.flip(x), x], a),
            lambda x, *_: join([np.ones_like(x), x], a),
        ),
    )


@step
def pad(draw, x):
    widths = [[pick(draw, (0, 0, 0, 1, 2, 3, 4, 9)) for _ in range(2)] for _ in range(x.ndim)]
    mode = pick(draw, ("constant", "constant", "edge", "reflect", "symmetric", "wrap"))
    values = {"constant_values": pick(draw, (0, 7, (1, 2)))} if mode == "constant" else {}
    more = not draw(4)
    return lambda x, _, pos: np.pad(x, [*widths[:-1], (widths[-1][0], pos if more else widths[-1][1])], mode, **values)


@step
def take(draw, x):
    a = an_axis(draw, x)
    n = x.shape[a]
    indices = np.array([draw(2 * n or 1) - n for _ in range(pick(draw, (1, 2, 4, 6, 24)))])
    indices = indices.reshape(2, -1) if len(indices) > 2 and not draw(3) else indices
    return pick(
        draw, (lambda x, *_: np.take(x, indices, a), lambda x, *_: x[(slice(None),) * (a % x.ndim) + (indices,)])
    )


@step
def windows(draw, x):
    a, n = an_axis(draw, x), 1 + draw(4)
    return lambda x, *_: sliding_window_view(x, n, a)


@step
def by_einops(draw, x):
    return pick(
        draw,
        (
            lambda x, *_: einops.rearrange(x, "a b ... -> ... (b a)"),
            lambda x, *_: einops.rearrange(x, "... (a b) -> b ... a", b=2),
            lambda x, *_: einops.repeat(x, "a ... -> (r a) ...", r=2),
        ),
    )


def a_function(draw, arrays, pos):
    """A function of up to six steps that numpy accepts on these arrays. It may assign to its last argument."""
    steps, values = [], list(arrays)
    for _ in range(1 + draw(6)):
        for _ in range(20):
            x = values[-1]
            try:
                each = pick(draw, STEPS)(draw, x)
                y = each(x, values, pos)
            except (ValueError, IndexError, einops.EinopsError):
                continue
            if 0 < y.ndim < 6 and y.size <= MOST_ELEMENTS and (y.size or not draw(6)):
                steps.append(each)
                values.append(y)
                break
    also = draw(len(values)) if not draw(3) else None
    margins = [draw(3) for _ in values[-1].shape] if not draw(5) else None
    steps_of_cache = [pick(draw, (1, 1, 2, -1)) for _ in values[-1].shape]

    def function(*arguments, pos):
        values = list(arguments[: len(arrays)])
        for each in steps:
            values.append(each(values[-1], values, pos))
        if margins is not None:
            cache = arguments[-1][tuple(slice(None, None, n) for n in steps_of_cache)]
            cache[tuple(slice(pos * bool(m), pos * bool(m) + n) for m, n in zip(margins, values[-1].shape))] = values[
                -1
            ]
        return [values[n] for n in (also, -1 if margins is None else None) if n is not None]

    cache = margins and [
        (n + m * 2 + pos * bool(m)) * abs(s) for n, m, s in zip(values[-1].shape, margins, steps_of_cache)
    ]
    return function, cache


def traced(draw, dynamic):
    """A function, its kernel, the names of its dimensions, and arrays and a scalar for which it was made."""
    dtype, keywords = options(draw)
    shape = [pick(draw, (1, 2, 3, 4, 5, 6, 8, 12, 16)) for _ in range(1 + draw(3))]
    arrays, pos = [random_array(shape, dtype, seed) for seed in range(1 + (not draw(3)))], draw(4)
    function, cache = a_function(draw, arrays, pos)
    names = [f"n{axis}" if dynamic and draw(3) else extent for axis, extent in enumerate(shape)]
    shapes = [names] * len(arrays) + ([cache] if cache else [])
    arrays = arrays + ([random_array(cache, dtype, 9)] if cache else [])
    if max(array.size for array in arrays) > 3000:
        keywords["limits"] = None
    if dynamic:
        return function, ss.fuse(function, shapes, dtype, scalars=["pos"], **keywords), shapes, arrays, pos
    return function, ss.fuse(lambda *xs: function(*xs, pos=pos), shapes, dtype, **keywords), shapes, arrays, pos


def answers(function, kernel, shapes, arrays, pos):
    """The sizes, the contents of each buffer that starts with any, and the outputs."""
    sizes = {name: n for shape, x in zip(shapes, arrays) for name, n in zip(shape, x.shape) if isinstance(name, str)}
    sizes |= {"pos": pos} if "pos" in kernel.dimensions else {}
    after = [array.copy() for array in arrays]
    returned = function(*after, pos=pos)
    names = [buffer["name"] for buffer in kernel.manifest(**sizes)["buffers"]]
    contents = [arrays[int(name[1:])] if name[0] == "x" else np.zeros(0, np.uint8) for name in names]
    return sizes, contents, returned + [after[-1]] * (names[-1][0] == "x")


def static_case(draw):
    function, kernel, *rest = traced(draw, False)
    return kernel, *answers(function, kernel, *rest)


def dynamic_case(draw):
    function, kernel, *rest = traced(draw, True)
    return kernel, *answers(function, kernel, *rest)
