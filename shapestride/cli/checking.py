"""For `--run` and `--input`: the data, the run, and the comparison with numpy."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from shapestride.kernels.arrays import memory_of
from shapestride.kernels.buffers import BufferLike, described
from shapestride.kernels.dtypes import stand_in
from shapestride.kernels.kernel import Kernel
from shapestride.layout.errors import LayoutError
from shapestride.layout.modes import mode_sizes
from shapestride.tensor.storage import Array, DType


def load(path: Path) -> Array:
    """The array in a .npy file. It is mapped, so a header that claims too much costs nothing."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise LayoutError(f"cannot read {path}: {error.strerror}") from None
    except Exception as error:  # numpy's header parser raises whatever Python's tokenizer does.
        raise LayoutError(f"{path} is not a whole .npy file of numbers: {error}") from None


def adapter_name() -> str:
    from shapestride.kernels.runtime import default_device

    return str(default_device().adapter.info["device"])


def checked_run(
    kernel: Kernel,
    arrays: list[Array],
    sizes: dict[str, int],
    expected: Callable[[list[Array]], list[Array]],
    whose: str,
) -> list[Array]:
    """The outputs for `arrays`, or for random bytes, once they are seen to be the `expected` ones."""
    os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())  # Mesa prints an error when this is unset.
    buffers = kernel.manifest(**sizes)["buffers"]
    inputs = [buffer for buffer in buffers if buffer["role"] == "input"]
    if arrays and len(arrays) != len(inputs):
        raise LayoutError(
            f"the kernel has {len(inputs)} input{'s' * (len(inputs) > 1)}, but --input gives {len(arrays)}"
        )
    arrays = arrays or [noise(buffer["shape"], np.dtype(stand_in(kernel.dtype))) for buffer in inputs]
    outputs = kernel.run(*arrays, **sizes)
    for buffer, found, wanted in zip(buffers[len(inputs) :], outputs, expected(arrays), strict=True):
        if found.shape != wanted.shape or found.tobytes() != wanted.tobytes():
            raise LayoutError(f"output {buffer['name']} differs from {whose}; please report this with the command")
    return outputs


def noise(shape: list[int], dtype: DType) -> Array:
    data = np.random.default_rng().integers(0, 2 if dtype.kind == "b" else 256, prod(shape) * dtype.itemsize, np.uint8)
    return data.view(dtype).reshape(shape)


def without_nans(array: Array) -> Array:
    """ONNX's evaluator expands by multiplying, which changes the bits of a NaN."""
    with np.errstate(invalid="ignore"):
        return np.where(array == array, array, np.zeros((), array.dtype))


def places(source: BufferLike, sizes: dict[str, int]) -> Array:
    """Where each element of a shape or a layout lies in its buffer, with an axis for each top-level mode."""
    buffer = described("x", "input", source)[0].at(sizes)
    if buffer.layout is None:
        return np.arange(prod(buffer.shape)).reshape(buffer.shape)
    offsets = buffer.layout.offsets()
    return np.reshape(offsets - offsets.min(initial=0), mode_sizes(buffer.layout), order="F")


def logical(array: Array, source: BufferLike, sizes: dict[str, int], flattened: bool = False) -> Array:
    """The elements that `source` describes. A shape is `flattened` row-major, and a layout in its index order."""
    buffer = described("x", "input", source)[0].at(sizes)
    memory = memory_of(array, buffer).astype(array.dtype.newbyteorder("="), copy=False)
    elements = memory[places(source, sizes)] if buffer.flat else memory
    return elements.reshape(-1, order="F" if buffer.flat else "C") if flattened else elements


def archive(kernel: Kernel, outputs: list[Array], sizes: dict[str, int]) -> bytes:
    """The outputs as an .npz file."""
    content = io.BytesIO()
    names = [buffer["name"] for buffer in kernel.manifest(**sizes)["buffers"] if buffer["role"] == "output"]
    arrays: dict[str, Any] = dict(zip(names, outputs))
    np.savez(content, **arrays)
    return content.getvalue()
