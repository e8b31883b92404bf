import contextlib
import json
import re

import pytest
from hypothesis import given, strategies as st
from laws import any_layout

import shapestride as ss
from shapestride import Layout, LayoutError, parse, parse_tiler


def test_printed_forms(corpus):
    for row in corpus("printed_forms.jsonl"):
        spaced = re.sub("([(),:])", r" \1 ", row["text"])
        for text in (row["text"], f"\t {spaced}\r\n", row["text"].replace(", ", ",")):
            layout = parse(text)
            shown = re.sub(r"^ArithTuple\S* o ", "", str(layout))  # The rows leave out the origin.
            assert shown == row["layout"] or (row["layout"] is None and ss.cosize(layout).free_symbols)
            assert parse(str(layout)) == layout


def test_printed_tensors_give_cutes_own_offsets(corpus):
    rows = [row for row in corpus("cute_prints.jsonl") if re.match(r"Sw.*ptr|ArithTuple", row["text"])]
    for row in rows:
        layout = parse(row["text"].partition(":\n")[0])
        found = [layout(index) for index in range(len(row["head"]))]
        if "origin" in row:
            assert json.loads(json.dumps(found)) == row["head"]
        else:
            assert [offset - found[0] for offset in found] == [offset - row["head"][0] for offset in row["head"]]
    assert len(rows) > 12


@pytest.mark.parametrize(
    "text", ["Sw<3,4,3>_smem_ptr[16b](0x880) o (_64):(_1)", "Sw<3,4,3> o smem_ptr[16b](0x880) o 64"]
)
def test_a_swizzled_pointer_keeps_its_phase(text):
    assert [parse(text)(index) for index in (0, 8, 16, 24)] == [72, 64, 88, 80]


def test_a_coordinate_tensor_keeps_its_origin():
    layout = parse("ArithTuple(17,2) o (_2,_4):(_1@1,_8@0)")
    assert (layout(0), layout(1, 3), layout.offset, ss.cosize(layout)) == ((17, 2), (41, 3), (17, 2), (42, 4))
    assert layout.offsets().tolist() == [list(layout(index)) for index in range(8)]
    assert parse(str(layout)) == layout == ss.ComposedLayout(ss.Swizzle(0, 0, 0), (17, 2), layout.inner)
    assert ss.slice_and_offset((None, 1), layout)[0](1) == ss.zipped_divide(layout, (2, 1))(1, 1) == (25, 3)
    assert ss.is_injective(layout) and not ss.is_bijective(layout) and not ss.equivalent(layout, layout.inner)
    assert ss.partition(ss.group_modes(layout, 0), 0, sizes=[3, 5])[1].layout(0) == (25, 3)
    assert parse("ArithTuple(M,0,1) o 4:1@1").subs({"M": 5})(2) == (5, 2, 1)
    assert parse("counting_iter(42) o (_4,_5):(_5,_1)")(1) == 47


def test_repr_keeps_the_rank_of_coordinates():
    tiled = ss.zipped_divide(ss.make_identity_layout((5, 1)), (2, 1))
    assert parse(repr(tiled)) == tiled and parse(repr(tiled))(1) == (1, 0)


def test_the_dsl_prints_a_swizzle_of_bytes_with_no_pointer():
    text = "S<3,4,3> o 0 o (8,64):(64,1)"
    assert str(parse(text, element_bytes=2)) == "Sw<3,3,3> o 0 o (8,64):(64,1)"
    for read in (parse, parse_tiler, lambda text: parse_tiler(text[:8])):
        with pytest.raises(LayoutError, match="element_bytes"):
            read(text)
    for plain in ("Sw<3,4,3> o 0 o (8,64):(64,1)", f"tensor<ptr<f16, smem> o {text}>"):
        assert parse(plain, 2).outer == parse(plain).outer == ss.Swizzle(3, 4, 3)
    with pytest.raises(LayoutError, match="16 bits, but element_bytes is 4"):
        parse("smem_ptr[16b](0x0) o 8:1", 4)


@pytest.mark.parametrize("text", ["4\u00d78", "4 \u00d7 8", "4x8", "(4\u00d78)", "[4 x 8]"])
def test_a_times_sign_parts_modes(text):
    assert parse_tiler(text) == parse(text).shape == (4, 8)


@given(st.data())
def test_text_reads_back(data):
    layout = any_layout(lambda count: data.draw(st.integers(0, count - 1)))
    assert parse(str(layout)) == layout


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("(_4,_8):(_-1,_4)", "(4,8):(-1,4)"),
        ("[4, 8] : [\u22121, 4]", "(4,8):(-1,4)"),
        ("`(4,8):(1,4)`", "(4,8):(1,4)"),
        ("Layout((4, 8), (1, 4))", "(4,8):(1,4)"),
        ("Sw<3,3,3>o0o(8,64):(64,1)", "Sw<3,3,3> o 0 o (8,64):(64,1)"),
        ("Sw<3,3,3> \u2218 (8,64):(64,1)", "Sw<3,3,3> o 0 o (8,64):(64,1)"),
        ("o2", "o2:1"),
        ("o2:1", "o2:1"),
        ("SW_1_0_-1 o 0 o 4:1", "Sw<1,0,-1> o 0 o 4:1"),
        ("Sw<3,4,3> o smem_ptr[32b](unset) o (8,32):(32,1)", "Sw<3,2,3> o 0 o (8,32):(32,1)"),
        ("Sw<3,4,3> o smem_ptr[4b](unset) o (8,256):(256,1)", "Sw<3,5,3> o 0 o (8,256):(256,1)"),
        ("tensor<ptr<bf16, smem, align<1024>, S<3,4,3>> o (8,64):(64,1)>", "Sw<3,3,3> o 0 o (8,64):(64,1)"),
        ("ptr<float32>(data+2) o (2,3):(3,-1)", "(2,3):(3,-1)"),
        ("tensor<ptr<f16, smem, align<128>, S<3,4,3>> o 64:1>", "Sw<3,3,3> o 64*mod(d0,8) o 64:1"),
        ("tensor<(0,?{div=128}) o (4,2):(1@1,1@0)>", "ArithTuple(0,128*d0) o (4,2):(1@1,1@0)"),
        ("ArithTuple(_0,_0) o (4,2):(1@0,1@1)", "(4,2):(1@0,1@1)"),
        ("((4, 8):(-1, 1))", "(4,8):(d0,1)"),
        ("(((-1, 2), 8):((-1, 8), 1))", "((d0,2),8):((d1,8),1)"),
        ("(4, 8):(-1, 1)", "(4,8):(-1,1)"),
        ("2:ceil_div(2,-2)", "2:-1"),
        ("2:ceil_div(-3,-2)", "2:2"),
        ("(?,d0):(?{div=8},1)", "(d1,d0):(8*d2,1)"),
        ("(M,N):((N+1)*2,1)", "(M,N):(2*N+2,1)"),
        ("(128,ceil_div(M,128)):(1,128)", "(128,ceil_div(M,128)):(1,128)"),
        ("(3,2):(1,64) o 1 o 4:1", "(3,2):(1,64) o 1 o 4:1"),
        ("(2,3):(1@0-2@1,[M+1]@1)", "(2,3):(1@0-2@1,[M+1]@1)"),
    ],
)
def test_variations(text, plain):
    assert str(parse(text)) == plain


def test_tilers():
    assert parse_tiler("<4:2, (_, _8)>") == (Layout(4, 2), (None, 8))
    assert parse_tiler("(4,8)") == (4, 8) and parse_tiler("(4,8):(1,4)") == Layout((4, 8)) and parse_tiler("16") == 16


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(4,8):(1,4", "column 11: expected ',' or '\\)'"),
        ("(4,$):(1,4)", "column 4"),
        ("(4,8):(1.5,4)", "column 9"),
        ("(4,8)\n:(1,4) x", "line 2, column 8"),
        ("(4,8):(1)", "nested differently"),
        ("", "column 1"),
        ("(4\u00d78,2)", "write ',' or '\\*'"),
        ("(2,4\u00d78)", "write ',' or '\\*'"),
        ("(?{div=8 max=4},2)", "braces hold"),
        ("ArithTuple(1,2) o (4,2):(1,4)", "only plain stride"),
        ("Sw<3,4,3>_smem_ptr[16b](0x881) o 8:1", "whole 16-bit element"),
        ("Sw<3,4,3>_smem_ptr[16b](base+64) o 8:1", "depends on the address"),
        ("N:(1,4)", "nested differently"),
        ("(4,8):(1,smem_ptr[16b](0x0))", "only numbers and symbols"),
        ("__import__('os').system('true')", "not a swizzle"),
        ("Sw<3,4,3> o ArithTuple(0,0) o 8:1", "no element size"),
        ("(" * 65 + "1" + ")" * 65, "64"),
        ("(" * 500_000, "64"),
        ("1," * 600_000, "1 MB"),
        ("9" * 5000, "bits"),
        ("-" * 5000 + "1", "64"),
        ("*".join(f"(a{n}+b{n})" for n in range(30)), "terms"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_cause(text, words):
    with pytest.raises(LayoutError, match=words):
        parse(text)


PIECES = [*"():,_-+*@?o<>[]{} 0248M", "Sw", "S<1,1,1>", "smem_ptr[16b]", "ptr<f16>", "tensor", "mod", "Layout", "4:1"]
PIECES += ["ArithTuple(1,2) o ", "4:1@1", "x", "S<3,4,3> o ", "(0x80)"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(LayoutError):
        parse_tiler(text)
    try:
        layout = parse(text)
    except LayoutError:
        return
    assert parse(str(layout)) == layout


def test_a_colon_inside_brackets_parts_only_what_is_beside_it():
    assert parse_tiler("(4,(2):(1),(3))") == (4, Layout((2,), (1,)), (3,))
    with pytest.raises(LayoutError, match="expected the end"):
        parse("(1),(2):(3)")
