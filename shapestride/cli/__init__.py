"""The `shapestride` command. A refusal is one line on standard error, and exit status 2."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence

from shapestride import __version__
from shapestride.layout.errors import LayoutError
from shapestride.layout.limits import too_long_to_print

from . import algebra, code, explore, hardware, kernels, logs, models, pictures
from .arguments import Parser

_EXAMPLES = """examples:
  shapestride show '((2,2),(2,3)):((2,12),(1,4))'
  shapestride logical_divide '(12,32):(1,12)' '(4,8)' --explain
  shapestride index 'Sw<3,3,3> o (8,64):(64,1)' --language wgsl
  shapestride split --shape 8,512,2304 --dtype float16 --axis -1 --sections 3
  shapestride read kernel.log
  shapestride onnx model.onnx --size batch=1
  shapestride banks '(32,8):(64,1)' --element-bytes 2

Layouts may be pasted as CuTe, pycute and others print them; - reads one from standard input.
`shapestride explore` opens a page to type them into. `shapestride COMMAND --help` says more."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    parser = Parser(
        prog="shapestride", description="CuTe-style layout algebra, pictures and kernels.", epilog=_EXAMPLES
    )
    parser.add_argument("--version", action="version", version=f"shapestride {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (explore, pictures, logs, kernels, models, code, hardware, algebra):
        module.register(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        words = list(sys.argv[1:] if argv is None else argv)
        arguments = parser.parse_args(
            [word.replace("-", "_") if word[:1] != "-" else word for word in words[:1]] + words[1:]
        )
        output = arguments.run(arguments) if "run" in arguments else parser.format_help()
        if output:
            print(output.rstrip("\n"), flush=True)
    except LayoutError as error:
        return _refuse(str(error))
    except ValueError as error:
        if "integer string conversion" not in str(error):
            raise
        return _refuse(too_long_to_print().reason)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would flush it again on exit.
        if not isinstance(error, BrokenPipeError):  # Then the reader, such as `head`, has seen enough.
            return _refuse(f"cannot write the output: {error.strerror}")
    except KeyboardInterrupt:
        return 130
    return 0


def _refuse(message: str) -> int:
    print("shapestride:", " ".join(message.split()), file=sys.stderr)
    return 2
