"""From an access, however it is given, to the vector that each lane asks for in each instruction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from shapestride.layout.composed import AnyLayout, as_concrete, own_layout
from shapestride.layout.core import Arranged, BaseLayout, Layout, size_of
from shapestride.layout.errors import LayoutError, wrong_type
from shapestride.layout.extent import cosize
from shapestride.layout.limits import MAX_POINTS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.swizzle import bits_of

from ..compose import composition
from ..dealing import shares
from .copy_atoms import CopyAtom
from .mma_atoms import MmaAtom, as_operand
from .tiled_copy import TiledCopy
from .tiled_mma import TiledMma, tile_mma

Integers = NDArray[np.int64]


@runtime_checkable
class Partitioned(Protocol):
    """A thread partition."""

    layout: AnyLayout
    tile: tuple[int, ...]
    tv: Layout
    vector: int


@dataclass(unsafe_hash=True)
class Vectorised:
    """Threads that move their values of a tile in the widest vectors that they can, of at most `vector` elements."""

    layout: AnyLayout
    tile: tuple[int, ...]
    tv: Layout
    vector: int


Access: TypeAlias = AnyLayout | CopyAtom | TiledCopy | Partitioned | tuple[TiledMma | MmaAtom, str]


class Vectors(NamedTuple):
    """The first element of each thread's vector, with a row for each instruction.

    With `rows`, only that many lanes of a warp give addresses, as for ldmatrix. `writes` is None if it is not known.
    `families` are the architectures that its instruction is made for, where "sm" is all of NVIDIA's, or else empty.
    """

    starts: Integers
    length: int
    element_bits: int
    rows: int | None = None
    writes: bool | None = None
    families: tuple[str, ...] = ()

    @property
    def bytes(self) -> int:
        return -(-self.length * self.element_bits // 8)

    def by_warp(self, lanes: int) -> Integers:
        """The thread in each lane, with a row for each warp of each instruction. The last fills a short warp."""
        instructions, count = self.starts.shape
        firsts, within = np.arange(0, count, lanes)[:, None], np.minimum(np.arange(lanes), (self.rows or lanes) - 1)
        return np.tile(np.minimum(firsts + within, count - 1), (instructions, 1))

    def addresses(self, lanes: int) -> Integers:
        """The byte address in each lane, with the rows of `by_warp`."""
        threads = self.by_warp(lanes)
        starts = np.take_along_axis(self.starts, threads.reshape(len(self.starts), -1), axis=1)
        return starts.reshape(threads.shape) * self.element_bits // 8


def vectors_of(access: Access, element_bytes: float | None, memory: Arranged | None, widest: int = 16) -> Vectors:
    """The vectors of an access, of at most `widest` bytes, or a refusal that says why the hardware has no such."""
    bits = _element_bits(access, element_bytes, memory)
    if isinstance(access, BaseLayout):
        if memory is not None:
            raise LayoutError("a layout already gives offsets, so memory= has no effect; compose the two")
        threads, length = (*mode_sizes(as_concrete(access, "the access")), 1, 1)[:2]
        if length * bits > 8 * widest or length * bits & (length * bits - 1):
            sizes = ", ".join(str(1 << n) for n in range(widest.bit_length() - 1))
            raise LayoutError(
                f"a thread's {length} values of {bits / 8:g} bytes are {length * bits / 8:g} bytes, but one load or "
                f"store is {sizes} or {widest}; put further instructions in a third mode"
            )
        return Vectors(_starts(_offsets(access, threads, bits), length, bits), length, bits)
    if isinstance(access, CopyAtom):
        memory = Layout(cosize(access.ref)) if memory is None else memory
        access = TiledCopy(access, (cosize(access.ref),), access.ref)
    if isinstance(access, TiledCopy):
        atom = access.atom
        side = "dst" if atom.src == atom.ref != atom.dst else "src"
        offsets = _in_memory(memory, access.tiler, getattr(access, side), bits)
        length = size_of(getattr(atom, side)[1]) if not atom.widest else _widest(offsets, atom.widest // bits)
        if length * bits > 8 * widest:
            raise LayoutError(f"{atom.name} moves {length * bits // 8} bytes at once, and this memory {widest} at most")
        maker = ("sm",) if atom.rows or atom.writes_shared else access.families
        return Vectors(_starts(offsets, length, bits), length, bits, atom.rows, atom.writes_shared, maker)
    most = 8 * min(widest, 16) // bits
    families: tuple[str, ...] = ()
    if isinstance(access, Partitioned):
        memory = composition(access.layout, access.tile) if memory is None else memory
        offsets, most = _in_memory(memory, access.tile, access.tv, bits), min(most, access.vector)
    else:
        mma, operand = _operand(access)
        offsets = _in_memory(memory, mma.tile(operand), getattr(mma, operand), bits)
        families = mma.atom.families
    # A thread may take its values in any order, as long as all take the same.
    offsets = max(offsets, offsets[np.argsort(offsets[:, 0], kind="stable")], key=lambda each: _widest(each, most))
    return Vectors(_starts(offsets, length := _widest(offsets, most), bits), length, bits, families=families)


def _operand(access: object) -> tuple[TiledMma, str]:
    if not isinstance(access, tuple) or len(access) != 2 or not isinstance(access[0], (TiledMma, MmaAtom)):
        raise wrong_type("the access", 'a layout, a tiled copy, a thread partition, or (mma, "a")', access)
    mma, operand = access[0] if isinstance(access[0], TiledMma) else tile_mma(access[0]), as_operand(access[1])
    if mma.atom.reads_memory(operand):
        raise LayoutError(f"{mma.name} reads that operand itself, so no thread loads it; see smem_descriptor")
    return mma, operand


def _element_bits(access: Access, element_bytes: float | None, memory: Arranged | None) -> int:
    atom = access.atom if isinstance(access, TiledCopy) else access
    widths = {atom.element_bits} if isinstance(atom, CopyAtom) else set()
    widths |= set() if element_bytes is None else {bits_of(element_bytes)}
    widths = widths or ({8 * memory.dtype.itemsize} if hasattr(memory, "dtype") else set())  # type: ignore[union-attr]
    if len(widths) != 1:
        raise LayoutError("element_bytes differs from the copy's own" if widths else "element_bytes is needed")
    return widths.pop()


def _in_memory(memory: Arranged | None, tiler: tuple[int, ...], tv: Layout, bits: int) -> Integers:
    if memory is None:
        raise LayoutError("memory= is needed: the layout of the tile that the threads read or write")
    layout = as_concrete(own_layout(memory), "the memory")
    first = 0 if isinstance(memory, BaseLayout) else memory.offset  # type: ignore[attr-defined]
    return _offsets(shares(layout, tiler, tv, None), size_of(tv[0]), bits) + first


def _offsets(layout: AnyLayout, threads: int, bits: int) -> Integers:
    """A row for each value, with a column for each thread."""
    if not size_of(layout):
        raise LayoutError("the access is empty")
    check_limit(size_of(layout), MAX_POINTS, "elements in an access")
    offsets = layout.offsets().reshape(-1, threads)
    check_limit(int(abs(offsets).max()) * bits, 2**62, "bits of address")
    return offsets


def _faults(offsets: Integers, length: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each vector of `length` values, whether it is broken up, and whether it is out of line."""
    vectors = offsets.reshape(-1, length, offsets.shape[1])
    return (np.diff(vectors, axis=1) != 1).any(axis=1), vectors[:, 0] % length != 0


def _widest(offsets: Integers, most: int) -> int:
    length = 1
    while 2 * length <= most and len(offsets) % (2 * length) == 0 and not np.any(_faults(offsets, 2 * length)):
        length *= 2
    return length


def _starts(offsets: Integers, length: int, bits: int) -> Integers:
    causes = "are not contiguous", f"are not aligned to {length * bits / 8:g} bytes"
    for cause, wrong in zip(causes, _faults(offsets, length)):
        if wrong.any():
            instruction, thread = np.argwhere(wrong)[0]
            found = offsets[instruction * length : (instruction + 1) * length, thread].tolist()
            raise LayoutError(f"the values of thread {thread}, at {found}, {cause}")
    return offsets[::length]
