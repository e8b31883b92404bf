"""Whatever CuTe and its compilers print: one form at a time by `parse`, and whole logs by `read`."""

import random

import numpy as np
import pytest
from conftest import CASES
from test_tiled import same_function

import shapestride as ss
from shapestride import Layout, LayoutError, parse, read
from shapestride.algebra.hardware import CopyAtom, MmaAtom, TiledCopy, TiledMma
from shapestride.logs.reading import read_quietly


def as_lists(value):
    return [as_lists(item) for item in value] if isinstance(value, tuple) else value


def check_row(row, found):
    if row["is"] in ("tiled_mma", "mma_atom"):
        assert (
            type(found) is (TiledMma if row["is"] == "tiled_mma" else MmaAtom) and list(found.shape_mnk) == row["tile"]
        )
        assert all(same_function(getattr(found, name.lower()), text) for name, text in row["layout_tv"].items())
    elif row["is"] == "tiled_copy":
        assert type(found) is TiledCopy and list(found.tiler) == row["tiler"] and found.atom.element_bits == row["bits"]
        assert all(
            map(same_function, (found.tv, found.src, found.dst), (row[f"layout{k}_tv"] for k in ("", "_s", "_d")))
        )
    elif row["is"] == "copy_atom":
        assert type(found) is CopyAtom
        assert all(same_function(getattr(found, side), row[side]) for side in ("src", "dst", "ref", "thr_id"))
    elif "map" in row:
        assert [[x, found(x)] for x, _ in row["map"]] == row["map"]
    else:
        head = [as_lists(found(index)) for index in range(len(row["head"]))]
        assert ss.size(found) == row["size"] and ("layout" not in row or found == parse(row["layout"]))
        assert head == row["head"] if "origin" in row else not np.ptp(np.subtract(head, row["head"]))


def test_each_print_of_the_corpus(corpus):
    rows = corpus("cute_prints.jsonl")
    assert len(rows) == 43
    for row in rows:
        [found] = read(row["text"]).values()
        check_row(row, found)
        if row["is"] in ("tensor", "swizzle", "type"):
            check_row(row, parse(row["text"]))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("prefix", ["", "[12:30:45.123] [rank0]: "])
def test_all_the_prints_in_one_noisy_log(corpus, line_end, prefix):
    rows = corpus("cute_prints.jsonl")
    noise = "Launching grid (4,8,1) at 12:30 on host:8080; loss=tensor([1, 2]) in main.cu:12:3 (std::unique_ptr<int>)"
    texts = [f"{noise}\n{'' if row['is'] == 'type' else f'v{n} : '}{row['text']}" for n, row in enumerate(rows)]
    log = read("".join(prefix + line + line_end for text in texts for line in text.split("\n")))
    for n, (row, (label, found)) in enumerate(zip(rows, log.items(), strict=True)):
        check_row(row, found)
        assert label == f"v{n}" or row["is"] == "type"


FORMS = {
    "tensor<(0,?{div=128}) o (128,64,64):(1@1,1@0,64@0)>": "ArithTuple(0,128*d0) o (128,64,64):(1@1,1@0,64@0)",
    "Tensor<0x2c80@generic o (2,3):(3,1)>": "(2,3):(3,1)",
    "gmem_ptr[32b](0x7f00) o (_4,_6):(_8,_1):": "(4,6):(8,1)",
    "tensor(raw_ptr(0x0000000012: f32, generic, align<4>) o (8,5):(5,1), data=": "(8,5):(5,1)",
    "LayoutA_TV: (_4,_8):(_8,_1)": "(4,8):(8,1)",
    "tAgA : gmem_ptr[16b](0x7f00) o _8:_2": "8:2",
    "ThrID: _32:_1": "32:1",
    "a = ((4, 8):(-1, 1))": "(4,8):(d0,1)",
    "Layout<Shape<_16,_8>,Stride<_8,_1>>": "(16,8):(8,1)",
    "cute::Layout<cute::tuple<int, cute::C<8> >, cute::tuple<cute::C<1>, long unsigned int> >": "(d0,8):(1,d1)",
    "Layout<Shape<Int<4>,_8>, Stride<E<1>, ScaledBasis<C<2>, 0>>>{}": "(4,8):(1@1,2@0)",
    "Tensor<ViewEngine<swizzle_ptr<Swizzle<3,4,3>, smem_ptr<cutlass::half_t*>>>, Layout<_64>>": "Sw<3,3,3> o 64:1",
    '!cute.layout<"(4,8):(1,4)">': "(4,8):(1,4)",
    "((8,m),(T,2)):((8T,SBO),(1,T))": "((8,m),(T,2)):((8*T,SBO),(1,T))",
}


@pytest.mark.parametrize("text", FORMS)
def test_single_forms(text):
    assert parse(text) == parse(FORMS[text]) and list(read(text).values()) == [parse(text)]


def test_labels():
    log = read(
        "a: (2,2):(1,2), b = _4:_1 - the rest\nthe tile:\n(3):(1)\n\x1b[32ma\x1b[0m: 8:2\n(5):(1)\nport 80:80 is open"
    )
    assert {label: ss.size(each) for label, each in log.items()} == {
        "a": 4,
        "b": 4,
        "the tile": 3,
        "a #2": 8,
        "line 5": 5,
    }


@pytest.mark.parametrize(
    "text",
    [
        "x: (4,8):(1,4",
        "x: 4,8):(1,4)",
        "x: (4,8):(1,4))",
        "x: (4,8):(1,4,2)",
        "x: smem_ptr[16b](0x400) o (_8,",
        "x: S<3,4,3> o 0 o (8,64):(64,1)",
        "cute::Layout<cute::tuple<cute::C<4>, ...>, [...]>",
        "TiledCopy\n  Tiler_MN: (_16,_64)\n",
        "x: " + "(" * 70 + "4" + ")" * 70 + ":" + "(" * 70 + "1" + ")" * 70,
    ],
)
def test_a_line_that_cannot_be_read_is_reported_and_the_rest_kept(text):
    with pytest.warns(UserWarning, match="^line 2: "):
        log = read(f"a: _4:_1\n{text}\nb: _8:_1")
    assert log == {"a": Layout(4), "b": Layout(8)} and len(log.unread) == 1


def test_a_compilers_template_parameters_are_no_layouts():
    message = "note: candidate: f(cute::Layout<Shape, Stride>, cute::ComposedLayout<A, O, B>) [with Shape = cute::C<4>]"
    assert read(message) == {}
    with pytest.raises(LayoutError, match="several layouts"):
        parse("error: cute::Layout<cute::C<4>> is not cute::Layout<cute::C<8>>")


DSL = """tiled_copy: Tiled Copy
  Tiler MN:        (16:1,16:1)
  TV Layout tiled: ((4,8),((2,2,2),(1,1))):((32,1),((16,8,128),(0,0)))
Copy Atom
  ThrID:           32:1
  TV Layout Src:   (32,8):(8,1)
  TV Layout Dst:   (32,(2,4)):(2,(1,64))
  Value type:      f16
"""


def test_a_printed_copy_can_be_used():
    copy, rows = read(DSL)["tiled_copy"], Layout((16, 16), (64, 1))
    made = ss.tile_mma("SM80_16x8x16_F32F16F16F32_TN").copy("a", "SM75_U32x4_LDSM_N", 2)
    assert copy.partition("src", rows, 17) == made.partition("src", rows, 17)
    assert ss.bank_conflicts(copy, memory=rows).ways == 8
    with pytest.raises(LayoutError, match="`read` takes those"):
        parse(DSL)


def test_limits():
    with pytest.raises(LayoutError, match="1 MB"):
        read("a" * (2**20 + 1))
    for piece in ("(", "):(", "Layout<", "cute::tuple<", "a:", "ptr<", "[a] ", "_1:_", "TiledMMA\n", "Layout<A> "):
        assert not read_quietly(piece * (2**17 // len(piece)))


def test_damaged_logs_are_read_or_reported():
    seeds = [*FORMS, DSL]
    for seed in range(CASES or 400):
        rng = random.Random(seed)
        text = list(rng.choice(seeds))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(4)] = rng.choice(rng.choice(seeds)) * rng.randrange(3)
        log = read_quietly("".join(text))
        assert all(parse(repr(each)) == each for each in log.values() if isinstance(each, Layout))
