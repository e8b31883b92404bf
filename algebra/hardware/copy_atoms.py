"""The instructions that copy, and the shared-memory tiles that wgmma and tcgen05 read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from shapestride.layout.composed import AnyLayout, ComposedLayout
from shapestride.layout.core import Layout, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.flat import unzip
from shapestride.layout.modes import make_layout
from shapestride.layout.swizzle import Swizzle, log2

from ..merging import filter
from ..recast import upcast
from .names import element_bits, look_up, type_bits, unwrapped


class _Traits(NamedTuple):
    """An instruction in bits. `unit` is the most that an element may have, and `widest` is as in CopyAtom."""

    src: Layout
    dst: Layout
    ref: Layout
    unit: int
    widest: int = 0


def _matrices(loads: bool, unit: int, count: int, arguments: list[str]) -> _Traits:
    """`count` matrices of 8 rows of 128 bits. With a `unit` below 32 bits, they are transposed in such units."""
    rows = Layout((8 * count, 4 // count), (128, 0)) if count < 4 else Layout(32, 128)
    if loads and unit == 8:  # Those matrices are 16 x 16, and take their rows from the lanes in another order.
        rows = Layout((2, 2, 4, 2), (128, 1024, 256, 2048 * (count == 4)))
    threads = Layout(32, 32) if unit == 32 else Layout((4, 8), (256, unit))
    values = [(unit, 1), (2, 128), (2, 64)][: {32: 1, 16: 2, 8: 3}[unit]] + [(count, 1024)] * (count > 1)
    in_memory, in_registers = make_layout(rows, Layout(128)), make_layout(threads, Layout(*unzip(values)))
    src, dst = (in_memory, in_registers) if loads else (in_registers, in_memory)
    return _Traits(src, dst, in_registers, unit)


def _vector(allowed: tuple[int, ...], arguments: list[str]) -> _Traits:
    """One thread's load or store of its template argument's type."""
    widths = set(map(type_bits, arguments)) or set(allowed)
    if len(arguments) > 2 * (len(allowed) > 1 or allowed == (128,)) or len(widths) > 1 or not widths <= set(allowed):
        sizes = " or ".join(map(str, allowed))
        raise LayoutError(
            f"this atom moves {sizes} bits; its template argument is a type of that size, as uint128_t is"
        )
    layout = Layout((1, bits := widths.pop()), (0, 1))
    return _Traits(layout, layout, layout, bits)


def _automatic(widest: int | None, arguments: list[str]) -> _Traits:
    """Each thread moves as many elements at once as the layouts allow, up to `widest` bits."""
    if arguments and (widest or len(arguments) > 1 or arguments[0] not in ("8", "16", "32", "64", "128")):
        raise LayoutError("this atom takes no template argument" if widest else "the alignment is 8, 16, 32, 64 or 128")
    layout = Layout((1, 1), (0, 0))
    return _Traits(layout, layout, layout, 2**16, widest or int(next(iter(arguments), 128)))


_LDSM, _STSM = ("SM75", "LDSM"), ("SM90", "STSM")
COPY_ATOMS: dict[str, Callable[[list[str]], _Traits]] = {
    **{f"{a}_U32x{n}_{op}_N": partial(_matrices, op == "LDSM", 32, n) for a, op in (_LDSM, _STSM) for n in (1, 2, 4)},
    **{
        f"{a}_U16x{2 * n}_{op}_T": partial(_matrices, op == "LDSM", 16, n)
        for a, op in (_LDSM, _STSM)
        for n in (1, 2, 4)
    },
    **{f"SM100_U8x{4 * n}_LDSM_T": partial(_matrices, True, 8, n) for n in (2, 4)},
    **{f"SM100_U8x{4 * n}_STSM_T": partial(_matrices, False, 8, n) for n in (1, 2, 4)},
    **{f"SM100_SU{b}_DU8x16_x{n}_LDSM_N": partial(_matrices, True, 32, n) for b in (4, 6) for n in (1, 2, 4)},
    "UniversalCopy": partial(_vector, (8, 16, 32, 64, 128, 256)),
    **{f"SM80_CP_ASYNC_CACHEALWAYS{fill}": partial(_vector, (32, 64, 128)) for fill in ("", "_ZFILL")},
    **{f"SM80_CP_ASYNC_CACHEGLOBAL{fill}": partial(_vector, (128,)) for fill in ("", "_ZFILL")},
    **{f"SM100_{op}_256bit_CACHE_NOALLOCATION": partial(_vector, (256,)) for op in ("LOAD", "STORE")},
    "AutoVectorizingCopyWithAssumedAlignment": partial(_automatic, None),
    "AutoVectorizingCopy": partial(_automatic, 128),
    "DefaultCopy": partial(_automatic, 8),
}
# For each name: whether K is the contiguous mode, its rows, and the swizzle of its bits.
SMEM_ATOMS = {
    f"Layout_{major}_{kind}_Atom": (major == "K", 8, Swizzle(bits, 7, 3))
    for major in ("K", "MN")
    for bits, kind in enumerate(("INTER", "SW32", "SW64", "SW128"))
} | {"Layout_MN_SW128_32B_Atom": (False, 4, Swizzle(2, 8, 2))}


@dataclass(frozen=True)
class CopyAtom(Displayed):
    """`src` and `dst` map (thread, value) to an element of the matrices, row after row. The `_bits` forms count bits.

    `ref` is the side that is in registers. An atom that chooses its own vectors has one value, and `widest` has the
    most bits that it moves at once.
    """

    name: str
    thr_id: Layout
    src: Layout
    dst: Layout
    src_bits: Layout
    dst_bits: Layout
    ref_bits: Layout
    element_bits: int
    widest: int = field(default=0, repr=False)

    @property
    def ref(self) -> Layout:
        return self.src if self.ref_bits == self.src_bits else self.dst

    @property
    def rows(self) -> int | None:
        """For ldmatrix and stmatrix, how many lanes give the address of a row."""
        in_memory = self.dst if self.ref == self.src else self.src
        return int(size_of(filter(in_memory[0]))) if self.src != self.dst else None

    @property
    def writes_shared(self) -> bool | None:
        """Whether it stores to shared memory or loads from it, if that is known."""
        return self.ref == self.src if self.src != self.dst else "CP_ASYNC" in self.name or None

    def for_elements(self, element_bytes: float) -> CopyAtom:
        same = element_bits([], element_bytes) == self.element_bits
        return self if same else copy_atom(self.name, element_bytes)


def element_bits_in(name: str) -> int | None:
    """The width of the element type that a copy atom's name gives, if it gives one."""
    types = _parts(name)[1]
    return type_bits(types[0]) if types else None


def _parts(name: str) -> tuple[_Traits, list[str]]:
    base, arguments = look_up(name, COPY_ATOMS, "a copy atom")
    types = unwrapped(name, "a copy atom")[2]
    if "DSM" in base or "TSM" in base:  # These have no arguments of their own, so one may stand for the element type.
        return COPY_ATOMS[base]([]), types + arguments
    return COPY_ATOMS[base](arguments), types


@reports_call
def copy_atom(name: str, element_bytes: float | None = None) -> CopyAtom:
    """The copy instruction that CuTe calls `name`: an ldmatrix, an stmatrix, a cp.async or a plain vector.

    The element is 2 bytes, or less if the atom needs that, unless `element_bytes` or an element type says otherwise.

    Args:
        name: A name such as "SM75_U32x4_LDSM_N" or "Copy_Atom<UniversalCopy<uint128_t>, half_t>".
        element_bytes: The size of an element. It is 0.5 for 4 bits.

    >>> copy_atom("SM75_U32x4_LDSM_N").dst
    (32,(2,4)):(2,(1,64))
    """
    traits, types = _parts(name)
    bits = element_bits(types, element_bytes, min(16, traits.unit))
    if traits.unit % bits:
        raise LayoutError(f"this atom moves units of {traits.unit // 8} bytes, which would break up the elements")
    src, dst = upcast(traits.src, bits), upcast(traits.dst, bits)
    return CopyAtom(name, Layout(size_of(src[0])), src, dst, *traits[:3], bits, traits.widest)


@reports_call
def smem_atom(name: str, element_bytes: float | None = None) -> AnyLayout:
    """CuTe's shared-memory atom `name`, with its swizzle on element offsets.

    The element is 2 bytes unless `element_bytes` or a template argument says otherwise.

    Args:
        name: A name such as "Layout_K_SW128_Atom<half_t>".
        element_bytes: The size of an element.

    >>> smem_atom("GMMA::Layout_K_SW128_Atom<half_t>")
    Sw<3,3,3> o 0 o (8,64):(64,1)
    """
    base, arguments = look_up(name, SMEM_ATOMS, "a shared-memory atom")
    bits = element_bits(arguments, element_bytes)
    if 128 % bits:
        raise LayoutError(f"the element's size must divide 128 bits, and {bits} does not")
    k_major, rows, swizzle = SMEM_ATOMS[base]
    row = (1 << swizzle.base + swizzle.bits) // bits
    layout = Layout((rows, row), (row, 1)) if k_major else Layout((row, rows), (1, row))
    return (
        ComposedLayout(swizzle.rescaled(-log2(bits, "the bits in an element")), 0, layout) if swizzle.bits else layout
    )
