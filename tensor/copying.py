"""copy: dst(i) = src(i), in numpy's own loops."""

from __future__ import annotations

from typing import Any

import numpy as np

from shapestride.layout.core import Layout, flat_of
from shapestride.layout.errors import LayoutError, LayoutTypeError, reports_call, wrong_type
from shapestride.layout.flat import modes_of

from .core import Tensor, as_tensor
from .pairing import common_modes
from .storage import Array, strided_view


@reports_call
def copy(src: Any, dst: Any) -> None:
    """Write element i of `src` to element i of `dst`, for two tensors or arrays of one size. They may overlap.

    A destination that aliases elements is refused, and so is a type that cannot hold every source value.

    >>> target = np.zeros(6, int)
    >>> copy(np.arange(6).reshape(2, 3), Tensor(target, Layout((2, 3))))
    >>> target
    array([0, 3, 1, 4, 2, 5])
    """
    if not isinstance(dst, (Tensor, np.ndarray)):
        raise wrong_type("the destination", "a Tensor or a numpy array", dst)
    source, target = as_tensor(src, "the source"), as_tensor(dst, "the destination")
    size = flat_of(source.core)[3]
    if size != flat_of(target.core)[3]:
        raise LayoutError(f"the source has {size} elements and the destination {flat_of(target.core)[3]}")
    if not np.can_cast(source.dtype, target.dtype):
        raise LayoutTypeError(f"{target.dtype} cannot hold every {source.dtype}; convert the source first")
    source.check_readable()
    target.check_writable()
    if not size:
        return
    if not isinstance(target.layout, Layout):
        values = _in_index_order(source)
        _addressed(target, values.copy() if np.may_share_memory(values, target.data) else values)
    elif isinstance(source.layout, Layout) and (pair := common_modes(source.layout, target.layout)):
        views = [strided_view(t.data, t.offset, list(zip(m._shape, m._stride))) for t, m in zip((source, target), pair)]
        # numpy's own guard against overlap misses one-dimensional views with unequal strides.
        views[1][...] = views[0].copy("K") if np.may_share_memory(*views) else views[0]
    else:
        view, values = _by_modes(target, target.layout), _in_index_order(source)
        view[...] = (values.copy() if np.may_share_memory(values, view) else values).reshape(view.shape)


def _by_modes(tensor: Tensor, layout: Layout) -> Array:
    """The view whose C order is the index order."""
    return strided_view(tensor.data, tensor.offset, modes_of(flat_of(layout))[::-1])


def _in_index_order(tensor: Tensor) -> Array:
    if isinstance(tensor.layout, Layout):
        return _by_modes(tensor, tensor.layout).reshape(-1)
    return tensor.data[_positions(tensor)]


def _addressed(tensor: Tensor, values: Array) -> None:
    tensor.data[_positions(tensor)] = values


def _positions(tensor: Tensor) -> Array:
    offsets = tensor.layout.offsets()
    return offsets + tensor.offset if tensor.offset else offsets
