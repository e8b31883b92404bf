"""Every example in the docstrings, the README, the manual and the notebooks runs."""

import doctest
import importlib
import pkgutil
import re
import shlex

import nbclient
import nbformat
import numpy as np
import pytest
from conftest import ROOT

import shapestride as ss
from shapestride.cli import main

PACKAGES = [importlib.import_module(f"shapestride.{name}") for name in ("layout", "algebra", "tensor", "kernels")]
MODULES = [
    found.name for package in PACKAGES for found in pkgutil.walk_packages(package.__path__, package.__name__ + ".")
]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def test_docstrings():
    from shapestride.kernels.index import Var

    names = {name: getattr(ss, name) for name in ss.__all__} | {"np": np, "Var": Var}
    results = [doctest.testmod(importlib.import_module(name), extraglobs=names) for name in MODULES]
    assert sum(result.attempted for result in results) > 80 and not any(result.failed for result in results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```", "", text, flags=re.S)):
        assert (page.parent / link).exists(), link
    scope = {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(block, scope)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, scope, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            scope = test.globs
        elif language == "console":
            for command, expected in re.findall(r"^\$ shapestride (.*)\n((?:(?!\$).*\n)*)", block, re.M):
                capsys.readouterr()
                main(shlex.split(command))
                found = "".join(capsys.readouterr())
                assert doctest.OutputChecker().check_output(expected, found, FLAGS), found


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert "assert " in notebook.cells[-1].source
    assert any("image/png" in output.get("data", ()) for cell in notebook.cells for output in cell.get("outputs", ()))
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
