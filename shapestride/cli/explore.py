"""The `explore` and `eval` commands, which take the same text."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from shapestride.layout.errors import LayoutError

from .arguments import add_command, printable, text_from
from .pictures import add_picture_options, shown, wants_picture

if TYPE_CHECKING:
    from shapestride.explorer.server import Server

_PORT = 8642  # Always the same, so that a link works on another day and on another machine.


def register(commands: Any) -> None:
    explore = add_command(commands, "explore", _explore, "open a page that draws what you type")
    explore.add_argument("--port", type=int, metavar="N", help=f"default: {_PORT}, or any free one if that is taken")
    explore.add_argument("--no-browser", action="store_true", help="only print the address")
    examples = "'zipped_divide((12,32):(1,12), (4,8))'", "'A = (8,8):(64,1)' 'bank_conflicts(A, 2)'"
    evaluate = add_command(commands, "eval", _eval, "evaluate the text that the page takes", *examples)
    evaluate.add_argument("lines", nargs="+", metavar="LINE", help="or - for standard input")
    evaluate.add_argument("--explain", action="store_true", help="print the steps too")
    evaluate.add_argument("--show", action="store_true", help="print the last value's picture as a table")
    add_picture_options(evaluate)


def _explore(arguments: Namespace) -> str:
    import threading
    import webbrowser

    with _server(arguments.port) as server:
        print(f"{server.address}\nPress Ctrl+C to stop.", flush=True)
        if not arguments.no_browser:  # A browser in the terminal would otherwise wait for us, and we for it.
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
    return ""


def _server(port: int | None) -> Server:
    from shapestride.explorer.server import Server

    if port is None:
        with suppress(OSError):
            return Server(_PORT)
    try:
        return Server(port or 0)
    except (OSError, OverflowError) as error:
        raise LayoutError(f"cannot listen on port {port}: {getattr(error, 'strerror', error)}") from None


def _eval(arguments: Namespace) -> str:
    from shapestride.explorer.texts import evaluate

    drawn = wants_picture(arguments)
    outcome = evaluate("\n".join(map(text_from, arguments.lines)))
    if outcome.refusals and not (outcome.is_log and outcome.entries):
        if arguments.explain and outcome.steps:
            print(_safe("\n".join(outcome.steps)))
        raise LayoutError(printable(str(outcome.refusals[0])))
    if not outcome.entries:
        raise LayoutError("the text is empty")
    lines: list[str] = []
    for entry in outcome.entries:
        lines += entry.steps if arguments.explain else []
        if entry.label or not (arguments.explain and entry.explanation):
            lines.append(f"{entry.label} = " * bool(entry.label) + entry.text)
    output = _safe("\n".join(lines))
    if drawn:
        from shapestride.explorer.pictured import picture_of
        from shapestride.pictures.picture import Picture

        picture = picture_of(outcome.entries[-1])
        output += "\n\n" + shown(Picture(picture.boards, arguments.title or picture.title), arguments)
    for refusal in outcome.refusals:
        print(f"shapestride: {printable(str(refusal))}", file=sys.stderr)
    return output


def _safe(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
