"""MMA instructions by name. NVIDIA's dense ones from SM61 to SM120 are here, each family made from its parameters."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product

from shapestride.layout.core import Layout, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.extent import cosize
from shapestride.layout.nested import as_choice

from .amd_atoms import amd_atoms
from .architectures import WAVE_LANES, as_arch
from .fragments import quad_fragment
from .names import look_up
from .templates import check_flags, check_sm120, check_types_only, tcgen05_shape

Shape = tuple[int, int, int]
Parts = tuple[Shape, Layout, Layout, Layout, Layout]

OPERAND_MODES = {"a": (0, 2), "b": (1, 2), "c": (0, 1)}


def as_operand(name: object) -> str:
    return as_choice(name.lower() if isinstance(name, str) else name, "the operand", OPERAND_MODES)


@dataclass(frozen=True)
class Fragments(Displayed):
    """`a`, `b` and `c` map (thread, value) to a column-major index in the (M,K), (N,K) and (M,N) tiles."""

    name: str
    shape_mnk: Shape
    a: Layout
    b: Layout
    c: Layout

    def tile(self, operand: str) -> tuple[int, ...]:
        """The shape of the tile of "a", "b" or "c".

        Args:
            operand: "a", "b" or "c".
        """
        return tuple(self.shape_mnk[mode] for mode in OPERAND_MODES[as_operand(operand)])


@dataclass(frozen=True)
class MmaAtom(Fragments):
    """One instruction. `thr_id` maps its threads to lanes or, on SM100, to CTAs.

    `families` are those of AMD's that it may be meant for. It is empty for NVIDIA's.
    """

    thr_id: Layout
    families: tuple[str, ...] = field(default=(), repr=False)

    def reads_memory(self, operand: str) -> bool:
        """Whether the instruction finds that operand in shared or tensor memory, and not in each thread's registers."""
        threads, values = getattr(self, as_operand(operand))
        return size_of(values) > 4 and (size_of(threads) <= 2 or cosize(threads) == 1)  # A CTA, or all the same.


def _shared(threads: int, rows: int, columns: int) -> Layout:
    """An operand in shared memory, which every thread sees whole."""
    return Layout((threads, (rows, columns)), (0, (1, rows)))


def _volta(majors: str, wide: bool, arguments: list[str]) -> Parts:
    check_flags(arguments, [])
    by_row, by_column = Layout((8, 4), (1, 8)), Layout(((4, 2), 4), ((8, 4), 1))
    c = Layout(((2, 2, 2), (2, 2, 2)), ((1, 16, 4), (8, 2, 32))) if wide else Layout((8, 8), (1, 8))
    a, b = (by_row if major == natural else by_column for major, natural in zip(majors, "TN"))
    return (8, 8, 4), a, b, c, Layout((4, 2), (1, 16))


def _warp(m: int, k: int, bits: int, arguments: list[str]) -> Parts:
    check_flags(arguments, [])
    pack = max(32 // bits, 1)
    return (m, 8, k), quad_fragment(m, k, pack), quad_fragment(8, k, pack), quad_fragment(m, 8, 2), Layout(32)


def _warpgroup(n: int, types: str, bits: int, a_in_registers: bool, arguments: list[str]) -> Parts:
    # Only 16-bit operands can be transposed, and only floats negated.
    flags = ["Major"] * 2 * (bits == 16) + ["ScaleIn"] * 2 * types.startswith("F")
    check_flags(arguments, flags, a_in_registers)
    k = 256 // bits
    a = quad_fragment(64, k, 32 // bits, warps=4) if a_in_registers else _shared(128, 64, k)
    return (64, n, k), a, _shared(128, n, k), quad_fragment(64, n, 2, warps=4, keep_unit=True), Layout(128)


def _tensor_memory(kind: str, ctas: int, a_in_tmem: bool, scaled: bool, arguments: list[str]) -> Parts:
    m, n, k = tcgen05_shape(kind, ctas, a_in_tmem, scaled, arguments)

    def halved(rows: int, columns: int) -> Layout:
        return Layout((ctas, (rows // ctas, columns)), (rows // 2 * (ctas - 1), (1, rows)))

    return (m, n, k), halved(m, k), halved(n, k), halved(m, n), Layout(ctas)


def _one_thread(shape: Shape, types: int, arguments: list[str]) -> Parts:
    check_types_only(arguments, types)
    m, n, k = shape
    return shape, Layout((1, m * k)), Layout((1, n * k)), Layout((1, m * n)), Layout(1)


def _complex(ctas: int, arguments: list[str]) -> Parts:
    """Its types are fixed, and have the width of TF32's."""
    if "Major::MN" in arguments:
        raise LayoutError("complex operands cannot be transposed, so they must be Major::K")
    return _tensor_memory("TF32", ctas, True, False, ["tfloat32_t", "tfloat32_t", "float", *arguments])


def _blackwell_warp(k: int, scaled: bool, arguments: list[str]) -> Parts:
    check_sm120(k, scaled, arguments)
    return _warp(16, k, 256 // k, [])


_EIGHT_BIT_INTEGERS = [a + b for a, b in product(("S8", "U8"), repeat=2)]
_EIGHT_BIT_FLOATS = [a + b for a, b in product(("E4M3", "E5M2"), repeat=2)]
_SATURATE = ("", "_SATURATE")
# For mma.sync: the architecture, each (M, K), the types as named, the bits of an input, and the suffixes.
_WARP_FAMILIES: list[tuple[int, list[tuple[int, int]], list[str], int, tuple[str, ...]]] = [
    (75, [(16, 8)], ["F32F16F16F32", "F16F16F16F16"], 16, ("",)),
    (75, [(8, 16)], ["S32S8S8S32"], 8, ("",)),
    (80, [(16, 8), (16, 16)], ["F16F16F16F16", "F32F16F16F32", "F32BF16BF16F32"], 16, ("",)),
    (80, [(16, 4), (16, 8)], ["F32TF32TF32F32"], 32, ("",)),
    (80, [(8, 4)], ["F64F64F64F64", "C64C64C64C64", "GC64C64C64GC64"], 64, ("",)),
    (80, [(8, 16), (16, 16), (16, 32)], [f"S32{pair}S32" for pair in _EIGHT_BIT_INTEGERS], 8, _SATURATE),
    (
        80,
        [(8, 32), (16, 32), (16, 64)],
        [f"S32{pair.replace('8', '4')}S32" for pair in _EIGHT_BIT_INTEGERS],
        4,
        _SATURATE,
    ),
    (80, [(8, 128), (16, 128), (16, 256)], ["S32U1U1S32"], 1, ("_XORPOPC", "_ANDPOPC")),
    (89, [(16, 32)], [f"{sums}{pair}{sums}" for sums in ("F32", "F16") for pair in _EIGHT_BIT_FLOATS], 8, ("",)),
    (90, [(16, 4), (16, 8), (16, 16)], ["F64F64F64F64", "C64C64C64C64"], 64, ("",)),
]
# For wgmma: the types as named, the bits of an input, and the suffixes.
_WARPGROUP_FAMILIES = [
    (["F16F16F16", "F32F16F16", "F32BF16BF16"], 16, ("",)),
    (["F32TF32TF32"], 32, ("_TN",)),
    ([f"S32{pair}" for pair in _EIGHT_BIT_INTEGERS], 8, ("_TN", "_TN_SATURATE")),
    ([sums + pair for sums in ("F16", "F32") for pair in _EIGHT_BIT_FLOATS], 8, ("_TN",)),
]


def _generate() -> Iterator[tuple[str, Callable[[list[str]], Parts]]]:
    for sums, majors in product(("F16", "F32"), ("TN", "NT", "NN", "TT")):
        yield f"SM70_8x8x4_{sums}F16F16{sums}_{majors}", partial(_volta, majors, sums == "F32")
    for arch, shapes, all_types, bits, suffixes in _WARP_FAMILIES:
        for (m, k), types, suffix in product(shapes, all_types, suffixes):
            yield f"SM{arch}_{m}x8x{k}_{types}_TN{suffix}", partial(_warp, m, k, bits)
    for all_types, bits, suffixes in _WARPGROUP_FAMILIES:
        for n, types, source, suffix in product(range(8, 257, 8), all_types, ("SS", "RS"), suffixes):
            if not (types.startswith("S32") and n > 32 and n % 16):
                yield (
                    f"SM90_64x{n}x{256 // bits}_{types}_{source}{suffix}",
                    partial(_warpgroup, n, types, bits, source == "RS"),
                )
    for kind, ctas, source in product(("F16BF16", "TF32", "S8", "F8F6F4", "MXF8F6F4", "MXF4"), (1, 2), ("SS", "TS")):
        for suffix in (
            ("", "_SCALED")[: 1 + (kind in ("F16BF16", "TF32"))] if source == "SS" or "MX" not in kind else ()
        ):
            yield (
                f"SM100_MMA_{kind}{'_2x1SM' * (ctas - 1)}_{source}{suffix}",
                partial(_tensor_memory, kind, ctas, source == "TS", bool(suffix)),
            )
    for ctas, pair in enumerate(("", "_2x1SM"), 1):
        yield f"SM100_MMA_TF32{pair}_TS_INTERLEAVED_CF32CTF32CTF32CF32_TN", partial(_complex, ctas)
        yield f"SM103_MXF4_ULTRA{pair}_SS_VS", partial(_tensor_memory, "MXF4_ULTRA", ctas, False, False)
    yield "UniversalFMA", partial(_one_thread, (1, 1, 1), 4)
    for k in (2, 4):
        yield f"SM61_DP{k}A", partial(_one_thread, (1, 1, k), 0)
    for m, n in ((2, 1), (1, 2)):
        yield f"SM100_{m}x{n}x1_F32F32F32F32", partial(_one_thread, (m, n, 1), 0)
    for k, scaled in ((32, False), (32, True), (64, True)):
        yield f"SM120_16x8x{k}_TN{'_VS' * scaled}", partial(_blackwell_warp, k, scaled)


@cache
def _builders() -> dict[str, Callable[[list[str]], Parts]]:
    return dict(_generate())


@reports_call
def mma_atom_names(arch: str | None = None) -> list[str]:
    """The names that `mma_atom` knows, without template arguments: NVIDIA's, or those of one architecture.

    Args:
        arch: As for `mma_atom`.
    """
    family = "sm" if arch is None else as_arch(arch)
    if family in WAVE_LANES:
        return [name for name, by_family in amd_atoms().items() if family in by_family]
    return [name for name in _builders() if _is_old_enough(name, family)]


def _is_old_enough(name: str, family: str) -> bool:
    since = re.match("SM([0-9]+)", name)
    return family == "sm" or not since or int(since[1]) <= int(family[2:])


@reports_call
def mma_atom(name: str, arch: str | None = None) -> MmaAtom:
    """The MMA instruction that CuTe calls `name`, template arguments included, or that AMD's ISA does.

    Args:
        name: A name from `mma_atom_names`, with or without namespaces.
        arch: Such as "gfx942" or "gfx1100". It is needed where one name has different layouts, as WMMAs do.

    >>> atom = mma_atom("SM80_16x8x16_F32F16F16F32_TN")
    >>> atom.shape_mnk, atom.c
    ((16, 8, 16), ((4,8),(2,2)):((32,1),(16,8)))
    >>> mma_atom("v_mfma_f32_16x16x16_f16").c
    ((16,4),4):((16,4),1)
    """
    family = None if arch is None else as_arch(arch)
    if family in WAVE_LANES or (isinstance(name, str) and re.match(r"\s*(?:v_|mfma|wmma)", name, re.IGNORECASE)):
        return _amd_atom(name, family)
    base, arguments = look_up(name, _builders(), "an MMA atom")
    if family and not _is_old_enough(base, family):
        raise LayoutError(f"{base} is newer than {arch}")
    return MmaAtom(name, *_builders()[base](arguments))


def _amd_atom(name: object, family: str | None) -> MmaAtom:
    base, arguments = look_up(name.lower() if isinstance(name, str) else name, amd_atoms(), "an MMA atom of AMD's")
    check_flags(arguments, [])
    atoms = {each: atom for each, atom in amd_atoms()[base].items() if family in (None, each)}
    if len(set(atoms.values())) != 1:
        having = " and ".join(amd_atoms()[base])
        raise LayoutError(
            f"{base} differs between {having}, so give arch=" if atoms else f"{base} is on {having}, and not {family}"
        )
    [atom] = set(atoms.values())
    shape = atom.side, atom.side, atom.k
    return MmaAtom(base, shape, atom.operand, atom.operand, atom.sums, Layout(atom.lanes), tuple(atoms))
