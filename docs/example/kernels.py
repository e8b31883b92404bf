"""Write the example's two kernels, and the host, into a folder: python kernels.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np

import shapestride as ss
from shapestride.cli import main

HEADS, DEPTH, TOKENS = 4, 16, 512
CACHE = (TOKENS, HEADS * DEPTH)


def append(qkv, keys, values, pos):
    q, k, v = np.split(qkv, 3, axis=1)
    keys[pos : pos + qkv.shape[0]] = k
    values[pos : pos + qkv.shape[0]] = v
    return q


def heads(keys, values, seq):
    k, v = (cache[:seq].reshape(seq, HEADS, DEPTH) for cache in (keys, values))
    return k.transpose(1, 2, 0), v.transpose(1, 0, 2)


folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
main(["host", str(folder)])
for function, shapes, scalar in ((append, [("new", 3 * CACHE[1]), CACHE, CACHE], "pos"), (heads, [CACHE] * 2, "seq")):
    kernel = ss.fuse(function, shapes, "float16", scalars=[scalar])
    (folder / f"{function.__name__}.js").write_text(kernel.javascript, encoding="utf-8")
