"""An MMA atom repeated over warps and over a block tile."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from shapestride.layout.aliases import ShapeLike
from shapestride.layout.composed import own_layout, selected_by
from shapestride.layout.coordinates import natural_coordinate, slice_of
from shapestride.layout.core import Arranged, Layout, size_of
from shapestride.layout.errors import LayoutError, reports_call, wrong_type
from shapestride.layout.modes import make_layout, mode_sizes
from shapestride.layout.nested import as_choice, as_integer, as_shape, text, top_modes

from ..compose import composition
from ..divides import zipped_divide
from ..inverses import right_inverse
from ..predicates import is_bijective
from ..products import logical_product
from .mma_atoms import OPERAND_MODES, Fragments, MmaAtom, mma_atom


@dataclass(frozen=True)
class TiledMma(Fragments):
    """Threads are numbered as in the block. Values are (within the atom, repeats down, repeats across)."""

    @property
    def threads(self) -> int:
        return int(mode_sizes(self.c)[0])

    @reports_call
    def fragment(self, operand: str, thread: int) -> list[tuple[int, int]]:
        """The coordinates in the tile of "a", "b" or "c" that a thread holds, in the order of its registers.

        Args:
            operand: "a", "b" or "c".
            thread: The thread's number in the block.
        """
        indices, first = self.partition(operand, Layout(self.tile(_operand(operand))), thread)
        return [
            natural_coordinate(first + indices(value), self.tile(operand.lower())) for value in range(size_of(indices))
        ]

    @reports_call
    def partition(self, operand: str, tile: Arranged, thread: int) -> Any:
        """A thread's fragment of a tile in memory, like CuTe's `partition_A`: a Tensor, or (layout, offset).

        Args:
            operand: "a", "b" or "c".
            tile: A layout or Tensor with the shape of the operand's tile.
            thread: The thread's number in the block.
        """
        operand = _operand(operand)
        layout = own_layout(tile)
        if mode_sizes(layout) != self.tile(operand):
            raise LayoutError(
                f"the tile of {operand} has the shape {text(self.tile(operand))}, not {text(layout.shape)}"
            )
        tv, key = getattr(self, operand), (as_integer(thread, "the thread"), (None, None, None))
        try:
            shares = composition(tile, tv)
        except LayoutError:  # The fragment is then no plain layout, but it is still exact.
            shares = selected_by(tile, tv)
        return slice_of(shares, key)


def _operand(name: object) -> str:
    return as_choice(name.lower() if isinstance(name, str) else name, "the operand", OPERAND_MODES)


@reports_call
def tile_mma(atom: MmaAtom | str, warps: Layout | ShapeLike = (1, 1, 1), tile: ShapeLike | None = None) -> TiledMma:
    """`atom` repeated over `warps`, a shape or layout of atoms in (M, N, K), and then over the block `tile`.

    Args:
        atom: An MmaAtom or its name.
        warps: How many atoms run side by side along M, N and K, or a layout that numbers them.
        tile: The block's (M, N, K). By default it is what the warps cover at once.

    >>> mma = tile_mma("SM80_16x8x16_F32F16F16F32_TN", (2, 2), (32, 32, 16))
    >>> mma.threads, mma.fragment("c", 33)
    (128, [(16, 2), (16, 3), (24, 2), (24, 3), (16, 18), (16, 19), (24, 18), (24, 19)])
    """
    atom = mma_atom(atom) if isinstance(atom, str) else atom
    if not isinstance(atom, MmaAtom):
        raise wrong_type("the atom", "an MmaAtom or its name", atom)
    given = warps if isinstance(warps, Layout) else Layout(warps)
    if len(given) > 3:
        raise LayoutError(f"the warps {given} have more modes than M, N and K")
    placement = make_layout(*given, *[Layout(1)] * (3 - len(given)))
    counts = [as_integer(count, "each count of warps", 1) for count in mode_sizes(placement)]
    step = tuple(count * extent for count, extent in zip(counts, atom.shape_mnk))
    whole = (
        step if tile is None else tuple(as_integer(n, "each extent of the tile", 1) for n in top_modes(as_shape(tile)))
    )
    if len(whole) != 3 or any(extent % part for extent, part in zip(whole, step)):
        raise LayoutError(f"the tile {text(whole)} must be an (M,N,K) that is a multiple of {text(step)}")
    numbering = logical_product(atom.thr_id, placement)
    if not is_bijective(numbering):
        raise LayoutError(f"the threads {numbering} leave gaps or collide; SM70 atoms fill a warp in fours")

    def operand_layout(operand: str, modes: tuple[int, int]) -> Layout:
        one, rest = zipped_divide(Layout([whole[mode] for mode in modes]), atom.tile(operand))
        lanes, values = composition(one, getattr(atom, operand))
        across, repeats = zipped_divide(rest, [counts[mode] for mode in modes])
        by_warp = [across[modes.index(mode)] if mode in modes else Layout(counts[mode], 0) for mode in range(3)]
        threads = composition(make_layout(lanes, *by_warp), right_inverse(numbering))
        return make_layout(threads, make_layout(values, *repeats))

    return TiledMma(
        atom.name, (whole[0], whole[1], whole[2]), *(operand_layout(*item) for item in OPERAND_MODES.items())
    )
