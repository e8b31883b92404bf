"""Triton's layouts, and whole TTGIR files."""

import os
from pathlib import Path

import pytest

import shapestride as ss
from shapestride import Layout, LayoutError, from_triton, parse, to_triton
from shapestride.logs.reading import read_quietly

MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
BLOCKED = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
SHARED = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = %d, order = [1, 0]}>"
NVMMA = "#ttg.nvmma_shared<{swizzlingByteWidth = %d, transposed = %s, elementBitWidth = 16}>"
MFMA = "#ttg.amd_mfma<{version = 3, warpsPerCTA = [1, 1], instrShape = [32, 32, 8], isTransposed = false}>"
WMMA = "#ttg.amd_wmma<{version = %d, isTranspose = false, ctaLayout = {}}>"


def operand(index, parent, width):
    return f"#ttg.dot_op<{{opIdx = {index}, parent = {parent}, kWidth = {width}}}>"


def bases_of(layout, shape):
    return ss.to_bit_matrix(layout).coordinates(shape)


def test_each_layout_of_the_corpus(corpus):
    rows = corpus("triton_layouts.jsonl")
    assert len(rows) == 311
    for row in rows:
        layout, shape, bases = from_triton(row["text"], row["shape"]), row["shape"], row["bases"]
        assert from_triton(f"tensor<{'x'.join(map(str, shape))}xf16, {row['text']}>") == layout
        if "offset" in bases:
            assert [layout(point) for point in bases["offset"]] == [1 << n for n in range(len(bases["offset"]))], row
            assert ss.is_bijective(layout)
        else:
            assert bases_of(layout, shape) == [bases["lane"] + bases["warp"], bases["register"]], row
            assert from_triton(to_triton(layout, shape, 1 << len(bases["lane"])), shape) == layout


def test_each_conversion_of_the_corpus(corpus):
    rows = corpus("triton_conversions.jsonl")
    assert len(rows) == 96
    for row in rows:
        sides = [from_triton(row[side], row["shape"]) for side in ("src", "dst")]
        for layout, bases in zip(sides, (row["src_bases"], row["dst_bases"])):
            assert bases_of(layout, row["shape"]) == [bases["lane"] + bases["warp"], bases["register"]]
        change = ss.conversion(*sides, 1 << len(row["src_bases"]["lane"]))
        assert change.needs == row["needs"] and change.source is not None, row


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize(("name", "layouts", "accesses", "unread"), [("sm80", 22, 12, 0), ("gfx942", 20, 4, 6)])
def test_the_files_of_the_corpus(name, layouts, accesses, unread):
    log = read_quietly((Path(os.environ["SHAPESTRIDE_CORPUS"]) / "ttgir" / f"matmul_{name}.ttgir").read_text())
    assert sum(label.startswith("#") for label in log) == layouts
    assert [found.ways for label, found in log.items() if "local" in label] == [1] * accesses
    assert [found.needs for label, found in log.items() if "convert" in label] == ["warps"] * (name == "sm80")
    assert len(log.unread) == unread and all("amd_rotating_shared is not a known" in line for line in log.unread)


@pytest.mark.parametrize(
    ("text", "shape", "atom", "side"),
    [
        (MMA.replace("[2, 2]", "[1, 1]"), (16, 8), ["SM80_16x8x16_F32F16F16F32_TN"], "c"),
        (operand(0, MMA.replace("[2, 2]", "[1, 1]"), 4), (16, 32), ["SM80_16x8x32_S32S8S8S32_TN"], "a"),
        (MFMA, (32, 32), ["v_mfma_f32_32x32x8_f16"], "c"),
        (operand(0, MFMA, 4), (32, 8), ["v_mfma_f32_32x32x8_f16"], "a"),
        (WMMA % 1, (16, 16), ["v_wmma_f32_16x16x16_f16", "gfx11"], "c"),
        (operand(0, WMMA % 1, 16), (16, 16), ["v_wmma_f32_16x16x16_f16", "gfx11"], "a"),
        (operand(0, WMMA % 2, 4), (16, 16), ["v_wmma_f32_16x16x16_f16", "gfx12"], "a"),
    ],
)
def test_one_instruction_is_its_atom(text, shape, atom, side):
    assert ss.equivalent(from_triton(text, shape), getattr(ss.mma_atom(*atom), side))


# Each was checked by running Triton 3.9.
@pytest.mark.parametrize(
    ("text", "layout"),
    [
        (f"tensor<8x16xf16, {BLOCKED}>", "((2,4,8,2),8):((64,0,1,0),8)"),
        (f"tensor<64xi32, #ttg.slice<{{dim = 1, parent = {BLOCKED}}}>>", "((8,16),4):((0,1),16)"),
        (f"tensor<16x4xf16, {operand(0, MMA, 2)}>", "((2,2,8,4),(2,2,2)):((32,0,1,0),(16,8,0))"),
        (f"!ttg.memdesc<64x16xf16, {SHARED % 8}, #smem>", "Sw<1,3,1> o (64,16):(16,1)"),
        (f"!ttg.memdesc<64x8xf16, {SHARED % 8}, #smem>", "(64,8):(8,1)"),
        (f"!ttg.memdesc<3x8x64xf16, {SHARED % 8}, #smem, mutable>", "Sw<3,3,3> o (3,8,64):(512,64,1)"),
        (f"<8x16xf16, {SHARED % 8}, #smem, mutable, 3x8x64>", "Sw<3,3,3> o (8,16):(64,1)"),
        (f"!ttg.memdesc<64x128xf16, {NVMMA % (128, 'false')}, #smem>", "Sw<3,3,3> o (64,(64,2)):(64,(1,4096))"),
        (f"!ttg.memdesc<64x16xf16, {NVMMA % (64, 'true')}, #smem>", "Sw<2,3,3> o ((32,2),16):((1,512),32)"),
        (f"!ttg.memdesc<8x512xf16, {NVMMA % (0, 'false')}, #smem>", "(8,(256,2)):(256,(1,2048))"),
    ],
)
def test_the_result_is_the_simplest_layout(text, layout):
    assert from_triton(text) == parse(layout)


@pytest.mark.parametrize(
    "text",
    [
        f"#blocked = {BLOCKED}",
        f'  "{BLOCKED}"\n',
        BLOCKED.replace(" ", ""),
        BLOCKED.replace(", o", ",\r\n   o"),
        BLOCKED.replace("}", ", CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [1, 0]}").replace(
            "ttg", "triton_gpu"
        ),
        f"#mma = {MMA}\n#b = {BLOCKED}\ntensor<64x64x!tt.ptr<f16>, #b>",
        f"#b = {BLOCKED}\n#mma = {MMA}\n#b",
    ],
)
def test_text_as_it_is_pasted(text):
    assert from_triton(text, [64, 64]) == from_triton(BLOCKED, (64, 64))


BILLIONS = f"#a0 = {MMA}" + "".join(f"#a{n + 1} = #ttg.slice<{{a = #a{n}, b = #a{n}}}>" for n in range(99))


@pytest.mark.parametrize(
    ("text", "shape", "message"),
    [
        ("#ttg.padded_shared<[32:+4] {order = [1, 0]}>", (8, 8), "padded_shared is not a known kind"),
        ("#ttng.tensor_memory_encoding<blockM = 128>", (8, 8), "ttng.tensor_memory_encoding is not a known kind"),
        (BLOCKED.replace("}", ", twist = 1}"), (8, 8), "twist is not a known field of blocked"),
        (operand(0, MMA.replace("}", ", twist = 1}"), 2), (8, 8), "twist is not a known field of nvidia_mma"),
        (BLOCKED.replace("}", ", CGALayout = [[1, 0]]}"), (8, 8), "more than one CTA"),
        (BLOCKED.replace("}", ", CTAsPerCGA = [2, 1]}"), (8, 8), "more than one CTA"),
        ("#ttg.linear<{register = [], lane = [[1]], warp = [], block = [[2]]}>", 4, "more than one CTA"),
        ("#ttg.linear<{register = [], lane = [[2]], warp = [], block = []}>", 4, "each bit of an index"),
        (BLOCKED.replace("order", "ordre"), (8, 8), "lacks the field order"),
        (BLOCKED.replace("[1, 0]", "[1, 1]"), (8, 8), "order must be a permutation"),
        (BLOCKED.replace("[1, 8]", "[1, 6]"), (8, 8), "sizePerThread must be 2 powers of two"),
        (BLOCKED, (8, 8, 8), "3 dimensions"),
        (BLOCKED, (8, 6), "power of two"),
        (BLOCKED, (8, 0), "empty"),
        (BLOCKED, None, "needs the tensor's shape"),
        (BLOCKED[:-1], (8, 8), "column 101: expected '>'"),
        (f"tensor<8x8xf16, {BLOCKED}>", (8, 16), r"has the shape \(8,8\)"),
        ("tensor<8x8xf16, #mma>", None, "#mma is not defined"),
        (f"#a = {MMA} #b = {BLOCKED}", (8, 8), "several layouts"),
        (MMA.replace("Major = 2", "Major = 1"), (16, 16), "versionMajor must be 2 or 3"),
        (MFMA.replace("32, 32", "4, 64"), (64, 64), "instrShape must be"),
        (NVMMA % (128, "false"), (8, 32), "needs 8 rows of 64"),
        ("#ttg.slice<{parent = " * 99, 4, "nesting"),
        (BILLIONS, 4, "limit of 64 attributes"),
        (None, 4, "must be a string"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(text, shape, message):
    with pytest.raises(LayoutError, match=message):
        from_triton(text, shape)


def test_to_triton_refuses_what_triton_would():
    for layout, shape in ((parse("Sw<1,0,1> o (32,2)"), (8, 8)), (Layout((32, 2)), (8, 16)), (Layout((32, 4)), (8, 8))):
        with pytest.raises(LayoutError, match="each bit of an index"):
            to_triton(layout, shape)
    with pytest.raises(LayoutError, match="less than a warp"):
        to_triton(Layout((16, 4)), (8, 8))


def module(target, phases, *lines):
    head = f'#mma = {MMA}\n#rows = {BLOCKED}\n#s = {SHARED % phases}\n#loc = loc("a.py":1:0)\n'
    return head + f'module attributes {{ttg.target = "{target}"}} {{\n' + "\n".join(lines)


MEMORY = "!ttg.memdesc<64x64xf16, #s, #ttg.shared_memory, mutable>"
STORE = f"ttg.local_store %0, %1 : tensor<64x64xf16, #rows> -> {MEMORY} loc(#loc)"
LOADS = [f"%2 = ttg.local_load %1 : {MEMORY} -> tensor<64x64xf16, {operand(n, '#mma', 2)}>" for n in (0, 1)]


@pytest.mark.parametrize(("phases", "ways"), [(8, 1), (2, 4), (1, 8)])
def test_loads_are_ldmatrix_where_they_can_be(phases, ways):
    log = ss.read(module("cuda:80", phases, STORE, *LOADS, "noise (1:2) and sA: (_4,_2):(_1,_4)"))
    found = [(log[label].ways, log[label].vector_bytes) for label in log if "local" in label]
    assert found == [(1, 16), (ways, 16), (ways, 16)] and list(log.values())[-1] == Layout((4, 2))


def test_what_cannot_be_told_is_reported():
    assert "unconfirmed for 16-byte writes" in read_quietly(module("hip:gfx950", 8, STORE)).unread[0]
    assert "not modelled" in read_quietly(module("cuda:90", 8, STORE.replace("store", "scatter"))).unread[0]
    assert "#rows is in no tensor type" in read_quietly(module("cuda:80", 8, *LOADS)).unread[0]
    assert "include the `module` line" in read_quietly(f"#rows = {BLOCKED}\n#s = {SHARED % 8}\n{STORE}").unread[0]
    log = read_quietly(f"#a = {BLOCKED[:-9]}\n%0 = foo : tensor<8x8xf16, #a>\n%1 = foo : tensor<8x8xf16, {MMA}>")
    assert len(log) == 1 and "#a could not be read at line 1" in log.unread[1]


def test_a_later_module_has_its_own_aliases():
    log = ss.read("\n".join(module("cuda:80", phases, STORE, LOADS[0]) for phases in (8, 1)))
    assert [log[label].ways for label in log if "local_load" in label] == [1, 8] and "#s 64x64 #2" in log
