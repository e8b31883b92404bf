"""The shared-memory descriptors by which wgmma and tcgen05 address an operand."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shapestride.layout.composed import AnyLayout, as_concrete, stages_of
from shapestride.layout.errors import LayoutError, reports_call
from shapestride.layout.modes import mode_sizes
from shapestride.layout.nested import as_choice
from shapestride.layout.swizzle import Swizzle, bits_of, log2

# For each swizzle of byte addresses: the bytes in a row, the rows that it repeats after, and the bytes it keeps whole.
_SWIZZLES = {
    None: (16, 8, 16),
    Swizzle(1, 4, 3): (32, 8, 16),
    Swizzle(2, 4, 3): (64, 8, 16),
    Swizzle(3, 4, 3): (128, 8, 16),
    Swizzle(2, 5, 2): (128, 4, 32),
}
_K_BYTES, _UNIT, _REACH, _MOST_ROWS = 32, 16, 2**18, 256


class SmemDescriptor(NamedTuple):
    """An offset is None where it affects no address. `swizzle_bytes` is 0, 32, 64 or 128."""

    leading_byte_offset: int | None
    stride_byte_offset: int | None
    swizzle_bytes: int
    swizzle_base_bytes: int


@reports_call
def smem_descriptor(layout: AnyLayout, element_bytes: float, major: str, arch: str = "sm90") -> SmemDescriptor:
    """The descriptor for one instruction's operand, or a refusal that says why the hardware cannot address it.

    Args:
        layout: From (M or N, K) to element offsets, with 32 bytes of K.
        element_bytes: The size of an element.
        major: "K" or "MN": the mode that is contiguous.
        arch: "sm90" or "sm100".

    >>> smem_descriptor(parse("Sw<3,3,3> o (64,16):(64,1)"), 2, "K")
    SmemDescriptor(leading_byte_offset=None, stride_byte_offset=1024, swizzle_bytes=128, swizzle_base_bytes=16)
    """
    bits, sizes = bits_of(element_bytes), mode_sizes(as_concrete(layout))
    k_major = as_choice(major.upper() if isinstance(major, str) else major, "the major mode", ("K", "MN")) == "K"
    arch = as_choice(
        arch.lower().replace("_", "").rstrip("a") if isinstance(arch, str) else arch, "arch", ("sm90", "sm100")
    )
    if bits not in (4, 8, 16, 32) or (bits == 4 and arch == "sm90"):
        raise LayoutError(f"{arch} has no MMA on {bits}-bit elements in shared memory")
    if not k_major and (bits == 4 or (arch == "sm90" and bits != 16)):
        raise LayoutError(f"on {arch}, {bits}-bit operands cannot be transposed, so they must be K-major")
    if len(sizes) != 2 or sizes[1] * bits != 8 * _K_BYTES or sizes[0] % 8 or not 0 < sizes[0] <= _MOST_ROWS:
        depth = 8 * _K_BYTES // bits
        raise LayoutError(
            f"an instruction reads a multiple of 8 rows up to {_MOST_ROWS}, by {depth} along K; "
            f"composition(layout, (None, {depth})) is the first such part of a longer tile"
        )
    swizzle = _swizzle_of(layout, bits)
    row, rows, base = _SWIZZLES[swizzle]
    if base != _UNIT and (arch == "sm90" or k_major):
        raise LayoutError("only an MN-major operand on sm100 may be swizzled in units of 32 bytes")

    # Along the major mode lie rows of `row` bytes, and across it, `rows` of those. The two offsets do the rest.
    offsets = layout.core.offsets().reshape(sizes, order="F")
    offsets, per_row = offsets.T if k_major else offsets, 8 * row // bits
    along, across = np.indices(offsets.shape)
    steps = [
        int(offsets[at]) if at[0] < along.shape[0] and at[1] < along.shape[1] else None
        for at in ((per_row, 0), (0, rows))
    ]
    wanted = (
        along % per_row
        + across % rows * per_row
        + along // per_row * (steps[0] or 0)
        + across // rows * (steps[1] or 0)
    )
    if len(wrong := np.argwhere((offsets != wanted).T)):
        at = tuple(wrong[0][::-1])
        raise LayoutError(
            f"{'K' if k_major else 'MN'}-major, with rows of {row} bytes, the hardware reads the element at "
            f"({','.join(map(str, at[::-1] if k_major else at))}) from the offset {wanted[at]}, "
            f"and not from {offsets[at]}"
        )
    for step in filter(None, steps):
        if step * bits % (8 * _UNIT) or not 0 < step * bits < 8 * _REACH:
            raise LayoutError(
                f"a step of {step * bits / 8:g} bytes is no positive multiple of {_UNIT} below {_REACH:,}"
            )
    first, second = (None if step is None else step * bits // 8 for step in steps)
    leading, stride = (first, second) if k_major or swizzle else (second, first)
    return SmemDescriptor(leading, stride, row * bool(swizzle), base)


def _swizzle_of(layout: AnyLayout, bits: int) -> Swizzle | None:
    """The layout's swizzle, on bytes."""
    functions = [function for function, _ in stages_of(layout) if not isinstance(function, Swizzle) or function.bits]
    if any(offset * bits % (8 * _UNIT) for _, offset in stages_of(layout)):
        raise LayoutError(f"an operand must start at a multiple of {_UNIT} bytes")
    if not functions:
        return None
    if len(functions) == 1 and isinstance(functions[0], Swizzle):
        shift = log2(bits, "the bits in an element") - 3
        if functions[0].base + shift >= 0 and functions[0].rescaled(shift) in _SWIZZLES:
            return functions[0].rescaled(shift)
    known = ", ".join(str(each.rescaled(3 - log2(bits, ""))) for each in _SWIZZLES if each)
    raise LayoutError(f"the hardware has no {' o '.join(map(str, functions[::-1]))}; on these elements it has {known}")
