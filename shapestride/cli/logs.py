"""The `read` command."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import Any

from shapestride.layout.errors import LayoutError

from .arguments import add_command, element_size, file_text, printable
from .pictures import add_picture_options, present, wants_picture


def register(commands: Any) -> None:
    summary = "list the layouts, tiled MMAs and tiled copies in a log, a compiler's message or TTGIR"
    command = add_command(commands, "read", _read, summary, "kernel.log", "kernel.log --only sA -o sA.svg")
    command.add_argument("file", metavar="FILE", help="or - for standard input")
    command.add_argument(
        "--only", action="append", metavar="LABEL", help="take this one; it may be given several times"
    )
    command.add_argument("--element-bytes", type=element_size, metavar="N", help="for a swizzle that does not say")
    command.add_argument("--show", action="store_true", help="print their pictures as tables")
    add_picture_options(command)


def _read(arguments: Namespace) -> str:
    from shapestride.logs.listing import has_picture, summary_of
    from shapestride.logs.reading import read_quietly

    log = read_quietly(file_text(arguments.file), arguments.element_bytes)
    if unknown := [label for label in arguments.only or () if label not in log]:
        raise LayoutError(f"nothing in {arguments.file} has the label {unknown[0]!r}")
    found = {label: log[label] for label in arguments.only or log}
    width = min(max(map(len, found), default=0), 40)
    lines = [printable(f"{label:{width}}  {summary_of(value)}") for label, value in found.items()]
    lines = lines or [f"No layouts were found in {arguments.file}."]
    if wants_picture(arguments):
        drawn = {label: value for label, value in found.items() if has_picture(value) or arguments.only}
        if not drawn:
            raise LayoutError(f"nothing in {arguments.file} has a picture")
        lines += [f"{label} has no picture, or too large a one." for label in found if label not in drawn]
        lines.append(present(drawn, arguments))
    for problem in log.unread:
        print(f"shapestride: {printable(problem)}", file=sys.stderr)
    return "\n".join(lines)
