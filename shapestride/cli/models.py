"""The `onnx` command."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapestride
from shapestride.layout.aliases import Scalar
from shapestride.layout.errors import LayoutError

from .arguments import add_command, printable, refuse_options
from .emitting import Sizes, add_planning_options, manifest_text, sizes_from

if TYPE_CHECKING:
    from shapestride.kernels.frontends.graphs.interpreter import TracedGraph
    from shapestride.kernels.kernel import Kernel

_TRIAL_SIZES = (24, 2, 1)  # For the dimensions that have no size, in a check.


def register(commands: Any) -> None:
    command = add_command(
        commands,
        "onnx",
        _onnx,
        "list the parts of an ONNX model that only move data, and fuse each",
        "model.onnx --size batch=1",
        "model.onnx --run --out kernels",
    )
    command.add_argument("model", metavar="MODEL", type=Path)
    add_planning_options(command)
    command.add_argument("-o", "--out", metavar="FOLDER", type=Path, help="write each chain and its kernel here")
    command.add_argument("--run", dest="check", action="store_true", help="run each kernel and check it against ONNX")


def _onnx(arguments: Namespace) -> str:
    from shapestride.files import write_into
    from shapestride.kernels.frontends.graphs import traced

    if not arguments.check and not arguments.out:
        refuse_options(arguments, "target", "without --run or --out")
    chains = shapestride.onnx_chains(arguments.model, **sizes_from(arguments.size))
    if not chains:
        return f"{arguments.model} has no nodes that only move data."
    files: dict[str, bytes] = {}
    lines, saved, checked = [], [], 0
    for number, chain in enumerate(chains, 1):
        name = chain.graph.name
        try:
            graph = traced(chain)
            saved.append(graph.saved_bytes())
            lines += _described(graph, saved[-1])
            if not arguments.check and not arguments.out:
                continue
            print(f"{name} ({number} of {len(chains)})", file=sys.stderr, flush=True)
            kernel = graph.kernel(arguments.target)
        except LayoutError as error:
            lines.append(f"{name} has no kernel: {error.reason}")
            continue
        if arguments.out:
            files |= {f"{name}.onnx": chain.SerializeToString(), f"{name}.wgsl": kernel.wgsl.encode()}
            files |= {f"{name}.js": kernel.javascript.encode()}
            files |= {} if kernel.dimensions else {f"{name}.json": manifest_text(kernel, {})}
        if arguments.check:
            sizes = _check(graph, kernel)
            checked += sizes is not None
            at = f" at {', '.join(f'{each}={size}' for each, size in sizes.items())}" if sizes else ""
            lines.append("  not checked: give its dimensions with --size" if sizes is None else f"  matches ONNX{at}")
    known = [each for each in saved if isinstance(each, int)]
    scope = f" in the {len(known)} where that is known" * (len(known) < len(chains))
    lines.append(f"{len(chains)} chain{'s' * (len(chains) > 1)}. Fusing saves {sum(known):,} bytes of traffic{scope}.")
    if checked:
        from .checking import adapter_name

        lines.append(f"Ran on {adapter_name()}: {checked} of {len(chains)} were checked, and match bit for bit.")
    if arguments.out:
        write_into(arguments.out, files, kept=arguments.model)
    return "\n".join(map(printable, lines))


def _described(graph: TracedGraph, saved: Scalar) -> list[str]:
    amount = f"{saved:,}" if isinstance(saved, int) else graph.trace.sizes.text(saved)
    own = graph.model.graph
    lines = [f"{own.name}: {', '.join(node.op_type for node in graph.moves)}; saves {amount} bytes"]
    for label, values in (("in", own.input), ("out", own.output)):
        lines += [f"  {label:3} {graph.dtype}{graph.trace.text(graph.shape(each.name))} {each.name}" for each in values]
    return lines + [f"  {own.doc_string}"] * bool(own.doc_string)


def _check(graph: TracedGraph, kernel: Kernel) -> Sizes | None:
    """The sizes at which the kernel ran and agreed with ONNX's reference, or None if it takes none of those tried."""
    from .checking import checked_run, noise, without_nans

    for sizes in (dict.fromkeys(kernel.dimensions, size) for size in _TRIAL_SIZES):
        with suppress(LayoutError):
            inputs = kernel.manifest(**sizes)["buffers"][: len(graph.inputs)]
            break
    else:
        return None
    arrays = [without_nans(noise(each["shape"], graph.trace.dtype)) for each in inputs]
    checked_run(kernel, arrays, sizes, graph.reference, f"ONNX's, in {graph.model.graph.name}")
    return sizes
