"""The `show` command, and the options that every command with a picture shares."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

from shapestride.layout.errors import LayoutError

from .arguments import Parser, add_command, element_size, layout_from, refuse_options, tiler_from

if TYPE_CHECKING:
    from shapestride.pictures.picture import Picture


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "show",
        _show,
        "print layouts as tables, or draw them to a file",
        "'(4,(2,4)):(2,(1,8))'",
        "'(5,8):(1,5)' --tile 2,4 -o tiles.svg",
        "16,8 --tv '((4,8),(2,2)):((32,1),(16,8))' --thread 5",
    )
    parser.add_argument("layouts", nargs="+", metavar="LAYOUT")
    parser.add_argument("--color", choices=("offset", "tile", "thread", "bank", "none"), help="what the colours show")
    parser.add_argument("--tile", metavar="TILER", help="colour by the tiles of this tiler")
    parser.add_argument("--tv", metavar="LAYOUT", help="show the owners under this thread-value layout")
    parser.add_argument("--thread", type=int, help="highlight this thread")
    parser.add_argument("--highlight", metavar="COORD", help="highlight a slice, such as _,2")
    parser.add_argument(
        "--element-bytes", type=element_size, metavar="N", help="colour by bank, for elements of this size"
    )
    add_picture_options(parser)


def add_picture_options(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="write a picture: .svg, .html, .tex, .png or .txt")
    parser.add_argument("--title", help="the picture's title")


def wants_picture(arguments: Any, implied: bool = False) -> bool:
    """Whether `--show` or `-o` asks for one, or another option has `implied` it. What has no effect is refused."""
    if arguments.output is not None:
        refuse_options(arguments, "show", "when -o names a file for the picture")
    elif not arguments.show and not implied:
        refuse_options(arguments, "title", "without a picture; add --show or -o FILE")
        return False
    return True


def present(value: Any, arguments: Any, **view: Any) -> str:
    """Save the picture of `value` if a file was named, and otherwise return its table."""
    from shapestride.pictures.drawing import draw

    try:
        picture = draw(value, arguments.title, **view)
    except LayoutError as error:
        raise LayoutError(error.reason) from None
    return shown(picture, arguments)


def shown(picture: Picture, arguments: Any) -> str:
    if arguments.output is not None:
        picture.save(arguments.output)
        return ""
    return picture.text(sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def _show(arguments: Any) -> str:
    return present(
        [layout_from(word, arguments.element_bytes) for word in arguments.layouts],
        arguments,
        color=arguments.color,
        tile=tiler_from(arguments.tile),
        tv=None if arguments.tv is None else layout_from(arguments.tv),
        thread=arguments.thread,
        highlight=tiler_from(arguments.highlight),
        element_bytes=arguments.element_bytes,
    )
