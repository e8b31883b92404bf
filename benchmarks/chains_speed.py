"""Fused ONNX chains beside the best plain copy of the bytes that they write, ONNX Runtime and tinygrad.

The chains are those of onnx_workloads.jsonl, in the folder that SHAPESTRIDE_CORPUS names.
"""

import json
import os
from pathlib import Path

import einops
import numpy as np
import onnx
from kernels_speed import PEERS, peer_runs, random_values, resident, timed
from onnx.reference import ReferenceEvaluator
from timing import Row, headline, mean_of, progress

import shapestride as ss
from shapestride.kernels.frontends.graphs.models import dimensions_of, dtype_of


def heads(qkv):
    return [einops.rearrange(x, "b s (h d) -> b h s d", d=64) for x in np.split(qkv, 3, axis=-1)]


ORDER = np.random.default_rng(0).permutation(1000)
# Each is a function, its argument's type and shape, and the names of those dimensions that are dynamic.
FUNCTIONS = {
    "Heads, dynamic": (heads, "float16", (16, 197, 2304), ("batch", "seq")),
    "Shift by a token, dynamic": (
        lambda x: np.pad(x[:, :-1], ((0, 0), (1, 0), (0, 0))),
        "float16",
        (8, 999, 768),
        "bs",
    ),
    "Zero padding": (lambda x: np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1))), "float32", (8, 64, 112, 112), ()),
    "Upsampling": (lambda x: x.repeat(2, 2).repeat(2, 3), "float16", (8, 64, 80, 80), ()),
    "3 x 3 patches": (
        lambda x: np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2)),
        "float16",
        (4, 66, 66, 64),
        (),
    ),
    "Shuffled rows": (lambda x: x[:, ORDER], "float32", (8, 1000, 512), ()),
    "Shuffled columns": (lambda x: x[:, ORDER], "float32", (4096, 1000), ()),
    "Irregular reshape": (lambda x: x.swapaxes(0, 1).reshape(x.shape).swapaxes(0, 1), "float16", (371, 353, 64), ()),
}


def chain_times(name, model):
    progress(name)
    inputs = [random_values(dimensions_of(each), dtype_of(each)) for each in model.graph.input]
    expected = ReferenceEvaluator(model).run(None, {each.name: x for each, x in zip(model.graph.input, inputs)})
    runs = {"ours": resident(ss.onnx_kernel(model), inputs, expected), **peer_runs(name, model, inputs, expected)}
    return timed(runs, sum(y.nbytes for y in expected))


def function_row(name, function, dtype, shape, names):
    progress(name)
    x = random_values(shape, dtype)
    expected = result if isinstance(result := function(x), list) else [result]
    work = resident(
        ss.fuse(function, [(*names, *shape[len(names) :])], dtype), [x], expected, **dict(zip(names, shape))
    )
    times = timed({"ours": work}, sum(y.nbytes for y in expected))
    return Row(name, times["ours"], "best copy", times["best copy"])


def tables():
    if (path := Path(os.environ.get("SHAPESTRIDE_CORPUS", ""), "onnx_workloads.jsonl")).exists():
        cases = map(json.loads, path.read_text().splitlines())
        results = {case["name"]: chain_times(case["name"], onnx.parser.parse_model(case["onnx"])) for case in cases}
        copies = [Row(name, times["ours"], "best copy", times["best copy"]) for name, times in results.items()]
        yield "ONNX chains beside a plain copy", [*copies, mean_of(f"All {len(copies)}", copies)]
        rows = [[Row(name, t["ours"], peer, t[peer]) for peer in PEERS if peer in t] for name, t in results.items()]
        better = mean_of("the better peer of each", [min(each, key=lambda row: row.baseline) for each in rows if each])
        yield "ONNX chains beside the peers", [*(row for each in rows for row in each), better]
        headline(mean_of(f"{len(copies)} fused ONNX chains", copies), "the best plain copy")
        headline(better._replace(job="The same chains"), "the better peer of each")
    yield "Fused numpy beside a plain copy", [function_row(name, *case) for name, case in FUNCTIONS.items()]
