"""The shipped JavaScript host in real headless Chromium, whose WGSL compiler is stricter than wgpu's."""

import base64
import random
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import host
import pytest
from compiled import run_wgsl
from conftest import CASES
from fuse_cases import dynamic_case, static_case
from kernel_cases import MAKERS, REGIMES, onnx_cases, regime_cases
from playwright.sync_api import sync_playwright
from test_index_code import layout_programs

import shapestride as ss

FLAGS = """--enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --disable-quic --no-first-run
--disable-background-networking --disable-component-update --disable-sync""".split()  # noqa: SIM905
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
def page(tmp_path_factory):
    """A page with the host's `run` and `bind`, and a `device`."""
    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert browser_path, "Chromium is needed; `make test` installs it"
    folder = tmp_path_factory.mktemp("site")
    (folder / "host.js").write_text((files("shapestride.kernels") / "host.js").read_text())
    (folder / "index.html").write_text("<!DOCTYPE html><title>host</title>")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=FLAGS)
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.evaluate(START)
        yield page
        browser.close()
        server.shutdown()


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
    found = page.evaluate(LEAKS, ss.split_kernel(("n", 8), "float32", 1, parts=2).manifest(n=2))
    assert found["outcomes"] == ["fulfilled"] * 10 + ["rejected"] * 2
    assert found["created"] > 50 and not found["alive"] and not found["scopeLeft"]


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
