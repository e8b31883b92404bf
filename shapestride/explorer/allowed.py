"""All that a text can reach. Nothing here reads or writes a file, or runs a kernel."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import shapestride
from shapestride.layout.core import BaseLayout, Layout
from shapestride.layout.errors import LayoutError

_PUBLIC = """
Basis ComposedLayout Layout Swizzle make_identity_layout make_ordered_layout row_major parse parse_tiler infer_layout
size rank depth cosize coshape idx2crd crd2idx slice_and_offset domain_offset flatten unflatten select group_modes
append prepend replace dice congruent weakly_congruent compatible product_each shape_div inner_product make_layout_like
coalesce filter composition complement left_inverse right_inverse nullspace upcast downcast tile_to_shape
logical_divide zipped_divide tiled_divide flat_divide
logical_product zipped_product tiled_product flat_product blocked_product raked_product
max_common_layout max_common_vector common_modes coalesce_together mode_order alignment
is_injective is_bijective equivalent explain index_code draw table
local_tile local_partition make_layout_tv thread_partition partition split_ranges split_kernel concat_kernel copy_kernel
mma_atom copy_atom smem_atom smem_descriptor tile_mma tile_copy bank_conflicts coalescing find_swizzle conversion
from_triton to_triton from_bit_matrix to_bit_matrix
"""
_ATTRIBUTES = """
shape stride inner outer offset layout a b c shape_mnk thr_id thr_layout threads atom src dst ref tv tiler coordinates
ways passes phases vector_bytes sectors fewest needs moves source bases wgsl result
leading_byte_offset stride_byte_offset swizzle_bytes
"""
_METHODS = "partition registers fragment copy retile tile code source_of on_bytes on_elements"
_MEMBERS = frozenset(f"{_ATTRIBUTES} {_METHODS}".split())


def _make_layout(*parts: Any) -> Layout:
    """CuTe's, which also takes a shape and a stride."""
    of_modes = all(isinstance(part, BaseLayout) for part in parts) or len(parts) > 2
    return shapestride.make_layout(*parts) if of_modes else Layout(*parts)


def _subs(layout: Any, /, **values: Any) -> Any:
    """`layout.subs`, with a keyword for each symbol, since a text has no dicts."""
    if not isinstance(layout, BaseLayout):
        raise LayoutError("subs takes a layout, and then symbols' values, as in subs(A, M=128)")
    return layout.subs(values)


_OWN: dict[str, Callable[..., Any]] = {
    "make_layout": _make_layout,
    "subs": _subs,
    "print": lambda value: value,
    **dict.fromkeys(("make_shape", "make_stride", "make_coord", "make_tile"), lambda *items: items),
}
FUNCTIONS = frozenset([*_PUBLIC.split(), *_OWN])


def function_named(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise unknown(f"{name[:40]} is not a function that can be used here", name, FUNCTIONS)
    return _OWN.get(name) or getattr(shapestride, name)


def member_of(value: object, name: str) -> Any:
    """An attribute or a method of one of the library's own values."""
    is_ours = type(value).__module__.startswith("shapestride.")
    if not (is_ours and name in _MEMBERS and hasattr(value, name)):
        members = [each for each in _MEMBERS if is_ours and hasattr(value, each)]
        raise unknown(f"a {type(value).__name__} has no {name[:40]} that can be used here", name, members)
    return getattr(value, name)


def unknown(message: str, name: str, known: Any) -> LayoutError:
    near = get_close_matches(name[:80], sorted(known), 3)
    return LayoutError(message + f"; did you mean {' or '.join(near)}?" * bool(near))


def check_arguments(name: str, function: Callable[..., Any], args: list[Any], keywords: dict[str, Any]) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **keywords)
    except TypeError as error:
        raise LayoutError(f"{name}({', '.join(signature.parameters)}): {error}") from None
