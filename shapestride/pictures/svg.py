"""A scene as SVG. It has a white ground of its own, so it reads the same on light and dark pages."""

from __future__ import annotations

from html import escape

from . import palette
from .scene import FONT, Scene

_FONTS = "DejaVu Sans Mono,Menlo,Consolas,Liberation Mono,monospace"


def render_svg(scene: Scene) -> str:
    width, height = scene.width, scene.height
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{_FONTS}" font-size="{FONT}" style="max-width:100%;height:auto">',
        f'<rect width="{width}" height="{height}" rx="4" fill="{palette.WHITE}"/><g shape-rendering="crispEdges">',
    ]
    by_fill: dict[str, tuple[list[str], list[str]]] = {}
    for x, y, w, h, fill, hover in scene.boxes:
        outline = f"M{x:g} {y:g}h{w:g}v{h:g}h-{w:g}z"
        hovered, plain = by_fill.get(fill) or by_fill.setdefault(fill, ([], []))
        if hover:
            hovered.append(f'<path d="{outline}"><title>{escape(hover, False)}</title></path>')
        else:
            plain.append(outline)
    for fill, (hovered, plain) in by_fill.items():
        parts += [f'<g fill="{fill}">', *hovered, f'<path d="{"".join(plain)}"/>' * bool(plain), "</g>"]
    parts.append('</g><g pointer-events="none" stroke-linecap="square">')
    for (thickness, color), lines in sorted(scene.lines.items()):
        path = "".join(f"M{a:g} {b:g}L{c:g} {d:g}" for a, b, c, d in lines)
        parts.append(f'<path d="{path}" stroke="{color}" stroke-width="{thickness:g}" fill="none"/>')
    for style, texts in scene.texts.items():
        weight = ' font-weight="bold" xml:space="preserve"' * style.bold
        size = f' font-size="{style.size:g}"' * (style.size != FONT)
        turn, drop = ' transform="rotate(-90)"' * style.turned, style.size / 3
        parts.append(f'<g text-anchor="{style.anchor}" fill="{style.color}"{weight}{size}{turn}>')
        placed = [(-y, x, words) for x, y, words in texts] if style.turned else texts
        parts += [f'<text x="{x:g}" y="{y + drop:g}">{escape(words, False)}</text>' for x, y, words in placed]
        parts.append("</g>")
    return "".join([*parts, "</g></svg>\n"])
