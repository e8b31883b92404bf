"""A scene as a LaTeX document with one TikZ picture."""

from __future__ import annotations

from .scene import FONT, Scene

_ESCAPES = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
}
_TRANSLATION = str.maketrans(_ESCAPES)
_ANCHORS = {"start": "west", "middle": "center", "end": "east"}
_POINTS = 0.75  # In a pixel.


def render_tikz(scene: Scene) -> str:
    colors = (
        {fill for *_, fill, _ in scene.boxes}
        | {color for _, color in scene.lines}
        | {style.color for style in scene.texts}
    )
    size = f"{FONT * _POINTS:g}"
    parts = [
        r"\documentclass[tikz]{standalone}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage{lmodern}",
        *(rf"\definecolor{{c{color[1:]}}}{{HTML}}{{{color[1:].upper()}}}" for color in sorted(colors)),
        r"\begin{document}",
        rf"\begin{{tikzpicture}}[x={_POINTS}pt,y=-{_POINTS}pt,inner sep=0,line cap=rect]",
        rf"\fontsize{{{size}}}{{{size}}}\ttfamily",
        rf"\path (0,0) rectangle ({scene.width},{scene.height});",
    ]
    parts += [
        rf"\fill[c{fill[1:]}] ({x:.2f},{y:.2f}) rectangle +({w:.3f},{h:.3f});" for x, y, w, h, fill, _ in scene.boxes
    ]
    for (thickness, color), lines in sorted(scene.lines.items()):
        options = f"c{color[1:]},line width={thickness * _POINTS:g}pt"
        parts += [rf"\draw[{options}] ({a:.2f},{b:.2f}) -- ({c:.2f},{d:.2f});" for a, b, c, d in lines]
    for style, texts in scene.texts.items():
        options = f"c{style.color[1:]},anchor={_ANCHORS[style.anchor]}" + r",font=\bfseries" * style.bold
        options += f",scale={style.size / FONT:.2f}" * (style.size != FONT) + ",rotate=90" * style.turned
        parts += [rf"\node[{options}] at ({x:.2f},{y:.2f}) {{{_escaped(words)}}};" for x, y, words in texts]
    return "\n".join([*parts, r"\end{tikzpicture}", r"\end{document}", ""])


def _escaped(words: str) -> str:
    """`words` as LaTeX text, with the pairs that would become ligatures kept apart."""
    return words.translate(_TRANSLATION).replace("--", "-{}-{}").replace(",,", ",{},{}")
