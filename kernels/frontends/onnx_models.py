"""onnx_kernel and onnx_chains. They load the onnx package only when they are called."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from ..kernel import Kernel
from ..limits import LimitsLike

if TYPE_CHECKING:
    from onnx import ModelProto

ModelLike: TypeAlias = "str | PathLike[str] | ModelProto"


def onnx_kernel(model: ModelLike, *, target: str | None = None, limits: LimitsLike = None) -> Kernel:
    """One kernel for a graph that only moves data. Its buffers are the graph's inputs and outputs, in order.

    A named dimension is dynamic. Nodes that compute shapes may stand beside those that move data.

    Args:
        model: A path, or a ModelProto.
        target: "gpu", or "cpu" for a software adapter. By default `run` and `bind` go by the adapter.
        limits: A device's limits. By default they are WebGPU's own.
    """
    from .graphs import loaded, traced

    return traced(loaded(model)).kernel(target, limits)


def onnx_chains(model: ModelLike, /, **sizes: int) -> list[ModelProto]:
    """Each connected part of a model that only moves data, as a model that `onnx_kernel` takes.

    Args:
        model: A path, or a ModelProto, which is left as it is.
        **sizes: Values for any of the model's named dimensions. The others stay dynamic.
    """
    from .graphs import chains_of, folded, loaded

    return chains_of(folded(loaded(model), sizes))
