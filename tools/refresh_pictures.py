"""Redraw the manual's pictures, and run the notebooks in place so that they read well without running."""

import base64
import sys
from pathlib import Path

import nbclient
import nbformat
import resvg_py

import shapestride as ss
from shapestride.explorer.server import Server

ROOT = Path(__file__).parent.parent


def readme_pictures():
    matrix = ss.row_major((6, 10))
    yield (
        "layouts",
        ss.draw(
            {
                "A nested layout": ss.parse("((2,3),(2,4)):((1,4),(2,12))"),
                "A split": ss.partition(matrix, 1, sizes=[3, 5, 2]),
                "Ragged tiles over threads": ss.thread_partition(ss.row_major((3, 10)), (4, 12), 12, 2),
            }
        ),
    )
    rows = ss.Layout((8, 8), (64, 1))
    swizzle = ss.find_swizzle([rows], 2)
    reports = [ss.bank_conflicts(access, 2) for access in (rows, ss.composition(swizzle, rows))]
    yield "banks", ss.draw(dict(zip(("ldmatrix from rows of 64 f16", f"The same under {swizzle}"), reports)))


def photograph_the_explorer():
    sys.path.append(str(ROOT / "tests"))
    from browser import chromium_page, running

    with running(Server(0)) as address, chromium_page() as page:
        page.set_viewport_size({"width": 1366, "height": 768})
        page.goto(address)
        page.fill("#text", "atom = SM80_16x8x16_F32F16F16F32_TN\ntile_mma(atom, (1,2), (16,16,16))")
        page.locator("canvas").nth(2).hover()
        page.screenshot(path=ROOT / "docs" / "explorer.png")


def refresh(path):
    """Pictures are kept as PNG, which every notebook viewer shows."""
    notebook = nbclient.execute(nbformat.read(path, 4), record_timing=False)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if svg := output.get("data", {}).pop("image/svg+xml", None):
            del output["data"]["text/html"]
            output["data"]["image/png"] = base64.b64encode(bytes(resvg_py.svg_to_bytes(svg_string=svg))).decode()
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name, picture in readme_pictures():
        picture.save(ROOT / "docs" / f"{name}.png")
    photograph_the_explorer()
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        refresh(path)
