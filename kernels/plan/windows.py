"""Keeping jobs within the device's limits: bind windows, and cutting a job until it fits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from shapestride.layout.errors import LayoutError
from shapestride.layout.extent import loose_range
from shapestride.layout.limits import check_limit
from shapestride.layout.symbols import ceil_div

from ..limits import Limits
from .jobs import Job

_MAX_PIECES = 2**16


class Window(NamedTuple):
    """The bytes of a buffer that one binding shows."""

    offset: int
    size: int


def needed_window(job: Job, number: int, limits: Limits) -> Window:
    """The shortest aligned window that holds all that the job touches through a port."""
    port = job.ports[number]
    box = job.with_modes((*job.extents, job.atom.reach(number)), [(*each.strides, 1) for each in job.ports])
    layout, offset = port.after.sliced(lambda _: (box.layout(box.ports[number]), port.offset))
    least, greatest = (max(bound + offset + port.origin, 0) * job.atom.width for bound in loose_range(layout))
    start = least // limits.alignment * limits.alignment
    return Window(start, ceil_div(greatest + job.atom.width, 16) * 16 - start)


def windows_of(job: Job, sizes: Mapping[str, int], limits: Limits) -> list[Window]:
    """A window for each port: its whole buffer, of `sizes` bytes, wherever that can be bound."""
    windows = []
    for number, port in enumerate(job.ports):
        size = sizes[port.buffer]
        window = Window(0, size) if size <= limits.window else needed_window(job, number, limits)
        windows.append(Window(window.offset, min(window.size, size - window.offset)))
    return windows


def outermost(job: Job) -> int:
    """Cutting here keeps an unbroken target unbroken, and leaves the inner modes as a shader has them."""
    return max(range(len(job.extents)), key=lambda mode: (job.extents[mode] > 1, mode))


def widest(job: Job) -> int:
    """Cutting here shrinks the windows fastest."""

    def span(mode: int) -> tuple[int, int]:
        return max((job.extents[mode] - 1) * abs(port.strides[mode]) for port in job.ports), job.extents[mode]

    return max(range(len(job.extents)), key=span)


def cut(job: Job, fits: Callable[[Job], bool], choose: Callable[[Job], int], limits: Limits) -> Iterator[Job]:
    """Halve `job` along the mode that `choose` names, until each piece `fits`."""
    waiting = [job]
    pieces = 0
    while waiting:
        job = waiting.pop()
        if fits(job):
            check_limit(pieces := pieces + 1, _MAX_PIECES, "dispatches for one output; the device limits are too small")
            yield job
            continue
        mode = choose(job)
        extent = job.extents[mode]
        if extent == 1:
            raise LayoutError(f"even one element's worth of work does not fit a binding of {limits.window} bytes")
        half = extent // 2
        half -= half % min(64, 1 << half.bit_length() - 1)  # A round number keeps the second piece aligned.
        waiting += [job.restricted(mode, half, extent - half), job.restricted(mode, 0, half)]
