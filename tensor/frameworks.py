"""The layouts of other frameworks' tensors, read without touching their data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapestride.layout.composed import AnyLayout, own_layout
from shapestride.layout.core import Arranged, Layout
from shapestride.layout.errors import LayoutError, reports_call, wrong_type
from shapestride.layout.modes import make_ordered_layout, row_major


@reports_call
def layout_of(x: object) -> AnyLayout:
    """The layout of a numpy, torch, CuPy or JAX tensor, on any device and of any type, in elements from its first.

    Args:
        x: Anything with a shape and strides. An axis of length 1 gets the stride 0.

    >>> layout_of(np.zeros((4, 6), "float16")[:, ::-2].T)
    (3,4):(-2,6)
    """
    if isinstance(x, Arranged):
        return own_layout(x)
    if isinstance(x, type) or not hasattr(x, "shape"):
        raise wrong_type("the argument", "a tensor with a shape and strides", x)
    try:
        shape, strides = tuple(x.shape), _strides(x)
    except (RuntimeError, TypeError) as error:  # As for torch's sparse and nested tensors.
        raise LayoutError(f"it has no strides: {' '.join(str(error).split())[:120]}") from None
    if strides is not None:
        return Layout(shape, tuple(0 if extent == 1 else stride for extent, stride in zip(shape, strides)))
    # JAX keeps no strides, but may have an order of the axes.
    order = getattr(getattr(getattr(x, "format", None), "layout", None), "major_to_minor", None)
    return make_ordered_layout(shape, [-order.index(n) for n in range(len(shape))]) if order else row_major(shape)


def _strides(x: Any) -> Sequence[int] | None:
    """In elements, or None for a tensor that is known to be compact."""
    if callable(getattr(x, "stride", None)):
        if "strided" not in str(getattr(x, "layout", "strided")):
            raise LayoutError(f"a tensor in {x.layout} has no strides")
        return tuple(x.stride())
    if getattr(x, "strides", None) is not None:
        width = getattr(x, "itemsize", None) or getattr(getattr(x, "dtype", None), "itemsize", None)
        if not width:
            raise LayoutError("its strides may count bytes or elements, as it has no itemsize")
        if any(stride % width for extent, stride in zip(x.shape, x.strides) if extent > 1):
            raise LayoutError(f"the strides {tuple(x.strides)} are not whole elements of {width} bytes")
        return [stride // width for stride in x.strides]
    if not hasattr(x, "__dlpack__") and not hasattr(x, "__cuda_array_interface__") and not hasattr(x, "aval"):
        raise wrong_type("the argument", "a tensor with a shape and strides", x)
    interface = getattr(x, "__cuda_array_interface__", {})
    return [stride // int(interface["typestr"][2:]) for stride in interface.get("strides") or ()] or None
