"""Dealing a tile out to threads, which thread partitions, tiled copies and tiled MMAs all do in the same way."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from shapestride.layout.aliases import Bounded, Scalar, ScalarLike
from shapestride.layout.composed import as_concrete, own_layout, selected_by
from shapestride.layout.coordinates import slice_of
from shapestride.layout.core import A, Arranged, Layout, size_of, trusted
from shapestride.layout.errors import LayoutError, UnprovedError, reports_call
from shapestride.layout.flat import modes_of, scan, unzip
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_scalar, text, top_modes
from shapestride.layout.symbols import Sym, symbol, unproved

from .compose import composition
from .divides import zipped_divide
from .gaps import as_plain
from .inverses import right_inverse
from .predicates import is_bijective
from .products import raked_product

Thread: TypeAlias = ScalarLike | Bounded | str | None  # A number, a symbol or its name, or None for all threads.


@reports_call
def make_layout_tv(threads: Layout, values: Layout) -> tuple[tuple[int, ...], Layout]:
    """CuTe's tile shape and thread-value layout, when each of `threads` holds a patch shaped like `values`.

    The result maps (thread, value) to a column-major index in the tile.

    Args:
        threads: A layout from the position of a patch to its thread.
        values: A layout from a position in the patch to its value.

    >>> make_layout_tv(Layout((4, 8), (8, 1)), Layout((1, 4)))
    ((4, 32), ((8,4),4):((16,1),4))
    """
    raked = raked_product(as_numbering(threads, "the thread layout"), as_numbering(values, "the value layout"))
    return mode_sizes(raked), composition(right_inverse(raked), Layout((size_of(threads), size_of(values))))


def as_numbering(layout: Layout, what: str) -> Layout:
    if not is_bijective(as_concrete(as_plain(layout, what), what)) or not size_of(layout):
        raise LayoutError(f"{what} {layout} must number its positions from 0, each once")
    return layout


def thread_count(tv: Arranged) -> int:
    """The threads of a thread-value layout. One with no modes has one."""
    return int((*mode_sizes(tv), 1)[0])


def dealt(value: A, tiler: Sequence[Scalar], tv: Layout) -> A:
    """`value` as ((thread, value), (tile numbers..., further modes...)), where `tv` deals out each tile."""
    return composition(zipped_divide(value, tuple(tiler)), (tv, None))


def shares(value: Arranged, tiler: Sequence[int], tv: Layout, thread: Thread, repeats: bool = False) -> Any:
    """A thread's (values, tile numbers..., further modes...): of a Tensor a Tensor, and else (layout, offset).

    With no thread it is the whole, with the threads as a first mode. With `repeats`, the values of `tv` are (an atom's,
    its repeats along each mode), and each mode's repeats go before its tile numbers.
    """
    sizes = mode_sizes(own_layout(value))
    if len(sizes) < len(tiler) or any(size % extent for size, extent in zip(sizes, tiler)):
        cause = f"the shape {text(sizes)} starts with multiples of the tile {text(tuple(tiler))}"
        symbolic = len(sizes) >= len(tiler) and all(isinstance(n % m, Sym) or not n % m for n, m in zip(sizes, tiler))
        raise unproved(cause) if symbolic else LayoutError(f"it needs that {cause}")

    def regrouped(core: Layout) -> Layout:
        whole = dealt(core, tiler, tv)
        ((thread_shape, shape), rest_shape), ((thread_stride, stride), rest_stride) = whole._shape, whole._stride  # type: ignore[misc]
        rests = list(zip(top_modes(rest_shape), top_modes(rest_stride)))
        if repeats:
            (shape, *shapes), (stride, *strides) = top_modes(shape), top_modes(stride)
            for mode, (own, rest) in enumerate(zip(zip(shapes, strides), rests)):
                rests[mode] = unzip(modes_of(scan(*zip(own, rest))))
        return trusted(*zip((thread_shape, thread_stride), (shape, stride), *rests))

    try:
        whole = value.rearranged(regrouped)
    except UnprovedError:
        raise
    except LayoutError:  # The shares are then no plain layout, but they are still exact.
        whole = selected_by(value, regrouped(Layout(sizes)))
    if thread is None:
        return whole
    number: Any = symbol(thread) if isinstance(thread, str) and thread.isidentifier() else thread
    number = number if hasattr(number, "greatest") else as_scalar(number, "the thread")
    return slice_of(whole, (number, *[None] * (1 + len(sizes))))
