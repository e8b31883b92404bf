"""AMD's MFMA and WMMA instructions that multiply one pair of matrices. The WMMAs are those for waves of 32 lanes."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import NamedTuple

from shapestride.layout.core import Layout

from .architectures import WAVE_LANES
from .fragments import column_fragment, row_fragment


class AmdAtom(NamedTuple):
    """A lane holds runs of `pack` elements along K, and runs of `sums_pack` rows of the square result."""

    side: int
    k: int
    pack: int
    sums_pack: int
    lanes: int

    @property
    def operand(self) -> Layout:
        return row_fragment(self.side, self.k, self.pack, self.lanes)

    @property
    def sums(self) -> Layout:
        return column_fragment(self.side, self.sums_pack, self.lanes)


_EIGHT_BIT_FLOATS = [f"{a}_{b}" for a, b in product(("fp8", "bf8"), repeat=2)]
_CDNA3 = [
    ("f32", ["_f32"], 1),
    ("f64", ["_f64"], 1),
    ("f32", ["_f16", "_bf16"], 4),
    ("f32", [f"_{pair}" for pair in _EIGHT_BIT_FLOATS], 8),
    ("i32", ["_i8"], 8),
]
# For each family: the type of the sums, the inputs as the names end, and how many of those a lane holds.
_MFMA = {
    "gfx90a": [
        ("f32", ["f32"], 1),
        ("f64", ["f64"], 1),
        ("f32", ["bf16"], 2),
        ("f32", ["f16", "bf16_1k"], 4),
        ("i32", ["i8"], 4),
    ],
    "gfx942": [*_CDNA3, ("f32", ["_xf32"], 2)],
    "gfx950": [*_CDNA3, ("f32", ["_f16", "_bf16"], 8), ("i32", ["_i8"], 16)],
}
_HALVES = [("f32", "f16"), ("f32", "bf16"), ("f16", "f16"), ("bf16", "bf16")]
# For each family: (sums, inputs) pairs, their `pack`, and their `sums_pack`.
_WMMA = {
    "gfx11": [([*_HALVES, ("i32", "iu8"), ("i32", "iu4")], 16, 1)],
    "gfx12": [(_HALVES, 4, 8), ([("i32", "iu8"), *(("f32", pair) for pair in _EIGHT_BIT_FLOATS)], 8, 8)],
}


@cache
def amd_atoms() -> dict[str, dict[str, AmdAtom]]:
    """For each name in the ISA, the instruction of each family that has it."""
    atoms: dict[str, dict[str, AmdAtom]] = {}
    for family, rows in _MFMA.items():
        for sums, endings, pack in rows:
            for ending, side in product(endings, (16,) if sums == "f64" else (32, 16)):
                atom = AmdAtom(side, pack * 64 // side, pack, 1 if sums == "f64" else 4, WAVE_LANES[family])
                atoms.setdefault(f"v_mfma_{sums}_{side}x{side}x{atom.k}{ending}", {})[family] = atom
    for family, kinds in _WMMA.items():
        for pairs, pack, sums_pack in kinds:
            for sums, inputs in pairs:
                atom = AmdAtom(16, 16, pack, sums_pack, WAVE_LANES[family])
                atoms.setdefault(f"v_wmma_{sums}_16x16x16_{inputs}", {})[family] = atom
    return atoms
