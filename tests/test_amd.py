"""AMD's atoms, and its banks against a model that goes lane by lane."""

import random

import pytest

import shapestride as ss
from shapestride import Layout, LayoutError, bank_conflicts, mma_atom, parse
from shapestride.algebra.hardware import mma_atom_names

FAMILIES = ["gfx90a", "gfx942", "gfx950", "gfx11", "gfx12"]
P = [[*range(a, a + 4), *range(b, b + 4)] for a, b in ((0, 20), (4, 16), (8, 28), (12, 24))]
Q = [[*range(4), *range(12, 16), *range(20, 28)], [*range(4, 12), *range(16, 20), *range(28, 32)]]
SERVED = {
    ("gfx942", False): (32, 32, 16, P),
    ("gfx942", True): (32, 32, 16, 8),
    ("gfx950", False): (64, None, 32, Q),
    ("gfx950", True): (32, None, 16, None),
    ("gfx1100", False): (32, 32, 16, P),
    ("gfx1100", True): (32, None, None, None),
    ("gfx90a", False): (32, None, None, None),
    ("gfx1200", False): (32, None, None, None),
}


def test_each_atom_of_the_corpus(corpus):
    rows = corpus("amd_atoms.json")
    assert len(rows) == 27
    for row in rows:
        atom = mma_atom(row["name"], row["arch"])
        assert list(atom.shape_mnk) == row["shape_mnk"] and ss.size(atom.thr_id) == row["lanes"]
        for side in "abc":
            bases = ss.to_bit_matrix(getattr(atom, side)).coordinates(atom.tile(side))
            assert bases == [row[side]["lane"], row[side]["register"]], row


@pytest.mark.parametrize("arch", FAMILIES)
def test_each_atom_tiles_and_holds_every_element(arch):
    for name in mma_atom_names(arch):
        atom = mma_atom(name.upper(), arch)
        mma = ss.tile_mma(atom, (2, 2))
        assert mma.threads == 4 * ss.size(atom.thr_id) and ss.is_bijective(mma.c) and not atom.reads_memory("a")
        assert set(mma.a.offsets()) == set(range(2 * atom.shape_mnk[0] * atom.shape_mnk[2]))
        assert ss.size(mma.registers("c", mma.tile("c"))) == ss.size(atom.c, 1)


@pytest.mark.parametrize(("arch", "write"), SERVED)
@pytest.mark.parametrize("width", range(3))
def test_banks_lane_by_lane(arch, write, width):
    banks, *groups = SERVED[arch, write]
    length, groups, rng = 1 << width, groups[width], random.Random(width)
    if groups is None:
        with pytest.raises(LayoutError, match=r"unconfirmed|disputed"):
            bank_conflicts(Layout((64, length), (length, 1)), 4, arch=arch, write=write)
        return
    if isinstance(groups, int):
        groups = [range(first, first + groups) for first in range(0, 32, groups)]
    for _ in range(40):
        shape = rng.choice([(16, 4), (4, 32), (5, 4), (7, 7), (32, 1)])
        access = Layout((shape, length), ([rng.randrange(40) * length for _ in shape], 1))
        threads, passes = range(ss.size(shape)), []
        for first in threads[::32]:
            for group in groups:
                words = {access(first + n, value) for n in group if first + n in threads for value in range(length)}
                passes += [max(sum(word % banks == bank for word in words) for bank in range(banks))] * bool(words)
        report = bank_conflicts(access, 4, arch=arch, write=write)
        assert (report.ways, report.phases, report.passes) == (max(passes), len(passes), sum(passes)), access


def test_a_swizzle_is_found_for_the_reads_and_the_writes():
    padded = parse("((16,4),8):((72,8),1)")
    assert [bank_conflicts(padded, 2, arch=arch).ways for arch in (None, "sm_90a", "gfx942")] == [1, 1, 2]
    accesses, writes = [parse("((16,4),8):((64,8),1)"), Layout((64, 8), (8, 1))], [False, True]
    swizzle = ss.find_swizzle(accesses, 2, arch="gfx942", write=writes)
    for access, write in zip(accesses, writes):
        assert bank_conflicts(ss.composition(swizzle, access), 2, arch="gfx942", write=write).ways == 1
    assert bank_conflicts(accesses[0], 2, arch="gfx942").ways > 1


def test_an_atom_gives_its_own_architecture():
    operand, memory = (mma_atom("v_mfma_f32_16x16x32_f16"), "a"), Layout((16, 32), (72, 1))
    assert bank_conflicts(operand, 2, memory=memory).banks == 64


MFMA = ss.tile_mma("v_mfma_f32_16x16x16_f16")
TILE = ss.row_major((16, 16))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mma_atom("v_wmma_f32_16x16x16_f16"), "differs between gfx11 and gfx12"),
        (lambda: mma_atom("v_mfma_f32_16x16x32_f16", "gfx942"), "is on gfx950, and not gfx942"),
        (lambda: mma_atom("v_mfma_f32_16x16x16_f61"), "did you mean v_mfma_f32_16x16x16_f16"),
        (lambda: mma_atom("v_wmma_f32_16x16x16_f16", "gfx1250"), "no known architecture"),
        (lambda: mma_atom("SM80_16x8x16_F32F16F16F32_TN", "gfx942"), "not an MMA atom of AMD's"),
        (lambda: mma_atom("SM80_16x8x16_F32F16F16F32_TN", "sm75"), "newer than sm75"),
        (lambda: bank_conflicts((MFMA, "a"), 2, memory=TILE), "give arch="),
        (lambda: bank_conflicts(MFMA.copy("a", "DefaultCopy", 2), memory=TILE, arch="sm80"), "made for gfx942"),
        (lambda: bank_conflicts(ss.copy_atom("SM75_U32x4_LDSM_N"), arch="gfx942"), "made for NVIDIA"),
        (lambda: bank_conflicts(ss.copy_atom("SM75_U32x4_LDSM_N"), write=True), "reads shared memory"),
        (lambda: bank_conflicts(Layout(64), 4, arch="gfx942", banks=64), "banks of its own"),
        (lambda: bank_conflicts(Layout(64), 4, arch=942), "arch must be"),
        (lambda: bank_conflicts(Layout(64), 4, write="no"), "True or False"),
        (lambda: ss.find_swizzle([Layout(64)], 4, write=[True, False]), "write has 2 entries"),
        (lambda: ss.coalescing((MFMA, "a"), 2, memory=TILE), "AMD's"),
        (lambda: MFMA.copy("a", "SM75_U32x2_LDSM_N", 2), "NVIDIA's"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LayoutError, match=message):
        call()
