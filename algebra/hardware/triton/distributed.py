"""Triton's distributed layouts. Each is one warp's fragment, repeated over the warps and then in the registers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import lt, mul

from shapestride.layout.core import Layout
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_DEPTH, check_limit

from ..bit_matrices import to_bit_matrix
from ..fragments import column_fragment, quad_fragment, row_fragment
from .attributes import Fields

Shape = tuple[int, ...]
Point = tuple[int, ...]


@dataclass
class Spread:
    """The coordinate that each bit of the lane, the warp and the register stands for."""

    rank: int
    lane: list[Point] = field(default_factory=list)
    warp: list[Point] = field(default_factory=list)
    register: list[Point] = field(default_factory=list)

    @classmethod
    def of(cls, fragment: Layout, tile: Shape, rank: int, transposed: bool = False) -> Spread:
        """One warp's fragment, in the last two of `rank` dimensions."""
        lane, register = (
            [(0,) * (rank - 2) + tuple(point[::-1] if transposed else point) for point in mode]
            for mode in to_bit_matrix(fragment).coordinates(tile)
        )
        return cls(rank, lane, [], register)

    def extent(self, dimension: int) -> int:
        """How much of a dimension is covered so far."""
        return 1 << max((point[dimension] for point in self.lane + self.warp + self.register), default=0).bit_length()

    def repeat(self, part: list[Point], counts: Sequence[int], order: Iterable[int], shared: int | None = None) -> None:
        """Repeat all that is covered along each dimension in `order`. Along `shared`, the repeats hold the same."""
        for dimension in order:
            step = self.extent(dimension) * (dimension != shared)
            for bit in range(counts[dimension].bit_length() - 1):
                part.append(tuple(step << bit if each == dimension else 0 for each in range(self.rank)))

    def reach(self, dimension: int, extent: int) -> None:
        """Add registers until `extent` of a dimension is covered."""
        self.repeat(self.register, [max(extent // self.extent(dimension), 1)] * self.rank, [dimension])

    def fill(self, shape: Shape, order: Iterable[int]) -> Spread:
        """Add registers until `shape` is covered. Where it is the smaller, what lies past it wraps round."""
        for dimension in order:
            self.reach(dimension, shape[dimension])
        for part in (self.lane, self.warp, self.register):
            part[:] = [tuple(each % extent for each, extent in zip(point, shape)) for point in part]
        return self

    def without_repeated_registers(self) -> Spread:
        return Spread(self.rank, self.lane, self.warp, list(filter(any, self.register)))


@dataclass(frozen=True)
class Operand:
    """Operand `index` of a dot, of which a lane holds runs of `pack` along K."""

    index: int
    pack: int


def _row_major(rank: int) -> list[int]:
    return list(range(rank))[::-1]


def _k_dimension(operand: Operand | None, rank: int) -> int | None:
    return None if operand is None else rank - 1 - operand.index


def _k_first(operand: Operand | None, rank: int) -> list[int]:
    """The order of a matrix's repeats in the registers."""
    return sorted(_row_major(rank), key=lambda dimension: dimension != _k_dimension(operand, rank))


def _matrix_rank(fields: Fields, shape: Shape) -> int:
    if len(shape) not in (2, 3):
        raise LayoutError(f"{fields.kind} is for tensors of rank 2 or 3, and this has rank {len(shape)}")
    return len(shape)


def _blocked(fields: Fields, shape: Shape, operand: Operand | None) -> Spread:
    rank = len(shape)
    spread, order, k = Spread(rank), fields.order(rank), _k_dimension(operand, rank)
    sizes = fields.powers("sizePerThread", rank)
    spread.repeat(spread.register, [shape[each] if each == k else n for each, n in enumerate(sizes)], order)
    spread.repeat(spread.lane, fields.powers("threadsPerWarp", rank), order, k)
    spread.repeat(spread.warp, fields.powers("warpsPerCTA", rank), order, k)
    spread.fill(shape, order)
    return spread if operand else spread.without_repeated_registers()


def _nvidia_mma(fields: Fields, shape: Shape, operand: Operand | None) -> Spread:
    rank, hopper = _matrix_rank(fields, shape), fields.choice("versionMajor", (2, 3)) == 3
    fields.choice("versionMinor", (0, 1))
    instruction = fields.powers("instrShape", 3 if hopper else rank)
    rows, columns = instruction[:2] if hopper else instruction[-2:]
    if hopper and (rank != 2 or rows != 16 or not 8 <= columns <= 256 or (operand and operand.index)):
        raise LayoutError("nvidia_mma of version 3 has rank 2, an instrShape of [16, N, K], and only operand 0")
    if not hopper and instruction not in ((1,) * (rank - 2) + (each, 8) for each in (8, 16)):
        raise fields.refusal("instrShape", "[16, 8] or [8, 8], after a 1 for a batch")
    if operand:
        rows, columns = 8 if operand.index else rows, rows // 2 * operand.pack
    fragment = quad_fragment(rows, columns, operand.pack if operand else 2)
    spread = Spread.of(fragment, (rows, columns), rank, bool(operand and operand.index))
    warps = fields.powers("warpsPerCTA", rank)
    spread.repeat(spread.warp, warps, range(rank) if hopper else _row_major(rank), _k_dimension(operand, rank))
    return spread.fill(shape, _k_first(operand, rank))


def _amd_fragment(
    side: int, lanes: int, sums_pack: int, rank: int, transposed: bool, operand: Operand | None
) -> Spread:
    if operand is None:
        return Spread.of(column_fragment(side, sums_pack, lanes), (side, side), rank, transposed)
    tile = side, operand.pack * lanes // side
    return Spread.of(row_fragment(*tile, operand.pack, lanes), tile, rank, operand.index == 1)


def _amd_mfma(fields: Fields, shape: Shape, operand: Operand | None) -> Spread:
    rank, k = _matrix_rank(fields, shape), _k_dimension(operand, len(shape))
    fields.choice("version", (1, 2, 3, 4))
    side, columns, _ = fields.powers("instrShape", 3)
    if side != columns or side not in (16, 32):
        raise fields.refusal("instrShape", "[16, 16, K] or [32, 32, K]")
    sums_pack = 1 if fields.choice("elementBitWidth", (32, 64), 32) == 64 else 4
    spread = _amd_fragment(side, 64, sums_pack, rank, fields.flag("isTransposed"), operand)
    tiles, warps = fields.powers("tilesPerWarp", rank, (1,) * rank), fields.powers("warpsPerCTA", rank)
    if k is not None:
        spread.reach(k, shape[k])
    for dimension in _row_major(rank):  # A warp's own tiles lie side by side, and then come the other warps'.
        spread.repeat(spread.register, tiles, [dimension] * (dimension != k))
        spread.repeat(spread.warp, warps, [dimension], k)
        if dimension == rank - 1 and k is None:
            spread.reach(dimension, shape[-1])
    return spread.fill(shape, _k_first(operand, rank))


def _amd_wmma(fields: Fields, shape: Shape, operand: Operand | None) -> Spread:
    rank, version, k = (
        _matrix_rank(fields, shape),
        fields.choice("version", (1, 2, 3)),
        _k_dimension(operand, len(shape)),
    )
    if (instruction := fields.powers("instrShape", 3, (16, 16, 16)))[:2] != (16, 16):
        raise fields.refusal("instrShape", "[16, 16, K]")
    fields.choice("rank", (rank,), rank)
    spread = _amd_fragment(16, 32, 1 if version == 1 else 8, rank, fields.flag("isTranspose", False), operand)
    if k is not None:
        spread.reach(k, instruction[2])
    if version == 1 and operand:  # Both halves of the wave hold the same.
        spread.lane[-1] = (0,) * rank
    tiles, steps = fields.nested("ctaLayout"), [spread.extent(each) * (each != k) for each in range(rank)]
    warps, registers = (
        [tuple(map(mul, point, steps)) for point in tiles.bases(name, rank, ())] for name in ("warp", "register")
    )
    spread.warp += warps
    spread.register += filter(any, registers)
    tiles.finish()
    return spread.fill(shape, _k_first(operand, rank))


def _linear(fields: Fields, shape: Shape) -> Spread:
    spread = Spread(len(shape), *(fields.bases(name, len(shape)) for name in ("lane", "warp", "register")))
    check_limit(len(spread.lane + spread.warp + spread.register), MAX_DEPTH, "bases in a linear layout")
    # It repeats in the order in which its registers step, and loses those that step past the shape.
    order = [dimension for point in spread.register for dimension, step in enumerate(point) if step]
    inside = [all(map(lt, point, shape)) for point in spread.register]
    spread.fill(shape, order + _row_major(len(shape)))
    spread.register[: len(inside)] = compress(spread.register, inside)
    return spread


def _slice(fields: Fields, shape: Shape) -> Spread:
    check_limit(len(shape), MAX_DEPTH, "dimensions")
    gone = fields.choice("dim", tuple(range(len(shape) + 1)))
    whole = spread_of(fields.nested("parent"), (*shape[:gone], 1, *shape[gone:]))
    parts = ([point[:gone] + point[gone + 1 :] for point in part] for part in (whole.lane, whole.warp, whole.register))
    return Spread(len(shape), *parts).without_repeated_registers()


def _dot_op(fields: Fields, shape: Shape) -> Spread:
    parent = fields.nested("parent")
    if parent.kind not in _PARENTS:
        raise LayoutError(f"a dot_op's parent must be {' or '.join(_PARENTS)}, not {parent.kind}")
    _matrix_rank(fields, shape)
    pack = fields.choice("kWidth", (0,), 0) if parent.kind == "blocked" else fields.power("kWidth")
    spread = _PARENTS[parent.kind](parent, shape, Operand(fields.choice("opIdx", (0, 1)), pack))
    parent.finish()
    return spread


_PARENTS = {"blocked": _blocked, "nvidia_mma": _nvidia_mma, "amd_mfma": _amd_mfma, "amd_wmma": _amd_wmma}
_OTHERS: dict[str, Callable[[Fields, Shape], Spread]] = {"slice": _slice, "linear": _linear, "dot_op": _dot_op}
DISTRIBUTED = (*_PARENTS, *_OTHERS)


def spread_of(fields: Fields, shape: Shape) -> Spread:
    """How a distributed attribute spreads a tensor of `shape`."""
    if fields.kind not in DISTRIBUTED:
        raise LayoutError(f"{fields.kind} is not a known distributed layout; those are {', '.join(DISTRIBUTED)}")
    spread = (
        _PARENTS[fields.kind](fields, shape, None) if fields.kind in _PARENTS else _OTHERS[fields.kind](fields, shape)
    )
    fields.finish()
    return spread
