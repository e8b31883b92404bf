"""CuTe's layouts as C++ types, which typeid and compilers print: `Layout<Shape<_16,Int<8>>, Stride<int,_1>>`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..basis import Basis
from ..errors import LayoutError

IS_CPP = re.compile(r"::|\b(?:Shape|Stride|tuple|Int)\s*<")
DYNAMIC = ("int", "long", "short", "unsigned", "int32_t", "uint32_t", "int64_t", "uint64_t", "size_t")
TYPE_BITS = {
    **{"double": 64, "float": 32, "tfloat32_t": 32, "int32_t": 32, "half_t": 16, "bfloat16_t": 16},
    **{"uint32_t": 32, "int16_t": 16, "uint16_t": 16},
    **dict.fromkeys(("int8_t", "uint8_t", "float_e4m3_t", "float_e5m2_t", "float_ue8m0_t", "float_ue4m3_t"), 8),
    **{"float_e3m2_t": 6, "float_e2m3_t": 6, "float_e2m1_t": 4},
    **{"uint256_t": 256, "uint128_t": 128, "uint64_t": 64, "int64_t": 64, "int": 32, "uint4_t": 4, "int4_t": 4},
    **{"uint4b_t": 4, "int4b_t": 4, "half": 16, "__half": 16, "__nv_bfloat16": 16, "float4": 128, "float2": 64},
}

# What says nothing about the layout: namespaces, qualifiers, references, braces, and the types of literals.
_NOISE = re.compile(
    r"::type\b|(?:\b\w{1,40})?::|\b(?:const|volatile|typename|class|struct)\b|&|\{\}|\*(?=\s*[>,])|(?<=[0-9])[uUlL]{1,3}\b"
    r"|\b(?:unsigned|signed|long|short)\b(?=\s+(?:int|long|unsigned)\b)|\((?:unsigned )?(?:int|long|bool)\)"
)


def without_noise(text: str) -> str:
    """A C++ type with spaces for whatever does not matter, so that columns stay where they were."""
    return _NOISE.sub(lambda match: " " * len(match[0]), text)


def _element(number: int, items: tuple[object, ...]) -> object:
    if not 0 <= number < len(items):
        raise LayoutError(f"a tuple of {len(items)} has no element {number}")
    return items[number]


def _chosen(condition: object, first: object, second: object) -> object:
    if str(condition) not in ("true", "false", "1", "0"):
        raise LayoutError(f"the condition {condition} is neither true nor false")
    return first if str(condition) in ("true", "1") else second


def _scaled_basis(scale: Any, *path: int) -> object:
    if isinstance(scale, Basis):
        [(inner, scale)] = scale.steps.items()
        path = (*path, *inner)
    return Basis(scale, *path) if path else scale


# What each template makes of its arguments. The reader itself has those that need a layout or a pointer.
TEMPLATES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("tuple", "Shape", "Stride", "Tile", "Step", "Coord"), lambda *items: items),
    **dict.fromkeys(("Int", "C"), lambda value: value),
    **dict.fromkeys(("constant", "integral_constant"), lambda _, value: value),
    **dict.fromkeys(("conditional", "conditional_t"), _chosen),
    **dict.fromkeys(("tuple_element", "tuple_element_t"), _element),
    "ScaledBasis": _scaled_basis,
    "E": lambda *path: _scaled_basis(1, *path),
}
