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
from kernel_cases import MAKERS, REGIMES, onnx_cases, regime_cases
from playwright.sync_api import sync_playwright
from test_index_code import layout_programs

FLAGS = """--enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --disable-quic --no-first-run
--disable-background-networking --disable-component-update --disable-sync""".split()  # noqa: SIM905
RUN = """async ([manifest, contents]) => {
  const { run } = await import("/host.js");
  window.device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
  const decode = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  const encode = (data) => btoa(Array.from(new Uint8Array(data), (byte) => String.fromCharCode(byte)).join(""));
  return (await run(window.device, manifest, contents.map(decode))).map(encode);
}"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """A runner like `host.run`."""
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

        def run(manifest, *arrays):
            contents = [base64.b64encode(content).decode() for content in host.initial_bytes(manifest, arrays)]
            return [base64.b64decode(output) for output in page.evaluate(RUN, [manifest, contents])]

        yield run
        browser.close()
        server.shutdown()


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


def test_index_code(chromium):
    programs, expected = layout_programs("wgsl")
    assert run_wgsl(programs, None, chromium) == expected


def test_a_shader_that_chromium_rejects_is_an_error(chromium):
    with pytest.raises(Exception, match="parenthes"):
        run_wgsl([("fn offset(i: u32) -> u32 { return i + 1u >> 1u & 3u; }", ["offset(1)"])], None, chromium)
