"""The `index` command."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import shapestride

from .arguments import add_command, layout_from, refuse_options


def register(commands: Any) -> None:
    index = add_command(commands, "index", _index, "print a layout as a function", "'(4,3):(3,1)' --language wgsl")
    index.add_argument("layout", metavar="LAYOUT")
    index.add_argument("-l", "--language", default="wgsl", help="wgsl (the default), c, cuda, python or triton")
    index.add_argument("--name", default="offset", help="the function's name")
    index.add_argument("--by-mode", action="store_true", help="take an index for each mode")
    index.add_argument("--expression", action="store_true", help="print only the formula")


def _index(arguments: Namespace) -> str:
    if arguments.expression:
        refuse_options(arguments, "name", "with --expression, which prints no function")
    layout, options = layout_from(arguments.layout), {"by_mode": arguments.by_mode, "expression": arguments.expression}
    return shapestride.index_code(layout, arguments.language, arguments.name, **options)
