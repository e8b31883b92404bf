"""The names of architectures, and the lanes that AMD's shared memory serves together."""

from __future__ import annotations

import re
from typing import NamedTuple

from shapestride.layout.errors import LayoutError, wrong_type

# Each family of AMD's, with the chips and names that stand for it.
_AMD = {
    "gfx90a": "gfx90a|cdna2",
    "gfx942": "gfx942|cdna3",
    "gfx950": "gfx950|cdna4",
    "gfx11": "gfx11(?:0[0-3]|5[0-3])?|rdna3",
    "gfx12": "gfx12(?:0[01])?|rdna4",
}
WAVE_LANES = {"gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx11": 32, "gfx12": 32}


def as_arch(name: object) -> str:
    """One of AMD's families, or "sm" with the number of NVIDIA's if the name gives one."""
    if not isinstance(name, str):
        raise wrong_type("arch", 'a name such as "sm90" or "gfx942"', name)
    plain = name.strip().lower().removeprefix("hip:")
    if nvidia := re.fullmatch(r"nvidia|sm|(?:sm_?|cuda:)([0-9]{2,3})[af]?", plain):
        return f"sm{nvidia[1] or ''}"
    for family, spellings in _AMD.items():
        if re.fullmatch(f"(?:{spellings})(?::(?:xnack|sramecc)[-+])*", plain):
            return family
    raise LayoutError(f"{name[:40]!r} is no known architecture; those are sm80 and its kin, {', '.join(_AMD)}")


class Service(NamedTuple):
    """For one kind of access: how many banks there are, and which of each 32 lanes are served together."""

    banks: int
    groups: tuple[tuple[int, ...], ...]


def _runs(length: int) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(range(first, first + length)) for first in range(0, 32, length))


def _quads(*groups: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """Groups that are given by the first of each four lanes."""
    return tuple(tuple(first + lane for first in group for lane in range(4)) for group in groups)


_CROSSED = _quads((0, 20), (4, 16), (8, 28), (12, 24))
# By family, direction and bytes. docs/amd.md has the sources. What they leave unconfirmed or dispute is left out.
_SERVICES = {
    ("gfx942", "read", 4): Service(32, _runs(32)),
    ("gfx942", "read", 8): Service(32, _runs(16)),
    ("gfx942", "read", 16): Service(32, _CROSSED),
    ("gfx942", "write", 4): Service(32, _runs(32)),
    ("gfx942", "write", 8): Service(32, _runs(16)),
    ("gfx942", "write", 16): Service(32, _runs(8)),
    ("gfx950", "read", 8): Service(64, _runs(32)),
    ("gfx950", "read", 16): Service(64, _quads((0, 12, 20, 24), (4, 8, 16, 28))),
    ("gfx950", "write", 8): Service(32, _runs(16)),
    ("gfx11", "read", 4): Service(32, _runs(32)),
    ("gfx11", "read", 8): Service(32, _runs(16)),
    ("gfx11", "read", 16): Service(32, _CROSSED),
}


def service_of(family: str, write: bool, size: int) -> Service:
    """How `family` serves an access of `size` bytes. One that is narrower than a bank goes as a whole word does."""
    key = family, "write" if write else "read", max(size, 4)
    if key not in _SERVICES:
        state = "disputed" if key == ("gfx950", "read", 4) else "unconfirmed"
        known = ", ".join(f"{width}-byte {kind}s" for each, kind, width in _SERVICES if each == family)
        raise LayoutError(
            f"which lanes {family} serves together is {state} for {size}-byte {key[1]}s, so any count would be a guess"
            + f"; it is known for {known}" * bool(known)
        )
    return _SERVICES[key]
