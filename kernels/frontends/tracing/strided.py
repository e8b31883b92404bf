"""Strided: a traced array as numpy has it, with strides over a base, and the few moves that make all the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np

from shapestride.layout.aliases import Mode, Scalar
from shapestride.layout.limits import MAX_LISTED, MAX_PIECES, check_limit
from shapestride.layout.nested import weights_of
from shapestride.tensor.storage import Array, DType

from ...index.nodes import Expr, all_of
from ...plan.arrangements import Arrangement, Either, Joined, Listed, Selected, Stored
from ...plan.views import Fill, View, coalesced, flat_layout
from ...sizes import Sizes

_MOST_RUNS = 8  # Indices in more arithmetic runs than this are read from a table.


@dataclass
class Trace:
    """What tracing one function has found so far. `writes` pairs each view that was assigned to with its value."""

    sizes: Sizes
    dtype: DType
    writes: list[tuple[Strided, Strided]] = field(default_factory=list)
    pieces: int = 0
    listed: int = 0

    def count(self, pieces: int) -> None:
        self.pieces += pieces
        check_limit(self.pieces, MAX_PIECES, "pieces that are joined, assigned or returned")

    def text(self, shape: Iterable[Scalar]) -> str:
        return f"({','.join(map(self.sizes.text, shape))})"

    def whole(self, base: Arrangement, shape: Sequence[Scalar], writable: bool = False) -> Strided:
        """All of `base`, row-major."""
        return Strided(self, base, tuple(zip(shape, weights_of(shape[::-1])[::-1])), 0, writable)

    def constant(self, array: Array) -> Strided:
        """An array of this trace's type: a fill for each run of equal elements, broadcast where all rows are alike."""
        words = array.astype(array.dtype.newbyteorder("<"), copy=False).view(f"<u{array.itemsize}")
        for axis in range(words.ndim):
            first = words[(slice(None),) * axis + (slice(1),)]
            words = first if not words.strides[axis] or (words == first).all() else words
        flat = words.reshape(-1)
        starts = np.flatnonzero(np.concatenate([np.ones(min(flat.size, 1), bool), flat[1:] != flat[:-1]]))
        check_limit(len(starts), MAX_PIECES, "runs of equal elements in a constant; make it an argument")
        lengths = np.diff(starts, append=flat.size).tolist()
        runs = [
            Strided(self, Stored(1, Fill.of(flat[at : at + 1].tobytes())), ((n, 0),)) for at, n in zip(starts, lengths)
        ]
        runs = runs or [Strided(self, Stored(1, Fill.of(bytes(array.itemsize))), ((0, 0),))]
        return joined(runs, 0).reshaped(words.shape).broadcast(array.shape)


@dataclass(frozen=True, eq=False)
class Strided:
    """The element at c is element `offset + c . strides` of `base`. `modes` has an (extent, stride) for each axis.

    It is `writable` if numpy too would have a view of an argument here, and not a copy.
    """

    trace: Trace
    base: Arrangement
    modes: tuple[Mode, ...]
    offset: Scalar = 0
    writable: bool = False

    @property
    def shape(self) -> tuple[Scalar, ...]:
        return tuple(extent for extent, _ in self.modes)

    @cached_property
    def view(self) -> View:
        """From a row-major index of the array to one of its base."""
        return coalesced([View("", flat_layout(self.modes[::-1]), self.offset)])[0]

    @cached_property
    def arrangement(self) -> Arrangement:
        size = prod(self.shape)
        if isinstance(self.base, Stored) and isinstance(self.base.buffer, Fill):
            return Stored(size, self.base.buffer)
        is_all = self.view.strides == (int(size != 1),) and self.offset == 0 and size == self.base.size
        return self.base if is_all else Selected(size, self.base, self.view)

    def with_modes(self, modes: Iterable[Mode]) -> Strided:
        return replace(self, modes=tuple(modes))

    def copied(self) -> Strided:
        return replace(self, writable=False)

    def permuted(self, order: Iterable[int]) -> Strided:
        """The axes in `order`. Any that it leaves out are taken at 0."""
        return self.with_modes(self.modes[axis] for axis in order)

    def inserted(self, axis: int, extent: Scalar = 1) -> Strided:
        """With a new axis, along which the elements repeat."""
        repeated = self.with_modes([*self.modes[:axis], (extent, 0), *self.modes[axis:]])
        return repeated if extent == 1 else repeated.copied()

    def ranged(self, axis: int, start: Scalar, count: Scalar, step: Scalar = 1) -> Strided:
        """`count` indices of an axis. They must be in range, unless there are none."""
        modes, stride = list(self.modes), self.modes[axis][1]
        modes[axis] = self.trace.sizes.extent(count), stride * step
        return replace(self, modes=tuple(modes), offset=self.offset + start * stride)

    def reshaped(self, shape: Sequence[Scalar]) -> Strided:
        """The same elements in the same row-major order. `shape` must have as many."""
        mine, wanted = ([extent for extent in each if extent != 1] for each in (self.shape, shape))
        if mine == wanted:
            strides = (stride for extent, stride in self.modes if extent != 1)
            return self.with_modes((extent, 0 if extent == 1 else next(strides)) for extent in shape)
        if len(self.view.modes) > 1:
            return self.trace.whole(self.arrangement, shape)
        return self.with_modes((n, step * self.view.strides[0]) for n, step in self.trace.whole(self.base, shape).modes)

    def broadcast(self, shape: Sequence[Scalar], verb: str = "broadcast") -> Strided:
        """Repeated to `shape` along new leading axes, and along those that are known to have length 1."""
        added, sizes = len(shape) - len(self.modes), self.trace.sizes
        message = f"cannot {verb} the shape {template(self.shape)} to {template(shape)}"
        sizes.require_at_most(0, added, message, *self.shape, *shape)
        modes = [(extent, 0) for extent in shape[:added]]
        for (extent, stride), wanted in zip(self.modes, shape[added:]):
            if extent != 1:
                sizes.require_equal(extent, wanted, message, *self.shape, *shape)
            modes.append((wanted, 0) if extent == 1 else (agreed(extent, wanted), stride))
        return self.with_modes(modes).copied()

    def repeated(self, axis: int, count: Scalar, each: bool = False) -> Strided:
        """An axis `count` times over: as a whole, or with `each` of its elements in a row."""
        shape = list(self.shape)
        shape[axis] *= count
        return self.inserted(axis + each, count).reshaped(shape).copied()

    def listed(self, axis: int, indices: Array) -> Strided:
        """The elements at some flat `indices` along an axis. They must be in range."""
        length, trace = self.shape[axis], self.trace
        indices = indices + (indices < 0) * length if isinstance(length, int) else indices
        if (runs := _runs(indices, _MOST_RUNS)) is not None:
            parts = [self.ranged(axis, first + (first < 0) * length, count, step) for first, count, step in runs]
            return joined(parts or [self.ranged(axis, 0, 0)], axis)
        trace.listed += len(indices)
        check_limit(trace.listed, MAX_LISTED, "indices that follow no pattern")
        shape = (*self.shape[:axis], len(indices), *self.shape[axis + 1 :])
        block = prod(shape[axis + 1 :])
        return trace.whole(Listed(prod(shape), self.arrangement, block, length, tuple(indices.tolist())), shape)

    def simply(self, condition: Expr, simple: Strided) -> Strided:
        """These elements, which `simple` has too where `condition` holds."""
        either = Either(prod(self.shape), self.arrangement, simple.arrangement, all_of(condition))
        return self.trace.whole(either, self.shape)


def template(shape: Sequence[Scalar]) -> str:
    """How a message shows a shape."""
    return f"({','.join(['{}'] * len(shape))})"


def agreed(*extents: Scalar) -> Scalar:
    """The plainest of some extents that are required to be equal."""
    return min(extents, key=lambda extent: (not isinstance(extent, int), "derived." in str(extent)))


def joined(parts: Sequence[Strided], axis: int, total: Scalar | None = None) -> Strided:
    """`parts` one after another along an axis. Their other extents must be equal. `total` is their lengths' sum."""
    trace, sizes = parts[0].trace, parts[0].trace.sizes
    shape = [agreed(*column) for column in zip(*(part.shape for part in parts))]
    parts = [
        part.with_modes((own if n == axis else shape[n], stride) for n, (own, stride) in enumerate(part.modes))
        for part in [part for part in parts if part.shape[axis] != 0] or parts[:1]
    ]
    if len(parts) == 1:
        return parts[0].copied()
    trace.count(len(parts))
    inner, lengths = prod(shape[axis + 1 :]), [part.shape[axis] for part in parts]
    starts = sizes.starts(lengths)
    shape[axis] = starts[-1] = starts[-1] if total is None else total
    widths, places = (tuple(each * inner for each in numbers) for numbers in (lengths, starts))
    return trace.whole(Joined(prod(shape), tuple(part.arrangement for part in parts), widths, places), shape)


def _runs(indices: Array, most: int) -> list[tuple[int, int, int]] | None:
    """(first, count, step) for each arithmetic run of one sign, or None if there are more than `most`."""
    runs: list[tuple[int, int, int]] = []
    while len(indices) and len(runs) < most:
        steps = np.diff(indices)
        goes_on = (steps == steps[:1]) & ((indices[1:] < 0) == (indices[0] < 0))
        count = 1 + int(np.append(goes_on, False).argmin())
        runs.append((int(indices[0]), count, int(steps[0]) if count > 1 else 1))
        indices = indices[count:]
    return None if len(indices) else runs
