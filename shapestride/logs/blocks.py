"""The atoms, tiled MMAs and tiled copies that CuTe and its DSL print, a field to a line."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from shapestride.algebra.gaps import as_plain
from shapestride.algebra.hardware.copy_atoms import CopyAtom
from shapestride.algebra.hardware.mma_atoms import MmaAtom
from shapestride.algebra.hardware.tiled_copy import TiledCopy
from shapestride.algebra.hardware.tiled_mma import with_threads
from shapestride.algebra.merging import coalesce
from shapestride.algebra.predicates import is_bijective
from shapestride.algebra.recast import downcast
from shapestride.layout.composed import as_concrete
from shapestride.layout.core import Layout, size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.extent import cosize
from shapestride.layout.limits import MAX_CELLS, check_limit
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_integer, top_modes
from shapestride.layout.parsing.texts import parse, parse_tiler

# Each field, with the names that CuTe C++ and the DSL give it.
_FIELDS = {
    "threads": "ThrLayoutVMNK|Thr Layout VMNK",
    "permutation": "Permutation ?MNK",
    "shape": "Shape[_ ]MNK",
    "thr_id": "ThrID",
    **{operand: f"Layout{operand.upper()}_TV|TV Layout {operand.upper()}" for operand in "abc"},
    "tiler": "Tiler[_ ]MN",
    "tv": "TiledLayout_TV|TV Layout tiled",
    **{side: f"ValLayout{side.title()}|TV Layout {side.title()}" for side in ("src", "dst", "ref")},
    "type": "Value ?[Tt]ype",
    "thread": "Thr ?VMNK|ThrIdx",
}
_FIELD = re.compile(r"\b(?:" + "|".join(f"(?P<{name}>{spelled})" for name, spelled in _FIELDS.items()) + r") *:")
_INNER = re.compile(r"(Tiled ?(?:MMA|Copy)|(?:MMA|Copy)[_ ]Atom)\s*$")


def block_at(lines: list[str], start: int) -> tuple[dict[str, str], int]:
    """The text of each field from the line `start` on, and the first line that is not part of the block."""
    fields: dict[str, str] = {}
    for number in range(start, len(lines)):
        line = lines[number]
        if (field := _FIELD.search(line)) and field.lastgroup not in fields:
            fields[str(field.lastgroup)] = line[field.end() :]
        elif "thr_id" in fields or not fields or not _INNER.search(line[-40:]):
            return fields, number
    return fields, len(lines)


def built(fields: Mapping[str, str]) -> object:
    """What a block's fields describe."""
    is_mma = not fields.keys().isdisjoint(("threads", "shape", "a"))
    needed = ["thr_id", *(["shape", "a", "b", "c"] if is_mma else ["src", "dst", "type"])]
    needed += ["permutation"] * ("threads" in fields) + ["tv"] * ("tiler" in fields)
    if missing := [name for name in needed if name not in fields]:
        raise LayoutError(f"the block is cut short before {_FIELDS[missing[0]].partition('|')[0]}")
    if is_mma:
        atom = _mma_atom(fields)
        if "threads" not in fields:
            return atom
        return with_threads(atom, _layout(fields["threads"]), parse_tiler(fields["permutation"]))
    if "tiler" not in fields:
        return _copy_atom(fields)
    tiler = tuple(map(_extent, top_modes(parse_tiler(fields["tiler"]))))
    return TiledCopy(_copy_atom(fields), tiler, _covering(fields["tv"], size_of(Layout(tiler))))


def _layout(text: str) -> Layout:
    layout = as_plain(as_concrete(parse(text)), "each field")
    check_limit(size_of(layout), MAX_CELLS, "values in a printed atom")
    return layout


def _extent(mode: Any) -> int:
    if isinstance(mode, Layout) and coalesce(mode) != coalesce(Layout(size_of(mode))):
        raise LayoutError(f"a tiled copy's tiler is read only if it is a shape, and {mode} leaves gaps or permutes")
    return as_integer(size_of(mode) if isinstance(mode, Layout) else mode, "each extent", 1)


def _covering(text: str, size: int) -> Layout:
    layout = _layout(text)
    if len(layout) != 2 or not size_of(layout) or cosize(layout) != size:
        raise LayoutError(f"{layout} is no thread-value layout of a tile of {size}")
    return layout


def _mma_atom(fields: Mapping[str, str]) -> MmaAtom:
    shape = mode_sizes(_layout(fields["shape"]))
    if len(shape) != 3:
        raise LayoutError("Shape_MNK must have three modes")
    m, n, k = shape
    a, b, c = (_covering(fields[operand], size) for operand, size in zip("abc", (m * k, n * k, m * n)))
    return MmaAtom(f"MMA_Atom {m}x{n}x{k}", (m, n, k), a, b, c, _layout(fields["thr_id"]))


def _copy_atom(fields: Mapping[str, str]) -> CopyAtom:
    if not (width := re.search("[1-9][0-9]{0,2}", fields["type"])):
        raise LayoutError(f"the value type {fields['type'].strip()[:40]!r} gives no width")
    bits, src = int(width[0]), _layout(fields["src"])
    sides = [_covering(fields[side], cosize(src)) for side in ("src", "dst")]
    # The DSL leaves out which side is in registers. The other has a row of 128 bits for each thread.
    in_rows = sides[0] != sides[1] and coalesce(sides[0][1]) == Layout(max(128 // bits, 1))
    ref = _layout(fields["ref"]) if "ref" in fields else sides[in_rows]
    if ref not in sides or not is_bijective(ref):
        raise LayoutError("the atom's reference layout must be its source or its destination, with each element once")
    in_bits = (downcast(each, bits) for each in (*sides, ref))
    return CopyAtom("Copy_Atom", _layout(fields["thr_id"]), *sides, *in_bits, bits)  # type: ignore[call-arg,arg-type]
