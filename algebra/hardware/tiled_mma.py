"""An MMA atom repeated over warps and over a block tile."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from shapestride.layout.aliases import ShapeLike
from shapestride.layout.coordinates import natural_coordinate
from shapestride.layout.core import Arranged, Layout, size_of
from shapestride.layout.errors import LayoutError, LayoutIndexError, brief, reports_call, wrong_type
from shapestride.layout.modes import make_layout, mode_sizes
from shapestride.layout.nested import as_integer, text

from ..compose import composition
from ..dealing import Thread, shares
from ..divides import zipped_divide
from ..gaps import complement
from ..inverses import right_inverse
from ..likeness import make_layout_like
from ..predicates import is_bijective, is_injective
from ..products import logical_product
from ..tiler import Tiler, as_tiler
from .copy_atoms import CopyAtom
from .mma_atoms import OPERAND_MODES, Fragments, MmaAtom, as_operand, mma_atom
from .tiled_copy import TiledCopy, sized


@dataclass(frozen=True)
class TiledMma(Fragments):
    """Threads are numbered as in the block. Values are (within the atom, repeats down, repeats across).

    `thr_layout` gives the thread for (a thread of the atom, its place along M, along N, along K).
    """

    atom: MmaAtom = field(repr=False)
    thr_layout: Layout = field(repr=False)

    @property
    def threads(self) -> int:
        return int(size_of(self.thr_layout))

    @reports_call
    def fragment(self, operand: str, thread: int) -> list[tuple[int, int]]:
        """The coordinates in the tile of "a", "b" or "c" that a thread holds, in the order of its registers.

        Args:
            operand: "a", "b" or "c".
            thread: The thread's number in the block.
        """
        tile = self.tile(as_operand(operand))
        indices, first = self.partition(operand, Layout(tile), as_integer(thread, "the thread"))
        return [natural_coordinate(first + indices(value), tile) for value in range(size_of(indices))]

    @reports_call
    def partition(self, operand: str, tile: Arranged, thread: Thread = None) -> Any:
        """A thread's part of an operand in memory, like CuTe's `partition_A`: a Tensor, or (layout, offset).

        Its modes are (the atom's values, repeats down, repeats across, any further modes).

        Args:
            operand: "a", "b" or "c".
            tile: A layout or Tensor whose first two modes are multiples of the operand's tile.
            thread: The thread's number, a symbol or its name. With None the result has the threads as a first mode.
        """
        tv = getattr(self, operand := as_operand(operand))
        result = shares(tile, self.tile(operand), tv, thread, repeats=True)
        if size_of(tv[0]) != self.threads and isinstance(thread, int) and thread not in self.thr_layout.offsets():
            raise LayoutIndexError(f"thread {thread} has no part in this MMA, whose threads are {self.thr_layout}")
        return result

    @reports_call
    def registers(self, operand: str, tile: Arranged | ShapeLike) -> Layout:
        """The layout of the registers for a thread's part of an operand, like CuTe's `partition_fragment_A`.

        The atom's values come first. For "a" and "b" the other modes follow their order in memory.

        Args:
            operand: "a", "b" or "c".
            tile: As for `partition`, or a shape.
        """
        if self.atom.reads_memory(operand := as_operand(operand)):
            raise LayoutError(f"{self.name} has its {operand.upper()} operand in memory, and not in registers")
        part = self.partition(operand, tile.core if isinstance(tile, Arranged) else Layout(tile))
        _, values, *rest = (part if isinstance(part, Layout) else Layout(part.shape)).core
        if operand == "c" or part.paths:
            return Layout(make_layout(values, *rest)._shape)
        order = make_layout_like(make_layout(*rest))
        return make_layout(Layout(values._shape), *composition(Layout(size_of(order), size_of(values)), order))

    @reports_call
    def copy(self, operand: str, atom: CopyAtom | str, element_bytes: float | None = None) -> TiledCopy:
        """The tiled copy between memory and this MMA's registers, like CuTe's `make_tiled_copy_A`.

        Args:
            operand: "a", "b" or "c".
            atom: A CopyAtom or its name.
            element_bytes: The size of an element, unless the atom gives it.
        """
        operand = as_operand(operand)
        copy = sized(atom, element_bytes)
        if self.atom.families and copy.rows:
            raise LayoutError(f"{copy.name} is NVIDIA's, and {self.name} is AMD's")
        return TiledCopy(copy, self.tile(operand), getattr(self, operand), self.atom.families)


@reports_call
def tile_mma(atom: MmaAtom | str, warps: Layout | ShapeLike = (1, 1, 1), tile: Tiler = None) -> TiledMma:
    """`atom` repeated over `warps`, a shape or layout of atoms in (M, N, K), and then over the block `tile`.

    Args:
        atom: An MmaAtom or its name.
        warps: How many atoms run side by side along M, N and K, or a layout that numbers them.
        tile: For each of M, N and K: an extent; a layout, which also permutes the mode; or None for what the warps
            cover at once.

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
    for count in mode_sizes(placement):
        as_integer(count, "each count of warps", 1)
    lanes, atoms = logical_product(atom.thr_id, placement)
    return with_threads(atom, make_layout(lanes, *atoms), tile)


def with_threads(atom: MmaAtom, thr_layout: Layout, tile: Tiler) -> TiledMma:
    """`tile_mma`, given the whole numbering of the threads, as CuTe prints it."""
    if len(thr_layout) != 4 or size_of(thr_layout[0]) != size_of(atom.thr_id) or not is_injective(thr_layout):
        raise LayoutError(f"the threads {thr_layout} collide, or are not the atom's along M, N and K")
    counts = mode_sizes(thr_layout)[1:]
    orders = _permutations(tile, tuple(count * extent for count, extent in zip(counts, atom.shape_mnk)))
    whole = size_of(orders[0]), size_of(orders[1]), size_of(orders[2])
    idle = complement(thr_layout)  # SM70 atoms fill a warp only in fours.
    numbering = make_layout(thr_layout, idle)
    if not is_bijective(numbering):
        raise LayoutError(f"the threads {thr_layout} leave uneven gaps")

    def operand_layout(operand: str, modes: tuple[int, int]) -> Layout:
        permuted = composition(Layout([whole[mode] for mode in modes]), [orders[mode] for mode in modes])
        one, rest = zipped_divide(permuted, atom.tile(operand))
        lanes, values = composition(one, getattr(atom, operand))
        across, repeats = zipped_divide(rest, [counts[mode] for mode in modes])
        by_warp = [across[modes.index(mode)] if mode in modes else Layout(counts[mode], 0) for mode in range(3)]
        threads = composition(make_layout(lanes, *by_warp, Layout(size_of(idle), 0)), right_inverse(numbering))
        return make_layout(threads, make_layout(values, *repeats))

    a, b, c = (operand_layout(*item) for item in OPERAND_MODES.items())
    return TiledMma(atom.name, whole, a, b, c, atom, thr_layout)


def _permutations(tile: Tiler, step: tuple[int, ...]) -> list[Layout]:
    """For each of M, N and K, the order in which the atoms take its indices."""
    entries = (None,) * 3 if tile is None else as_tiler(tile)
    if isinstance(entries, tuple) and len(entries) == 3:
        filled = (extent if entry is None else entry for entry, extent in zip(entries, step))
        orders = [each if isinstance(each, Layout) else Layout(each) for each in filled]  # type: ignore[arg-type]
        sizes = [as_integer(size_of(order), "each extent of the tile", 1) for order in orders]
        if not any(size % extent for size, extent in zip(sizes, step)):
            if wrong := [order for order in orders if not is_bijective(order)]:
                raise LayoutError(f"{wrong[0]} is no permutation, as it does not give each index once")
            return orders
    raise LayoutError(f"the tile {brief(entries)} must be an (M,N,K) that is a multiple of {text(step)}")
