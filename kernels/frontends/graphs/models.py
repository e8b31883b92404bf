"""Loading a model, and preparing a whole one: sizes filled in, shapes inferred and constants folded."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from typing import TypeAlias

import onnx

from shapestride.layout.errors import LayoutError, brief, wrong_type
from shapestride.layout.nested import as_integer
from shapestride.layout.symbols import alphabetical

from ...dtypes import WIDTHS

Dimension: TypeAlias = int | str | None

FIRST_OPSET = 11
_INFERS_RESHAPES = 14  # From this opset, ONNX infers the result of a Reshape whose shape is computed.
_MOST_ROUNDS = 4


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Turn whatever ONNX's libraries raise on a bad model into a refusal of one line."""
    try:
        yield
    except LayoutError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:300] or type(error).__name__
        raise LayoutError(f"{what}: {cause}") from None


def loaded(model: object) -> onnx.ModelProto:
    """The model itself, or the one in a file."""
    if isinstance(model, (str, PathLike)):
        with refusing(f"cannot read {fspath(model)} as an ONNX model"):
            model = onnx.load(model)
    if not isinstance(model, onnx.ModelProto):
        raise wrong_type("the model", "a path or an onnx.ModelProto", model)
    if not model.graph.output or not opset_of(model):
        raise LayoutError("the model is empty or damaged: it lacks outputs, or ONNX's own operators")
    _check_links(model.graph)
    if opset_of(model) < FIRST_OPSET:
        raise LayoutError(
            f"the model has opset {opset_of(model)}, and {FIRST_OPSET} is the oldest that is read; "
            "onnx.version_converter can update it"
        )
    return model


def opset_of(model: onnx.ModelProto) -> int:
    return next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)


def kind_of(node: onnx.NodeProto) -> str:
    """The operator's name, with its domain unless that is ONNX's own."""
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def dimensions_of(value: onnx.ValueInfoProto) -> list[Dimension] | None:
    """A number, a name or None for each axis; or None if the value is not a tensor of a known rank."""
    if not value.type.tensor_type.HasField("shape"):
        return None
    known = (
        each.dim_value if each.HasField("dim_value") else each.dim_param for each in value.type.tensor_type.shape.dim
    )
    return [None if each == "" or (isinstance(each, int) and each < 0) else each for each in known]


def dtype_of(value: onnx.ValueInfoProto) -> str | None:
    """The name of a tensor's element type, if kernels move it."""
    kind = value.type.tensor_type.elem_type
    name = onnx.helper.tensor_dtype_to_np_dtype(kind).name if kind in onnx.helper.get_all_tensor_dtypes() else ""
    return name if name in WIDTHS else None


def folded(original: onnx.ModelProto, sizes: Mapping[str, object]) -> onnx.ModelProto:
    """A copy with `sizes` for its named dimensions, and as many shapes and constants worked out as can be."""
    waiting = {name: as_integer(size, name, 0) for name, size in sizes.items()}
    model = onnx.ModelProto()
    model.CopyFrom(original)
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    model.ir_version = max(model.ir_version, 4)  # Before that, every initializer had to be an input too.
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    known = _set_sizes(model, waiting)
    with refusing("the model is damaged"):
        if opset_of(model) < _INFERS_RESHAPES and known - set(waiting):
            _infer_as_newer(model)
        model = _worked_out(model)
        # Dimensions that depend on the data get their names from inference, so they can be set only now.
        if set(waiting) - known:
            known |= _set_sizes(model, waiting)
            model = _worked_out(model)
    if unknown := set(waiting) - known:
        names = brief(alphabetical(known)) if known else "none"
        raise LayoutError(f"the model has no dimension named {min(unknown)!r}; its named dimensions are {names}")
    return model


def _check_links(graph: onnx.GraphProto) -> None:
    """ONNX's own checker would also refuse models that run, such as those with a runtime's operators."""
    made = {"", *(each.name for each in (*graph.input, *graph.initializer))}
    made.update(each.values.name for each in graph.sparse_initializer)
    for node in graph.node:
        if missing := set(node.input) - made:
            raise LayoutError(f"the model is damaged: no node gives {min(missing)!r} before it is used")
        made.update(node.output)
    if missing := {each.name for each in graph.output} - made:
        raise LayoutError(f"the model is damaged: no node gives the output {min(missing)!r}")


def _set_sizes(model: onnx.ModelProto, sizes: Mapping[str, int]) -> set[str]:
    """Fill in the sizes, and return all the names that there were."""
    values = [*model.graph.input, *model.graph.output, *model.graph.value_info]
    named = [each for value in values for each in value.type.tensor_type.shape.dim if each.dim_param]
    names = {each.dim_param for each in named}
    for each in (each for each in named if each.dim_param in sizes):
        each.dim_value = sizes[each.dim_param]
    return names


def _infer_as_newer(model: onnx.ModelProto) -> None:
    """Take the shapes that inference finds in a copy at a newer opset. The copy has nodes that the model does not."""
    newer = onnx.version_converter.convert_version(model, _INFERS_RESHAPES)
    names = {name for node in model.graph.node for name in node.output}
    found = onnx.shape_inference.infer_shapes(newer, data_prop=True).graph.value_info
    del model.graph.value_info[:]
    model.graph.value_info.extend(each for each in found if each.name in names)


def _worked_out(model: onnx.ModelProto) -> onnx.ModelProto:
    """Inference and folding each give the other more to work on, so they take turns until no node goes."""
    logging.getLogger("onnxscript").setLevel(logging.ERROR)  # It warns of each node that it leaves alone.
    for _ in range(_MOST_ROUNDS):
        model, count = onnx.shape_inference.infer_shapes(model, data_prop=True), len(model.graph.node)
        if not any(kind_of(node) in ("Shape", "Size", "Constant") or not node.input for node in model.graph.node):
            break
        from onnxscript import optimizer

        optimizer.fold_constants(model, onnx_shape_inference=True)
        optimizer.remove_unused_nodes(model)
        if len(model.graph.node) == count:
            break
    return onnx.shape_inference.infer_shapes(model, data_prop=True)
