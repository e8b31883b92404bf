"""Picture: grids that can be shown in a notebook or saved."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from pathlib import Path

from shapestride.files import write_whole
from shapestride.layout.errors import LayoutError, wrong_type

from .boards import scene_of
from .grid import Board
from .interactive import render_element, render_page
from .scene import Scene
from .svg import render_svg
from .text import render_text
from .tikz import render_tikz

MOST_INLINE_CELLS = 2**13
FORMATS = {".svg": "svg", ".html": "html", ".tex": "tikz", ".png": "png", ".txt": "_plain"}
_PNG_PIXELS = 2**25
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(words: str) -> str:
    """`words` with a space for each character that XML or a terminal could not hold as text."""
    return _UNPRINTABLE.sub(" ", words)


class Picture:
    """What `draw` returns. Each format is rendered when it is first asked for."""

    def __init__(self, boards: Sequence[Board], title: str | None = None) -> None:
        if title is not None and not isinstance(title, str):
            raise wrong_type("the title", "a string", title)
        self.boards = boards
        self.title = title and printable(title)

    @cached_property
    def _scene(self) -> Scene:
        return scene_of(self.boards, self.title)

    @cached_property
    def svg(self) -> str:
        """The picture as an SVG document. Hovering over a cell shows its coordinate, offset and owner."""
        return render_svg(self._scene)

    @property
    def html(self) -> str:
        """A self-contained web page, in which the picture can be zoomed, hovered over and clicked."""
        return render_page(self._name, self._repr_html_())

    @property
    def tikz(self) -> str:
        """A standalone LaTeX document."""
        return render_tikz(self._scene)

    @property
    def png(self) -> bytes:
        """The picture at twice its size, or less if it is huge. It needs the `png` extra."""
        try:
            import resvg_py
        except ImportError:
            raise LayoutError(
                "PNG needs a renderer: `pip install resvg-py`, or install shapestride with its `png` extra"
            ) from None
        scale = min(2, sqrt(_PNG_PIXELS / (self._scene.width * self._scene.height)))
        return bytes(resvg_py.svg_to_bytes(svg_string=self.svg, width=max(1, round(self._scene.width * scale))))

    def text(self, ansi: bool = False) -> str:
        """The picture as tables.

        Args:
            ansi: Whether to colour them for a terminal.
        """
        tables = (
            f"{name}\n" * bool(name) + "\n\n".join(render_text(grid, ansi) for grid in grids)
            for name, grids in self.boards
        )
        return "\n\n".join([*filter(None, [self.title]), *tables])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg, .html, .tex, .png or .txt file.

        Args:
            path: The file. Its suffix decides the format.
        """
        if not isinstance(path, (str, os.PathLike)):
            raise wrong_type("the path", "a string or a Path", path)
        file = Path(path)
        if file.suffix.lower() not in FORMATS:
            raise LayoutError(f"cannot tell the format of {file}; end its name with one of {', '.join(FORMATS)}")
        write_whole({file: file_bytes(self, file.suffix.lower())})

    @property
    def _plain(self) -> str:
        return self.text() + "\n"

    def __repr__(self) -> str:
        return f"<Picture of {self._name}>"

    @property
    def _name(self) -> str:
        return self.title or "; ".join(grid.caption for board in self.boards for grid in board.grids)

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        """Where scripts do not run, as in a notebook that is not trusted, a small picture shows as its SVG."""
        small = sum(grid.size for board in self.boards for grid in board.grids) <= MOST_INLINE_CELLS
        return render_element(self.boards, self.title, self.svg if small else "This picture needs JavaScript.")


def file_bytes(picture: Picture, suffix: str) -> bytes:
    """What a file with one of the suffixes in FORMATS holds."""
    content: str | bytes = getattr(picture, FORMATS[suffix])
    return content if isinstance(content, bytes) else content.encode()
