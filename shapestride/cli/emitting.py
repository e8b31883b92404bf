"""What the kernel commands share: their options, the files that they write, and the checked run."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shapestride.layout.errors import LayoutError

from .arguments import one_integer

if TYPE_CHECKING:
    from shapestride.kernels.dtypes import DTypeLike
    from shapestride.kernels.kernel import Kernel
    from shapestride.tensor.storage import Array

Sizes = dict[str, int]


def add_planning_options(command: ArgumentParser) -> None:
    command.add_argument(
        "--size", action="append", default=[], metavar="NAME=N", help="the size of a dynamic dimension"
    )
    command.add_argument(
        "--target", choices=("gpu", "cpu"), help="the schedule (default: gpu, and by adapter when run)"
    )


def add_kernel_options(command: ArgumentParser) -> None:
    command.add_argument("--dtype", help="the element type (default: that of --input, or float32)")
    add_planning_options(command)
    for flag, meaning in (
        ("--wgsl", "write the shaders here, instead of printing them"),
        ("--manifest", "write the manifest here"),
        ("--js", "write an ES module here, which gives the manifest for any sizes"),
        ("--save", "write the outputs of the run here, as .npz"),
    ):
        command.add_argument(flag, metavar="FILE", type=Path, help=meaning)
    command.add_argument("--run", dest="check", action="store_true", help="run on random data and check against numpy")
    meaning = "run on this .npy file and check against numpy; give one for each input"
    command.add_argument("--input", action="append", default=[], metavar="FILE", type=Path, help=meaning)


def sizes_from(items: Sequence[str]) -> Sizes:
    """The values of `--size`. A name may hold anything, even `=`."""
    sizes = {}
    for name, equals, value in (item.rpartition("=") for item in items):
        if not equals:
            raise LayoutError(f"--size takes NAME=N, not {value!r}")
        if name.strip() in sizes:
            raise LayoutError(f"--size gives {name.strip()} twice")
        sizes[name.strip()] = one_integer(value, "--size")
    return sizes


def inputs_of(arguments: Namespace) -> tuple[list[Array], DTypeLike]:
    """The arrays of `--input`, and the element type. It first checks that no file would be lost."""
    from shapestride.files import is_stream

    paths = arguments.wgsl, arguments.manifest, arguments.js, arguments.save
    written = [os.path.realpath(path) for path in paths if path]
    if len(set(written) - set(map(os.path.realpath, arguments.input))) < len(written):
        raise LayoutError("--input, --wgsl, --manifest, --js and --save must name different files")
    if arguments.save and arguments.save.suffix.lower() not in ("", ".npz") and not is_stream(arguments.save):
        raise LayoutError(f"--save writes all the outputs as one .npz archive, so it cannot write {arguments.save}")
    arrays = []
    if arguments.input:
        from .checking import load

        arrays = list(map(load, arguments.input))
    return arrays, arguments.dtype if arguments.dtype is not None else arrays[0].dtype if arrays else "float32"


def manifest_text(kernel: Kernel, sizes: Sizes) -> bytes:
    import json

    return f"{json.dumps(kernel.manifest(**sizes), indent=1)}\n".encode()


def emit(
    arguments: Namespace,
    kernel: Kernel,
    arrays: list[Array],
    describe: Callable[[Sizes], list[str]],
    expected: Callable[[list[Array], Sizes], list[Array]],
) -> str:
    """Write the files and make the run that the options ask for. `expected` is numpy's answer."""
    from shapestride.files import write_whole

    sizes = kernel._sizes_from([array.shape for array in arrays]) | sizes_from(arguments.size)
    runs = arguments.check or arrays or arguments.save
    manifest = manifest_text(kernel, sizes) if sizes or runs or arguments.manifest else b""
    lines = describe(sizes) + ["", kernel.wgsl] * (not arguments.wgsl)
    files = {arguments.wgsl: kernel.wgsl.encode(), arguments.manifest: manifest}
    files[arguments.js] = kernel.javascript.encode() if arguments.js else b""
    if runs:
        from .checking import adapter_name, archive, checked_run

        outputs = checked_run(kernel, arrays, sizes, lambda given: expected(given, sizes), "numpy's")
        every = f"all {len(outputs)} outputs match" if len(outputs) > 1 else "the output matches"
        lines.append(f"Ran on {adapter_name()}: {every} numpy bit for bit.")
        files[arguments.save] = archive(kernel, outputs, sizes) if arguments.save else b""
    write_whole({path: content for path, content in files.items() if path})
    return "\n".join(lines)
