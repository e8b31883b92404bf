"""ONNX graphs as kernels, run as real WGSL beside ONNX's own reference, and the chains of whole models."""

import importlib
import warnings

import numpy as np
import onnx
import pytest
from host import random_array
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from test_kernels import check

import shapestride as ss
from shapestride import LayoutError
from shapestride.cli.checking import without_nans

OPERATORS = ["Split", "Concat", "Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Slice", "Pad", "Expand"]
OPERATORS += ["Tile", "DepthToSpace", "SpaceToDepth", "Identity", "Gather"]


def model_of(text, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]> {text}')


def inputs_of(model, sizes):
    kinds = [(each.name, each.type.tensor_type) for each in model.graph.input]
    return {
        name: random_array(
            [sizes.get(d.dim_param, d.dim_value) for d in kind.shape.dim],
            helper.tensor_dtype_to_np_dtype(kind.elem_type),
            seed,
        )
        for seed, (name, kind) in enumerate(kinds)
    }


def check_model(model, *all_sizes, target=None):
    kernel = ss.onnx_kernel(model, target=target)
    for sizes in all_sizes or [{}]:
        feeds = {name: without_nans(x) for name, x in inputs_of(model, sizes).items()}
        check(kernel, sizes, list(feeds.values()), ReferenceEvaluator(model).run(None, feeds))
    return kernel


@pytest.mark.parametrize("target", ["gpu", "cpu"])
def test_chains_of_public_models(corpus, target):
    rows = corpus("onnx_chains.jsonl")
    assert len(rows) == 85
    for row in rows:
        check_model(onnx.parser.parse_model(row["onnx"]), target=target)


def test_the_corpus_chains_are_each_found_as_one(corpus):
    for row in corpus("onnx_chains.jsonl"):
        model = onnx.parser.parse_model(row["onnx"])
        [chain] = ss.onnx_chains(model)
        assert [node.op_type for node in chain.graph.node] == [node.op_type for node in model.graph.node]


def node_tests():
    from onnx.backend.test.case import node

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in OPERATORS:
            importlib.import_module(f"{node.__name__}.{name.lower()}")
    return [case for case in node._NodeTestCases if all(each.op_type in OPERATORS for each in case.model.graph.node)]


def test_onnxs_own_node_tests():
    done = set()
    for case in node_tests():
        model, [(inputs, outputs)] = onnx.ModelProto(), case.data_sets
        model.CopyFrom(case.model)
        if not all(each.type.HasField("tensor_type") for each in model.graph.input):
            with pytest.raises(LayoutError, match="not a tensor"):
                ss.onnx_kernel(model)
            continue
        moved = len(inputs) if model.graph.node[0].op_type == "Concat" else 1
        operands = zip(inputs[moved:], model.graph.input[moved:])
        model.graph.initializer.extend(numpy_helper.from_array(np.asarray(x), each.name) for x, each in operands)
        del model.graph.input[moved:]
        check(ss.onnx_kernel(model), {}, inputs[:moved], outputs)
        done.add(case.name)
    assert len(done) > 80
    assert {node.op_type for case in node_tests() if case.name in done for node in case.model.graph.node} == set(
        OPERATORS
    )


@pytest.mark.parametrize("opset", range(11, onnx.defs.onnx_opset_version() + 1))
def test_operands_that_were_attributes(opset):
    old = "a, b = Split <axis = 1, split = [1, 5]> (x) c = Squeeze <axes = [1]> (a) y = Unsqueeze <axes = [-1]> (c)"
    new = "a, b = Split <axis = 1> (x, n) c = Squeeze (a, one) y = Unsqueeze (c, last)"
    constants = "<int64[2] n = {1, 5}, int64[1] one = {1}, int64[1] last = {-1}>"
    body = f"{{ {old} }}" if opset < 13 else f"{constants} {{ {new} }}"
    check_model(model_of(f"g (float[N, 6] x) => (float[N, 1] y, float[N, 5] b) {body}", opset), {"N": 3}, {"N": 0})


HEADS = """
g (float16[batch, seq, 24] x) => (float16[batch, 3, seq, 8] y)
<int64 zero = {0}, int64 one = {1}, int64[1] axis = {0}, int64[2] rest = {3, 8}> {
  %s
  s = Shape (h)
  b = Gather (s, zero)
  n = Gather (s, one)
  b1 = Unsqueeze (b, axis)
  n1 = Unsqueeze (n, axis)
  shape = Concat <axis = 0> (b1, n1, rest)
  r = Reshape (%s, shape)
  y = Transpose <perm = [0, 2, 1, 3]> (r)
}"""


def test_shapes_that_nodes_compute_stay_dynamic():
    kernel = check_model(model_of(HEADS % ("h = Identity (x)", "h")), {"batch": 2, "seq": 5}, {"batch": 1, "seq": 64})
    assert kernel.dimensions == ["batch", "seq"] and "follows an index" not in kernel.wgsl
    halves = """
    g (uint8[n] x) => (uint8[?] y) <int64[1] two = {2}, int64[1] three = {3}> {
      s = Shape (x)
      half = Div (s, two)
      back = Sub (three, s)
      third = Div (back, three)
      y = Slice (x, third, half)
    }"""
    check_model(model_of(halves), *({"n": n} for n in (0, 1, 2, 5, 7, 40)))


@pytest.mark.parametrize(
    "name", ["past_sequence_length + 1", "batch size", "N/2", "lambda", "0", "尺寸", "a\nb", "{x}"]
)
def test_a_dimension_may_be_spelt_any_way(name):
    model = model_of(
        "g (float[N, 4] x, float[N, M] z) => (float[?, N] y) { c = Concat <axis = 1> (x, z) y = Transpose (c) }"
    )
    for each in model.graph.input:
        each.type.tensor_type.shape.dim[0].dim_param = name
    kernel = check_model(model, {name: 3, "M": 2})
    assert set(kernel.dimensions) == {name, "M"}
    x = np.ones((2, 4), "float32")
    assert kernel.run(x, x)[0].shape == (8, 2)
    [chain] = ss.onnx_chains(model, **{name: 5})
    assert ss.onnx_kernel(chain).dimensions == ["M"]


def test_buffers_have_the_graphs_names_and_order():
    model = model_of("g (int32[2] b, int32[?] a) => (int32[?] y, int32[2] b) { y = Concat <axis = 0> (a, b) }")
    buffers = ss.onnx_kernel(model).manifest(d0=3)["buffers"]
    assert [(each["name"], each["shape"]) for each in buffers] == [("b", [2]), ("a", [3]), ("y", [5]), ("b.1", [2])]


def test_where_the_specification_and_numpy_differ():
    x = np.arange(1, 6, dtype="int32")
    text = "g (int32[5] x) => (int32[?] y) <int64[1] a = {-9}, int64[1] b = {-99}, int64[1] c = {0}, int64[1] d = {-1}>"
    assert ss.onnx_kernel(model_of(text + "{ y = Slice (x, a, b, c, d) }")).run(x)[0].tolist() == [1]
    text = "g (int32[N] x) => (int32[?] y) <int64[2] pads = {-2, 1}, int32 value = {7}> { y = Pad (x, pads, value) }"
    assert ss.onnx_kernel(model_of(text)).run(x)[0].tolist() == [3, 4, 5, 7]
    with pytest.raises(LayoutError, match="-1 elements are wanted"):
        ss.onnx_kernel(model_of(text)).run(x[:0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(float[4] x) => (float[4] y) { y = Relu (x) }", "the Relu node 'y': it is not a move"),
        ("(int64[4] x, int64[1] i) => (int64[1] y) { y = Gather (x, i) }", "operand 'i' depends on the data"),
        ("(float[4] x, int64[1] i) => (float[1] y) { y = Gather (x, i) }", "must be constants"),
        ("(string[4] x) => (string[4] y) { y = Identity (x) }", "not a tensor of a known rank"),
        ("(float[4] x) => (float[4] y) { y = Identity (z) }", "no node gives 'z'"),
        ("(float[4] x) => (float[4] y) { z = Identity (x) }", "no node gives the output 'y'"),
        ("(float[4] x) => (int64[1] y) { y = Shape (x) }", "is a shape or a constant"),
        ("(float[4] x) => (float[4] y) { y = Transpose <colour = 1> (x) }", "colour"),
        ("(float[5] x) => (float[?] y, float[?] z) { y, z = Split (x) }", "5 is no multiple of 2"),
        ("(float[5] x) => (float[?] y) <int64[1] n = {4}> { y = Split (x, n) }", "4 elements in all"),
        ("(float[4] x) => (float[4] y) { y = com.example.Identity (x) }", "com.example.Identity node"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(LayoutError, match=cause):
        ss.onnx_kernel(model_of("g " + text))


@pytest.mark.parametrize("asked", ["h", "e"])
@pytest.mark.parametrize("sizes", [{}, {"batch": 2}, {"batch": 2, "seq": 7}])
def test_chains_of_an_exported_model(asked, sizes):
    model = model_of(HEADS % ("h = Relu (x) e = Exp (h)", asked))
    before = model.SerializeToString()
    [chain] = ss.onnx_chains(model, **sizes)
    onnx.checker.check_model(chain, full_check=True)
    assert model.SerializeToString() == before
    assert [[each.name for each in side] for side in (chain.graph.input, chain.graph.output)] == [[asked], ["y"]]
    assert len(chain.graph.node) == 2 or len(sizes) < 2
    check_model(chain, {name: 3 for name in ("batch", "seq") if name not in sizes})


BLOCK = """
g (float[batch, 8, 4] x, int64[2] i) => (float[batch, 4, 12] y, float[2, 8, 4] z) {
  a, b = Split <axis = 1> (x)
  c = Relu (b)
  d = Concat <axis = 1> (a, b, c)
  e = Transpose <perm = [0, 2, 1]> (d)
  f = Sin (e)
  y = Identity (f)
  z = Gather (x, i)
}"""


def test_a_chain_keeps_what_others_use_and_says_when_it_needs_itself():
    first, second = ss.onnx_chains(model_of(BLOCK), batch=2)
    assert [node.op_type for node in first.graph.node] == ["Split", "Concat", "Transpose"]
    assert [[each.name for each in side] for side in (first.graph.input, first.graph.output)] == [
        ["x", "c"],
        ["b", "e"],
    ]
    assert "cannot run all at once" in first.graph.doc_string and not second.graph.doc_string
    check_model(first)
    with pytest.raises(LayoutError, match=r"no dimension named 'n'; its named dimensions are \['batch'"):
        ss.onnx_chains(model_of(BLOCK), n=2)
