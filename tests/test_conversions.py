"""conversion, against enumeration."""

import random
from collections import Counter

import pytest
from conftest import CASES

import shapestride as ss
from shapestride import Layout, LayoutError, conversion, parse

KINDS = ["nothing", "registers", "lanes", "warps"]


def places(layout):
    threads = ss.size(layout, 0)
    return [(index % threads, index // threads, element) for index, element in enumerate(layout.offsets().tolist())]


def crossing(a, b, lanes):
    return 3 if a[0] // lanes != b[0] // lanes else 2 if a[0] != b[0] else int(a[1] != b[1])


def least_crossings(src, dst, lanes):
    holders = {}
    for place in places(src):
        holders.setdefault(place[2], []).append(place)
    return [min(crossing(held, wanted, lanes) for held in holders[wanted[2]]) for wanted in places(dst)]


def random_pair(rng):
    extents = [rng.choice(rng.choice([[2, 4], [2, 3, 5]])) for _ in range(rng.randint(1, 5))]
    if rng.random() < 0.5:
        extents = [2 << extent % 2 for extent in extents]
    modes = [*Layout(extents), *(Layout(rng.choice(extents), 0) for _ in range(rng.randint(0, 2)))]
    modes += [Layout(2, 1)] * (rng.random() < 0.15)  # It overlaps the others.
    rng.shuffle(modes)
    cut, pair = rng.randint(0, len(modes)), []
    for _ in range(2):
        layout = ss.make_layout(*(ss.make_layout(Layout(1), *part) for part in (modes[:cut], modes[cut:])))
        swizzled = ss.cosize(layout) % 8 == 0 and rng.random() < 0.2
        pair.append(ss.composition(ss.Swizzle(1, 0, 2), layout) if swizzled else layout)
        first = rng.choice([0, cut, len(modes)])
        modes[first:] = rng.sample(modes[first:], len(modes) - first)
        if rng.random() < 0.3:
            modes = [mode for mode in modes if mode.stride] + [Layout(rng.choice([1, 2, 3]), 0)]
            cut = rng.randint(0, len(modes))
    return pair


def test_it_agrees_with_enumeration():
    seen = Counter()
    for seed in range(CASES or 400):
        rng = random.Random(seed)
        (src, dst), lanes = random_pair(rng), rng.choice([2, 3, 4, 8, 32])
        change, least = conversion(src, dst, lanes), least_crossings(src, dst, lanes)
        assert change.needs == KINDS[max(least)] and list(change.moves) == list(map(least.count, range(4))), (src, dst)
        held = places(src)
        sources = [held[index] for index in change.sources.ravel("F")]
        assert [source[2] for source in sources] == dst.offsets().tolist()
        assert [crossing(a, b, lanes) for a, b in zip(sources, places(dst))] == least
        assert change.source_of(*places(dst)[-1][:2]) == sources[-1][:2]
        if change.source is not None:
            assert src(change.source.offsets()).tolist() == dst.offsets().tolist()
        elif ss.is_bijective(src):
            pytest.fail(f"{src} has an inverse, so the source of {dst} is a layout")
        seen[change.needs] += 1
    assert min(seen[kind] for kind in KINDS) > 20


def test_a_repeated_element_is_taken_from_the_nearest_copy():
    repeated, spread = parse("((32,2),2):((1,0),32)"), parse("(64,1):(1,0)")
    assert conversion(repeated, spread).moves == (32, 32, 0, 0)
    assert conversion(spread, repeated).moves == (32, 32, 0, 64)
    assert conversion(repeated, repeated).source == Layout((64, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: conversion(Layout((4, 2)), Layout((4, 4))), "holds 8 elements and the destination 16.*has index 8"),
        (lambda: conversion(Layout((4, 4)), Layout((4, 2))), "only the source has index 8"),
        (lambda: conversion(Layout((4, 0)), Layout(4)), "the source is empty"),
        (lambda: conversion(Layout(4), Layout(4, -1)), "the index -3"),
        (lambda: conversion(Layout(4), parse("M:1")), "symbol"),
        (lambda: conversion(Layout(4), (4, 1)), "must be a Layout"),
        (lambda: conversion(Layout(4), Layout(4), 0), "lanes"),
        (lambda: conversion(Layout(4), Layout(4), tile=(1, 3)), "outside the tile"),
        (lambda: conversion(Layout(2**23), Layout(4)), "past the limit"),
        (lambda: conversion(Layout(4), Layout(4)).source_of(4, 0), "out of range"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LayoutError, match=message):
        call()
