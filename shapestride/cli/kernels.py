"""The `split`, `concat`, `copy` and `host` commands."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapestride
from shapestride.layout.core import size_of
from shapestride.layout.errors import LayoutError
from shapestride.layout.nested import text

from .arguments import add_command, items_from, layout_from, one_integer, text_from
from .emitting import Sizes, add_kernel_options, emit, inputs_of

if TYPE_CHECKING:
    from shapestride.kernels.buffers import BufferLike
    from shapestride.kernels.kernel import Kernel
    from shapestride.tensor.storage import Array

_AXIS = "the axis, or none to flatten first (default: 0)"
_RULES = {
    "sizes": "the length of each output; one may be -1 for the rest",
    "indices": "the cut points, as in numpy.split",
    "sections": "this many equal outputs",
    "parts": "this many outputs, as in numpy.array_split",
    "num_outputs": "this many outputs, as in ONNX",
    "chunks": "at most this many outputs, as in torch.chunk",
    "chunk_size": "outputs of this length, as in torch.split",
}


def register(commands: Any) -> None:
    split = add_command(
        commands,
        "split",
        _split,
        "print the outputs of a split, and its WGSL kernel",
        "--shape 8,512,2304 --dtype float16 --axis -1 --sections 3",
        "--shape 2,6 --dtype uint8 --axis 1 --sizes 1,-1 --run --manifest split.json",
        "--shape batch,2304 --size batch=8 --axis 1 --chunk-size 768 --wgsl split.wgsl",
    )
    source = split.add_mutually_exclusive_group()
    source.add_argument("--shape", nargs="+", help="the row-major shape; a name is a dynamic dimension")
    source.add_argument("--layout", help="or the layout of a flat input buffer")
    split.add_argument("--axis", default="0", help=_AXIS)
    rules = split.add_argument_group("rules (give exactly one)")
    for name, meaning in _RULES.items():
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        rules.add_argument(*flags, nargs="+", action="append", metavar="N", help=meaning)

    concat = add_command(
        commands,
        "concat",
        _concat,
        "print the WGSL kernel that joins some inputs",
        "--shape 8,512,768 --shape 8,512,256 --dtype float16 --axis -1",
        "--input a.npy --input b.npy --axis 1 --save joined.npz",
    )
    each: dict[str, Any] = {"action": "append", "dest": "sources", "default": []}
    concat.add_argument("--shape", nargs="+", metavar="N", help="the row-major shape of the next input", **each)
    concat.add_argument("--layout", metavar="LAYOUT", help="or its layout in a flat buffer", **each)
    concat.add_argument("--axis", default="0", help=_AXIS)

    copy = add_command(
        commands,
        "copy",
        _copy,
        "print the WGSL kernel that copies from one layout to another",
        "'(512,768):(768,1)' '(512,768):(1,512)' --dtype float16 --run",
        "'(M,64):(100,1)' M,64 --size M=8 --manifest copy.json",
    )
    copy.add_argument("source", metavar="SOURCE", help="a layout, or a row-major shape")
    copy.add_argument("destination", metavar="DESTINATION", help="another, of the same size")
    for command in (split, concat, copy):
        add_kernel_options(command)

    host = add_command(commands, "host", _host, "copy the JavaScript host and its types into a web project", "src/gpu")
    host.add_argument("folder", metavar="FOLDER", type=Path)


def _host(arguments: Namespace) -> str:
    from importlib.resources import files

    from shapestride.files import write_into

    contents = {name: (files("shapestride.kernels") / name).read_bytes() for name in ("host.js", "host.d.ts")}
    for name, content in contents.items():  # An older host may be replaced, but not another file of that name.
        path = arguments.folder / name
        if path.is_file() and b"shapestride" not in path.read_bytes()[: content.index(b"\n")]:
            raise LayoutError(f"{path} is not shapestride's, and would be lost; choose another folder")
    write_into(arguments.folder, contents)
    return f"Wrote {' and '.join(str(arguments.folder / name) for name in contents)}."


def _axis(arguments: Namespace) -> int | None:
    return None if arguments.axis.lower() == "none" else one_integer(arguments.axis, "--axis")


def _sources(given: list[list[str] | str], arrays: list[Array], command: str) -> list[BufferLike]:
    """What `--shape` and `--layout` say, or else the shapes of `--input`."""
    if not given and not arrays:
        raise LayoutError(f"give --shape, --layout or --input (see shapestride {command} --help)")
    unnamed: set[str] = set()
    sources: list[BufferLike] = [
        layout_from(each) if isinstance(each, str) else items_from(each, "--shape", unnamed) for each in given
    ]
    return sources or [array.shape for array in arrays]


def _split(arguments: Namespace) -> str:
    from shapestride.kernels.buffers import described

    arrays, dtype = inputs_of(arguments)
    source = _sources([each for each in (arguments.shape, arguments.layout) if each is not None], arrays, "split")[0]
    axis, rule = _axis(arguments), _rule(arguments)
    kernel = shapestride.split_kernel(source, dtype, axis, target=arguments.target, **rule)

    def describe(sizes: Sizes) -> list[str]:
        buffer, whole = described("x", "input", source)
        layout = whole.layout if buffer.flat or axis is not None else shapestride.Layout(shapestride.size(whole.layout))
        return _outputs(layout.subs({name: size for name, size in sizes.items() if size}), axis, rule)

    def expected(given: list[Array], sizes: Sizes) -> list[Array]:
        from .checking import logical

        whole = logical(given[0], source, sizes, flattened=axis is None)
        return [
            whole.take(range(*each), axis or 0) for each in shapestride.split_ranges(whole.shape[axis or 0], **rule)
        ]

    return emit(arguments, kernel, arrays, describe, expected)


def _concat(arguments: Namespace) -> str:
    arrays, dtype = inputs_of(arguments)
    sources, axis = _sources(arguments.sources, arrays, "concat"), _axis(arguments)
    kernel = shapestride.concat_kernel(sources, dtype, axis, target=arguments.target)

    def expected(given: list[Array], sizes: Sizes) -> list[Array]:
        import numpy as np

        from .checking import logical

        return [np.concatenate([logical(*pair, sizes, axis is None) for pair in zip(given, sources)], axis or 0)]

    return emit(arguments, kernel, arrays, lambda sizes: _buffers(kernel, sizes), expected)


def _copy(arguments: Namespace) -> str:
    arrays, dtype = inputs_of(arguments)
    words = map(text_from, (arguments.source, arguments.destination))
    source, destination = (layout_from(w) if ":" in w or "<" in w else items_from([w], "a shape", set()) for w in words)
    kernel = shapestride.copy_kernel(source, destination, dtype, target=arguments.target)

    def expected(given: list[Array], sizes: Sizes) -> list[Array]:
        import numpy as np

        from .checking import logical, places

        elements = logical(given[0], source, sizes)
        result = np.zeros(kernel.manifest(**sizes)["buffers"][-1]["shape"], elements.dtype)
        result.reshape(-1)[places(destination, sizes).ravel("F")] = elements.ravel("F")
        return [result]

    return emit(arguments, kernel, arrays, lambda sizes: _buffers(kernel, sizes), expected)


def _buffers(kernel: Kernel, sizes: Sizes) -> list[str]:
    recipe = kernel._recipe
    values = sizes and recipe.sizes.values(sizes)
    buffers = [buffer.at(values) if values else buffer for buffer in recipe.buffers]
    return [f"{buffer.name}: shape ({','.join(map(recipe.sizes.text, buffer.shape))})" for buffer in buffers]


def _outputs(layout: Any, axis: int | None, rule: dict[str, Any]) -> list[str]:
    from shapestride.layout.errors import UnprovedError
    from shapestride.layout.modes import mode_sizes

    try:
        pieces = shapestride.partition(layout, axis, **rule)
    except UnprovedError:
        return ["The outputs depend on the length of the split axis; --size gives it."]
    shapes = [mode_sizes(piece) if axis is not None else (size_of(piece),) for piece, _ in pieces]
    return [
        f"y{number}: shape {text(shape)}, layout {piece}, offset {offset}"
        for number, (shape, (piece, offset)) in enumerate(zip(shapes, pieces))
    ]


def _rule(arguments: Any) -> dict[str, Any]:
    given = [(name, words) for name in _RULES for words in getattr(arguments, name) or ()]
    flags = [f"--{name.replace('_', '-')}" for name, _ in given]
    if len(given) != 1:
        every = ", ".join(f"--{name.replace('_', '-')}" for name in _RULES)
        raise LayoutError(f"give exactly one rule of {every}; got {len(given)}: {', '.join(flags) or 'none'}")
    [(name, words)] = given
    return {
        name: items_from(words, flags[0]) if name in ("sizes", "indices") else one_integer(" ".join(words), flags[0])
    }
