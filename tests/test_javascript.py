"""A kernel's module gives, in Node, the manifest that Python gives, and throws where Python refuses."""

import json
import random
import re
import subprocess

import fuse_cases
import pytest
from conftest import CASES, ROOT
from kernel_cases import MAKERS, SMALL_LIMITS
from test_onnx import model_of

import shapestride as ss
from shapestride import LayoutError, parse

PROGRAM = """
import { readFileSync } from "node:fs";
const results = [];
for (const [source, cases] of JSON.parse(readFileSync(0, "utf8"))) {
  const { manifest } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  results.push(cases.map((sizes, n) => {
    try {
      const result = manifest(sizes);
      return { ...result, shaders: n ? result.shaders.length : result.shaders };
    } catch (error) {
      return error.message;
    }
  }));
}
console.log(JSON.stringify(results));
"""
SIZES = (
    0,
    1,
    1,
    2,
    3,
    4,
    5,
    8,
    16,
    17,
    63,
    64,
    255,
    1001,
    4099,
    65537,
    2**21 + 1,
    2**25 + 3,
    2**31,
    2**32 + 1,
    2**53 - 1,
)


def in_python(kernel, sizes, first):
    try:
        manifest = kernel.manifest(**sizes)
    except LayoutError as error:
        return error.reason
    return manifest if first else manifest | {"shaders": len(manifest["shaders"])}


def compare(cases):
    """Check each kernel at each of its sizes, and return Python's results."""
    sent = json.dumps([(kernel.javascript, sizes) for kernel, sizes in cases])
    node = subprocess.run(["node", "--input-type=module", "-e", PROGRAM], input=sent, capture_output=True, text=True)
    assert not node.returncode, node.stderr
    results = []
    for (kernel, all_sizes), found in zip(cases, json.loads(node.stdout), strict=True):
        for number, (sizes, theirs) in enumerate(zip(all_sizes, found, strict=True)):
            results.append(ours := in_python(kernel, sizes, not number))
            if isinstance(ours, str) and isinstance(theirs, str):  # They differ only in how they write numbers.
                assert theirs.replace(",", "") == ours.replace(",", "") or "must be" in ours, (kernel, sizes)
            else:
                assert theirs == ours, (kernel, sizes)
    return results


def random_sizes(rng, kernel, known):
    """Sizes that the kernel takes, and then 49 in which some or all are changed."""
    changed = (
        {name: rng.choice(SIZES[: rng.choice((9, 14, 99))]) if rng.random() < 0.6 else n for name, n in known.items()}
        for _ in range(49)
    )
    return kernel, [known, *changed]


def test_random_dynamic_kernels_at_fifty_sizes():
    cases, makers = [], [MAKERS["split"], MAKERS["concat"], MAKERS["permutation"], fuse_cases.dynamic_case]
    for seed in range(CASES // 50 or 8):
        rng = random.Random(seed)
        for make in makers:
            kernel, known = next(case[:2] for case in iter(lambda: make(rng.randrange), None) if case[1])  # noqa: B023
            if kernel.limits.window < 2**20:  # The sizes are then past one binding soon, and refused not long after.
                kernel = ss.Kernel(
                    kernel._recipe, kernel.dtype, kernel.target, SMALL_LIMITS | {"max-buffer-size": 2**17}
                )
            cases.append(random_sizes(rng, kernel, known))
    results = compare(cases)
    manifests = [each for each in results if isinstance(each, dict)]
    windows = [b for each in manifests for dispatch in each["dispatches"] for b in dispatch["bindings"]]
    assert 0.3 < len(manifests) / len(results) < 0.95 and sum(b.get("offset", 0) > 0 for b in windows) > 100


RULES = [{"chunk_size": 3}, {"chunks": 9}, {"num_outputs": 9}, {"parts": 9}, {"sections": 8}, {"sizes": [1] * 8 + [-1]}]


def test_outputs_that_come_and_go():
    rules = [*RULES, {"indices": [5, -3, 2, 9, 1, -40, 7, 8]}, {"chunk_size": 0}]
    kernels = [ss.split_kernel((2, "n"), "float16", 1, target="cpu", **rule) for rule in rules]
    results = compare(
        [(kernel, [{"n": n} for n in (*range(27), 2**20)][: 28 - (kernel is not kernels[0])]) for kernel in kernels]
    )
    assert len({len(each["buffers"]) for each in results if isinstance(each, dict)}) > 8


def test_sizes_past_32_bits():
    limits = {"maxBufferSize": 2**40, "maxStorageBufferBindingSize": 2**31}
    split = ss.split_kernel(("n", 6), "uint8", 1, sizes=[1, 5], limits=limits)
    strided = ss.copy_kernel(parse("(M,N):(ld,1)"), ("M", "N"), "uint8", limits=limits)
    rolled = ss.fuse(lambda x, k: x[(k**3 + 1) % 1001], [(1001,)], "uint8", scalars=["k"])
    results = compare(
        [
            (split, [{"n": 2**31 + 1}, {"n": 2**33 + 7}]),
            (strided, [{"M": m, "N": 5, "ld": 2**33 + 1} for m in (1, 3)]),
            (rolled, [{"k": 2**53 - 1}, {"k": 2**31}]),
        ]
    )
    assert all(isinstance(each, dict) for each in results)


def test_a_destination_that_aliases_at_some_sizes():
    kernel = ss.copy_kernel(("M", "N"), parse("(M,N):(a,b)"), "float32", target="cpu")
    sizes = [{"M": m, "N": 2, "a": a, "b": 3} for m in range(5) for a in (1, 2, 3, 7)]
    piece = ss.copy_kernel(ss.Piece(parse("4:-1"), parse("at").shape), (4,), "float32")
    results = compare([(kernel, sizes), (piece, [{"at": 2}, {"at": 3}])])
    refused = [each for each, result in zip(sizes, results) if "race" in result]
    assert [(each["M"], each["a"]) for each in refused] == [(2, 3), (3, 3), (4, 1), (4, 3)]
    assert "before the start" in results[-2] and isinstance(results[-1], dict)


def test_bad_sizes_and_static_kernels():
    bad = [{}, {"n": 1, "m": 1}, {"n": -1}, {"n": 1.5}, {"n": "3"}, {"n": None}, {"n": True}]
    results = compare([(ss.split_kernel(("n",), "uint8", parts=2), bad), (ss.split_kernel(9, "uint8", parts=2), [{}])])
    assert [type(each) for each in results] == [str] * len(bad) + [dict]


@pytest.mark.parametrize("name", ["a`${b}`\\", "</script>", "new", "__proto__", "dtype", "t0", "a\n\"b'", "{0}", "尺"])
def test_names_stay_text(name):
    model = model_of("g (float[N, 2] x) => (float[2, N] y) { y = Transpose (x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    kernel = ss.onnx_kernel(model, target="cpu")
    small, large = compare([(kernel, [{name: 3}, {name: 2**30}])])
    assert small["buffers"][0]["name"] == name and name in large and "</" not in kernel.javascript


def test_a_module_is_small_and_passes_the_linter():
    def append(new, cache, pos):
        cache[:, pos : pos + new.shape[1]] = new

    kernel = ss.fuse(append, [(8, "seq", 128), (8, 4096, 128)], "float16", scalars=["pos"])
    assert len(kernel.javascript) < 7000 and not re.search(r"\b(import|eval|Function)\b", kernel.javascript)
    for each in (kernel, ss.split_kernel((2, "n"), "uint8", 1, chunks=9), ss.split_kernel(0, "uint8", parts=1)):
        command = ["npx", "eslint", "--stdin", "--stdin-filename", "a.kernel.js"]
        result = subprocess.run(command, input=each.javascript, cwd=ROOT, capture_output=True, text=True)
        assert not result.returncode, result.stdout
