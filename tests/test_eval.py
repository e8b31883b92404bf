"""The text that `shapestride eval` and the page take, and the answers that the page gets."""

import json
import random
import re

import pytest
from conftest import CASES, ROOT

import shapestride as ss
from shapestride.cli import main
from shapestride.explorer.allowed import FUNCTIONS
from shapestride.explorer.answers import answer
from shapestride.explorer.texts import evaluate

ATOM = "SM80_16x8x16_F32F16F16F32_TN"
VIEWS = ["picture", "steps", "code", "banks", "coalescing"]
EXAMPLES = json.loads((ROOT / "shapestride/explorer/page/examples.json").read_text())
SHARED = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>"


def answered(text, **options):
    return json.loads(answer(json.dumps({"text": text, **options}).encode()))


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("zipped_divide((12,32):(1,12), (4,8))", "((4,8),(3,4)):((1,12),(4,96))"),
        ("A = (4,8):(8,1)\r\nB = right_inverse(A)  # undo it\r\n\r\ncoalesce(composition(A, B))", "32:1"),
        ("M = 4; N = 2*M // columns\n(M,N):(N,1)", "(4,8):(8,1)"),
        ("ss.logical_divide(\n  24:1,  # (a comment\n  4:2,\n)", "(4,(2,3)):(2,(1,8))"),
        ("auto a = cute::make_layout(make_shape(_4{}, Int<8>{}), make_stride(8, 1));\nprint(a);", "(4,8):(8,1)"),
        ("A = ((2,2),3):((1,10),100)\n(A(7), A(3,1), A[0,1], A.shape[1], size(A) + 1)", "(111,111,2:10,3,13)"),
        ("A = row_major((8,64))\nSw<3,3,3> o A", "Sw<3,3,3> o 0 o (8,64):(64,1)"),
        ("slice_and_offset((_,2), (4,3):(1,4))", "(4):(1) at offset 8"),
        ("n = size((M,4):(1,M))\nsubs(n:2, M=3)", "12:2"),
        ("(depth,size):(1,depth)", "(depth,size):(1,depth)"),
        ("logical_divide(((2,2),2,16):((1,2),4,8), 4:1, keep_modes=True)[1]", "(2,16):(4,8)"),
        (f"mma_atom('{ATOM}').c", "((4,8),(2,2)):((32,1),(16,8))"),
        (f"m = {ATOM}\nm.shape_mnk", "(16,8,16)"),
        (f"{ATOM}.shape_mnk, 4", "((16,8,16),4)"),
        ("tile_to_shape(Layout_K_SW32_Atom<half_t>, (16,16))", "Sw<1,3,3> o 0 o ((8,2),(16,1)):((16,128),(1,0))"),
        ("tile_copy(UniversalCopy<uint128_t>{}, 32, 32, 0.5).tiler", "(1024)"),
        (f"from_triton({SHARED}, (64,64))", "Sw<3,3,3> o 0 o (64,64):(64,1)"),
        (f"!ttg.memdesc<64x64xf16, {SHARED}, #smem>", "Sw<3,3,3> o 0 o (64,64):(64,1)"),
        ("find_swizzle([(32,8):(8,1), (32,8):(64,1)], 2)", "Sw<3,3,3>"),
        ("((4, 8):(-1, 1))", "(4,8):(d0,1)"),
        ("tAgA : gmem_ptr[16b](0x7f00) o (_8,_4):(_1,512)", "(8,4):(1,512)"),
        ("[12:30:45] go\nsize(x) = 3\nsA: (_8,_4):(_1,_8)\ndone", "(8,4):(1,8)"),
        ("12:30:45 go\nA = (_8,_4):(_1,_8)", "(8,4):(1,8)"),
        ("\ufeff(4\uff0c8):(1,\u22124)\n", "(4,8):(1,-4)"),
    ],
)
def test_values(text, last):
    outcome = evaluate(text)
    assert not outcome.refusals and outcome.entries[-1].text == last


def test_whatever_parse_and_read_take(corpus):
    for row in corpus("printed_forms.jsonl"):
        [entry] = evaluate(row["text"]).entries
        expected = ss.parse(row["text"])
        assert expected == (ss.Layout(entry.value) if isinstance(entry.value, (tuple, int)) else entry.value), row
    for row in corpus("cute_prints.jsonl"):
        assert [entry.value for entry in evaluate(row["text"]).entries] == list(ss.read(row["text"]).values()), row


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("(4,8):(1;4)", (1, 9), "expected ',' or"),
        ("A = (4,8):(1,4)\nB = (4,", (2, 8), "found the end"),
        ("A = (6,4):(1,8)\n  B = size(logical_divide(A, 4))", (2, 12), "carry between modes"),
        ("A = 8:1\nnonsense here\nsize(A)", (2, 10), "expected the end"),
        ("zipped_devide(8:1, 2)", (1, 1), "did you mean zipped_divide"),
        ("tile = 8:1\ntlie", (2, 1), "tlie has no value; did you mean tile"),
        ("complement()", (1, 1), r"complement\(layout, cotarget\): missing"),
        ("size(8:1, x=1, x=2)", (1, 16), "given twice"),
        ("A = 8:1\nA[1]", (2, 4), "out of range"),
        ("__import__('os').system('true')", (1, 1), "not a function that can be used here"),
        ("onnx_chains('model.onnx')", (1, 1), "not a function that can be used here"),
        ("row_major(4).__class__", (1, 14), "has no __class__"),
        ("draw(8:1).save('x.svg')", (1, 11), "has no save"),
        ("split_kernel(4, 'int32', parts=2).run(1)", (1, 35), "has no run"),
        ("index_code(4:1, 'c').partition('i')", (1, 22), "has no partition"),
        ("size(" * 500, (1, 325), "nesting"),
        ("a = (1,1)\n" + "a = (a,a)\n" * 40, (19, 10), "past the limit"),
        ("a = 9\n" + "a = a*a\n" * 40, (12, 8), "past the limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_have_their_place(text, place, message):
    [refusal] = evaluate(text).refusals
    assert refusal[:2] == place and re.search(message, refusal.message)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["title"])
def test_each_example_in_each_view(example):
    text = "\n".join(example["lines"])
    for view in VIEWS:
        found = answered(text, view=view, pick=int(example.get("pick", -1)))
        assert not found["refusals"] and (found["picture"] or found["sections"])
        if view == example.get("view", "picture"):
            assert all(section["isCode"] for section in found["sections"])


def test_the_views():
    def first(text, **options):
        return answered(text, **options)["sections"][0]["text"]

    assert "the leaf 4:1 through A" in first("size(logical_divide(24:2, 4))", view="steps")
    assert "T = (tiler, its complement)" in first("logical_divide((6,4):(1,8), 4)", view="steps")
    assert "c0 * 3 + c1 + 5" in first("((4,3):(3,1), 5)", view="code", language="python")
    assert first("(32,64):(64,1)", view="banks").startswith("16 bytes a thread: 8-way")
    assert "2-way" in first("((16,4),8):((72,8),1)", view="banks", arch="gfx942")
    assert first("32:2", view="coalescing", bits=32) == "8 sectors of 32 bytes, where 4 would do (50%)"
    assert "symbol" in first("(M,4):(1,M)") and "limit" in first("(2048,1024)")
    assert answered("4:2", save=".svg")["file"] and "must be" in answered("4:2", pick="1")["problem"]


VALUES = [
    *("0", "1", "-3", "4", "M", "_", "()", "(0,2)", "(2,2)", "((),2)", "0.5", "True", "''", "'a'", "'float32'", "'K'"),
    *("0:1", "():()", "(4,0):(1,4)", "(32,2):(2,1)", "(2,2):(1@0,1@1)", "M:1", "(4,2):(-1,0)", "Sw<1,0,1>", "(4:1,2)"),
    *(
        "Sw<1,0,1> o (4,4)",
        ATOM,
        "SM75_U32x4_LDSM_N",
        SHARED,
        "mma",
        "copy",
        "change",
        "(mma,'a')",
        "explain(complement, 4:2)",
    ),
]
PRELUDE = f"mma = tile_mma({ATOM}); copy = tile_copy(DefaultCopy, 4, 2, 2); change = conversion(4:1, 4:1)\n"
METHODS = ["mma.partition", "mma.registers", "mma.copy", "mma.fragment", "mma.tile", "copy.partition", "copy.retile"]


@pytest.mark.parametrize("name", [*sorted(FUNCTIONS), *METHODS, "change.source_of"])
def test_wrong_types_and_empty_operands_are_refused_and_never_crash(name):
    rng = random.Random(name)
    for _ in range(CASES or 25):
        arguments = [rng.choice(VALUES) for _ in range(rng.choice([1, 1, 2, 2, 2, 3, 3, 4]))]
        text = f"{PRELUDE}{name}({', '.join(arguments)})"
        found = answered(text, view=rng.choice(VIEWS))
        assert len(found["entries"]) + len(found["refusals"]) == 4, text


def test_the_command(capsys, tmp_path):
    def run(*words):
        status = main(["eval", *words])
        return status, "".join(capsys.readouterr())

    assert run("A = row_major((2,2))", "A(1)") == (0, "A = (2,2):(2,1)\n2\n")
    assert run("4:1", "size(4:1,") == (
        2,
        "shapestride: line 2, column 10: expected a number, a name or '(', found the end of the text\n",
    )
    assert run("complement(4:2, 24)", "--explain")[1].endswith("  (2,3):(1,8)\n= (2,3):(1,8)\n")
    assert "│ 0 2 │" in run("2:2", "--show")[1] and "\x1b" not in run("'\x1b[2J'")[1]
    assert (
        run(ATOM, "-o", str(tmp_path / "mma.html"))[0] == 0
        and "shapestride-picture" in (tmp_path / "mma.html").read_text()
    )
    assert [run(*words)[0] for words in (["  "], ["4:1", "--title", "x"], ["size(4:1)", "--show"])] == [2] * 3
