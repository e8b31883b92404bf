"""How things display themselves in a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .draw.grid import Grid


class Drawable:
    """Something with a picture. Drawing loads only when one is asked for."""

    __slots__ = ()

    def grids(self) -> list[Grid]:
        """The cells of the default picture. Where they have owners, the method also takes a thread to highlight."""
        raise NotImplementedError

    @property
    def cell_count(self) -> Any:
        """About how many cells that is, found without making them."""
        return 0

    def _repr_svg_(self) -> str | None:
        from .draw.picture import notebook_svg

        return notebook_svg(self.grids, self.cell_count)

    def _repr_html_(self) -> str:
        from html import escape

        return self._repr_svg_() or f"<pre>{escape(repr(self))}</pre>"
