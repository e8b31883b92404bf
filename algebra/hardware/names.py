"""Reading CuTe's C++ names."""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from shapestride.layout.errors import LayoutError, wrong_type

_LONGEST = 400

TYPE_BITS = {
    **{"double": 64, "float": 32, "tfloat32_t": 32, "int32_t": 32, "half_t": 16, "bfloat16_t": 16},
    **dict.fromkeys(("int8_t", "uint8_t", "float_e4m3_t", "float_e5m2_t", "float_ue8m0_t", "float_ue4m3_t"), 8),
    **{"float_e3m2_t": 6, "float_e2m3_t": 6, "float_e2m1_t": 4},
}


def look_up(name: Any, known: Collection[str], what: str) -> tuple[str, list[str]]:
    """The known name that `name` starts with, and its template arguments. A misspelling suggests the near ones."""
    if not isinstance(name, str) or len(name) > _LONGEST:
        raise wrong_type(f"the name of {what}", "a short string", name)
    plain = re.sub(r"\s|\b(?:cute|cutlass|SM120::BLOCKSCALED|SM90|GMMA|UMMA)::|\{\}", "", name)
    base, bracket, arguments = plain.partition("<")
    if base not in known:
        by_capitals = {each.upper(): each for each in known}
        near = [by_capitals[each] for each in get_close_matches(base.upper(), by_capitals, 3, 0.5)]
        raise LayoutError(f"{base!r} is not {what}" + (f"; did you mean {' or '.join(near)}?" if near else ""))
    if bracket and not arguments.endswith(">"):
        raise LayoutError(f"the template arguments of {base} are not closed")
    return base, list(filter(None, arguments[:-1].split(",")))
