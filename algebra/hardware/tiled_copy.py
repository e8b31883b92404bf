"""A copy atom repeated over the threads of a block, and over a tile."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from shapestride.layout.aliases import Mode, ShapeLike
from shapestride.layout.composed import as_arranged
from shapestride.layout.core import A, Arranged, Layout, leaf_modes, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call, wrong_type
from shapestride.layout.flat import unzip
from shapestride.layout.modes import make_identity_layout, make_layout, mode_sizes
from shapestride.layout.nested import as_choice, text, weights_of

from ..compose import composition
from ..dealing import Thread, make_layout_tv, shares
from ..divides import zipped_divide
from ..inverses import right_inverse
from ..merging import coalesce
from .copy_atoms import CopyAtom, copy_atom, element_bits_in

SIDES = ("src", "dst")


@dataclass(frozen=True)
class TiledCopy(Displayed):
    """`tv` maps (thread, value) to a column-major index in a tile of shape `tiler`, as the registers hold it.

    `src` and `dst` are the same for the addresses that each thread gives. They differ for ldmatrix and its kin.
    """

    atom: CopyAtom
    tiler: tuple[int, ...]
    tv: Layout
    families: tuple[str, ...] = field(default=(), repr=False)  # Those of the MMA that it was made for.

    def __post_init__(self) -> None:
        for what, has, needs in zip(("threads", "values"), mode_sizes(self.tv), mode_sizes(self.atom.ref)):
            if has % needs:
                raise LayoutError(f"one {self.atom.name} takes {needs} {what}, which does not divide the {has} here")

    @property
    def threads(self) -> int:
        return int(size_of(self.tv[0]))

    @cached_property
    def src(self) -> Layout:
        return self._addressed(self.atom.src)

    @cached_property
    def dst(self) -> Layout:
        return self._addressed(self.atom.dst)

    def _addressed(self, side: Layout) -> Layout:
        one, rest = zipped_divide(self.tv, mode_sizes(self.atom.ref))
        lanes, values = composition(one, composition(right_inverse(self.atom.ref), side))
        return make_layout(coalesce(make_layout(lanes, rest[0])), make_layout(coalesce(values), coalesce(rest[1])))

    @reports_call
    def partition(self, side: str, tensor: Arranged, thread: Thread = None) -> Any:
        """A thread's part of a tensor, like CuTe's `partition_S`: a Tensor, or (layout, offset).

        Its modes are (values, tiles along each mode of the tiler, any further modes).

        Args:
            side: "src" or "dst".
            tensor: A layout or Tensor whose first modes are multiples of the tiler.
            thread: The thread's number, a symbol or its name. With None the result has the threads as a first mode.
        """
        return shares(tensor, self.tiler, getattr(self, as_choice(side, "the side", SIDES)), thread)

    @reports_call
    def retile(self, registers: A) -> A:
        """An MMA's register fragment, with the modes that `partition` gives, like CuTe's `retile_D`.

        Args:
            registers: A layout or Tensor with the modes of `TiledMma.registers`.
        """
        sizes, values = mode_sizes(as_arranged(registers)), self.tv[1]
        if len(sizes) <= len(self.tiler) or not sizes[0] or size_of(values) % sizes[0]:
            raise LayoutError(
                f"the registers {text(sizes)} do not start with a divisor of the {size_of(values)} values"
            )
        # Each further value is the next register along the mode of the tile in which it steps.
        weights, taken = weights_of(sizes), [1] * len(sizes)
        steps: list[Mode] = [(sizes[0], 1)]
        repeats = composition(make_identity_layout(self.tiler), zipped_divide(values, sizes[0])[1])
        for extent, step in (mode for mode in leaf_modes(repeats) if mode[0] != 1):
            mode = 1 + next(number for number, each in enumerate(repeats.result(step)) if each)
            steps.append((extent, weights[mode] * taken[mode]))
            taken[mode] *= extent
        if any(size % count for size, count in zip(sizes, taken)):
            raise LayoutError(f"the registers {text(sizes)} are not whole tiles of {text((sizes[0], *taken[1:]))}")
        first = zipped_divide(Layout(*unzip(steps)), size_of(self.atom.ref[1]))
        rests = (
            Layout(size // count, weight * count * (size != count))
            for size, count, weight in zip(sizes, taken, weights)
        )
        return composition(registers, make_layout(coalesce(first, (1, 1)), *list(rests)[1:]))


def sized(atom: CopyAtom | str, element_bytes: float | None) -> CopyAtom:
    """The atom, for elements of a size that its name or `element_bytes` must give."""
    if isinstance(atom, CopyAtom):
        return atom if element_bytes is None else atom.for_elements(element_bytes)
    if not isinstance(atom, str):
        raise wrong_type("the atom", "a CopyAtom or its name", atom)
    if element_bytes is None and element_bits_in(atom) is None:
        raise LayoutError("give element_bytes, or the atom with its element type, as in Copy_Atom<DefaultCopy, half_t>")
    return copy_atom(atom, element_bytes)


@reports_call
def tile_copy(
    atom: CopyAtom | str,
    threads: Layout | ShapeLike,
    values: Layout | ShapeLike = 1,
    element_bytes: float | None = None,
) -> TiledCopy:
    """`atom` over a block in which each of `threads` moves a patch of `values`, like CuTe's `make_tiled_copy`.

    Args:
        atom: A CopyAtom or its name.
        threads: A layout from the position of a patch to its thread. A shape is column-major.
        values: A layout from a position in the patch to its value.
        element_bytes: The size of an element, unless the atom gives it.

    >>> copy = tile_copy("SM80_CP_ASYNC_CACHEALWAYS<uint128_t>", Layout((16, 8), (8, 1)), (1, 8), 2)
    >>> copy.tiler, copy.partition("src", row_major((128, 64)), 9)
    ((16, 64), (((8,1),8,1):((1,0),1024,0), 72))
    """
    tiler, tv = make_layout_tv(*(each if isinstance(each, Layout) else Layout(each) for each in (threads, values)))
    return TiledCopy(sized(atom, element_bytes), tiler, tv)
