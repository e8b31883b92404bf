"""NVIDIA's dense MMA instructions from SM61 to SM120, each family generated from its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

from shapestride.layout.core import Layout, size_of
from shapestride.layout.display import Displayed
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.extent import cosize
from shapestride.layout.flat import unzip

from .names import look_up
from .templates import check_flags, check_sm120, check_types_only, tcgen05_shape

Shape = tuple[int, int, int]
Parts = tuple[Shape, Layout, Layout, Layout, Layout]

OPERAND_MODES = {"a": (0, 2), "b": (1, 2), "c": (0, 1)}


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
        return tuple(self.shape_mnk[mode] for mode in OPERAND_MODES[operand])


@dataclass(frozen=True)
class MmaAtom(Fragments):
    """One instruction. `thr_id` maps its threads to lanes or, on SM100, to CTAs."""

    thr_id: Layout

    def reads_memory(self, operand: str) -> bool:
        """Whether the instruction finds that operand in shared or tensor memory, and not in each thread's registers."""
        threads, values = getattr(self, operand)
        return size_of(values) > 4 and (size_of(threads) <= 2 or cosize(threads) == 1)  # A CTA, or all the same.


def _registers(rows: int, columns: int, pack: int, warps: int = 1, keep_unit: bool = False) -> Layout:
    """The fragment that mma.sync and wgmma share: each quad of lanes holds `4 * pack` columns of one row.

    A lane's values are `pack` neighbours in a row, then the same eight rows down, then further columns.
    """
    threads = [(4, pack * rows), (8, 1)] + [(warps, 16)] * (warps > 1)
    values = [(pack, rows), (rows // warps // 8, 8), (columns // (4 * pack), 4 * pack * rows)]
    shape, stride = unzip([(extent, step) for extent, step in values if extent > 1 or keep_unit])
    if pack == 8 and not isinstance(shape, tuple):  # CuTe's spelling, for 4-bit types alone.
        shape, stride = (shape,), (stride,)
    thread_shape, thread_stride = unzip(threads)
    return Layout((thread_shape, shape), (thread_stride, stride))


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
    return (m, 8, k), _registers(m, k, pack), _registers(8, k, pack), _registers(m, 8, 2), Layout(32)


def _warpgroup(n: int, types: str, bits: int, a_in_registers: bool, arguments: list[str]) -> Parts:
    # Only 16-bit operands can be transposed, and only floats negated.
    flags = ["Major"] * 2 * (bits == 16) + ["ScaleIn"] * 2 * types.startswith("F")
    check_flags(arguments, flags, a_in_registers)
    k = 256 // bits
    a = _registers(64, k, 32 // bits, warps=4) if a_in_registers else _shared(128, 64, k)
    return (64, n, k), a, _shared(128, n, k), _registers(64, n, 2, warps=4, keep_unit=True), Layout(128)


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


def mma_atom_names() -> list[str]:
    """Every name that `mma_atom` knows, without template arguments."""
    return list(_builders())


@reports_call
def mma_atom(name: str) -> MmaAtom:
    """The MMA instruction that CuTe calls `name`, template arguments included.

    Args:
        name: A name from `mma_atom_names`, with or without namespaces.

    >>> atom = mma_atom("SM80_16x8x16_F32F16F16F32_TN")
    >>> atom.shape_mnk, atom.c
    ((16, 8, 16), ((4,8),(2,2)):((32,1),(16,8)))
    """
    base, arguments = look_up(name, _builders(), "an MMA atom")
    return MmaAtom(name, *_builders()[base](arguments))
