"""The explorer in Chromium: from a key going down to the frame after its picture is painted."""

import sys
from functools import partial
from itertools import count
from pathlib import Path

from timing import Row, headline, interleaved, progress

from shapestride.explorer.server import Server

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from browser import chromium_page, running

# Sets the text but for its last key, with the caret where that goes. `elapsed` then waits for the key.
PREPARE = """([before, after]) => {
  const box = document.getElementById("text"), output = document.getElementById("output");
  box.value = before + after;
  box.focus();
  box.setSelectionRange(before.length, before.length);
  window.elapsed = new Promise((resolve) => box.addEventListener("keydown", ({ timeStamp }) => {
    const watch = new MutationObserver(() => {
      if (output.ariaBusy === "true") return;
      watch.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - timeStamp) / 1000)));
    });
    watch.observe(output, { attributeFilter: ["aria-busy"] });
  }, { once: true }));
}"""
# A number that is new each time goes between the two parts.
TEXTS = {
    "a 64 x 64 layout": ("(64,64):(1,", ")"),
    "a 64 x 64 swizzled divide, with its operand": ("zipped_divide(Sw<3,3,3> o (64,64):(1,", "), (8,8))"),
    "a tiled MMA of 64 x 64 x 16": ("tile_mma(SM80_16x8x16_F32F16F16F32_TN, (2,2), (64,64,16)) # ", ""),
    "a 256 x 256 layout": ("(256,256):(1,", ")"),
    "a 256 x 256 swizzled divide, with its operand": ("zipped_divide(Sw<3,3,3> o (256,256):(1,", "), (16,16))"),
    "a tiled MMA of 256 x 256 x 32": ("tile_mma(SM80_16x8x16_F32F16F16F32_TN, (2,4), (256,256,32)) # ", ""),
    "a 1024 x 1024 layout": ("(1024,1024):(1,", ")"),
}
fresh = count(103)


def keystroke(page, before, after, has_picture):
    page.evaluate(PREPARE, [f"{before}{next(fresh)}", after])
    page.keyboard.press("7")
    elapsed = page.evaluate("window.elapsed")
    assert not page.inner_text("#refusals") and page.is_visible("#picture") == has_picture
    return elapsed


def tables():
    rows = []
    with running(Server(0)) as address, chromium_page() as page:
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(address)
        for job, parts in TEXTS.items():
            progress(job)
            turns = [partial(keystroke, page, *parts, True), partial(keystroke, page, "size(", ")", False)]
            ours, floor = interleaved(turns, clock=lambda turn: turn())
            rows.append(Row(job, ours, "an answer with no picture", floor))
    headline(rows[0]._replace(job="From a keystroke to a 64 x 64 picture"), rows[0].baseline_name)
    yield "From a keystroke to its picture", rows
