"""The package as users install it, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lazy_loader
import pytest
from browser import chromium_page
from conftest import ROOT


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of its own with today's files, so that building leaves the checkout alone."""
    folder = tmp_path_factory.mktemp("source") / "project"
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "dist", "node_modules", "*.egg-info", "__pycache__")
    )
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "test"],
    ):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_copy(way, source, tmp_path):
    requirement = f"git+{source.as_uri()}"
    if way == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True, capture_output=True)
        [requirement] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement], check=True)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"shapestride", "bin"}
    for name in ("py.typed", "kernels/host.js", "kernels/host.d.ts", "kernels/javascript/helpers.js"):
        assert (site / "shapestride" / name).exists()
    shutil.copytree(Path(lazy_loader.__file__).parent, site / "lazy_loader")  # Planning needs no other dependency.
    # -S hides the editable install, so this can only be the installed copy.
    command = [sys.executable, "-S", site / "bin/shapestride", "split", "--shape", "8,512,2304", "--dtype", "float16"]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}
    result = subprocess.run([*command, "--axis", "-1", "--sections", "3"], check=True, **options)
    assert "y2: shape (8,512,768)" in result.stdout and "@compute" in result.stdout
    if way == "wheel":
        check_types(site, tmp_path)
        check_page(site, tmp_path)


# Each line that ends in a comment has a mistake, and no other may be reported.
A_USERS_PROGRAM = """
import numpy as np
import shapestride as ss

shape = [4, 8]
layout = ss.Layout((4, (2, 4)), [1, [4, 8]])
tiles: ss.Layout = ss.zipped_divide(layout, (2, None))
view: ss.Tensor = ss.composition(ss.from_numpy(np.zeros(shape)), (ss.Layout(2, 2), np.int64(4)))
offsets = [layout(index) + layout(1, (0, 1)) for index in range(ss.size(ss.row_major(shape)))]
ss.split_kernel(("batch", 6), np.float16, 1, sizes=[2, 4]).manifest(batch=2)["buffers"][0]["bytes"].bit_length()
ss.thread_partition(ss.parse("(8,8)"), (4, 4), 4).code("c").upper()
ss.Layout("(4,8):(1,4)")  # text is no shape
ss.Layout((4, 2.5))  # nor is a float
layout("1")  # a coordinate
ss.zipped_divide(layout, "4")  # a tiler
ss.zipped_divide((4, 8), 2)  # a layout
ss.logical_product(view, 2)  # a Tensor has no product
ss.split_kernel((4,), "int8", part=2)  # a rule
ss.split(view, sizes=2)  # its argument
ss.size(layout).upper()  # a result
ss.compositon(layout, 2)  # a name
"""


def check_types(site, folder):
    (folder / "program.py").write_text(A_USERS_PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    report = subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    mistakes = {number for number, line in enumerate(A_USERS_PROGRAM.splitlines(), 1) if "#" in line}
    assert set(map(int, re.findall(r":(\d+): error", report.stdout))) == mistakes, report.stdout


def check_page(site, folder):
    command = [sys.executable, "-m", "shapestride", "explore", "--no-browser", "--port", "0"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    where = subprocess.check_output(
        [sys.executable, "-c", "import shapestride as s; print(s.__file__)"], cwd=folder, env=environment
    )
    assert where.decode().startswith(str(site))
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip().rstrip("/")
            with chromium_page() as page:
                page.goto(address)
                page.get_by_text("A tiled MMA").click()
                page.locator("canvas").nth(2).wait_for()
                assert "a tiled MMA of (32,32,16)" in page.inner_text("#entries")
        finally:
            server.terminate()
        server.communicate(timeout=60)  # The workers hold its output open, so they have ended too.
