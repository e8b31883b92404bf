import io
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import shapestride as ss
from shapestride import Layout, LayoutError, parse

SVG = "{http://www.w3.org/2000/svg}"
TITLE = '<b>&"_% \\input{x} ~^#$'
ATOM = "SM80_16x8x16_F32F16F16F32_TN"


def rows_of(table):
    return [re.findall(r"[^\s│┃]+", line.partition("│")[2]) for line in table.splitlines() if "│" in line]


def texts_of(picture, tag="text"):
    return [element.text for element in ElementTree.fromstring(picture.svg).iter(SVG + tag)]


def fills_of(picture):
    """The fill of each cell, by its coordinate."""
    groups = ElementTree.fromstring(picture.svg).iter(SVG + "g")
    return {
        title.text.partition(":")[0]: g.get("fill") for g in groups if g.get("fill") for title in g.iter(SVG + "title")
    }


def test_later_modes_become_panels():
    table = ss.table(parse("(2,3,2):(1,2,6)"))
    assert rows_of(table) == [row.split() for row in ("0 2 4", "1 3 5", "6 8 10", "7 9 11")] and table.count("┌") == 2


def test_nesting_shows_in_borders_and_axes():
    layout = parse("((1,2),(2,3)):((0,1),(6,2))")
    assert rows_of(ss.table(layout)) == [["0", "6", "2", "8", "4", "10"], ["1", "7", "3", "9", "5", "11"]]
    assert "(0,1) │  1  7 │  3  9 │  5 11 │" in ss.table(layout)
    picture = ss.draw(layout)
    assert (
        "((0,1),(1,2)): 11" in texts_of(picture, "title")
        and len(set(re.findall(r'stroke-width="(.*?)"', picture.svg))) == 2
    )


def test_tensors_swizzles_and_coordinates():
    assert rows_of(ss.table(np.array([[0.5, 2], [3, -4]]))) == [["0.5", "2"], ["3", "-4"]]
    assert rows_of(ss.table(parse("Sw<1,0,1> o (2,2):(2,1)"))) == [["0", "1"], ["3", "2"]]
    assert rows_of(ss.table(ss.make_identity_layout((1, 2)))) == [["(0,0)", "(0,1)"]]
    assert "(empty)" in ss.table(Layout((0, 3))) and rows_of(ss.table(Layout(()))) == [["0"]]


def test_tiles_and_their_padding():
    picture = ss.draw(Layout((5, 8)), tile=(2, 4))
    fills = fills_of(picture)
    assert fills["(0,0)"] == fills["(1,3)"] != fills["(2,0)"]
    assert (
        sum("padding" in hover for hover in texts_of(picture, "title")) == 8 and rows_of(picture.text())[5] == ["x"] * 8
    )
    assert "(0,2): 8, tile 1" in texts_of(ss.draw(Layout((4, 3)), tile=Layout(8)), "title")


def test_threads_have_distinct_colours_and_shared_cells_name_every_owner():
    assert len(set(fills_of(ss.draw((16, 8), tv=ss.mma_atom(ATOM).c)).values())) == 32
    assert rows_of(ss.table(Layout(2), tv=Layout(((2, 3), 1), ((1, 0), 0)))) == [["T0,2,4V0", "T1,3,5V0"]]
    assert ss.table(ss.mma_atom(ATOM).c, color="thread", tile=(16, 8), thread=5).count("[T5") == 4


def test_highlights_splits_banks_and_side_by_side():
    assert rows_of(ss.table(Layout((2, 2)), highlight=(None, 1))) == [["0", "[2]"], ["1", "[3]"]]
    assert rows_of(ss.table(ss.partition(Layout((1, 3)), 1, sizes=[1, 2]))) == [["0:y0", "1:y1", "2:y1"]]
    assert "(1,2): 66, bank 1" in texts_of(ss.draw(ss.row_major((2, 64)), element_bytes=2), "title")
    assert {"A", "B", "result"} <= set(texts_of(ss.draw(ss.explain(ss.composition, Layout(8, 2), Layout(4)))))


def test_a_large_picture_keeps_colour_and_hover_but_drops_labels():
    picture = ss.draw(parse("((8,16),(8,8)):((64,512),(1,8))"))
    assert len(picture.svg.encode()) < 10**6 and len(texts_of(picture)) < 100 and len(fills_of(picture)) == 8192
    with pytest.raises(LayoutError, match="cells in a picture"):
        ss.draw(Layout((1024, 1025)))


def test_titles_and_labels_stay_text():
    picture = ss.draw(np.array(["<i>", "&"]), TITLE + "\x00")
    assert {TITLE + " ", "<i>", "&"} <= set(texts_of(picture))
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), words.append
    parser.feed(picture.html)
    assert not {"b", "i"} & set(tags) and words.count(TITLE + " ") == 2
    assert r"\textless{}b\textgreater{}\&\textquotedbl{}\_\% \textbackslash{}input\{x\}" in picture.tikz


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="LaTeX is not installed")
def test_tikz_compiles_to_the_same_text(tmp_path):
    ss.draw(Layout((5, 4)), TITLE, tile=(2, 2)).save(tmp_path / "picture.tex")
    subprocess.run(["pdflatex", "-halt-on-error", "picture.tex"], cwd=tmp_path, check=True, capture_output=True)
    assert (
        TITLE in subprocess.run(["pdftotext", "picture.pdf", "-"], cwd=tmp_path, capture_output=True, text=True).stdout
    )


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("html", b"<!DOC"), ("tex", b"\\doc"), ("PNG", b"\x89PNG")]
)
def test_save(suffix, start, tmp_path):
    ss.draw(Layout((2, 2))).save(tmp_path / f"picture.{suffix}")
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_a_failed_save_leaves_nothing(tmp_path):
    for name in ("picture.gif", "missing/picture.svg"):
        with pytest.raises(LayoutError):
            ss.draw(Layout(2)).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_things_display_themselves():
    small = [Layout((2, 2)), ss.from_numpy(np.eye(2)), ss.partition(Layout(4), parts=2), ss.mma_atom(ATOM)]
    small += [
        ss.thread_partition(parse("(M,N)"), (4, 4), 4),
        ss.bank_conflicts(Layout(32, 2), 4),
        ss.copy_atom("SM75_U16x4_LDSM_T"),
    ]
    for thing in small:
        assert ElementTree.parse(io.StringIO(thing._repr_html_())).getroot().tag == SVG + "svg"
    for text in ("(M,N):(N,1)", "Sw<3,3,3> o 0 o 1099511627776:1"):
        assert (
            parse(text)._repr_svg_() is None
            and parse(text)._repr_html_() == f"<pre>{text.replace('<3,3,3>', '&lt;3,3,3&gt;')}</pre>"
        )
    assert "array&lt;" in ss.split_kernel(8, "int32", parts=2)._repr_html_()


def places_of(picture):
    """The corner of each cell, by what hovering over it shows."""
    paths = ElementTree.fromstring(picture.svg).iter(SVG + "path")
    corner = re.compile(r"M([\d.]+) ([\d.]+)")
    return [(path[0].text, *map(float, corner.match(path.get("d")).groups())) for path in paths if len(path)]


def test_an_mma_has_a_on_the_left_and_b_transposed_above_c():
    picture = ss.draw(ss.tile_mma(ATOM, (2, 2), (32, 32, 16)))
    at = {hover: (x, y) for hover, x, y in places_of(picture)}
    a, b, c = at["(9,3): 105, T5,69 V3"], at["(10,3): 106, T73,105 V1"], at["(9,10): 329, T69 V2"]
    assert a[1] == c[1] and a[0] < c[0] and b[0] == c[0] and b[1] < c[1]
    words = texts_of(picture)
    assert {"T5+", "each cell is shared by 2 threads", "warps 0,2"} <= set(words) and words.count("warp 3") == 1
    assert max(size_of_svg(ss.draw(ss.tile_mma(ATOM, (2, 2), (128, 128, 32))))) < 2100


def size_of_svg(picture):
    return [int(ElementTree.fromstring(picture.svg).get(side)) for side in ("width", "height")]


@pytest.mark.parametrize("columns", [64, 256])
def test_runs_are_labelled_where_cells_are_too_small(columns):
    picture = ss.draw(ss.mma_atom(f"SM90_64x{columns}x16_F32F16F16_SS"))
    words = texts_of(picture)
    assert words.count("T127") == columns // 4 and "shared by all 128" in " ".join(words)
    assert "T127" in picture.tikz and {"t0", "t15"} <= set(texts_of(ss.draw(Layout((128, 128)), tile=(32, 32))))


def test_a_copy_and_a_conversion_have_their_sides_abreast():
    copy = ss.tile_copy("UniversalCopy<uint128_t>", ss.row_major((16, 8)), (1, 8), 2)
    assert len({y for hover, _, y in places_of(ss.draw(copy)) if hover.startswith("(0,0):")}) == 1
    src, dst = Layout((2, 2), (2, 1)), Layout((2, 2))
    assert rows_of(ss.table(ss.conversion(src, dst))) == [
        ["0", "1:lane"],
        ["2:lane", "3"],
        ["0", "2:lane"],
        ["1:lane", "3"],
    ]
    on_tile = ss.draw(ss.conversion(src, dst, lanes=1, tile=(1, 4)))
    assert "(0,1): 1, T1 V0, changes warp" in texts_of(on_tile, "title") and texts_of(on_tile).count("stays") == 1


def test_banks_go_by_chunks_where_vectors_are_that_wide():
    def colors(text):
        return len(set(fills_of(ss.draw(parse(text), element_bytes=2)).values()))

    assert list(map(colors, ["Sw<3,3,3> o (8,64):(64,1)", "(64,8):(1,64)", "Sw<3,2,3> o (8,64):(64,1)"])) == [8, 8, 32]
    reports = [ss.bank_conflicts(Layout((8, length), (64, 1)), 2) for length in (8, 2)]
    assert [len(rows_of(ss.table(report))[0]) for report in reports] == [8, 32]


@pytest.mark.parametrize("divide", [ss.logical_divide, ss.zipped_divide, ss.tiled_divide, ss.flat_divide])
@pytest.mark.parametrize("tiler", [(2, 4), (Layout(2, 2), None), Layout(5), (3,)])
def test_a_divide_gives_an_element_one_tile_on_both_sides(divide, tiler):
    hovers = [
        hover.partition(": ")[2]
        for hover in texts_of(ss.draw(ss.explain(divide, ss.row_major((5, 6)), tiler)), "title")
    ]
    real = [hover for hover in hovers if "tile" in hover and "padding" not in hover]
    assert len(real) == 60 and len(set(real)) == 30
