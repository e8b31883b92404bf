"""Every kernel here runs as real WGSL, on random bytes, into poisoned buffers, under WebGPU's default limits."""

import dataclasses
import random
import re

import host
import numpy as np
import pytest
from conftest import CASES
from host import numpy_split, random_array
from hypothesis import given, settings, strategies as st
from kernel_cases import MAKERS, REGIMES, onnx_cases, regime_cases

import shapestride as ss
from shapestride import Layout, LayoutError, parse

TARGETS = pytest.mark.parametrize("target", ["gpu", "cpu"])


def check(kernel, sizes, inputs, expected):
    manifest = kernel.manifest(**sizes)
    host.check_within(manifest, {name.replace("_", "-"): n for name, n in dataclasses.asdict(kernel.limits).items()})
    host.check(manifest, inputs, expected)
    return manifest


def check_split(shape, dtype, axis, target=None, **rule):
    x = random_array(shape, dtype)
    return check(ss.split_kernel(shape, dtype, axis, target=target, **rule), {}, [x], numpy_split(x, axis, **rule))


@TARGETS
def test_onnx_cases(corpus, target):
    cases = list(onnx_cases(corpus("onnx_split.jsonl"), target))
    assert len(cases) == 69
    for case in cases:
        check(*case)


@pytest.mark.parametrize("kind", MAKERS)
def test_random_kernels(kind):
    for seed in range(CASES // 10 or 80):
        check(*MAKERS[kind](random.Random(seed).randrange))


@settings(max_examples=CASES // 10 or 40)
@given(st.data())
def test_a_split_is_numpys(data):
    check(*MAKERS["split"](lambda count: data.draw(st.integers(0, count - 1))))


def reads_out_of_bounds(manifest, inputs):
    """WebGPU makes such reads harmless and so hides them. Here each load first raises a flag if it is one."""
    load = re.compile(r"let v\d+ = ((?:src|matrix|column)\w*)\[(.*)\];")
    staged = re.compile(r"(?:let v\d+ = )?\b(tile\w*)\[(.*?)\].*;")
    flag = "@group(0) @binding(15) var<storage, read_write> flag: array<u32>;\n"
    flagged = (load.sub(r"if (\2) >= arrayLength(&\1) { flag[0] = 1u; } \g<0>", s) for s in manifest["shaders"])
    manifest["shaders"] = [flag + source.removesuffix("}\n") + "_ = flag[0]; }" for source in flagged]
    for number, source in enumerate(manifest["shaders"]):
        for length in re.findall(r"var<workgroup> .*, (\d+)>", source):
            manifest["shaders"][number] = staged.sub(rf"if (\2) >= {length}u {{ flag[0] = 1u; }} \g<0>", source)
    manifest["buffers"].append({"name": "flag", "role": "output", "bytes": 16})
    manifest["dispatches"] = [
        each for each in manifest["dispatches"] if sum("buffer" in b for b in each["bindings"]) < 8
    ]
    for dispatch in manifest["dispatches"]:
        dispatch["bindings"].append({"binding": 15, "buffer": "flag", "offset": 0, "size": 16})
    return host.run(manifest, *inputs)[-1][0] != host.POISON


def test_no_kernel_reads_outside_its_bindings():
    cases = [make(random.Random(seed).randrange) for make in MAKERS.values() for seed in range(CASES // 50 or 25)]
    cases.append(
        (ss.split_kernel((8, 101), "float16", 1, sizes=[68, 33]), {}, [random_array((8, 101), "float16")], None)
    )
    for kernel, sizes, inputs, _ in cases:
        assert not reads_out_of_bounds(kernel.manifest(**sizes), inputs), kernel


@TARGETS
@pytest.mark.parametrize("regime", REGIMES)
def test_each_regime(regime, target):
    split, concat = regime_cases(regime, target)
    assert (target == "gpu" or REGIMES[regime][3] in split[0].wgsl) and "atomic" not in split[0].wgsl + concat[0].wgsl
    for case in (split, concat):
        check(*case)
        host.device().create_shader_module(code=case[0].wgsl)


@TARGETS
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(64, 256), (131, 530)])
def test_transposes(shape, dtype, target):
    x = random_array(shape, dtype)
    check(ss.copy_kernel(ss.row_major(shape), Layout(shape), dtype, target=target), {}, [x], [x.T.ravel()])


@TARGETS
def test_a_permute_that_keeps_its_runs(target):
    x = random_array((2, 32, 16, 32), "float16")
    y = x.transpose(0, 2, 1, 3)
    check(ss.copy_kernel(ss.from_numpy(y).layout, y.shape, "float16", target=target), {}, [x], [y])


def test_overlapping_outputs_and_a_flattened_input():
    check_split((5, 12), "int16", 1, indices=[9, 2, 30])
    check_split((5, 12), "uint8", None, parts=7)
    check_split((), "float32", None, parts=2)


@TARGETS
def test_an_input_larger_than_one_binding(target):
    manifest = check_split((10240, 4096), "uint32", 1, target, sizes=[4000, 96])
    assert manifest["buffers"][0]["bytes"] == 160 << 20
    assert any(binding.get("offset") for dispatch in manifest["dispatches"] for binding in dispatch["bindings"])


def test_a_dynamic_input_larger_than_one_binding():
    x = random_array((2, 70_000_001), "uint8")
    kernel = ss.split_kernel(("rows", "n"), "uint8", 1, sizes=[5, -1], target="cpu")
    check(kernel, {"rows": 2, "n": x.shape[1]}, [x], [x[:, :5], x[:, 5:]])


def test_more_workgroups_than_one_dispatch_allows():
    x = random_array((2**26 + 1,), "uint8")
    manifest = check(
        ss.copy_kernel(Layout(len(x), -1), Layout(len(x)), "uint8", limits={"maxComputeWorkgroupSizeX": 8}),
        {},
        [x],
        [x[::-1]],
    )
    assert sum(dispatch["workgroups"][0] for dispatch in manifest["dispatches"]) > 65535
    limits = {"maxComputeWorkgroupsPerDimension": 3}
    x = random_array((5000, 21), "float32")
    manifest = check(
        ss.split_kernel(x.shape, "float32", 1, sizes=[20, 1], limits=limits), {}, [x], [x[:, :20], x[:, 20:]]
    )
    assert len(manifest["dispatches"]) > 2


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("sizes", [[8] * 1000, [1 + n * n % 67 for n in range(1000)]], ids=["equal", "unequal"])
def test_a_thousand_outputs_share_a_few_shaders(sizes, dtype):
    assert len(check_split((9, sum(sizes)), dtype, 1, sizes=sizes)["shaders"]) <= 16


@TARGETS
def test_the_same_shaders_serve_every_size(target):
    kernel = ss.split_kernel(("batch", "seq", 48), "float16", -1, sections=3, target=target)
    shaders = kernel.manifest(batch=1, seq=1)["shaders"]
    for batch, seq in ((1, 1), (3, 100), (0, 4)):
        x = random_array((batch, seq, 48), "float16")
        assert check(kernel, {"batch": batch, "seq": seq}, [x], np.split(x, 3, -1))["shaders"] == shaders


def test_along_a_dynamic_axis_even_the_number_of_outputs_changes():
    kernel = ss.split_kernel(("rows", "n"), "uint8", 1, chunk_size=16)
    for n in (0, 5, 64, 75):
        x = random_array((3, n), "uint8")
        check(kernel, {"rows": 3, "n": n}, [x], numpy_split(x, 1, chunk_size=16))


def test_symbolic_layouts_are_dynamic():
    kernel = ss.copy_kernel(parse("(M,N):(ld,1)"), parse("(M,N):(1,M)"), "float32")
    for rows, columns, pitch in ((5, 7, 9), (8, 12, 16)):
        x = random_array((rows, pitch), "float32")
        flat = x.ravel()[: (rows - 1) * pitch + columns]
        check(kernel, {"M": rows, "N": columns, "ld": pitch}, [flat], [x[:, :columns].T.ravel()])
    with pytest.raises(LayoutError, match="race"):
        ss.copy_kernel(parse("(M,N)"), parse("(M,N):(ld,1)"), "float32").manifest(M=2, N=4, ld=3)


def test_the_manifest_of_a_small_split():
    manifest = ss.split_kernel((2, 5), "float16", 1, sizes=[3, 0, 2]).manifest()
    assert manifest["format"] == 1 and manifest["buffers"] == [
        {"name": "x", "role": "input", "dtype": "float16", "shape": [2, 5], "bytes": 32},
        {"name": "y0", "role": "output", "dtype": "float16", "shape": [2, 3], "bytes": 16},
        {"name": "y1", "role": "output", "dtype": "float16", "shape": [2, 0], "bytes": 0},
        {"name": "y2", "role": "output", "dtype": "float16", "shape": [2, 2], "bytes": 16},
    ]
    assert "y1" not in [binding.get("buffer") for each in manifest["dispatches"] for binding in each["bindings"]]


def test_generated_code_is_for_reading():
    source = ss.split_kernel((8, 512, 2304), "float16", -1, sections=3).wgsl
    assert "(96,4096):(8,2304)" in source and "enable" not in source
    assert not any(waste in source for waste in ("+ 0u", "* 1u", "/ 1u", "% 1u"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ss.split_kernel((2**27,), "float32", parts=2), "536,870,912 bytes, past the limit maxBufferSize"),
        (lambda: ss.split_kernel(("n",), "float32", parts=2).manifest(n=2**27), "maxBufferSize"),
        (lambda: ss.split_kernel(("n",), "float32", parts=2).manifest(), "dimensions are n"),
        (
            lambda: ss.split_kernel(parse("(M,4):(ld,1)"), "int8", 1, parts=2).manifest(M=0, ld=90),
            "M must be at least 1",
        ),
        (lambda: ss.split_kernel(("n",), "float32", sections=2).manifest(n=5), "no multiple of 2"),
        (lambda: ss.split_kernel(("a b",), "float32", parts=2), "identifier"),
        (lambda: ss.split_kernel((4,), "complex64", parts=2), "dtype"),
        (lambda: ss.split_kernel((4,), "u8", parts=2), "spelled in full"),
        (lambda: ss.split_kernel((4,), "int8", parts=2, target="tpu"), "target"),
        (lambda: ss.split_kernel((4,), "int8", parts=2, limits={"maxBuferSize": 8}), "not a WebGPU limit"),
        (lambda: ss.concat_kernel([(2, 3), (3, 3)], "int8", 1), "input 1 has the shape"),
        (lambda: ss.copy_kernel(Layout(4), Layout(5), "int8"), "4 elements and the destination 5"),
        (lambda: ss.copy_kernel(parse("(3,8):(-4,5) o 0 o 3:-2"), Layout(3), "int8"), "negative indices"),
        (lambda: ss.copy_kernel((2, 3), (6,), "int8"), r"the shapes \(2,3\) and \(6\) differ"),
        (lambda: ss.copy_kernel(("a", "b"), ("b", "a"), "int8"), "differ"),
        (lambda: ss.copy_kernel(Layout(4), Layout(4, 0), "int8"), "race"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(LayoutError, match=words):
        call()
