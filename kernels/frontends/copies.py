"""copy_kernel: one move between any two layouts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from shapestride.algebra.predicates import is_injective
from shapestride.layout.composed import AnyLayout
from shapestride.layout.core import size_of
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.tensor.pairing import check_same_shape

from ..buffers import BufferLike, described
from ..dtypes import DTypeLike
from ..kernel import Kernel
from ..limits import LimitsLike
from ..plan.views import Move
from ..recipes import Instance, Part, Recipe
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
    recipe = Recipe(title, buffers, [Part([Move(read, written)])], sizes_of(buffers), keeps_output=True)
    if recipe.sizes.given:
        recipe = replace(recipe, instantiate=partial(_checked_copy, recipe))
    else:
        _check_destination(written.layout)
    return Kernel(recipe, dtype, target, limits)


def _checked_copy(recipe: Recipe, values: Mapping[str, int]) -> Instance:
    if layout := recipe.buffers[-1].at(values).layout:
        _check_destination(layout)
    return recipe.at(values)


def _check_destination(layout: AnyLayout) -> None:
    if not is_injective(layout):
        raise LayoutError(f"the destination {layout} gives several coordinates one element, so the writes would race")
