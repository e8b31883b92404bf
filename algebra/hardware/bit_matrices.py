"""Power-of-two layouts as matrices over GF(2), the form of Triton's linear layouts.

index bit   0   1   2   3          Sw<2,0,2> o 0 o (4,4):(4,1)
offset      5  10   1   2          index 0b0110 has offset 10 ^ 1 = 11
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TypeAlias

from shapestride.layout.aliases import ShapeLike
from shapestride.layout.composed import AnyLayout, ComposedLayout, as_concrete
from shapestride.layout.coordinates import idx2crd
from shapestride.layout.core import Layout
from shapestride.layout.errors import LayoutError, brief, reports_call, wrong_type
from shapestride.layout.limits import check_limit
from shapestride.layout.modes import make_layout, mode_sizes
from shapestride.layout.nested import as_integer
from shapestride.layout.swizzle import Swizzle, log2, period_of

from ..merging import coalesce
from ..predicates import is_bit_linear

Bases: TypeAlias = Sequence[int | Sequence[int]]  # For each bit of a mode, an offset or a coordinate.

_MAX_BITS = 128
# The names that make up each mode, from the one that runs fastest.
_NAMED_MODES = [[["lane", "warp", "block"], ["register"]], [["offset", "block"]], [["thread"], ["value"]]]


@dataclass(frozen=True)
class BitMatrix:
    """`bases[mode][bit]` is the offset of that bit of that mode. A coordinate's is the XOR over its bits."""

    bases: tuple[tuple[int, ...], ...]

    @property
    def rows(self) -> list[list[int]]:
        """The matrix of zeros and ones, with a row for each bit of the offset and a column for each of the index."""
        columns = [basis for mode in self.bases for basis in mode]
        return [[column >> bit & 1 for column in columns] for bit in range(max(columns, default=0).bit_length())]

    def coordinates(self, shape: ShapeLike) -> list[list[list[int]]]:
        """The bases as Triton lists them: as coordinates, where offsets are column-major indices in `shape`.

        Args:
            shape: The shape of the tile, in powers of two.
        """
        sizes = _power_shape(shape)
        return [[list(idx2crd(basis, sizes)) for basis in mode] for mode in self.bases]


def _power_shape(shape: ShapeLike) -> tuple[int, ...]:
    return tuple(1 << log2(size, "each extent") for size in mode_sizes(Layout(shape)))


@reports_call
def to_bit_matrix(layout: AnyLayout | Swizzle) -> BitMatrix:
    """The bit matrix of a layout or a swizzle. One whose modes add with a carry has none, and is refused.

    Args:
        layout: A swizzle, or a layout whose extents are powers of two.

    >>> to_bit_matrix(composition(Swizzle(2, 0, 2), Layout((4, 4), (4, 1))))
    BitMatrix(bases=((5, 10), (1, 2)))
    """
    if isinstance(layout, Swizzle):
        layout = ComposedLayout(layout, 0, Layout(period_of(layout)))
    counts = [log2(size, "the size of each mode") for size in mode_sizes(as_concrete(layout))]
    if not is_bit_linear(layout):
        raise LayoutError(
            "the offsets are not linear in the bits: strides share a bit or are negative, or an offset is added"
        )
    offsets = (layout.at(1 << bit) for bit in range(sum(counts)))
    return BitMatrix(tuple(tuple(next(offsets) for _ in range(count)) for count in counts))


@reports_call
def from_bit_matrix(
    matrix: BitMatrix | Sequence[Bases] | Mapping[str, Bases], shape: ShapeLike | None = None
) -> AnyLayout:
    """The layout, under as many swizzles as it takes, of a BitMatrix or of its bases, as a list or dict by mode.

    With `shape`, each basis is a coordinate in it, as in Triton. A dict with Triton's names, in any order, gives a
    (thread, value) layout: `lane`, `warp` and `block` make the thread, and `register` the value.

    Args:
        matrix: For each mode, the offset of each of its bits.
        shape: The shape whose coordinates the bases are, if they are coordinates.

    >>> from_bit_matrix([[5, 10], [1, 2]])
    Sw<2,0,2> o 0 o (4,4):(4,1)
    """
    modes = matrix.bases if isinstance(matrix, BitMatrix) else matrix
    modes = list(modes.values()) if isinstance(modes, Mapping) else modes
    if not isinstance(modes, (list, tuple)) or not all(isinstance(mode, (list, tuple)) for mode in modes):
        raise wrong_type("the matrix", "a BitMatrix, or a list of bases for each mode", matrix)
    modes = _by_names(matrix) if isinstance(matrix, Mapping) else modes
    bases = [basis for mode in modes for basis in mode]
    bases = bases if shape is None else list(map(Layout(_power_shape(shape)), bases))
    columns = [as_integer(basis, "each basis", 0) for basis in bases]
    width = max(columns, default=0).bit_length()
    check_limit(max(width, len(columns)), _MAX_BITS, "bits in a bit matrix")
    swizzles = _untangle(columns, width)
    strides = iter(columns)
    layout: AnyLayout = make_layout(
        *(coalesce(Layout((2,) * len(mode), [next(strides) for _ in mode])) for mode in modes)
    )
    for swizzle in reversed(swizzles):
        layout = ComposedLayout(swizzle, 0, layout)
    return (
        layout if max(columns, default=0) >> width == 0 else ComposedLayout(Layout((1 << width, 1), (1, 0)), 0, layout)
    )


def _by_names(matrix: Mapping[str, Bases]) -> list[Bases]:
    """The bases of each mode: in the order that known names imply, and otherwise in the dict's own."""
    for modes in _NAMED_MODES:
        if matrix and set(matrix) <= {name for mode in modes for name in mode}:
            return [[basis for name in mode for basis in matrix.get(name, ())] for mode in modes]
    if {"register", "lane", "warp"} & {str(name).lower().removesuffix("s") for name in matrix}:
        raise LayoutError(f"Triton's names are register, lane, warp and block, but these are {brief(list(matrix))}")
    return list(matrix.values())


def _untangle(columns: list[int], width: int) -> list[Swizzle]:
    """The swizzles that change `columns`, in place, until no two share a bit. Those columns are then plain strides.

    This is Gaussian elimination over bits. Each step XORs one bit into another, which is a swizzle and so its own
    inverse. A column that is the XOR of others would vanish, so it first gets a bit of its own above `width`. The
    caller drops those bits again.
    """
    swizzles: list[Swizzle] = []
    pivots = 0
    for position in sorted(
        range(len(columns)), key=lambda position: (columns[position].bit_count(), columns[position])
    ):
        if sum(columns) == reduce(or_, columns):
            break
        if columns[position] and not columns[position] & ~pivots:
            columns[position] |= 1 << max(width, pivots.bit_length())
        source = (columns[position] & ~pivots).bit_length() - 1
        for target in range(columns[position].bit_length()):
            if target != source and columns[position] >> target & 1:
                step = Swizzle(1, min(source, target), source - target)
                columns[:] = map(step.at, columns)
                last = swizzles[-1] if swizzles else None
                if (
                    last
                    and last.shift == step.shift
                    and last.base + last.bits == step.base
                    and last.bits < abs(last.shift)
                ):
                    swizzles[-1] = Swizzle(last.bits + 1, last.base, last.shift)
                else:
                    swizzles.append(step)
        pivots |= columns[position]
    return swizzles
