"""Schedules: how atoms are dealt out to invocations. Each is a thread-value layout over the atoms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from shapestride.layout.core import Layout
from shapestride.layout.symbols import ceil_div

from ..limits import Limits
from .atoms import Atom


@dataclass(frozen=True)
class Schedule:
    """The tuning of a target.

    A software adapter pays for each instruction, so an invocation takes `adjacent` atoms and shares their address
    arithmetic. Hardware pays for each memory transaction, so neighbouring lanes take neighbouring atoms.
    """

    name: str
    adjacent: bool
    lanes: int  # Invocations in a workgroup.
    most_values: int
    run_bytes: int  # What an invocation should write to one buffer,
    total_bytes: int  # and the most that it should write to all.
    tile_bytes: int  # The largest Shuffle; larger ones compile slowly and spill registers.
    funnel_words: Sequence[int]
    block: tuple[int, int]  # The atoms that neighbouring invocations cover when the two sides run different ways.

    def values(self, atom: Atom, first_extents: Sequence[Any]) -> int:
        """The atoms for each invocation. Adjacent ones fill the first mode, of these extents, with the least padding."""
        wanted = self._wanted(atom)
        known = [extent for extent in first_extents if isinstance(extent, int)]
        if not self.adjacent or not known or wanted == 1:
            return wanted
        if len(set(known)) == 1 and known[0] < wanted:
            return wanted // known[0] * known[0]
        return least_padding(known, range(ceil_div(wanted, 2), wanted + wanted // 4 + 1), wanted)

    def _wanted(self, atom: Atom) -> int:
        return max(1, min(self.run_bytes // atom.run, self.total_bytes // atom.total, self.most_values))

    def most_threads(self, atom: Atom, grid: Sequence[int]) -> int:
        """A bound on the invocations for `grid`, whatever `values` chooses."""
        fewest = ceil_div(self._wanted(atom), 2) if self.adjacent and len(grid) > 1 else self._wanted(atom)
        return ceil_div(grid[0], fewest) * prod(grid[1:]) if self.adjacent else ceil_div(prod(grid), fewest)

    def lanes_within(self, limits: Limits) -> int:
        return min(self.lanes, limits.lanes)

    def most_groups(self, limits: Limits) -> int:
        """The most workgroups in a dispatch. Our own cap keeps the index of every element within u32."""
        return min(limits.max_compute_workgroups_per_dimension, 2**24 // self.lanes)

    def thread_values(self, lanes: int, groups: int, values: int) -> Layout:
        """From (invocation, value) to the index of an atom."""
        lane_step, value_step = (values, 1) if self.adjacent else (1, lanes)
        return Layout(((lanes, groups), values), ((lane_step, lanes * values), value_step))


def least_padding(extents: Sequence[int], choices: Sequence[int], ideal: int) -> int:
    """The chunk length that covers `extents` most cheaply, if each chunk costs as much again as ideal/32 items."""
    return min(choices, key=lambda chunk: sum(ceil_div(extent, chunk) * (32 * chunk + ideal) for extent in set(extents)))


SCHEDULES = {
    "gpu": Schedule("gpu", False, lanes=128, most_values=4, run_bytes=64, total_bytes=256, tile_bytes=256, funnel_words=(1,), block=(8, 8)),
    "cpu": Schedule("cpu", True, lanes=64, most_values=16, run_bytes=128, total_bytes=448, tile_bytes=512, funnel_words=range(8, 17), block=(4, 4)),
}
