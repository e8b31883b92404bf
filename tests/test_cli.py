import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from test_onnx import BLOCK, model_of

import shapestride as ss
from shapestride.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, progress=False):
        try:
            found = main(shlex.split(line))
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        assert progress or err.count("\n") == bool(status)
        return err if status else out

    return run


def test_split_prints_outputs_then_wgsl(run):
    out = run("split --shape 8,512,2304 --dtype float16 --axis -1 --sections 3")
    assert out.splitlines()[1] == "y1: shape (8,512,768), layout (8,512,768):(1179648,2304,1), offset 768"
    assert ss.split_kernel((8, 512, 2304), "float16", -1, sections=3).wgsl in out


@pytest.mark.parametrize(
    "shape", ["2x6", "2 6", "'(2, 6)'", "'[2, 6]'", "'torch.Size([2, 6])'", "2,6,", "'2 \u00d7 6'"]
)
def test_shapes_as_people_type_them(run, shape):
    assert run(f"split --shape {shape} --axis 1 --sizes -1,2") == run("split --shape 2,6 --axis 1 --sizes -1 2")


def test_split_runs_on_a_file_and_writes_files(run, tmp_path):
    x = np.asfortranarray(np.arange(30, dtype=">i2").reshape(5, 6))
    np.save("x.npy", x)
    out = run("split --input x.npy --axis 1 --parts 4 --wgsl k.wgsl --manifest k.json --save y.npz")
    kernel = ss.split_kernel((5, 6), "int16", 1, parts=4)
    assert "all 4 outputs match numpy" in out and np.array_equal(np.load("y.npz")["y1"], x[:, 2:4])
    assert (
        json.loads((tmp_path / "k.json").read_text()) == kernel.manifest()
        and (tmp_path / "k.wgsl").read_text() == kernel.wgsl
    )
    assert "match numpy" in run("split --layout '((2,3),4):((-1,2),7)' --dtype bf16 --parts 4 --run")
    assert "match numpy" in run("split --shape n,m --input x.npy --axis none --chunk-size 7")


def test_the_check_against_numpy_can_fail(run, monkeypatch):
    monkeypatch.setattr(ss.Kernel, "run", lambda self, x: [x[::-1].copy()])
    assert "y0 differs" in run("split --shape 64 --parts 1 --run", 2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("split --shape 2,6 --axis 1 --sizes 3,2", "sum to 5, but the axis has length 6"),
        ("split --shape 2,6 --axis 2 --parts 2", "axis 2 is out of range for rank 2"),
        ("split --shape 2,6 --parts 2 --sections 2", "got 2"),
        ("split --shape 2,6 --parts 2 --parts 3", "got 2"),
        ("split --shape 1,000,000 --parts 2", "'000'"),
        ("split --shape 2.5 --parts 2", "'2.5'"),
        ("split --input missing.npy --parts 2", "cannot read missing.npy"),
        ("split --input short.npy --parts 2", "not a whole .npy file"),
        ("split --input x.npy --layout 9:1 --parts 2", "needs a buffer of 9 elements, not 8"),
        ("split --input x.npy --parts 2 --save x.npy", "different files"),
        ("split --shape 8 --parts 2 --manifest nowhere/k.json", "cannot write"),
        ("split --input x.npy --layout 4:1 --parts 2", "needs a buffer of 4 elements, not 8"),
        ("split --shape 8 --parts 2 --save d.npy", "one .npz archive"),
        ("split --shape BxSx768 --parts 2", "one name or several dimensions"),
        ("split --shape batchx768 --parts 2", "one name or several dimensions"),
        ("split --shape 8 --shape 4 --parts 2", "--shape is given twice"),
        ("split --shape n --size n=2 --size n=4 --parts 2", "gives n twice"),
        ("split --shape 8 --dtype '' --parts 2", "the dtype"),
        ("split --shape n --parts 2 --run", "dimensions are n"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, tmp_path, line, words):
    np.save("x.npy", np.zeros(8, "float32"))
    (tmp_path / "short.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-4])
    assert words in run(line + " --wgsl k.wgsl", 2)
    assert {path.name for path in tmp_path.iterdir()} == {"x.npy", "short.npy"}


def test_each_unknown_dimension_is_its_own(run):
    assert "y0: shape (d0,d1,3)" in run("split --shape '(None, None, 6)' --axis 2 --parts 2")
    assert "y0: shape (max_len,ctx2,3)" in run("split --shape max_len,ctx2,6 --axis 2 --parts 2")


@pytest.mark.parametrize(
    "line",
    [
        "atom SM75_U32x4_LDSM_N --warps 2,2",
        "atom SM80_16x8x16_F32F16F16F32_TN --element-bytes 2",
        "atom Layout_K_SW32_Atom --thread 0",
        "atom --list -o list.svg",
        "atom SM75_U32x4_LDSM_N --title nothing",
        "banks 32:1 --element-bytes 4 --show -o banks.svg",
        "complement 4:2 --title nothing",
        "index 4:1 --expression --name f",
    ],
)
def test_an_option_that_does_not_apply_is_refused(run, line, tmp_path):
    assert "has no effect" in run(line, 2) and not list(tmp_path.iterdir())


def test_element_bytes_settle_a_dsl_swizzle(run):
    assert "no conflicts" in run("banks 'S<3,4,3> o 0 o (8,8):(64,1)' --element-bytes 2")
    assert run("zipped_divide 8,16 4\u00d78") == run("zipped_divide 8x16 4,8")


def test_a_replaced_file_keeps_its_mode_and_its_other_names(run, tmp_path):
    for name in ("k.json", "k.wgsl"):
        (tmp_path / name).touch(0o600)
    os.link("k.wgsl", "link.wgsl")
    run("split --shape 8 --parts 2 --manifest k.json --wgsl k.wgsl")
    assert os.stat("k.json").st_mode & 0o777 == 0o600 and "@compute" in (tmp_path / "link.wgsl").read_text()
    assert len(list(tmp_path.iterdir())) == 3


def shell(line, folder):
    command = f"{shlex.quote(sys.executable)} -m shapestride {line}"
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)


def test_standard_output_is_added_to(tmp_path):
    (tmp_path / "log").write_text("before\n")
    for redirection in (">> log", "> fresh"):
        shell(f"split --shape 8 --parts 2 --manifest /dev/stdout {redirection}", tmp_path)
    fresh = (tmp_path / "fresh").read_text()
    assert (tmp_path / "log").read_text() == "before\n" + fresh and re.match(r'{\s*"format".*y0: shape', fresh, re.S)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
@pytest.mark.parametrize("line", ["size 4:1", "--help", "complement 4:-1 --explain"])
def test_a_full_output_is_one_line(line, tmp_path):
    result = shell(f"{line} > /dev/full", tmp_path)
    assert (result.returncode, result.stderr) == (2, "shapestride: cannot write the output: No space left on device\n")


def test_a_number_too_long_to_print_is_one_line(run):
    extents = ",".join(["9" * 1000] * 5)
    assert "too many digits" in run(f"size '({extents}):(1,1,1,1,1)'", 2)
    assert "too many digits" in run(f"tile_to_shape 1 '(({extents}),2)'", 2)


def test_algebra_on_pasted_text(run, monkeypatch):
    assert run("zipped-divide '(_12,_32):(_1,_12)' 4,8") == "((4,8),(3,4)):((1,12),(4,96))\n"
    assert run("composition 'Sw<3,3,3>' '(8,64):(64,1)'") == "Sw<3,3,3> o 0 o (8,64):(64,1)\n"
    assert re.search(r"rest +12:32", run("logical_divide '(12,32)' '(4,8):(1,4)' --explain"))
    assert "index 4" in run("composition '(4,4):(1,10)' 6:1", 2) and "column 5" in run("coalesce '(4,8'", 2)
    assert "try coalesce" in run("coalese 4:1", 2)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbf(2, 4):(1, 2)\r\n")))
    assert run("coalesce -") == "8:1\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"(2, 4)")))
    assert run("composition - 4") == "4:1\n"


def test_colour_respects_pipes_and_no_color(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert run("show 2,2") == ss.table(ss.Layout((2, 2))) + "\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[" in run("show 2,2")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in run("show 2,2")


def test_every_example_in_the_help_runs(run):
    assert run("--version") == f"shapestride {ss.__version__}\n"
    overview = run("--help")
    pages = [overview, *(run(f"{name} --help") for name in re.findall(r"^    (\w+)", overview, re.M))]
    examples = [line for page in pages for line in re.findall(r"^  shapestride (.*)", page, re.M)]
    assert len(examples) > 45
    onnx.save(model_of(BLOCK), "model.onnx")
    Path("kernel.log").write_text("sA: (_8,_8):(_8,_1)")
    np.save("a.npy", np.ones((2, 3))), np.save("b.npy", np.ones((2, 1)))
    for example in examples:
        assert run(example, progress=example.startswith("onnx")) or " -o " in example


@pytest.mark.parametrize(
    "words", [["logical_divide", "(8,6)", "4,2", "--explain"], ["index", "(M,N)"], ["show", "4,4"]]
)
def test_commands_load_nothing_heavy(words):
    program = "import sys; from shapestride.cli import main; main(sys.argv[1:]); "
    program += "print({'numpy', 'sympy', 'wgpu'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout.endswith("\nset()\n")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("concat --shape 2,3 --layout (2,5):(1,2) --shape 2 n --size n=4 --axis 1 --dtype uint8", "y: shape (2,12)"),
        ("concat --shape ?,3 --shape ?,3 --size d0=1 --size d1=2", "y: shape (3,3)"),
        ("concat --shape 2,3 --layout (2,2):(4,-1) --axis none", "y: shape (10)"),
        ("copy (4,6):(6,1) (3,8):(1,4) --dtype float16", "y: shape (31)"),
        ("copy (M,4):(-5,1) M,4 --size M=3", "y: shape (3,4)"),
    ],
)
def test_concat_and_copy(run, line, shown):
    output = run(line + " --run --save out.npz --manifest m.json")
    assert shown in output and "the output matches numpy" in output and list(np.load("out.npz")) == ["y"]


def test_concat_takes_an_input_for_each_shape(run):
    np.save("a.npy", np.arange(6, dtype="int16").reshape(2, 3))
    run("concat --input a.npy --input a.npy --axis 1 --save out.npz")
    assert np.load("out.npz")["y"].tolist() == [[0, 1, 2, 0, 1, 2], [3, 4, 5, 3, 4, 5]]
    assert "2 inputs, but --input gives 1" in run("concat --shape 2,3 --shape 2,3 --input a.npy", 2)
    assert "1 input, but --input gives 2" in run("split --input a.npy --input a.npy --parts 2", 2)


def test_onnx_lists_writes_and_checks(run, tmp_path):
    onnx.save(model_of(BLOCK), "model.onnx")
    listed = run("onnx model.onnx --size batch=2")
    assert "chain0: Split, Concat, Transpose; saves 1,024 bytes\n  in  float32(2,8,4) x\n" in listed
    assert "saves 512*batch bytes" in run("onnx model.onnx")
    assert "2 of 2 were checked" in run("onnx model.onnx --size batch=2 --run --out made/here", progress=True)
    assert {"chain0.onnx", "chain0.wgsl", "chain1.json"} <= {path.name for path in (tmp_path / "made/here").iterdir()}
    assert "matches ONNX at batch=24" in run("onnx model.onnx --run", progress=True)
    assert "would replace" in run("onnx made/here/chain0.onnx -o made/here", 2, progress=True)


def test_a_model_with_nothing_to_fuse_or_damaged_gets_one_line(run, tmp_path):
    onnx.save(model_of("g (float[4] x) => (float[4] y) { y = Relu (x) }"), "model.onnx")
    assert run("onnx model.onnx") == "model.onnx has no nodes that only move data.\n"
    whole = model_of(BLOCK).SerializeToString()
    unlinked = model_of("g (float[4] x) => (float[4] y) { y = Identity (z) }").SerializeToString()
    for content in (b"", b"<html>", whole[: len(whole) // 2], unlinked):
        (tmp_path / "bad.onnx").write_bytes(content)
        assert re.search("damaged|cannot read", run("onnx bad.onnx", 2))
    assert "No such file" in run("onnx missing.onnx", 2)


def test_a_module_and_the_host_go_into_a_web_project(run, tmp_path):
    run("split --shape n,6 --parts 2 --js split.js")
    assert (tmp_path / "split.js").read_text() == ss.split_kernel(("n", 6), "float32", parts=2).javascript
    for _ in range(2):
        run("host web/gpu")
    assert {path.name for path in (tmp_path / "web/gpu").iterdir()} == {"host.js", "host.d.ts"}
    (tmp_path / "host.js").write_text("// Mine.")
    assert "would be lost" in run("host .", 2) and not (tmp_path / "host.d.ts").exists()


def test_read_lists_draws_and_reports(run, tmp_path, capsys):
    (tmp_path / "a.log").write_bytes(b"\xef\xbb\xbfsA : (_2,_4):(_4,_1)\r\ngA: (?,?):(?,1)\r\nbad: (4,8):(1,4\r\n")
    assert main(["read", "a.log", "--show"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("sA  (2,4):(4,1)\ngA  (d0,d1):(d2,1)\ngA has no picture") and "4 5 6 7" in out
    assert err.startswith("shapestride: line 3: cannot parse at column 16")
    assert "has the label 'sB'" in run("read a.log --only sB", 2) and "No such file" in run("read b.log", 2)
    (tmp_path / "b.log").write_text("sA: 4:1", "utf-16")
    assert "UTF-16" in run("read b.log", 2)
