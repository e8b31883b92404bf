"""Keeping neighbouring copies together, so that one dispatch can walk the rows that they share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from shapestride.layout.symbols import ceil_div

from ..limits import Limits
from .schedules import Schedule
from .views import Copy, Fill, View

Bundle: TypeAlias = tuple[Copy, ...]

MOST_COPIES = 7  # With the buffer that they share, that is WebGPU's default limit.
SLABS = 32  # What a chunk never cuts must fit a window this many times.


def most_copies(limits: Limits) -> int:
    """The most copies that one dispatch does."""
    return min(limits.max_storage_buffers_per_shader_stage - 1, MOST_COPIES)


def bundles(copies: Sequence[Copy], sizes: Mapping[str, int], schedule: Schedule, limits: Limits) -> Iterator[Bundle]:
    """Runs of copies that differ only in the length and the start of their first, contiguous mode.

    `sizes` has the bytes in each buffer, where that is known.
    """
    most = ceil_div(len(copies), ceil_div(len(copies), most_copies(limits)) or 1)  # Eight go as four and four.
    all_fit = all(sizes.get(view.buffer, limits.window + 1) <= limits.window for c in copies for view in c.views)
    reach = limits.window if all_fit else limits.room // SLABS
    bundle: list[Copy] = []
    for copy in copies:
        if bundle and not (
            len(bundle) < most and shared_side([*bundle, copy]) is not None and _joins(bundle[0], copy, schedule, reach)
        ):
            yield _closed(bundle)
            bundle = []
        bundle.append(copy)
    if bundle:
        yield _closed(bundle)


def _closed(bundle: list[Copy]) -> Bundle:
    return tuple(copy.with_run() for copy in bundle) if len(bundle) > 1 else (bundle[0],)


def shared_side(copies: Sequence[Copy]) -> int | None:
    """0 if the copies are part of a split, with one source and a target each; 1 for a concat; and else None."""
    counts = [len({copy.views[side].buffer for copy in copies}) for side in (0, 1)]
    if any(isinstance(copy.source.buffer, Fill) for copy in copies) or sorted(counts) != [1, len(copies)]:
        return None
    return counts.index(1)


def _joins(first: Copy, copy: Copy, schedule: Schedule, reach: int) -> bool:
    if not (first.is_plain and copy.is_plain) or max(first.run_bytes, copy.run_bytes) >= schedule.long_run:
        return False
    first, copy = first.with_run(), copy.with_run()
    runs = first.extents[0], copy.extents[0]
    if first.extents[1:] != copy.extents[1:] or not all(isinstance(run, int) for run in runs):
        return False
    [(a, b)] = [(a, b) for a, b in zip(first.views, copy.views) if a.buffer == b.buffer]
    distance = b.offset - a.offset
    near = isinstance(distance, int) and distance >= 0 and (distance + max(runs)) * copy.width <= reach
    return near and a.strides == b.strides


def hulls(bundle: Bundle) -> dict[str, View]:
    """For each buffer, from the sources to the targets, one view that covers all that the bundle touches."""
    result: dict[str, View] = {}
    for view in (copy.views[side] for side in (0, 1) for copy in bundle):
        hull = result.setdefault(view.buffer, view)
        if hull is not view:
            run = max(hull.extents[0], view.offset - hull.offset + view.extents[0])
            result[view.buffer] = hull.restricted(0, 0, run)
    return result
