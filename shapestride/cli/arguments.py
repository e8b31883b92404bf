"""Reading what people type and paste on the command line."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from difflib import get_close_matches
from itertools import count
from typing import Any, NoReturn

from shapestride.layout.composed import AnyLayout, as_layout
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import MAX_TEXT
from shapestride.layout.parsing.texts import parse, parse_tiler


class _Once(argparse.Action):
    """Stores an option's value, and refuses a second one, which argparse would let replace the first."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            parser.error(f"{option_string} is given twice")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one-line refusals, and which takes `-1,4` for a value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-[0-9]")
        self.register("action", None, _Once)

    def _print_message(self, message: str, file: Any = None) -> None:
        print(message, end="", file=file, flush=True)  # argparse's own hides a failure to write.

    def error(self, message: str) -> NoReturn:
        if choice := re.search(r"invalid choice: '([^']*)' \(choose from (.*)\)", message):
            choices = re.findall(r"\w+", choice[2])
            near = get_close_matches(choice[1], choices) or choices[:8]
            message = f"{message[: choice.start()]}{choice[1]!r} is not known; try {', '.join(near)}"
        raise LayoutError(f"{message} (see {self.prog} --help)")


def add_command(commands: Any, name: str, run: Callable[[Any], str], summary: str, *examples: str) -> Parser:
    """Add a command whose `run` returns what to print."""
    epilog = "\n  ".join(["examples:", *(f"shapestride {name} {example}" for example in examples)])
    parser: Parser = commands.add_parser(name, help=summary, description=summary, epilog=epilog * bool(examples))
    parser.set_defaults(run=run)
    return parser


def refuse_options(arguments: Any, names: str, reason: str) -> None:
    """Refuse any of the options `names`, with spaces between, that was given though it would have no effect."""
    for name in names.split():
        if name in getattr(arguments, "given", ()) or getattr(arguments, name) is True:
            raise LayoutError(f"--{name.replace('_', '-')} has no effect {reason}")


def text_from(word: str) -> str:
    return file_text(word) if word == "-" else word


def file_text(name: str) -> str:
    """The text of a file, or of standard input for `-`. Past the limit on text, the rest is not read."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            text = file.read(4 * MAX_TEXT + 4).decode("utf-8-sig", "replace")
    except OSError as error:
        raise LayoutError(f"cannot read {name}: {error.strerror}") from None
    if "\0" in text:
        raise LayoutError(
            f"{'the input' if name == '-' else name} is not UTF-8 text; Windows may have saved it as UTF-16"
        )
    return text


def printable(line: str) -> str:
    """What comes from a file may hold anything, and must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _bracketed(text: str) -> str:
    """`4,8` as `(4,8)`: the shell makes brackets a nuisance to type."""
    return f"({text})" if re.fullmatch(r"[^,:()\[\]<>]+(,[^,:()\[\]<>]*)+", text) else text


def layout_from(word: str, element_bytes: float | None = None) -> AnyLayout:
    return as_layout(parse(_bracketed(text_from(word)), element_bytes))


def element_size(word: str) -> float:
    """The value of `--element-bytes`."""
    return 0.5 if word.strip() in ("0.5", ".5", "1/2") else one_integer(word, "--element-bytes")


def tiler_from(word: str | None) -> Any:
    return None if word is None else parse_tiler(_bracketed(text_from(word)))


def items_from(words: list[str], what: str, names: set[str] | None = None) -> list[Any]:
    """The integers, and if allowed the names, in `8,512`, `8x512`, `8 512`, `[8, 512]` or `torch.Size([8, 512])`.

    Names are allowed if there is a set of `names` in use, which they join. Each `None` or `?` gets a new one, as d0.
    """
    text = " ".join(words).replace("\u2212", "-").strip()
    inside = (
        re.sub(r"^(?:torch\.Size|Size|array)?[(\[\s]*|[)\],\s]*$", "", text) if text.endswith((")", "]", ",")) else text
    )
    items = re.split(r"\s*[,;\u00d7]\s*|(?<=[0-9])\s*[xX]\s*(?=[0-9])|\s+", inside) if inside else []
    unknown = (f"d{number}" for number in count() if f"d{number}" not in {*items, *(names or ())})
    result: list[Any] = []
    for item in (item.strip("'\"") for item in items):
        if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30}(_[0-9]{3})*)", item):
            result.append(int(item))
        elif names is not None and item in ("None", "_", "?"):
            result.append(next(unknown))
        elif names is not None and item.isidentifier():
            if re.search(r"[A-Z0-9]x[A-Z0-9]" + r"|.x[0-9]+$" * (len(items) == 1), item):
                raise LayoutError(f"in {what}, {item!r} could be one name or several dimensions; use commas")
            result.append(item)
        else:
            raise LayoutError(
                f"{what} takes whole numbers with commas between them, and {item!r} in {text[:80]!r} is not one"
            )
    if names is not None:
        names.update(item for item in result if isinstance(item, str))
    return result


def one_integer(word: str, what: str) -> int:
    items = items_from([word], what)
    if len(items) != 1:
        raise LayoutError(f"{what} takes one whole number, not {word!r}")
    return int(items[0])
