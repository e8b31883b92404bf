"""What a part of layout text can stand for, and how the parts between the `o`s make a layout."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias, TypeGuard, cast

from ..aliases import Nested, Scalar
from ..basis import Basis
from ..composed import AnyLayout, ComposedLayout, shifted
from ..core import BaseLayout, Layout
from ..errors import LayoutError
from ..limits import MAX_BITS, check_limit
from ..nested import leaves, map_leaves, top_modes
from ..swizzle import Swizzle
from ..symbols import Sym
from .pointers import DslSwizzle, Origin, Pointer

# None is `_`.
Value: TypeAlias = Scalar | AnyLayout | Swizzle | DslSwizzle | Pointer | Origin | tuple["Value", ...] | None


def to_layout(value: Value) -> AnyLayout:
    while isinstance(value, tuple) and len(value) == 1 and holds(value, BaseLayout):
        value = value[0]
    if isinstance(value, (Layout, ComposedLayout)):
        return value
    if not is_arithmetic(value) or holds(value, Basis):
        raise LayoutError("expected Shape:Stride or a shape (parse_tiler reads tuples of layouts and `_`)")
    extents = leaves(value)
    bits = sum(extent.bit_length() - 1 for extent in extents if isinstance(extent, int) and extent)
    check_limit(bits, MAX_BITS, "bits in the strides generated for a shape")
    return Layout(value)


def layout_or_swizzle(value: Value) -> AnyLayout | Swizzle:
    return value if isinstance(value, Swizzle) else to_layout(value)


def _is_swizzle(value: object) -> bool:
    return isinstance(value, (Swizzle, DslSwizzle))


def is_arithmetic(value: Value) -> TypeGuard[Nested]:
    return all(map(is_arithmetic, value)) if isinstance(value, tuple) else isinstance(value, (int, Sym, Basis))


def holds(value: Value, *kinds: type) -> bool:
    return any(holds(item, *kinds) for item in value) if isinstance(value, tuple) else isinstance(value, kinds)


def _composed(items: list[Value]) -> AnyLayout:
    """The layout of swizzles, layouts and the offsets between them, outermost first."""
    layout = to_layout(items.pop())
    while items:
        offset, outer = 0, items.pop()
        if isinstance(outer, (int, Sym)) and items:
            offset, outer = outer, items.pop()
        if isinstance(outer, Origin):
            layout = outer.over(shifted(layout, offset), None)
        elif isinstance(outer, Swizzle) or holds(outer, BaseLayout):
            layout = ComposedLayout(layout_or_swizzle(outer), offset, layout)
        else:
            raise LayoutError("expected a swizzle, a layout or a pointer before `o`")
    return layout


def settled(value: Value, element_bytes: float | None) -> Value:
    """`value` with each DSL swizzle that has no pointer beside it as a swizzle of elements."""
    return map_leaves(lambda x: x.on_elements(element_bytes) if isinstance(x, DslSwizzle) else x, value)


def composed(items: list[Value], element_bytes: float | None) -> AnyLayout:
    """The layout that the parts between the `o`s make."""
    items = [item[0] if isinstance(item, tuple) and len(item) == 1 and _is_swizzle(item[0]) else item for item in items]
    if len(items) > 1 and isinstance(first := items[0], tuple) and is_arithmetic(first):
        items[0] = Origin(top_modes(first))  # The DSL prints the origin of coordinates as a bare tuple.
    position = next((n for n, item in enumerate(items) if isinstance(item, (Pointer, Origin))), None)
    if position is None:
        return _composed([settled(item, element_bytes) for item in items])
    # Beside a pointer nothing is in doubt: a swizzle before it acts on bytes, and one after it on elements.
    items = [item.swizzle if isinstance(item, DslSwizzle) else item for item in items]
    start, after = cast("Pointer | Origin", items[position]), items[position + 1 :]
    before = [item for item in items[:position] if isinstance(item, Swizzle)]
    if len(before) + items[:position].count(0) < position:
        raise LayoutError("only a swizzle may come before a pointer")
    if before and isinstance(start, Origin):
        raise LayoutError("a swizzle before a pointer acts on bytes, and an origin gives no element size")
    if not after:
        raise LayoutError("expected a layout after the pointer")
    if before and isinstance(start, Pointer):
        start = replace(start, swizzles=(*before, *start.swizzles))
    return start.over(_composed(after), element_bytes)
