"""The flat form of a layout, which evaluation and the algebra work on.

It is the tuple `(head, extent, stride, size, kind)`. The layout's leaves are merged wherever they run on, and
`head` holds all but the last as (extent, stride) pairs. The last is open-ended: it says what lies past `size`,
so it is kept even with extent 1 (CuTe's `coalesce_x`). `kind` is 0 when every leaf is a plain integer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from .basis import Basis
from .limits import MAX_DEPTH, too_deep
from .nested import Nested, leaves
from .symbols import Sym

Mode: TypeAlias = tuple[Any, Any]
Flat: TypeAlias = tuple[list[Mode], Any, Any, Any, int]

SYMBOLIC = 1
COORDINATE = 2


def collect(shape: Nested, stride: Nested, modes: list[Mode], depth: int = 1) -> bool:
    """Append the leaves of two tuples to `modes`. False unless they match and hold only valid plain integers."""
    if len(shape) != len(stride):
        return False
    position = 0
    for extent in shape:
        step = stride[position]
        position += 1
        if type(extent) is int:
            if type(step) is not int or extent < 0:
                return False
            modes.append((extent, step))
        elif type(extent) is not tuple or type(step) is not tuple:
            return False
        elif depth >= MAX_DEPTH:
            raise too_deep()
        elif not collect(extent, step, modes, depth + 1):
            return False
    return True


def merge(modes: Sequence[Mode], kind: int = 0) -> Flat:
    """The flat form of a list of leaves."""
    head = []
    run = size = 1
    step = 0
    for extent, stride in modes:
        size = size * extent
        if run == 1:
            run = extent
            step = stride
        elif run * step == stride:
            run = run * extent
        elif extent != 1:
            head.append((run, step))
            run = extent
            step = stride
    if run != 1 and extent == 1 and run * step != stride:
        head.append((run, step))
        return head, 1, stride, size, kind
    return head, run, step, size, kind


def scan(shape: Nested, stride: Nested) -> Flat:
    """The flat form of a shape and stride that are known to be valid."""
    if type(shape) is int and type(stride) is int:
        return [], shape, stride, shape, 0
    modes: list[Mode] = []
    if type(shape) is tuple and collect(shape, stride, modes):
        return merge(modes)
    extents, steps = leaves(shape), leaves(stride)
    kind = 0
    for leaf in extents + steps:
        if isinstance(leaf, Basis):
            kind |= COORDINATE | SYMBOLIC * any(isinstance(scale, Sym) for scale in leaf.steps.values())
        elif type(leaf) is not int:
            kind |= SYMBOLIC
    return merge(list(zip(extents, steps)), kind)


def modes_of(flat: Flat) -> list[Mode]:
    """The merged modes, without those of extent 1."""
    return flat[0] if flat[1] == 1 else flat[0] + [(flat[1], flat[2])]


def unzip(modes: Sequence[Mode]) -> tuple[Nested, Nested]:
    """The shape and stride of `modes`: one mode stands alone, and none is `1:0`."""
    count = len(modes)
    if count == 1:
        return modes[0]
    if count == 2:  # zip costs several times what these short cases do.
        (a, x), (b, y) = modes
        return (a, b), (x, y)
    if count == 3:
        (a, x), (b, y), (c, z) = modes
        return (a, b, c), (x, y, z)
    if count == 4:
        (a, x), (b, y), (c, z), (d, w) = modes
        return (a, b, c, d), (x, y, z, w)
    return tuple(zip(*modes)) if count else (1, 0)  # type: ignore[return-value]


def offset_at(flat: Flat, index: Any) -> Any:
    """Layout evaluation, unchecked. `index` may be an integer, a symbol, an array or an index expression."""
    offset = 0
    for extent, stride in flat[0]:
        offset = offset + index % extent * stride
        index = index // extent
    return offset + index * flat[2]


def reach(flat: Flat) -> tuple[Any, Any]:
    """The least and the greatest offset of a layout that is not empty."""
    least = greatest = 0
    for extent, stride in modes_of(flat):
        if stride < 0:
            least += (extent - 1) * stride
        else:
            greatest += (extent - 1) * stride
    return least, greatest
