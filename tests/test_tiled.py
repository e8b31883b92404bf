"""Tiled MMAs, tiled copies and descriptors, beside CuTe's results."""

import zlib

import numpy as np
import pytest
import sympy

import shapestride as ss
from shapestride import Layout, LayoutError, parse, row_major

MMA = "SM80_16x8x16_F32F16F16F32_TN"
ASYNC, LDSM = "SM80_CP_ASYNC_CACHEALWAYS<uint128_t>", "SM75_U32x4_LDSM_N"


def decoded(value):
    return parse(value) if isinstance(value, str) else tuple(map(decoded, value)) if isinstance(value, list) else value


def mma_of(row):
    return ss.tile_mma(row["atom"], decoded(row["atom_layout"]), decoded(row["permutation"]))


def same_function(found, text):
    wanted = parse(text)
    return ss.product_each(found) == ss.product_each(wanted) and np.array_equal(found.offsets(), wanted.offsets())


def test_every_partition_of_the_corpus(corpus):
    rows = corpus("cute_tiled.jsonl")
    assert len(rows) == 146
    for row in rows:
        tensor = parse(row["tensor"])
        if row["kind"] == "mma":
            tiled, side = mma_of(row["mma"]), row["operand"].lower()
            assert list(tiled.shape_mnk) == row["tile"] and same_function(getattr(tiled, side), row["layout_tv"]), row
            if "fragment" in row:
                registers = tiled.registers(side, tensor)
                assert list(ss.product_each(registers)) == row["sizes"], row
                assert not isinstance(tensor, Layout) or same_function(registers, row["fragment"]), row
        else:
            copy, side = row["copy"], {"S": "src", "D": "dst"}[row["side"]]
            if "mma" in copy:
                tiled = mma_of(copy["mma"]).copy(copy["operand"], copy["atom"], copy["bits"] // 8)
                assert same_function(tiled.retile(parse(row["retile"]["from"])), row["retile"]["to"]), row
            else:
                tiled = ss.tile_copy(copy["atom"], parse(copy["thr"]), parse(copy["val"]), copy["bits"] // 8)
            assert list(tiled.tiler) == row["tiler"] and same_function(tiled.tv, row["layout_tv"]), row
        layout, offset = tiled.partition(side, tensor, row["thread"])
        assert tiled.threads == row["threads"] and list(ss.product_each(layout)) == row["sizes"], row
        assert zlib.crc32((layout.offsets() + offset).astype("<i8").tobytes()) == row["offsets_crc"], row


def test_every_descriptor_of_the_corpus(corpus):
    rows = corpus("cute_descriptors.jsonl")
    assert len(rows) == 32
    for row in rows:
        found = ss.smem_descriptor(parse(row["layout"]), row["bits"] // 8, row["major"], row["arch"])
        assert found._asdict() == {field: row[field] for field in found._fields}, row


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("(64,16):(16,1)", 2, "K"), r"reads the element at \(1,0\) from the offset 8, and not from 16"),
        (("Sw<3,3,3> o (64,16):(64,1)", 2, "MN"), r"MN-major, with rows of 128 bytes"),
        (("Sw<3,4,3> o (64,16):(64,1)", 2, "K"), r"has no Sw<3,4,3>; on these elements it has Sw<1,3,3>"),
        (("Sw<3,3,3> o (64,64):(64,1)", 2, "K"), r"by 16 along K"),
        (("((8,8),(8,2)):((8,68),(1,1024))", 2, "K"), "136 bytes is no positive multiple of 16"),
        (("Sw<3,3,3> o 4 o (64,16):(64,1)", 2, "K"), "start at a multiple of 16 bytes"),
        (("(16,32):(1,16)", 1, "MN"), "cannot be transposed"),
        (("Sw<2,4,2> o (64,16):(1,64)", 2, "MN"), "only an MN-major operand on sm100"),
    ],
)
def test_what_the_hardware_cannot_address(arguments, cause):
    with pytest.raises(LayoutError, match=cause):
        ss.smem_descriptor(parse(arguments[0]), *arguments[1:])


def test_a_block_larger_than_the_tile():
    mma = ss.tile_mma(MMA, (4, 1, 1), (64, 16, 16))
    assert mma.partition("a", row_major((128, 32)), 37) == (parse("((2,2,2),2,2):((1,256,8),2048,16)"), 546)
    with pytest.raises(LayoutError, match=r"\(100,32\) starts with multiples of the tile \(64,16\)"):
        mma.partition("a", row_major((100, 32)), 0)
    layout, _ = mma.partition("a", parse("(64*m,16*k,P):(ld,1,ld*64*m)"), 37)
    assert list(map(str, ss.product_each(layout))) == ["8", "m", "k", "P"]


def test_where_ldmatrix_starts_to_read():
    copy = ss.tile_mma(MMA).copy("a", LDSM, 2)
    assert [copy.partition("src", row_major((16, 16)), thread)[1] for thread in (0, 1, 16)] == [0, 16, 8]


@pytest.mark.parametrize(
    "text", ["(64,32,2):(40,1,4000)", "Sw<3,3,3> o (64,64):(64,1)", "((32,2),(4,8)):((1,999),(32,5))"]
)
@pytest.mark.parametrize("thread", ["t", sympy.Symbol("t", integer=True, positive=True)])
def test_index_code_of_a_symbolic_thread(text, thread):
    mma = ss.tile_mma(MMA, (2, 2), (32, parse("(2,4,4):(1,8,2)"), None))
    for partition, side in ((mma.partition, "a"), (mma.copy("b", LDSM, 2).partition, "src")):
        exec(ss.index_code(partition(side, parse(text), thread), "python"), scope := {})
        for number in (0, 1, 37, 127):
            layout, offset = partition(side, parse(text), number)
            assert [scope["offset"](i, number) for i in range(ss.size(layout))] == list(layout.offsets() + offset)


def test_a_share_that_is_no_plain_layout_is_still_exact():
    tensor, mma = parse("((3,16),16):((1,100),3)"), ss.tile_mma(MMA)
    layout, offset = mma.partition("a", tensor, 5)
    wanted = [tensor(row + 16 * tile, column) for tile in range(3) for row, column in mma.fragment("a", 5)]
    assert list(layout.offsets() + offset) == wanted


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        (f"cute::MMA_Atom<cute::MMA_Traits<cute::{MMA}>>{{}}", MMA),
        ("SM90::GMMA::MMA_64x64x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::MN>", "SM90_64x64x16_F32F16F16_SS"),
        ("SM75_16x8x8_F16F16F16F16_TN", "SM80_16x8x8_F16F16F16F16_TN"),
        ("MMA_Atom<UniversalFMA<float, half_t, half_t>>", "UniversalFMA"),
    ],
)
def test_names_as_cpp_spells_them(name, plain):
    assert [getattr(ss.mma_atom(name), side) for side in "abc"] == [getattr(ss.mma_atom(plain), side) for side in "abc"]


def test_the_newer_atoms():
    scales = "float_e2m1_t, float_e2m1_t, float, float_ue8m0_t"
    shapes = {
        "SM61_DP4A": (1, 1, 4),
        "SM100_2x1x1_F32F32F32F32": (2, 1, 1),
        "SM100_MMA_TF32_2x1SM_SS_SCALED<tfloat32_t, tfloat32_t, float, 256, 64>": (256, 64, 8),
        "SM100_MMA_TF32_TS_INTERLEAVED_CF32CTF32CTF32CF32_TN<128, 32>": (128, 32, 8),
        f"SM103::SM103_MXF4_ULTRA_SS_VS<{scales}, 128, 48, 32>": (128, 48, 96),
    }
    assert {name: ss.mma_atom(name).shape_mnk for name in shapes} == shapes
    transposed = ss.copy_atom("SM100_U8x8_LDSM_T")
    assert str(transposed.src_bits) == "((2,2,4,2),128):((128,1024,256,0),1)"
    assert str(transposed.dst_bits) == "((4,8),(8,2,2,2)):((256,8),(1,128,64,1024))"
    assert str(ss.copy_atom("SM100_U8x4_STSM_T").src_bits) == "((4,8),(8,2,2)):((256,8),(1,128,64))"
    assert ss.copy_atom(f"Copy_Atom<Copy_Traits<{ASYNC}>, cutlass::half_t>").src == parse("(1,8):(0,1)")
    assert ss.size(ss.copy_atom(LDSM, 0.5).dst, 1) == 32
    assert ss.smem_atom("Layout_K_SW128_Atom<uint4_t>") == parse("Sw<3,5,3> o (8,256):(256,1)")
    assert ss.smem_atom("UMMA::Layout_MN_SW128_32B_Atom<float>") == parse("Sw<2,3,2> o (32,4):(1,32)")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ss.tile_copy(ASYNC, (16, 8), (1, 4), 2), "takes 8 values, which does not divide the 4"),
        (lambda: ss.tile_copy(LDSM, 16, 8, 2), "takes 32 threads"),
        (lambda: ss.tile_copy(ASYNC, 32, 8), "give element_bytes"),
        (lambda: ss.copy_atom("SM80_CP_ASYNC_CACHEGLOBAL<uint64_t>"), "moves 128 bits"),
        (lambda: ss.copy_atom("UniversalCopy"), "its template argument is a type"),
        (lambda: ss.copy_atom("Copy_Atom<DefaultCopy, float>", 2), "float has 32 bits"),
        (lambda: ss.tile_mma(MMA, 1, (Layout(16, 2), None, None)), "no permutation"),
        (lambda: ss.tile_mma("SM70_8x8x4_F32F16F16F32_NT").partition("c", Layout((8, 8)), 5), "thread 5 has no part"),
        (lambda: ss.tile_mma("SM90_64x64x16_F32F16F16_SS").registers("a", (64, 16)), "in memory, and not in registers"),
        (lambda: ss.tile_mma(MMA).copy("a", LDSM, 2).retile(Layout((3, 1, 1))), "do not start with a divisor"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(LayoutError, match=cause):
        call()


def tutorial():
    mma = ss.tile_mma("SM80_16x8x16_F16F16F16F16_TN", (2, 2), (32, 32, 16))
    return mma, [ss.tile_copy(ASYNC, row_major((16, 8)), (1, 8), 2), mma.copy("a", LDSM, 2), mma.copy("b", LDSM, 2)]


def test_the_tutorials_accesses():
    _, copies = tutorial()
    plain = ss.tile_to_shape(parse("(8,(8,8)):(8,(1,64))"), (128, 64, 3))
    swizzled = ss.composition(ss.Swizzle(3, 3, 3), plain)
    assert [ss.bank_conflicts(copy, memory=swizzled).ways for copy in copies] == [1, 1, 1]
    rows = row_major((128, 64))
    assert [ss.bank_conflicts(copy, memory=rows).ways for copy in copies] == [1, 8, 8]
    assert ss.find_swizzle(copies, memory=rows) == ss.Swizzle(3, 3, 3)
    assert ss.coalescing(copies[0], memory=Layout((128, 64), (4096, 1))).efficiency == 1
    with pytest.raises(LayoutError, match=r"thread 0, at \[0, 128, 256, .*\], are not contiguous"):
        ss.bank_conflicts(copies[0], memory=Layout((128, 64)))
    with pytest.raises(LayoutError, match=r"thread 8, at \[68, .*not aligned to 16 bytes"):
        ss.coalescing(copies[0], memory=Layout((128, 64), (68, 1)))


def test_the_width_is_worked_out():
    mma, _ = tutorial()
    rows = row_major((32, 64))
    report = ss.bank_conflicts((mma, "a"), 2, memory=rows)
    assert (report.vector_bytes, report.ways) == (4, 8)
    assert ss.bank_conflicts((mma, "a"), 2, memory=Layout((32, 64))).vector_bytes == 2
    automatic = ss.tile_copy("AutoVectorizingCopy", row_major((16, 8)), (1, 8), 2)
    widths = [ss.bank_conflicts(automatic, memory=Layout((16, 64), (n, 1))).vector_bytes for n in (64, 68, 65)]
    assert widths == [16, 8, 2]
    plan = ss.thread_partition(row_major((999, 512)), (32, 64), 128, 8)
    assert ss.coalescing(plan, 2) == (128, 128) and ss.bank_conflicts(plan, 2, memory=rows).vector_bytes == 16
    assert ss.bank_conflicts(Layout((32, 32), (32, 1)), 0.5).phases == 4
    assert ss.coalescing(Layout((32, 8), (8, 1)), 4) == (32, 32)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_ldmatrix_has_a_phase_for_each_matrix(count):
    name = f"SM75_U32x{count}_LDSM_N"
    assert ss.bank_conflicts(ss.copy_atom(name)).phases == count
    assert ss.bank_conflicts(ss.tile_mma(MMA).copy("a", name, 2), memory=row_major((16, 16))).phases == 4
