"""Running a graph's nodes on stand-ins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import prod

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError
from shapestride.tensor.storage import Array

from ...buffers import Buffer
from ...kernel import Kernel
from ...limits import LimitsLike
from ...sizes import Sizes
from ..tracing.constants import numpy_dtype
from ..tracing.numbers import Size
from ..tracing.recipes import argument, recipe_of
from ..tracing.standins import StandIn, is_traced, strided
from ..tracing.strided import Trace
from .models import dimensions_of, dtype_of, kind_of, opset_of, refusing
from .operators import ARITHMETIC, FREE, MOVES, QUESTIONS


@dataclass
class TracedGraph:
    """`values` has a stand-in for each tensor that holds data, and an array for each constant or shape."""

    model: onnx.ModelProto
    dtype: str
    trace: Trace
    inputs: list[Buffer]
    values: dict[str, Array]

    @property
    def moves(self) -> list[onnx.NodeProto]:
        """The nodes that move data."""
        return [node for node in self.model.graph.node if is_traced(self.values[node.output[0]])]

    def shape(self, name: str) -> tuple[Scalar, ...]:
        return strided(self.trace, self.values[name]).shape

    def saved_bytes(self) -> Scalar:
        """What a pass for each node that copies would read and write, less what one pass does."""
        passes = [name for node in self.moves if kind_of(node) not in FREE for name in node.output if name]
        kept = [each.name for each in self.model.graph.output] if passes else []
        elements = sum(prod(self.shape(name)) for name in passes) - sum(prod(self.shape(name)) for name in kept)
        return 2 * self.trace.dtype.itemsize * elements

    def reference(self, arrays: Sequence[Array]) -> list[Array]:
        """What ONNX's own evaluator gives."""
        with refusing("ONNX's reference evaluator fails"):
            feeds = {buffer.name: array for buffer, array in zip(self.inputs, arrays)}
            return list(map(np.asarray, ReferenceEvaluator(self.model).run(None, feeds)))

    def kernel(self, target: str | None = None, limits: LimitsLike = None) -> Kernel:
        results, taken = {}, {buffer.name for buffer in self.inputs}
        for output in self.model.graph.output:
            if not is_traced(self.values[output.name]) and self.values[output.name].dtype != self.trace.dtype:
                raise LayoutError(f"the output {output.name!r} is a shape or a constant, and no data that is moved")
            name = next(name for name in _names(output.name) if name not in taken)
            taken.add(name)
            results[name] = strided(self.trace, self.values[output.name])
        kinds = [kind_of(node) for node in self.moves]
        title = f"ONNX {', '.join(kinds[:8]) or 'graph'}{', ...' * (len(kinds) > 8)}"
        return Kernel(recipe_of(title, self.trace, self.inputs, results), self.dtype, target, limits)


def _names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}.{number}" for number in count(1))


def traced(model: onnx.ModelProto) -> TracedGraph:
    with refusing("the model is damaged"):
        values = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    given = [each for each in model.graph.input if each.name not in values]
    sizes, inputs = Sizes(), []
    named = {name for each in given for name in dimensions_of(each) or ()}
    unnamed = (name for name in (f"d{number}" for number in count()) if name not in named)
    for each in given:
        if (dimensions := dimensions_of(each)) is None or dtype_of(each) is None:
            raise LayoutError(f"the input {each.name!r} is not a tensor of a known rank, with numbers of 1 to 8 bytes")
        shape = (n if isinstance(n, int) else sizes.dimension(n or next(unnamed)) for n in dimensions)
        inputs.append(Buffer(each.name, "input", tuple(shape)))
    dtypes = sorted({str(dtype_of(each)) for each in given})
    if len(dtypes) != 1:
        raise LayoutError(
            f"a kernel moves one type, and the graph's inputs have {' and '.join(dtypes) or 'none'}; "
            "operands such as shapes and indices must be constants"
        )
    trace = Trace(sizes, numpy_dtype(dtypes[0]))
    values |= {buffer.name: StandIn(argument(trace, buffer)) for buffer in inputs}  # type: ignore[misc]
    for node in model.graph.node:
        with refusing(where := f"the {kind_of(node)} node {node.name or ', '.join(node.output)!r}"):
            try:
                values.update(zip(node.output, _results(node, values, opset_of(model)), strict=True))
            except LayoutError as error:
                raise LayoutError(f"{where}: {error.reason}") from None
    return TracedGraph(model, dtypes[0], trace, inputs, values)


def _results(node: onnx.NodeProto, values: dict[str, Array], opset: int) -> Sequence[Array]:
    kind, operands = kind_of(node), [values[name] if name else None for name in node.input]
    data = [number for number, each in enumerate(operands) if is_traced(each)]
    if not data and not any(each is not None and each.dtype == object for each in operands):
        feeds = {name: values[name] for name in node.input if name}
        inputs, outputs = ([onnx.ValueInfoProto(name=name) for name in names] for names in (feeds, node.output))
        alone = onnx.helper.make_graph([node], "constant", inputs, outputs)
        return list(map(np.asarray, ReferenceEvaluator(alone, opsets={"": opset}).run(None, feeds)))
    operators = {**MOVES, **QUESTIONS, **({} if data else ARITHMETIC)}
    if kind not in operators:
        found = "is not a move; onnx_chains finds the parts of a model that are" if data else "works on a dynamic size"
        raise LayoutError(f"it {found}")
    if kind != "Concat" and any(data):
        raise LayoutError(f"its operand {node.input[max(data)]!r} depends on the data, and must be a constant")
    attributes = {each.name: _value_of(each) for each in node.attribute}
    result = operators[kind](*operands, **attributes, **({"outputs": len(node.output)} if kind == "Split" else {}))
    return [_plain(each) for each in (result if isinstance(result, list) else [result])]


def _value_of(attribute: onnx.AttributeProto) -> object:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value


def _plain(value: object) -> Array:
    """A stand-in, or an array that holds objects only if some are dynamic sizes."""
    if is_traced(value):
        return value  # type: ignore[return-value]
    array = np.asarray(value)
    if array.dtype != object or any(isinstance(each, Size) for each in array.flat):
        return array
    return np.array(array.tolist(), None if array.size else np.int64).reshape(array.shape)
