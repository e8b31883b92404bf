"""offsets, evaluation on arrays, and copy, beside the numpy expression that does the same."""

import numpy as np
from timing import versus

import shapestride as ss


def outer_sum(extents, strides):
    offsets = np.arange(extents[0]) * strides[0]
    for extent, stride in zip(extents[1:], strides[1:]):
        offsets = (np.arange(extent)[:, None] * stride + offsets).ravel()
    return offsets


def swizzled(offsets):
    return offsets ^ ((offsets & 448) >> 3)


def checked(job, ours, theirs):
    assert np.array_equal(ours(), theirs())
    return versus(job, ours, "numpy", theirs)


def offset_rows():
    for extents, strides in (((4_000_000,), (3,)), ((2000, 2100), (2100, 1)), ((2, 3, 700, 1000), (7, 1, 40, 30000))):
        layout = ss.Layout(extents, strides)
        yield checked(f"offsets of {layout}", layout.offsets, lambda n=extents, d=strides: outer_sum(n, d))
    layout = ss.parse("Sw<3,3,3> o (65536,64):(64,1)")
    yield checked("offsets, swizzled", layout.offsets, lambda: swizzled(outer_sum((65536, 64), (64, 1))))
    indices = np.random.default_rng(0).integers(0, 65536 * 60, 4_000_000)
    layout = ss.row_major((65536, 60))
    yield checked("4 million indices", lambda: layout(indices), lambda: indices % 65536 * 60 + indices // 65536)


def copy_row(job, src, dst, assign):
    """`assign(x, y)` is numpy's way. A job named for overlap uses one buffer for both."""
    x = np.arange(2048 * 2048, dtype=np.float32)
    y = x if "overlap" in job else np.zeros_like(x)
    source, target = ss.Tensor(x, ss.parse(src)), ss.Tensor(y, ss.parse(dst))
    expected = y.copy()
    assign(x.copy(), expected)
    ss.copy(source, target)
    assert np.array_equal(y, expected)
    return versus(f"copy, {job}", lambda: ss.copy(source, target), "numpy", lambda: assign(x, y))


def transpose(x, y):
    y.reshape(2048, 2048)[...] = x.reshape(2048, 2048).T


def retile(x, y):
    y.reshape(32, 32, 64, 64)[...] = x.reshape(32, 64, 32, 64).transpose(0, 2, 1, 3)


def reshape_transposed(x, y):
    y[:3998000].reshape(1999, 2000).T[...] = x[:3998000].reshape(2000, 1999).T.reshape(2000, 1999)


def scatter(x, y):
    y[swizzled(np.arange(len(x)))] = x


def copy_rows():
    rows = "(2048,2048):(2048,1)"
    yield copy_row("contiguous", rows, rows, lambda x, y: np.copyto(y, x))
    yield copy_row("transpose", rows, "(2048,2048):(1,2048)", transpose)
    yield copy_row("transpose with overlap", rows, "(2048,2048):(1,2048)", transpose)
    yield copy_row("into tiles", rows, "((64,32),(64,32)):((64,131072),(1,4096))", retile)
    yield copy_row("no common modes", "(2000,1999):(1999,1)", "(1999,2000):(2000,1)", reshape_transposed)
    yield copy_row("swizzled", rows, f"Sw<3,3,3> o {rows}", scatter)


def tables():
    yield "Arrays of about 4 million elements", [*offset_rows(), *copy_rows()]
