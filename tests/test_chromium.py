"""The JavaScript host in real headless Chromium, whose WGSL compiler is stricter than wgpu's, and in Node."""

import base64
import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import host
import pytest
from browser import chromium_page, served
from compiled import run_wgsl
from conftest import CASES, ROOT
from fuse_cases import dynamic_case, static_case
from kernel_cases import MAKERS, REGIMES, onnx_cases, regime_cases
from test_index_code import layout_programs

import shapestride as ss

START = """async () => {
  Object.assign(window, await import("/host.js"));
  window.device = await (await navigator.gpu.requestAdapter()).requestDevice();
}"""
RUN = """async ([manifest, contents]) => {
  const decode = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  const encode = (data) => btoa(Array.from(new Uint8Array(data), (byte) => String.fromCharCode(byte)).join(""));
  return (await run(window.device, manifest, contents.map(decode))).map(encode);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the docs' example, and so with the host."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(ROOT / "docs/example", folder, dirs_exist_ok=True)
    subprocess.run([sys.executable, folder / "kernels.py"], check=True)
    (folder / "blank.html").write_text("<!DOCTYPE html><title>host</title>")
    return folder


@pytest.fixture(scope="module")
def page(site):
    """A page with what the host exports, and a `device`."""
    with served(site) as address, chromium_page() as page:
        page.goto(f"{address}/blank.html")
        page.evaluate(START)
        yield page


@pytest.fixture
def chromium(page):
    """A runner like `host.run`. Each buffer is declared as raw bytes, so that its padding is sent and read too."""

    def run(manifest, *arrays):
        contents = [base64.b64encode(content).decode() for content in host.initial_bytes(manifest, arrays)]
        raw = [entry | {"dtype": "uint8", "shape": [entry["bytes"]]} for entry in manifest["buffers"]]
        return [base64.b64decode(output) for output in page.evaluate(RUN, [manifest | {"buffers": raw}, contents])]

    return run


def check_all(cases, runner):
    for kernel, sizes, inputs, expected in cases:
        host.check(kernel.manifest(**sizes), inputs, expected, runner)


def test_onnx_cases(corpus, chromium):
    check_all(onnx_cases(corpus("onnx_split.jsonl"), "gpu"), chromium)


@pytest.mark.parametrize("target", ["gpu", "cpu"])
def test_each_regime(target, chromium):
    check_all((case for name in REGIMES for case in regime_cases(name, target)), chromium)


@pytest.mark.parametrize("kind", MAKERS)
def test_random_kernels(kind, chromium):
    check_all((MAKERS[kind](random.Random(-seed).randrange) for seed in range(CASES // 50 or 20)), chromium)


@pytest.mark.parametrize("make", [static_case, dynamic_case])
def test_random_functions(make, either_way, chromium):
    check_all((make(random.Random(-seed).randrange) for seed in range(CASES // 50 or 12)), chromium)


def test_index_code(chromium):
    programs, expected = layout_programs("wgsl")
    assert run_wgsl(programs, None, chromium) == expected


def test_a_shader_that_chromium_rejects_is_an_error(chromium):
    with pytest.raises(Exception, match="parenthes"):
        run_wgsl([("fn offset(i: u32) -> u32 { return i + 1u >> 1u & 3u; }", ["offset(1)"])], None, chromium)


SPLIT = ss.split_kernel(5, "float32", sizes=[3, 0, 2]).manifest()


def test_one_kernels_outputs_feed_the_next(page):
    concat = ss.concat_kernel([3, 0, 2], "float32").manifest()
    program = """async ([split, concat]) => {
      const parts = await run(device, split, [new Float32Array([0, 1, 2, 3, 4, 5]).subarray(1)]);
      return [...parts, ...await run(device, concat, parts)].map((data) => [...new Float32Array(data)]);
    }"""
    assert page.evaluate(program, [SPLIT, concat]) == [[1, 2, 3], [], [4, 5], [1, 2, 3, 4, 5]]


@pytest.mark.parametrize(("dtype", "width"), [("bool", 1), ("float8_e5m2", 1), ("bfloat16", 2), ("int64", 8)])
def test_an_output_has_no_padding(page, dtype, width):
    program = "async ([m, n]) => (await run(device, m, [new ArrayBuffer(n)])).map((data) => data.byteLength)"
    assert page.evaluate(program, [ss.split_kernel(3, dtype, parts=2).manifest(), 3 * width]) == [2 * width, width]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("run(device, m, [[1, 2, 3, 4, 5]])", "x must be a typed array or an ArrayBuffer, but is a plain Array"),
        ("run(device, m, [new Float32Array(4)])", "20 bytes, but was given 16"),
        ("run(device, m, [new Float32Array(8)])", "20 bytes, but was given 32"),
        ("run(device, m, [new Int32Array(5)])", "x holds float32, but was given Int32Array"),
        ("run(device, m, [])", "x must be .* missing"),
        ("run(device, m, new Float32Array(5))", "must be an Array"),
        ("run(device, m, Array(5).fill(new Float32Array(5)))", "4 items at most"),
        ("run(device, { ...m, format: 99 }, [new Float32Array(5)])", "has the format 99"),
        ("bind(device, { ...m, format: 99 }, {})", "has the format 99"),
        ("bind(device, m, {})", "x must be a GPUBuffer of 32 bytes"),
    ],
)
def test_the_host_refuses_bad_input(page, call, words):
    with pytest.raises(Exception, match=words):
        page.evaluate(f"async (m) => {call}", SPLIT)


LEAKS = """async (manifest) => {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const alive = new Set();
  let created = 0;
  device.createBuffer = (descriptor) => {
    const buffer = GPUDevice.prototype.createBuffer.call(device, descriptor);
    buffer.destroy = () => { alive.delete(buffer); GPUBuffer.prototype.destroy.call(buffer); };
    alive.add(buffer);
    created += 1;
    return buffer;
  };
  const broken = [{ ...manifest, dispatches: [{}] }, { ...manifest, shaders: ["nonsense"] }];
  const runs = [...Array(10).fill(manifest), ...broken].map((each) => run(device, each, [new Float32Array(16)]));
  const outcomes = (await Promise.allSettled(runs)).map(({ status }) => status);
  const scopeLeft = await device.popErrorScope().then(() => true, () => false);
  return { outcomes, created, alive: alive.size, scopeLeft };
}"""


def test_run_leaks_no_buffer_and_no_error_scope(page):
    found = page.evaluate(LEAKS, ss.split_kernel(("n", 8), "float32", 1, parts=2, target="cpu").manifest(n=2))
    assert found["outcomes"] == ["fulfilled"] * 10 + ["rejected"] * 2
    assert found["created"] >= 50 and not found["alive"] and not found["scopeLeft"]


def test_default_kernels_run_in_compatibility_mode(page, chromium):
    use = """async (options) => {
      window.device = await (await navigator.gpu.requestAdapter(options)).requestDevice();
      return device.limits.maxComputeInvocationsPerWorkgroup;
    }"""
    try:
        assert page.evaluate(use, {"featureLevel": "compatibility"}) == 128
        check_all(
            (make(random.Random(seed).randrange) for make in MAKERS.values() for seed in range(CASES // 200 or 4)),
            chromium,
        )
    finally:
        page.evaluate(use, {})


def test_the_example_page_runs(page):
    other = page.context.new_page()
    other.goto(page.url.replace("blank", "index"))
    other.locator("output", has_text=re.compile("Done|Failed")).wait_for(timeout=120_000)
    assert other.inner_text("output") == "Done: 500 tokens, every step bit for bit."
    other.close()


@pytest.fixture(scope="module")
def scenarios(site):
    """tests/web/scenarios.js, with the kernels that it imports."""
    shutil.copy(ROOT / "tests/web/scenarios.js", site)
    wide = {"maxStorageBuffersPerShaderStage": 8, "maxBufferSize": 2**32, "maxStorageBufferBindingSize": 2**30}
    kernels = {
        "halves": ss.split_kernel(("n",), "uint32", parts=2),
        "twice": ss.concat_kernel([("n",)] * 2, "uint32"),
        "wide": ss.split_kernel(("n",), "uint32", indices=[4], limits=wide),
    }
    for name, kernel in kernels.items():
        (site / f"{name}.kernel.js").write_text(kernel.javascript)


@pytest.fixture(params=["Chromium", "Node"])
def scenario(request, site, scenarios):
    """Runs one of the scenarios on a device of its own."""

    def in_chromium(name):
        program = "async (name) => (await import('/scenarios.js')).play(navigator.gpu, name)"
        return request.getfixturevalue("page").evaluate(program, name)

    def in_node(name):
        command = ["node", ROOT / "tests/web/node.js", site / "scenarios.js", name]
        # Dawn rejects Debian 12's lavapipe, so it gets the software driver that comes with Chromium.
        drivers = [*Path("/usr/lib").glob("chrom*/vk_swiftshader_icd.json"), *Path("/opt").glob("*/*/vk_swift*.json")]
        environment = os.environ | ({"VK_ICD_FILENAMES": str(drivers[0])} if drivers else {})
        result = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert not result.returncode, result.stderr
        return json.loads(result.stdout)

    (site / "package.json").write_text('{"type": "module"}')
    return in_chromium if request.param == "Chromium" else in_node


def test_a_growing_sequence_compiles_nothing_and_leaks_nothing(scenario):
    found = scenario("example")
    assert found["steps"] == 500 and found["first"] == found["last"] and found["first"]["pipelines"] > 0
    assert found["alive"] == 0


def test_many_records_at_different_sizes_in_one_submission(scenario):
    found = scenario("oneSubmission")
    assert found == {"wrong": 0, "mostAlive": found["mostAlive"], "aliveAfter": 2} and found["mostAlive"] > 2


def test_bind_takes_shared_buffers_and_run_takes_any_sizes(scenario):
    assert scenario("running") == [[1, 2, 1, 2], [5, 5, 1, 2], [[1, 2], [3]], [[], []], [[7], []]]


def test_record_names_the_buffer_or_the_limit(scenario):
    expected = [
        "x must be a GPUBuffer of 1040 bytes",
        "the offset of y0 must be a multiple of the minStorageBufferOffsetAlignment, 256, not 16",
        "y0 and y1 overlap",
        "x and y0 overlap",
        "y1 must be a GPUBuffer",
        "y1 must be .* with STORAGE usage",
        "the dynamic dimensions are n, but the sizes given are m",
        "n must be a whole Number",
        "x needs a maxBufferSize of 536870912, and the device's is 268435456",
        "x needs a maxStorageBufferBindingSize of",
        "a shader needs a maxComputeInvocationsPerWorkgroup of 512",
        "the very function",
        "has its sizes already",
        "has been destroyed",
    ]
    for message, words in zip(scenario("refusals"), expected, strict=True):
        assert re.search(words, message)
