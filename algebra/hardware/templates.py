"""The template arguments of MMA atoms, held to the static asserts of CUTLASS 4.2."""

from __future__ import annotations

import re
from typing import NamedTuple

from shapestride.layout.errors import LayoutError

from .names import type_bits

_FORMS = {
    "Major": "Major::(K|MN)",
    "ScaleIn": "ScaleIn::(One|Neg)",
    "Saturate": "Saturate::(True|False)",
    "ScaleC": "_?[0-9]+",
}
_NARROW_FLOATS = ("float_e4m3_t", "float_e5m2_t", "float_e3m2_t", "float_e2m3_t", "float_e2m1_t")


class _Kind(NamedTuple):
    """A family of tcgen05 instructions: its K, and the types that it multiplies and adds into."""

    k: int
    inputs: tuple[str, ...]
    sums: tuple[str, ...]


_KINDS = {
    "TF32": _Kind(8, ("tfloat32_t", "float"), ("float",)),
    "F16BF16": _Kind(16, ("half_t", "bfloat16_t"), ("float", "half_t")),
    "S8": _Kind(32, ("int8_t", "uint8_t"), ("int32_t",)),
    "F8F6F4": _Kind(32, _NARROW_FLOATS, ("float", "half_t")),
    "MXF8F6F4": _Kind(32, _NARROW_FLOATS, ("float",)),
    "MXF4": _Kind(64, ("float_e2m1_t",), ("float",)),
    "MXF4_ULTRA": _Kind(96, ("float_e2m1_t",), ("float",)),
}


def check_flags(arguments: list[str], flags: list[str], a_is_k_major: bool = False) -> None:
    """Check the arguments that say how operands are read. They leave the layouts alone, so any may be left off."""
    for position, argument in enumerate(arguments):
        if position >= len(flags) or not re.fullmatch(_FORMS[flags[position]], argument):
            takes = f"here it takes {', '.join(flags)}, in that order" if flags else "it takes no more"
            raise LayoutError(f"{argument!r} is not a template argument of this atom; {takes}")
    if a_is_k_major and arguments[:1] == ["Major::MN"]:
        raise LayoutError("an A operand in registers or tensor memory must be Major::K")


def check_types_only(arguments: list[str], most: int) -> None:
    """Check up to `most` arguments that are all element types."""
    check_flags(arguments[most:], [])
    for name in arguments:
        type_bits(name.removeprefix("complex<").removesuffix(">"))


def tcgen05_shape(kind: str, ctas: int, a_in_tmem: bool, scaled: bool, arguments: list[str]) -> tuple[int, int, int]:
    """The (M, N, K) of an SM100 atom. `kind` is as in its name, and `scaled` stands for the suffix `_SCALED`."""
    blocks = kind.startswith("MX")  # These have a scale factor for each block of K.
    narrow = kind.startswith("MXF4")
    wanted = "its types, then M and N" + ", and the scale's vector size" * narrow
    types, (m, n, *vector), flags = _parts(arguments, 3 + blocks, 2 + narrow, wanted)
    if kind == "S8" and not a_in_tmem:
        later = ["Saturate"]
    else:
        later = ["ScaleC"] * scaled + ["ScaleIn", "ScaleIn"] + ["Saturate"] * a_in_tmem
    check_flags(flags, ["Major", "Major", *later], a_in_tmem)
    _check_types(kind, types)
    if blocks:
        _check_scale(kind, types[3], *vector)
    if narrow and "Major::MN" in flags:
        raise LayoutError("4-bit operands cannot be transposed, so they must be Major::K")
    rows = [128 * ctas] if blocks and (kind, ctas) != ("MXF4_ULTRA", 2) else [64 * ctas, 128 * ctas]
    coarse = kind == "S8" or (m > 64 if a_in_tmem else kind == "F8F6F4" and flags[1:2] == ["Major::MN"])
    step = 16 if kind == "MXF4_ULTRA" else 8 * ctas * (1 + coarse)
    if m not in rows or not (0 < n <= 256 and (n % step == 0 or (kind, n, ctas) == ("S8", 8, 1))):
        allowed = " or ".join(map(str, rows))
        raise LayoutError(f"M must be {allowed}, and N a multiple of {step} up to 256; got {m} and {n}")
    return m, n, _KINDS[kind].k


def check_sm120(k: int, scaled: bool, arguments: list[str]) -> None:
    """Check the arguments of an SM120 atom. Its layouts do not depend on them, so they may be left off."""
    if not arguments:
        return
    wanted = "its types" + ", then the scale's vector size" * scaled
    types, vector, flags = _parts(arguments, 3 + scaled, int(scaled), wanted)
    check_flags(flags, [])
    kind = "MXF4" if k == 64 else "MXF8F6F4" if scaled else "F8F6F4"
    _check_types(kind, types)
    if scaled:
        _check_scale(kind, types[3], *vector)


def _parts(arguments: list[str], types: int, numbers: int, wanted: str) -> tuple[list[str], list[int], list[str]]:
    """The types that `arguments` start with, the numbers after them, and the rest."""
    sizes = [argument.lstrip("_") for argument in arguments[types : types + numbers]]
    if len(arguments) < types + numbers or not all(size.isdecimal() for size in sizes):
        raise LayoutError(f"this atom takes template arguments: {wanted}")
    for name in arguments[:types]:
        type_bits(name)
    return arguments[:types], [int(size) for size in sizes], arguments[types + numbers :]


def _check_types(kind: str, types: list[str]) -> None:
    a, b, c = types[:3]
    if not {a, b} <= set(_KINDS[kind].inputs):
        raise LayoutError(f"{kind} does not multiply {a} by {b}")
    if c not in _KINDS[kind].sums:
        raise LayoutError(f"{kind} adds into {' or '.join(_KINDS[kind].sums)}, not {c}")


def _check_scale(kind: str, scale: str, vector: int = 32) -> None:
    allowed = [("float_ue8m0_t", 32)] + [("float_ue8m0_t", 16), ("float_ue4m3_t", 16)] * kind.startswith("MXF4")
    if (scale, vector) not in allowed:
        forms = ", or ".join(f"{name} with a vector size of {size}" for name, size in allowed)
        raise LayoutError(f"the scale factors of {kind} are {forms}; got {scale} and {vector}")
