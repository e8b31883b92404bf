"""Reading what people type and paste on the command line."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NoReturn

from shapestride.layout.composed import AnyLayout
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_TEXT
from shapestride.layout.parser import parse, parse_tiler


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one-line refusals, and which takes `-1,4` for a value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-[0-9]")

    def error(self, message: str) -> NoReturn:
        if choice := re.search(r"invalid choice: '([^']*)' \(choose from (.*)\)", message):
            choices = re.findall(r"\w+", choice[2])
            near = get_close_matches(choice[1], choices) or choices[:8]
            message = f"{message[: choice.start()]}{choice[1]!r} is not known; try {', '.join(near)}"
        raise LayoutError(f"{message} (see {self.prog} --help)")


def add_command(commands: Any, name: str, run: Callable[[Any], str], summary: str, *examples: str) -> Parser:
    """Add a command whose `run` returns what to print."""
    epilog = "\n  ".join(["examples:", *(f"shapestride {name} {example}" for example in examples)])
    parser: Parser = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
    parser.set_defaults(run=run)
    return parser


def _text(word: str) -> str:
    return sys.stdin.buffer.read(MAX_TEXT + 1).decode("utf-8-sig", "replace") if word == "-" else word


def _bracketed(text: str) -> str:
    """`4,8` as `(4,8)`: the shell makes brackets a nuisance to type."""
    return f"({text})" if re.fullmatch(r"[^,:()\[\]<>]+(,[^,:()\[\]<>]*)+", text) else text


def layout_from(word: str) -> AnyLayout:
    return parse(_bracketed(_text(word)))


def tiler_from(word: str | None) -> Any:
    return None if word is None else parse_tiler(_bracketed(_text(word)))


def items_from(words: list[str], what: str, names: bool = False) -> list[Any]:
    """The integers, and if allowed the names, in `8,512`, `8x512`, `8 512`, `[8, 512]` or `torch.Size([8, 512])`."""
    text = " ".join(words).replace("\u2212", "-").strip()
    inside = (
        re.sub(r"^(?:torch\.Size|Size|array)?[(\[\s]*|[)\],\s]*$", "", text) if text.endswith((")", "]", ",")) else text
    )
    items = re.split(r"\s*[,;\u00d7]\s*|(?<=[0-9])\s*[xX]\s*(?=[0-9])|\s+", inside) if inside else []
    result: list[Any] = []
    for item in (item.strip("'\"") for item in items):
        if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30}(_[0-9]{3})*)", item):
            result.append(int(item))
        elif names and item.isidentifier():
            result.append(item)
        else:
            raise LayoutError(
                f"{what} takes whole numbers with commas between them, and {item!r} in {text[:80]!r} is not one"
            )
    return result
