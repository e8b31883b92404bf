"""copy_kernel: one move between any two layouts."""

from __future__ import annotations

from contextlib import suppress
from itertools import accumulate

from shapestride.algebra.pairs import mode_order
from shapestride.algebra.predicates import is_injective
from shapestride.layout.composed import AnyLayout, symbols_of
from shapestride.layout.core import leaf_modes, size_of
from shapestride.layout.errors import LayoutError, UnprovedError, reports_call
from shapestride.tensor.pairing import check_same_shape

from ..buffers import BufferLike, described
from ..dtypes import DTypeLike
from ..index.nodes import all_of, as_expr
from ..kernel import Kernel
from ..limits import LimitsLike
from ..plan.launch import Injective, Step, When
from ..plan.numbers import expression_of
from ..plan.views import Move, span
from ..recipes import Part, Recipe
from .sides import sizes_of


@reports_call
def copy_kernel(
    src_layout: BufferLike,
    dst_layout: BufferLike,
    dtype: DTypeLike,
    *,
    target: str | None = None,
    limits: LimitsLike = None,
) -> Kernel:
    """A kernel with y[dst_layout(i)] = x[src_layout(i)]. Bytes of `y` outside the layout are left untouched.

    The layouts must have one size, and the destination may not alias. A shape stands for its row-major layout;
    two shapes must be the same.

    Args:
        src_layout: Where the elements are in `x`: a layout, a Piece, a Tensor or a shape.
        dst_layout: Where they go in `y`.
        dtype: The element type, such as "float16".
        target: "gpu", or "cpu" for a software adapter. By default `run` and `bind` go by the adapter.
        limits: A device's limits. By default they are WebGPU's own.

    >>> transpose = copy_kernel(Layout((4, 8), (8, 1)), Layout((4, 8), (1, 4)), "float32")
    >>> transpose.run(np.arange(32, dtype="float32"))[0][:6]
    array([ 0.,  8., 16., 24.,  1.,  9.], dtype=float32)
    """
    (source, read), (result, written) = described("x", "input", src_layout), described("y", "output", dst_layout)
    counts = [size_of(side.layout) for side in (read, written)]
    if counts[0] != counts[1]:
        raise LayoutError(f"the source has {counts[0]} elements and the destination {counts[1]}")
    if counts[0] and not source.flat and not result.flat:
        check_same_shape(source.shape, result.shape)
    title, buffers = f"copy {read.layout} to {written.layout}", [source, result]
    parts, checks = [Part([Move(read, written)])], _never_aliases(written.layout)
    recipe = Recipe(title, buffers, parts, sizes_of(buffers), checks=checks, keeps_output=True)
    return Kernel(recipe, dtype, target, limits)


def _never_aliases(layout: AnyLayout) -> list[Step]:
    """Refuse a destination that gives an offset twice, or else the steps that will when the sizes arrive."""
    cause = f"the destination {layout} gives several coordinates one element, so the writes would race"
    if not symbols_of(layout):
        if not is_injective(layout):
            raise LayoutError(cause)
        return []
    leaves, order = leaf_modes(layout.core), mode_order(layout.core)
    modes = [leaves[mode] for mode in order]
    with suppress(UnprovedError):
        if all(extent == 1 or abs(stride) > span(modes[:n]) for n, (extent, stride) in enumerate(modes)):
            return []
    extents, strides = (tuple(map(expression_of, each)) for each in zip(*leaves))
    reaches = accumulate(((extents[mode] - 1) * abs(strides[mode]) for mode in order), initial=as_expr(0))
    nested = all_of(*((extents[mode] < 2) + (reach < abs(strides[mode])) > 0 for mode, reach in zip(order, reaches)))
    return [When(all_of(nested < 1, expression_of(size_of(layout)) > 0), [Injective(extents, strides, cause)])]
