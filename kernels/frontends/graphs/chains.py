"""Finding the connected parts of a graph that only move data, and making a model of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from .models import dimensions_of, dtype_of, kind_of, opset_of
from .operators import ARITHMETIC, MOVES, QUESTIONS

NEEDS_ITSELF = "Some input of this chain is computed from one of its outputs, so it cannot run all at once."
_LARGEST_CONSTANT = 4  # Constant data with more elements becomes an input.


def data_of(node: NodeProto) -> Sequence[str]:
    """The inputs whose elements a node moves. The rest are its operands."""
    return list(node.input if node.op_type == "Concat" else node.input[:1])


def _reads(node: NodeProto) -> Iterator[str]:
    """A node's inputs, and whatever its subgraphs use."""
    yield from filter(None, node.input)
    for graph in (graph for each in node.attribute for graph in (each.g, *each.graphs)):
        yield from (name for inner in graph.node for name in _reads(inner))
        yield from (each.name for each in graph.output)


class _Graph:
    """A folded model, with what makes and what uses each tensor. Nodes go by their position."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = model.graph
        self.model, self.nodes = model, list(graph.node)
        self.constants = {each.name: each for each in graph.initializer}
        self.types = {each.name: each for each in (*graph.value_info, *graph.output, *graph.input)}
        self.types |= {t.name: helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in graph.initializer}
        self.makers = {name: number for number, node in enumerate(self.nodes) for name in node.output if name}
        self.users: dict[str, set[int]] = {each.name: {-1} for each in graph.output}
        self.data = {each.name for each in graph.input}  # What depends on more than constants and shapes.
        for number, node in enumerate(self.nodes):
            for name in _reads(node):
                self.users.setdefault(name, set()).add(number)
            makes_data = kind_of(node).startswith("Random") or not self.data.isdisjoint(_reads(node))
            self.data.update(node.output if makes_data and kind_of(node) not in QUESTIONS else ())

    def dimensions(self, name: str) -> list[int | str | None] | None:
        return dimensions_of(self.types[name]) if name in self.types else None

    def helpers(self, number: int) -> list[NodeProto] | None:
        """If a node only moves data, the nodes that compute its operands from constants and its own inputs' shapes."""
        node = self.nodes[number]
        tensors = [*data_of(node), *filter(None, node.output)]
        if kind_of(node) not in MOVES or self.data.isdisjoint(data_of(node)):
            return None
        if not all(self.dimensions(name) is not None and dtype_of(self.types[name]) for name in tensors):
            return None
        found: dict[int, list[NodeProto]] = {}
        waiting = [name for name in node.input[len(data_of(node)) :] if name]
        while waiting:
            if (name := waiting.pop()) in self.data:
                return None
            if name in self.constants or (maker := self.makers.get(name, -1)) in found:
                continue
            if maker < 0:
                return None
            step = self.nodes[maker]
            if kind_of(step) in QUESTIONS:
                found[maker] = self._asked_of(step, data_of(node))
            elif kind_of(step) in (*MOVES, *ARITHMETIC, "Constant", "ConstantOfShape"):
                found[maker] = [step]
                waiting += filter(None, step.input)
            if not found.get(maker):
                return None
        return [each for maker in sorted(found) for each in found[maker]]

    def _asked_of(self, question: NodeProto, tensors: Sequence[str]) -> list[NodeProto]:
        """A Shape or Size node, restated to ask only `tensors`; or nothing, if they do not show all that it needs."""
        if question.input[0] in tensors:
            return [question]
        name, dimensions = question.output[0], self.dimensions(question.input[0])
        if dimensions is None or question.op_type == "Size":
            return []
        bounds = {each.name: each.i for each in question.attribute}
        places = {n: (each, axis) for each in tensors for axis, n in enumerate(self.dimensions(each) or ()) if n}
        nodes, parts = [], []
        for number, dimension in enumerate(dimensions[bounds.get("start") : bounds.get("end")]):
            parts.append(part := f"{name}.{number}")
            if isinstance(dimension, int):
                nodes.append(_constant(part, dimension))
            elif dimension in places:
                tensor, axis = places[dimension]
                nodes += [helper.make_node("Shape", [tensor], [f"{part}.shape"]), _constant(f"{part}.axis", axis)]
                nodes.append(helper.make_node("Gather", [f"{part}.shape", f"{part}.axis"], [part]))
            else:
                return []
        return [*nodes, helper.make_node("Concat", parts, [name], axis=0)] if parts else []

    def as_model(self, name: str, members: Sequence[int], helpers: dict[int, list[NodeProto]]) -> onnx.ModelProto:
        nodes: dict[str, NodeProto] = {}
        for number in members:
            for node in (*helpers[number], self.nodes[number]):
                nodes.setdefault(node.output[0], node)
        made = [name for number in members for name in self.nodes[number].output if name]
        known = {name for node in nodes.values() for name in node.output}
        needed = dict.fromkeys(name for node in nodes.values() for name in node.input if name and name not in known)
        data = {name for number in members for name in data_of(self.nodes[number])}
        kept = [
            n
            for n in needed
            if n in self.constants and (n not in data or prod(self.constants[n].dims) <= _LARGEST_CONSTANT)
        ]
        inputs = [name for name in needed if name not in kept]
        outputs = [
            name for name in made if any(self._needs_elements(user, members) for user in self.users.get(name, ()))
        ]
        given, results = ([self.types[each] for each in names] for names in (inputs, outputs or made[-1:]))
        graph = helper.make_graph(list(nodes.values()), name, given, results, [self.constants[each] for each in kept])
        graph.doc_string = NEEDS_ITSELF if self._reaches(outputs, inputs) else ""
        opsets = [helper.make_opsetid("", opset_of(self.model))]
        return helper.make_model(graph, opset_imports=opsets, ir_version=self.model.ir_version)

    def _needs_elements(self, user: int, members: Sequence[int]) -> bool:
        return user < 0 or (user not in members and kind_of(self.nodes[user]) not in QUESTIONS)

    def _reaches(self, starts: Iterable[str], goals: Iterable[str]) -> bool:
        """Whether any of the tensors `goals` is computed from the elements of one of `starts`."""
        last = max((self.makers.get(name, -1) for name in goals), default=-1)
        reached, waiting = set(), list(starts)
        while waiting:
            for user in self.users.get(waiting.pop(), ()):
                if 0 <= user <= last and user not in reached and kind_of(self.nodes[user]) not in QUESTIONS:
                    reached.add(user)
                    waiting += self.nodes[user].output
        return any(self.makers.get(name) in reached for name in goals)


def _constant(name: str, value: int) -> NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array([value], np.int64)))


def chains_of(model: onnx.ModelProto) -> list[onnx.ModelProto]:
    """The chains of a folded model, in the order of their first nodes."""
    graph = _Graph(model)
    helpers = {number: found for number in range(len(graph.nodes)) if (found := graph.helpers(number)) is not None}
    chains: dict[int, list[int]] = {}  # For each node, the one list that all the nodes of its chain share.
    for number in helpers:
        chain = chains[number] = [number]
        for maker in (graph.makers.get(name, -1) for name in data_of(graph.nodes[number])):
            if maker in chains and (other := chains[maker]) is not chain:
                smaller, chain = sorted((chain, other), key=len)
                chain += smaller
                chains.update(dict.fromkeys(smaller, chain))
    distinct = sorted({id(chain): sorted(chain) for chain in chains.values()}.values())
    return [graph.as_model(f"chain{number}", members, helpers) for number, members in enumerate(distinct)]
