"""Ordering a grid of register tiles in blocks, so that both sides use whole cache lines while they have them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from shapestride.algebra.pairs import mode_order
from shapestride.layout.symbols import content

from .methods.registers import LINE, Registers
from .views import WORD, View, coalesced

_SHORT_RUN = 512  # Bytes.
_WIDE_BLOCK = 1024  # Bytes on each side. Where lines are used up at once, a block serves only prefetchers and the TLB.
_LONG = 4  # A mode this many times longer than a block leaves little at its edge.


def in_blocks(method: Registers) -> list[Registers]:
    """`method`, walking one block after another, and then whatever the blocks leave at the edges.

    A block reaches some way along the nearest modes of the target, and some way along those of the source.
    """
    source, target, width = method.starts[0], method.starts[-1], method.tiles[0].width
    nearest, grid = mode_order(source.layout)[0], method.grid
    if mode_order(source.layout) == mode_order(target.layout) or not isinstance(grid[0], int):
        return [method]
    run = grid[0] * method.cost
    if not nearest and (run > _SHORT_RUN or run == LINE):
        return [method]  # Long runs use whole lines in any order, and so do one that an invocation takes whole.
    line = _line(method, nearest)
    wide = bool(line) or not nearest
    reaches = (_WIDE_BLOCK, _WIDE_BLOCK) if wide else method.schedule.block
    block: dict[int, int] = {}
    for view, reach in zip((target, source), reaches):
        for mode, side in _sides(view, reach // width, line).items():
            block[mode] = max(side, block.get(mode, 1))
    edges, starts = [], list(method.starts)
    for mode, side in block.items():
        if left := grid[mode] % side:
            edge = [view.restricted(mode, grid[mode] - left, left) for view in starts]
            edges.append(replace(method, starts=tuple(coalesced(edge))))
            starts = [view.restricted(mode, 0, grid[mode] - left) for view in starts]
    return [_ordered(method, starts, block, line, 0 if wide else -1), *edges]


def _line(method: Registers, nearest: int) -> dict[int, int]:
    """The source's nearest mode and the tiles in a cache line of it, where each invocation is to take a line."""
    (extent, stride), width = method.starts[0].modes[nearest], method.tiles[0].width
    count = LINE // WORD
    wanted = method.schedule.line_per_lane and nearest and stride * width == WORD and isinstance(extent, int)
    return {nearest: count} if wanted and (extent % count == 0 or extent > _LONG * count) else {}


def _sides(view: View, reach: int, line: dict[int, int]) -> dict[int, int]:
    """How much of each of the view's nearest modes it takes to cover about `reach` elements, in whole lines."""
    sides = {}
    for mode in mode_order(view.layout):
        (extent, stride), unit = view.modes[mode], line.get(mode, 1)
        wanted = int(reach // (content(stride) * unit or inf))
        if wanted < 2 or not isinstance(extent, int):
            break
        count = extent // unit
        even = [side for side in range(wanted * 2 // 3 + 1, 2 * wanted) if count % side == 0]
        uneven = wanted if count > _LONG * wanted else count
        sides[mode] = unit * min(even, key=lambda side: abs(side - wanted), default=uneven)
    return sides


def _ordered(
    method: Registers, starts: Sequence[View], block: dict[int, int], line: dict[int, int], leader: int
) -> Registers:
    """The modes of a block, then the blocks in the order of the view `leader`, and last an invocation's own line."""
    modes = range(len(method.grid))
    line = {mode: count for mode, count in line.items() if mode in block}
    insides, outsides = zip(*(view.divided([block.get(mode, 1) for mode in modes]) for view in starts))
    lines, rests = zip(*(view.divided([line.get(mode, 1) for mode in modes]) for view in insides))
    outer = mode_order(outsides[leader].layout)
    walks = coalesced(
        [
            rest.with_modes([*(rest.modes[mode] for mode in block), *(outside.modes[mode] for mode in outer)])
            for rest, outside in zip(rests, outsides)
        ]
    )
    views = (walk.with_modes([*walk.modes, *(own.modes[mode] for mode in line)]) for walk, own in zip(walks, lines))
    return replace(method, starts=tuple(views), own=bool(line), blocked=True)
