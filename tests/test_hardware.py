import random
from collections import defaultdict
from functools import reduce
from operator import xor

import brute
import numpy as np
import pytest
from conftest import CASES

import shapestride as ss
from shapestride import Layout, LayoutError, Swizzle, parse
from shapestride.algebra.hardware import NoSwizzleError, mma_atom_names

ATOM = "SM80_16x8x16_F32F16F16F32_TN"


def test_atoms_agree_with_cute(corpus):
    atoms = corpus("nvidia_atoms.json")
    for name, facts in atoms["mma"].items():
        atom = ss.mma_atom(name)
        assert {field: str(getattr(atom, field)) for field in facts} == facts | {
            "shape_mnk": str(tuple(facts["shape_mnk"]))
        }
    for name, facts in atoms["copy"].items():
        assert {field: str(getattr(ss.copy_atom(name), field.removesuffix("_16bit"))) for field in facts} == facts
    for name, facts in atoms["gmma_smem"].items():
        assert str(ss.smem_atom(name)) == str(parse(facts["printed"])) == facts["element_layout"]


def test_every_atom_covers_its_tiles():
    for name in mma_atom_names():
        if not name.startswith(("SM100_MMA", "SM103")):
            atom = ss.mma_atom(name)
            for operand in "abc":
                layout = ss.filter(getattr(atom, operand))
                assert ss.is_bijective(layout) and ss.size(layout) == ss.size(atom.tile(operand)), name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sm80_16x8x16_F32F16F16F32_NT", f"did you mean .*{ATOM}"),
        ("SM100_MMA_F16BF16_SS", "template arguments"),
        ("SM100_MMA_F16BF16_SS<half_t,half_t,float,96,8>", "M must be 64 or 128"),
        ("SM100_MMA_TF32_SS<half_t,half_t,float,64,8>", "does not multiply"),
        (f"{ATOM}<banana>", "'banana' is not a template argument"),
        ("SM70_8x8x4_F32F16F16F32_NT<Major::K>", "not a template argument"),
        ("SM90_64x8x16_F32F16F16_RS<Major::MN,Major::K>", "must be Major::K"),
        ("SM90_64x8x8_F32TF32TF32_SS_TN<Major::MN>", "not a template argument"),
        ("SM100_MMA_MXF8F6F4_SS<float_e4m3_t,float_e4m3_t,float,float_ue8m0_t,64,8>", "M must be 128,"),
        ("SM100_MMA_MXF8F6F4_2x1SM_SS<float_e4m3_t,float_e4m3_t,float,float_ue8m0_t,128,16>", "M must be 256,"),
        ("SM100_MMA_MXF4_SS<float_e2m1_t,float_e2m1_t,float,float_ue8m0_t,64,8,32>", "M must be 128,"),
        ("SM100_MMA_MXF4_2x1SM_SS<float_e2m1_t,float_e2m1_t,float,float_ue8m0_t,128,16,32>", "M must be 256,"),
        ("SM100_MMA_MXF4_SS<float_e2m1_t,float_e2m1_t,float,float_ue8m0_t,128,8,7>", "vector size"),
        ("SM100_MMA_S8_SS<int8_t,int8_t,float,128,16>", "adds into int32_t"),
        ("SM100_MMA_F16BF16_TS<half_t,half_t,float,128,16,UMMA::Major::MN,UMMA::Major::K>", "must be Major::K"),
        ("SM100_MMA_F16BF16_SS<half_t,half_t,float,128,16,32>", "'32' is not a template argument"),
        ("SM100_MMA_F16BF16_SS<half_t<3>,half_t,float,128,16>", "takes no template arguments"),
        ("SM120_16x8x32_TN<float_e4m3_t,float_e4m3_t,float,7>", "not a template argument"),
    ],
)
def test_wrong_names(name, words):
    with pytest.raises(LayoutError, match=words):
        ss.mma_atom(name)


def test_a_template_argument_gives_the_element():
    assert ss.copy_atom("SM75_U16x8_LDSM_T<int8_t>").dst == ss.copy_atom("SM75_U16x8_LDSM_T", 1).dst
    for call in (
        lambda: ss.copy_atom("SM75_U16x8_LDSM_T<int8_t>", 2),
        lambda: ss.copy_atom("SM75_U16x8_LDSM_T<banana>"),
        lambda: ss.smem_atom("Layout_K_SW32_Atom<half_t,half_t>"),
    ):
        with pytest.raises(LayoutError):
            call()


@pytest.mark.parametrize(
    ("name", "warps", "tile"),
    [
        (ATOM, (2, 2), (64, 32, 32)),
        (ATOM, Layout((2, 3), (3, 1)), None),
        ("SM70_8x8x4_F32F16F16F32_NT", (2, 4), (32, 32, 4)),
    ],
)
def test_fragments_multiply_out_to_the_matrix_product(name, warps, tile):
    """Play the hardware: each atom multiplies the fragments that its own lanes hold."""
    atom, mma = ss.mma_atom(name), ss.tile_mma(name, warps, tile)
    a, b = (np.random.default_rng(0).integers(-9, 9, mma.tile(operand)) for operand in "ab")
    c = np.zeros(mma.tile("c"), int)
    lanes = brute.offsets(atom.thr_id)
    for first in brute.offsets(ss.complement(atom.thr_id, mma.threads)):
        tiles = {}
        for operand, matrix in (("a", a), ("b", b)):
            held = np.array([np.asarray(mma.partition(operand, ss.from_numpy(matrix), first + lane)) for lane in lanes])
            tiles[operand] = np.zeros((ss.size(atom.tile(operand)), *held.shape[2:]), int)
            tiles[operand][getattr(atom, operand).offsets()] = held.reshape(-1, *held.shape[2:], order="F")
            tiles[operand] = tiles[operand].reshape(*atom.tile(operand), *held.shape[2:], order="F")
        product = np.einsum("mkir,nkjr->mnij", tiles["a"], tiles["b"])
        product = product.reshape(-1, *product.shape[2:], order="F")
        for number, lane in enumerate(lanes):
            values = product[[atom.c(number, value) for value in range(ss.size(atom.c[1]))]].ravel("F")
            c[tuple(zip(*mma.fragment("c", first + lane)))] += values
    assert np.array_equal(c, a @ b.T)


def test_sixteen_bytes_from_rows_128_bytes_apart():
    rows = Layout((32, 8), (64, 1))
    report = ss.bank_conflicts(rows, 2)
    assert (report.ways, report.phases, report.passes) == (8, 4, 32)
    assert report.conflicts[4] == (1, 0, 8, tuple(range(8, 16))) and "threads 0-7 collide on banks 0-3" in str(report)
    for cured in (ss.composition(Swizzle(3, 3, 3), rows), Layout((32, 8), (72, 1)), Layout((32, 8), (8, 1))):
        assert ss.bank_conflicts(cured, 2).ways == 1


@pytest.mark.parametrize(
    ("access", "passes"),
    [
        ("((2,16),4):((0,4),1)", 2),
        ("((2,2,8),4):((4,0,8),1)", 2),
        ("((4,2,4),4):((4,0,16),1)", 4),
        ("(32,4):(0,1)", 2),
        ("((2,16),2):((0,2),1)", 1),
        ("(32,2):(2,1)", 2),
    ],
)
def test_phases_merge_where_neighbouring_lanes_share_addresses(access, passes):
    report = ss.bank_conflicts(parse(access), 4)
    assert (report.ways, report.passes) == (1, passes)


def brute_ways(access, width, banks=32, bank_bytes=4):
    threads, values = (ss.size(mode) for mode in access)
    phase = min(32, max(1, banks * bank_bytes // (values * width))) if values * width > bank_bytes else 32
    words = defaultdict(set)
    offsets = brute.offsets(access)
    for index, offset in enumerate(offsets):
        thread = index % threads
        warp = offsets[:threads][thread // 32 * 32 :][:32]
        merged = (banks, bank_bytes) == (32, 4) and any(
            all(warp[lane] == warp[lane ^ bit] for lane in range(len(warp)) if lane ^ bit < len(warp)) for bit in (1, 2)
        )
        for byte in range(offset * width, (offset + 1) * width):
            words[thread // 32, thread % 32 // (phase << merged), byte // bank_bytes % banks].add(byte // bank_bytes)
    return max(map(len, words.values()))


def test_banks_and_sectors_agree_with_a_brute_force_count():
    draw = random.Random(0).randrange
    for _ in range(CASES or 400):
        width = 1 << draw(4)
        values = 1 << draw(5 - width.bit_length() + 1)
        threads = brute.random_layout(draw, limit=96)
        scaled = ss.composition(Layout(1, values * (1, 1, 8, 33)[draw(4)]), threads)
        access = ss.composition(Swizzle(draw(3), 4, 2 + draw(2)), ss.make_layout(scaled, Layout(values)))
        memory = {"banks": (32, 32, 16, 24)[draw(4)], "bank_bytes": (4, 4, 8)[draw(3)]}
        assert ss.bank_conflicts(access, width, **memory).ways == brute_ways(access, width, **memory)
        touched = {(n % ss.size(threads) // 32, offset * width // 32) for n, offset in enumerate(brute.offsets(access))}
        assert ss.coalescing(access, width).sectors == len(touched)


@pytest.mark.parametrize(
    ("access", "words"),
    [("(32,2):(4,2)", "not contiguous"), ("(32,2):(3,1)", "thread 1.*not aligned"), ("(32,8):(8,1)", "32 bytes")],
)
def test_vectors_that_hardware_cannot_load(access, words):
    with pytest.raises(LayoutError, match=words):
        ss.bank_conflicts(parse(access), 4)


def written_and_read(row):
    """A tile of 64 rows of f16: written by rows in vectors, and read by ldmatrix in 16 x 16 blocks."""
    tile = ss.row_major((64, row))
    return [
        Layout((64 * row // 8, 8), (8, 1)),
        ss.composition(tile, Layout(((16, 2), 8, (4, row // 16)), ((1, 512), 64, (16, 1024)))),
    ]


@pytest.mark.parametrize(
    ("accesses", "width", "swizzle"),
    [
        *(
            (written_and_read(row), 2, Swizzle(*fields))
            for row, fields in {16: (1, 3, 3), 32: (2, 3, 3), 64: (3, 3, 3), 128: (3, 3, 4)}.items()
        ),
        ([Layout((32, 1, 32), (1, 0, 32)), Layout((32, 1, 32), (32, 0, 1))], 4, Swizzle(5, 0, 5)),
        ([Layout((32, 4), (4, 1))], 4, Swizzle(0, 0, 0)),
    ],
)
def test_the_swizzle_found_cures_every_access(accesses, width, swizzle):
    assert ss.find_swizzle(accesses, width) == swizzle
    for access in accesses:
        for instruction in range(ss.size(access[2:])):
            one = ss.slice_and_offset((None, None, instruction)[: len(access)], ss.composition(swizzle, access))[0]
            assert brute_ways(one, width) == 1


def test_where_no_swizzle_works_padding_is_offered():
    patch = Layout(((4, 8),), ((1, 10),))
    with pytest.raises(NoSwizzleError, match="padding each row of 10 by 2 ") as caught:
        ss.find_swizzle([patch], 4)
    error = caught.value
    assert (error.row, error.padding) == (10, 2)
    assert ss.bank_conflicts(ss.composition(error.best, patch), 4).ways == error.ways == 2
    assert [ss.bank_conflicts(Layout(((4, 8),), ((1, row),)), 4).ways for row in (11, 12)] == [3, 1]


def test_any_bit_matrix_is_a_layout_and_back():
    rng = random.Random(0)
    for _ in range(300):
        bases = [
            [rng.choice([0, 1 << rng.randrange(6), rng.randrange(64)]) for _ in range(rng.randrange(4))]
            for _ in range(2)
        ]
        columns = bases[0] + bases[1]
        layout = ss.from_bit_matrix(bases)
        assert brute.offsets(layout) == [
            reduce(xor, (column for bit, column in enumerate(columns) if index >> bit & 1), 0)
            for index in range(1 << len(columns))
        ]
        assert ss.to_bit_matrix(layout).bases == tuple(map(tuple, bases))


def test_tritons_form():
    c = ss.mma_atom(ATOM).c
    lanes, registers = ss.to_bit_matrix(c).coordinates((16, 8))
    assert lanes == [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]] and registers == [[0, 1], [8, 0]]
    assert ss.from_bit_matrix({"lane": lanes, "register": registers}, (16, 8)) == c
    block = ss.from_bit_matrix({"register": registers, "lane": lanes, "warp": [[16, 0]], "block": []}, (32, 8))
    assert ss.equivalent(block, ss.tile_mma(ATOM, (2, 1)).c) and [ss.size(mode) for mode in block] == [64, 4]
    with pytest.raises(LayoutError, match="Triton's names"):
        ss.from_bit_matrix({"registers": registers, "lanes": lanes}, (16, 8))
    assert ss.to_bit_matrix(Swizzle(1, 0, 1)).rows == [[1, 1], [0, 1]]
    for layout in (Layout(3), Layout((2, 2), (1, 1))):
        with pytest.raises(LayoutError):
            ss.to_bit_matrix(layout)
