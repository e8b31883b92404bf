"""Kernels beside the best plain copy, ONNX Runtime and tinygrad, interleaved and checked bit for bit.

Where SHAPESTRIDE_CORPUS names a folder with permutations.jsonl, those are timed too.
"""

import json
import os
from functools import lru_cache
from math import prod
from pathlib import Path
from statistics import median

import numpy as np
import webgpu_peers as peers
from device_timing import Work, clock_for, device, device_copy, is_hardware
from timing import Row, headline, interleaved, mean_of, progress

import shapestride as ss

ALIGNED = ("QKV f32", "QKV f16", "GQA", "SwiGLU", "YOLO head")
PEERS = ("ONNX Runtime", "tinygrad")
SPLITS = {
    "QKV f32": ("float32", (8, 512, 2304), 2, [768] * 3),
    "QKV f16": ("float16", (8, 512, 2304), 2, [768] * 3),
    "GQA": ("float16", (1, 2048, 6144), 2, [4096, 1024, 1024]),
    "SwiGLU": ("float16", (4, 512, 8192), 2, [4096] * 2),
    "YOLO head": ("float32", (16, 84, 8400), 1, [4, 80]),
    "YOLOv5": ("float32", (8, 25200, 85), 2, [2, 2, 81]),
    "RGB": ("uint8", (8, 1080, 1920, 3), 3, [1] * 3),
    "Odd": ("float16", (4099, 1001), 1, [333, 333, 335]),
    "Many": ("float32", (1024, 4096), 1, [64] * 64),
}
MORE_SPLITS = {
    "Prime vectors": ("float32", (5000, 1228), 1, [388, 524, 316]),
    "Prime words": ("float32", (30011, 211), 1, [97, 101, 13]),
    "Boxes": ("float32", (1000003, 6), 1, [4, 1, 1]),
    "Odd bytes": ("uint8", (9001, 2003), 1, [1000, 501, 502]),
    "Short odd": ("int16", (300007, 37), 1, [5, 32]),
    "Odd offset": ("uint8", (20000003,), 0, [7000001, 13000002]),
    "Pairs of f64": ("float64", (1500000, 2), 1, [1, 1]),
    "1,000 outputs": ("float32", (512, 16000), 1, [16] * 1000),
    "100 unequal": ("float32", (1024, 5050), 1, list(range(1, 101))),
}
COPIES = {
    "Transpose f32": ("float32", (2048, 2048), (1, 0)),
    "Transpose f16": ("float16", (3072, 4096), (1, 0)),
    "Transpose, ragged": ("float32", (2001, 1999), (1, 0)),
    "Transpose u8, ragged": ("uint8", (4001, 3999), (1, 0)),
    "Heads f16": ("float16", (8, 1024, 16, 64), (0, 2, 1, 3)),
    "NCHW to NHWC u8": ("uint8", (8, 3, 720, 1280), (0, 2, 3, 1)),
}


def random_values(shape, dtype):
    """Ordinary values, since the peers do not keep NaN payloads."""
    return np.random.default_rng(0).integers(0, 250, shape, np.uint8).astype(dtype)


def same(found, expected):
    return all(a.tobytes() == b.tobytes() for a, b in zip(found, expected, strict=True))


def resident(kernel, inputs, expected, **sizes):
    """A checked run of `kernel` on buffers that stay on the device."""
    contents = [array.tobytes() for array in inputs] + [b""] * len(expected)
    buffers = [
        peers.upload(device(), data, entry["bytes"])
        for data, entry in zip(contents, kernel.manifest(**sizes)["buffers"])
    ]
    work = Work(kernel.bind(device(), buffers, **sizes).record)
    work()
    assert same([device().queue.read_buffer(b)[: y.nbytes] for b, y in zip(buffers[len(inputs) :], expected)], expected)
    return work


def peer_runs(name, model, inputs, expected):
    runs = {}
    for peer, prepare in (("ONNX Runtime", peers.onnx_runtime), ("tinygrad", peers.tiny)):
        try:
            run, results = prepare(model, inputs)
            run()
            if not same(results(), expected):
                raise ValueError("wrong result")
            runs[peer] = run
        except Exception as error:
            progress(f"{peer} cannot do {name}: {' '.join(str(error).split())[:120]}")
    return runs


@lru_cache(maxsize=1)
def plain_copies(nbytes):
    return peers.copy_shaders(device(), nbytes)


def timed(runs, nbytes):
    """The time of each run, and of the quickest plain copy of `nbytes`."""
    copies = plain_copies(nbytes)
    if is_hardware():
        ours = {job: run for job, run in runs.items() if job not in PEERS} | {"the device's copy": device_copy(nbytes)}
        times = interleaved(ours.values(), 9, clock_for(ours.values()))
        print("GB/s read and written:", ", ".join(f"{job} {2 * nbytes / t / 1e9:.0f}" for job, t in zip(ours, times)))
    functions = [*runs.values(), *copies]
    times = interleaved(functions, 9, clock_for(functions))
    return dict(zip(runs, times)) | {"best copy": min(times[len(runs) :])}


def split_times(name, dtype, shape, axis, sizes, with_peers):
    progress(name)
    x = random_values(shape, dtype)
    ys = [np.ascontiguousarray(y) for y in np.split(x, np.cumsum(sizes)[:-1], axis)]
    runs = {
        "split": resident(ss.split_kernel(shape, dtype, axis, sizes=sizes), [x], ys),
        "concat": resident(ss.concat_kernel([y.shape for y in ys], dtype, axis), ys, [x]),
    }
    if with_peers:
        names = {f"n{mode}": extent for mode, extent in enumerate(shape[:axis])}
        runs["dynamic split"] = resident(
            ss.split_kernel((*names, *shape[axis:]), dtype, axis, sizes=sizes), [x], ys, **names
        )
        if name in ("QKV f16", "RGB", "Odd"):
            kernel = ss.split_kernel((*shape[:axis], "n"), dtype, axis, sizes=sizes)
            runs["dynamic axis"] = resident(kernel, [x], ys, n=shape[axis])
        runs |= peer_runs(name, peers.split_model(x, axis, sizes, ys), [x], ys)
    return timed(runs, x.nbytes)


def copy_times(name, dtype, shape, order):
    progress(name)
    x = random_values(shape, dtype)
    y = x.transpose(order)
    kernel = ss.copy_kernel(ss.from_numpy(y).layout, y.shape, dtype)
    return timed({"copy": resident(kernel, [x], [np.ascontiguousarray(y)])}, prod(shape) * x.itemsize)


def permutations(path):
    """Each permutation of f32 in a file of JSON lines. One plain copy, as large as a binding, is scaled to each."""
    results, baselines, nbytes = [], [], 128 << 20
    for case in map(json.loads, path.read_text().splitlines()):
        progress(name := f"{case['shape']} by {case['axes']}")
        x = np.arange(prod(case["shape"]), dtype=np.uint32).reshape(case["shape"]).view(np.float32)
        y = x.transpose(case["axes"])
        kernel = ss.copy_kernel(ss.from_numpy(y).layout, y.shape, "float32")
        copies = plain_copies(nbytes)
        if not results:
            times = interleaved(copies, 5, clock_for(copies))
            best = copies[times.index(min(times))]
        ours, copy = interleaved([resident(kernel, [x], [np.ascontiguousarray(y)]), best], 3, clock_for([best]))
        results.append((name, ours, x.nbytes))
        baselines.append(copy)
    per_byte = median(baselines) / nbytes  # Over all the cases, since a stall in one's baseline would flatter it.
    rows = [Row(name, ours, "best copy", per_byte * size) for name, ours, size in results]
    rows.sort(key=lambda row: row.ours / row.baseline)
    return [
        mean_of(f"All {len(rows)}", rows),
        rows[0]._replace(job=f"Best: {rows[0].job}"),
        rows[-1]._replace(job=f"Worst: {rows[-1].job}"),
    ]


def beside_the_copy(results):
    ours = ("split", "dynamic split", "dynamic axis", "concat", "copy")
    return [
        Row(f"{name}, {job}", times[job], "best copy", times["best copy"])
        for name, times in results.items()
        for job in ours
        if job in times
    ]


def tables():
    info = device().adapter.info
    adapter = f"{info['device']}, {info['description']}"
    results = {name: split_times(name, *workload, True) for name, workload in SPLITS.items()}
    yield f"Kernels beside a plain copy ({adapter})", beside_the_copy(results)
    splits = {name: Row(name, times["split"], "best copy", times["best copy"]) for name, times in results.items()}
    headline(mean_of("Five aligned splits", [splits[name] for name in ALIGNED]), "the best plain copy")
    headline(splits["Odd"]._replace(job="A split of odd f16 rows"), "the best plain copy")
    rows = {
        name: [Row(name, times["split"], peer, times[peer]) for peer in PEERS if peer in times]
        for name, times in results.items()
    }
    if both := [each for each in rows.values() if len(each) == len(PEERS)]:
        mean = mean_of("the better peer of each", [min(each, key=lambda row: row.baseline) for each in both])
        headline(mean._replace(job=f"The {len(both)} splits that both peers run"), "the better peer of each")
        yield "Splits that both peers run", [*(row for each in both for row in each), mean]
    yield "Splits that only one peer runs", [row for each in rows.values() if len(each) < len(PEERS) for row in each]
    results = {name: split_times(name, *workload, False) for name, workload in MORE_SPLITS.items()}
    results |= {name: copy_times(name, *workload) for name, workload in COPIES.items()}
    yield "Copies and other shapes beside a plain copy", beside_the_copy(results)
    if (path := Path(os.environ.get("SHAPESTRIDE_CORPUS", ""), "permutations.jsonl")).exists():
        yield "Permutations beside a plain copy", permutations(path)
