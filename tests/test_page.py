"""The explorer's page and interactive pictures, in Chromium."""

import json
import random

import numpy as np
import pytest
from browser import chromium_page, running, served
from playwright.sync_api import expect

import shapestride as ss
from shapestride.explorer.server import Server

MMA = "tile_mma(SM80_16x8x16_F32F16F16F32_TN, (2,2), (32,32,16))"
MARKUP = '</script><img src=x onerror="window.hit=1">&amp;'
# Each canvas keeps the words of its latest painting.
SPY = """
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...all) { this.canvas.words = []; scale.apply(this, all); };
CanvasRenderingContext2D.prototype.fillText = function (...all) {
  this.canvas.words.push(all[0]);
  fillText.apply(this, all);
};"""
# How many of a canvas's pixels have the colour of a light, and how many are opaque.
PIXELS = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height), counts = [0, 0];
  for (let at = 0; at < data.length; at += 4) {
    counts[0] += data[at] > 250 && data[at + 1] < 70 && data[at + 2] < 110 && data[at + 3] > 0;
    counts[1] += data[at + 3] === 255;
  }
  return counts;
}"""


@pytest.fixture(scope="module")
def address():
    with running(Server(0)) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    with chromium_page() as first:
        yield first.context.browser


@pytest.fixture
def page(browser, address):
    """It fails on any error in a script, and on any request that leaves this machine."""
    page, faults = browser.new_context(viewport={"width": 1366, "height": 768}).new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "blob:")) or faults.append(sent))
    page.add_init_script(SPY)
    page.goto(address)
    yield page
    page.context.close()
    assert not faults


def enter(page, text):
    page.fill("#text", text)
    page.wait_for_selector("#output[aria-busy=false]", state="attached")


def pixels(page, which):
    return [canvas.evaluate(PIXELS)[which] for canvas in page.locator("canvas").all()]


def words(page, number=0):
    return page.locator("canvas").nth(number).evaluate("(canvas) => canvas.words")


def press(page, sheet, *keys):
    page.get_by_role("application").nth(sheet).focus()
    for key in keys:
        page.keyboard.press(key)


def test_it_opens_on_examples_and_follows_typing(page):
    page.get_by_text("Cutting a matrix into tiles").click()
    expect(page.locator("#entries")).to_have_text("((4,8),(3,4)):((1,12),(4,96))")
    page.fill("#text", "")
    page.locator("#text").press_sequentially("A = (2,3):(30,7)\ncoalesce(A)")
    expect(page.locator("#entries label")).to_have_text(["A = (2,3):(30,7)", "(2,3):(30,7)"])
    assert {"0", "7", "14", "30", "37", "44"} <= set(words(page))
    for view, shown in (
        ("Steps", "coalesce("),
        ("Index code", "c0 * 30 + c1 * 7"),
        ("Banks", "no conflicts"),
        ("Coalescing", "sectors"),
    ):
        page.get_by_text(view, exact=True).click()
        expect(page.locator("#sections")).to_contain_text(shown)


@pytest.mark.parametrize(
    ("text", "sheet", "keys", "status"),
    [
        ("zipped_divide((4,6):(6,1), (2,3))", 1, "RRD", "result ((1,0),(1,0)): index 7, offset 18, tile 1 → A (3,0)"),
        ("composition((4,3):(1,10), (2,3):(1,4))", 1, "RRD", "B (1,1): index 3, offset 5 → A (1,1) → result (1,1)"),
        ("logical_product(2:1, 3:2)", 2, "RRD", "result (1,1): index 3, offset 5 → A 1 → B 1"),
        (MMA, 2, "RRD", "C (1,1): index 33, offset 33, T4 V1 → A (1,0) and 15 more → B (1,0) and 15 more"),
        ("(2,2,2):(1,2,9007199254740993)", 0, "RDD", "(0,0,1): index 4, offset 9007199254740993"),
    ],
)
def test_a_cell_lights_the_same_element_in_every_panel(page, text, sheet, keys, status):
    enter(page, text)
    assert not any(pixels(page, 0))
    press(page, sheet, *({"R": "ArrowRight", "D": "ArrowDown"}[key] for key in keys))
    expect(page.get_by_role("status")).to_have_text(status)
    assert all(pixels(page, 0))


def test_hovering_and_pinning_with_the_mouse(page):
    enter(page, MMA)
    whole, sums = pixels(page, 1), page.locator("canvas").nth(2)
    corner = {"x": sums.bounding_box()["width"] - 6, "y": sums.bounding_box()["height"] - 6}
    sums.hover(position=corner)
    expect(page.get_by_role("status")).to_contain_text("C (31,31): index 1023, offset 1023, T127 V7")
    assert all(pixels(page, 0))
    sums.click(position=corner)
    page.mouse.move(0, 0)
    expect(page.get_by_role("status")).to_have_text("Pinned: thread 127.")
    assert not any(pixels(page, 0)) and all(0 < now < before / 20 for now, before in zip(pixels(page, 1), whole))
    sums.click(position=corner)
    page.mouse.move(0, 0)
    assert pixels(page, 1) == whole


def test_a_tile_is_pinned_by_keyboard(page):
    enter(page, "flat_divide((8,8):(1,8), (4,4))")
    whole = pixels(page, 1)
    press(page, 0, *["ArrowDown"] * 5, "Enter")
    expect(page.get_by_role("status")).to_contain_text("Pinned: tile 1.")
    assert all(before / 6 < now < before / 2 for now, before in zip(pixels(page, 1), whole))
    page.keyboard.press("Escape")
    expect(page.get_by_role("status")).not_to_contain_text("Pinned")


def test_zooming_reveals_labels_at_the_limit_and_they_switch(page):
    enter(page, "(1024,1024):(1024,1)")
    assert "2049" not in words(page)
    for _ in range(9):
        page.get_by_label("Zoom in").click()
    assert "2049" in words(page)
    for layer, label in (("coordinate", "(2,1)"), ("index", "1026")):
        page.get_by_label("Labels").select_option(layer)
        assert label in words(page)
    page.get_by_label("Labels").select_option("coordinate")
    page.get_by_role("application").evaluate("(port) => port.scrollTo(1e9, 1e9)")
    page.wait_for_function("() => picture.shadowRoot.querySelector('canvas').words.includes('(1023,1023)')")
    press(page, 0, "0")
    assert "(2,1)" not in words(page)
    enter(page, MMA)
    page.get_by_label("Labels").select_option("owner")
    assert "T127" in words(page, 2)


def test_the_wheel_zooms_about_the_pointer(page):
    enter(page, "(256,256):(256,1)")
    page.locator("canvas").hover(position={"x": 300, "y": 200})
    before = page.get_by_role("status").inner_text()
    page.keyboard.down("Control")
    for _ in range(8):
        page.mouse.wheel(0, -100)
    page.wait_for_function(
        "(word) => picture.shadowRoot.querySelector('canvas').words.includes(word)", arg=before.split()[-1]
    )


@pytest.mark.parametrize("lines", [1, 100])
def test_a_reload_and_a_link_lose_nothing(page, lines):
    rng = random.Random(0)
    text = "".join(f"# 100% \u00e9 & + \U0001f600 {rng.random()}\n" for _ in range(lines)) + "A = (4,8):(8,1)\nB = 8:3"
    enter(page, text)
    page.get_by_text("A = (4,8)").click()
    page.get_by_text("Index code", exact=True).click()
    page.wait_for_function("() => location.hash.includes('view=code')")
    page.reload()
    other = page.context.new_page()
    other.goto(page.url)
    for each in (page, other):
        expect(each.locator("#sections")).to_contain_text("c0 * 8 + c1")
        assert each.input_value("#text") == text


def test_a_refusal_is_beside_the_text_with_its_column(page):
    enter(page, "8:1")
    enter(page, "A = (4,8):(8,1)\nB = (4,8):(1;4)")
    expect(page.locator("#refusals")).to_contain_text("Line 2, column 13: expected ',' or ')'")
    expect(page.locator("#refusals mark")).to_have_text(";")
    page.click("#refusals button")
    assert page.locator("#text").evaluate("(box) => box.value[box.selectionStart]") == ";"
    enter(page, "8:1")
    expect(page.locator("#refusals")).to_be_empty()


def test_a_slow_text_is_replaced_by_the_next(page):
    page.fill("#text", "draw((1024,1024), tile=(2,2))\n" * 1000)
    page.fill("#text", "size(4:1)")
    expect(page.locator("#entries")).to_have_text("4", timeout=15_000)


def test_markup_stays_text(page, tmp_path):
    for text, place in ((MARKUP, "#refusals"), (f"'{MARKUP}'", "#entries"), (f"draw(4:1, '{MARKUP}')", ".title")):
        enter(page, text)
        expect(page.locator(place)).to_contain_text("</script><img")
        assert not page.locator("img").count()
    ss.draw({MARKUP + "'": np.array(["<img>", "'"])}, MARKUP).save(tmp_path / "picture.html")
    page.goto((tmp_path / "picture.html").as_uri())
    expect(page.locator(".name")).to_have_text(MARKUP + "'")
    assert page.title() == MARKUP and "<img>" in words(page) and page.evaluate("window.hit") is None


def test_pictures_are_saved(page):
    enter(page, "(2,2):(1,2)")
    for name, suffix in (("SVG", "svg"), ("TikZ", "tikz"), ("HTML", "html")):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        assert download.value.path().read_bytes() == getattr(ss.draw(ss.Layout((2, 2))), suffix).encode()


def test_a_page_from_another_origin_gets_nothing(page, address, tmp_path):
    (tmp_path / "index.html").write_text("<p>another page</p>")
    attempt = """([url, mode, type, body]) => fetch(url, {method: "POST", mode, headers: {"Content-Type": type}, body})
        .then((response) => response.text()).catch(() => "refused")"""
    body = json.dumps({"text": "size(4:1)"})
    assert "entries" in page.evaluate(attempt, [f"{address}/answer", "cors", "application/json", body])
    with served(tmp_path) as other:
        page.goto(other)
        for mode, kind in (("cors", "application/json"), ("cors", "text/plain"), ("no-cors", "text/plain")):
            assert page.evaluate(attempt, [f"{address}/answer", mode, kind, body]) == "refused"


def test_several_pictures_in_one_document_as_in_a_notebook(page, tmp_path):
    outputs = [
        ss.draw(value)._repr_html_() for value in (ss.Layout((2, 2), (7, 70)), ss.Layout((0, 3)), ss.Layout(100, 3))
    ]
    (tmp_path / "notebook.html").write_text('<meta charset="utf-8">' + "".join(outputs), encoding="utf-8")
    page.goto((tmp_path / "notebook.html").as_uri())
    expect(page.locator("canvas")).to_have_count(2)
    assert "77" in words(page, 0) and "297" in words(page, 1) and not page.locator("svg").first.is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_nothing_overflows_a_phone(page, scheme):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    for text in (MMA, f"{MMA}.copy('a', SM75_U32x4_LDSM_N, 2)", "zipped_divide((64,96):(1,64), (4,8))", "(2,3000)"):
        enter(page, text)
        for _ in range(2):
            assert page.evaluate("document.documentElement.scrollWidth") <= 360 and all(pixels(page, 1))
            page.get_by_label("Zoom in").click()
