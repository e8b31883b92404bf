import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from laws import any_layout

import shapestride as ss
from shapestride import Layout, LayoutError, parse, parse_tiler


def test_printed_forms(corpus):
    for row in corpus("printed_forms.jsonl"):
        spaced = re.sub("([(),:])", r" \1 ", row["text"])
        for text in (row["text"], f"\t {spaced}\r\n", row["text"].replace(", ", ",")):
            layout = parse(text)
            assert str(layout) == row["layout"] or (row["layout"] is None and ss.cosize(layout).free_symbols)
            assert parse(str(layout)) == layout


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


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(LayoutError):
        parse_tiler(text)
    try:
        layout = parse(text)
    except LayoutError:
        return
    assert parse(str(layout)) == layout
