"""Conformance with results of CuTe C++."""

import laws
from brute import leaves, offsets, size

import shapestride as ss


def decode(value):
    return (
        ss.parse(value) if isinstance(value, str) else tuple(map(decode, value)) if isinstance(value, list) else value
    )


def run(row):
    args = decode(row["args"])
    return args[0](args[1]) if row["op"] == "call" else getattr(ss, row["op"])(*args)


def encode(value):
    if isinstance(value, (ss.Layout, ss.ComposedLayout)):
        return str(value)
    return [encode(item) for item in value] if isinstance(value, tuple) else value


def function(value):
    return (value[0].offsets().tolist(), value[1]) if isinstance(value, tuple) else value.offsets().tolist()


def check_by_mode(check, a, tiler):
    if isinstance(tiler, tuple):
        for mode, item in zip(a, tiler):
            check_by_mode(check, mode, item)
    elif tiler is not None:
        if any(isinstance(stride, ss.Basis) for stride in leaves(a.stride)):
            a = ss.composition(ss.Layout(*spread(a.shape)), a)
        assert check(a, laws.as_tile(tiler))


def spread(shape):
    """Strides far enough apart that no modes merge, as none do in an identity layout."""
    return shape, ss.Layout(shape).map_scalars(lambda step: step * step).stride


def check_law(op, args, result):
    if op.endswith("_divide"):
        check_by_mode(laws.check_divide, *args)
    elif op.endswith("_product"):
        check_by_mode(laws.check_product, *args)
    elif op.startswith("max_common"):
        laws.check_max_common(*args)
    elif op == "make_ordered_layout":
        assert sorted(offsets(result)) == list(range(size(result)))
    elif op == "local_partition":
        layout, threads, index = args
        assert index in offsets(threads)
        pieces = [ss.local_partition(layout, threads, thread) for thread in offsets(threads)]
        assert {start + offset for piece, start in pieces for offset in offsets(piece)} >= set(offsets(layout))
    else:
        assert getattr(laws, f"check_{op}")(*args)


def test_every_row(corpus):
    rows = corpus("cute.jsonl")
    wrong = []
    for row in rows:
        try:
            result = run(row)
        except ss.LayoutError as error:
            if row["match"] not in ("refuse", "law"):
                wrong.append((row, str(error)))
            continue
        if row["match"] == "law":
            check_law(row["op"], decode(row["args"]), result)
        elif row["match"] == "function":
            wrong += [(row, result)] * (function(result) != function(decode(row["cute"])))
        elif row["match"] == "refuse" or encode(result) != row["cute"]:
            wrong.append((row, result))
    assert len(rows) > 1900
    assert not wrong, "\n".join(map(str, wrong))
