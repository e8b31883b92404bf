"""Fuzz the readers of text: pip install atheris; python tools/fuzz_parser.py -max_total_time=60

`parse` must refuse with a LayoutError, or give a layout that reads back from its text. `read` and `eval` never raise.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports():
    import shapestride as ss
    from shapestride.explorer.texts import evaluate
    from shapestride.logs.reading import read_quietly

WORDS = [
    *"():,_-+*@?o<>[]{} 01248MN",
    *("Sw<1,1,1>", "SW_1_0_-1", "Swizzle", "smem_ptr[16b]", "ptr<f16>", "tensor", "Layout", "ArithTuple", "None"),
    *("mod(", "ceil_div(", "floor_div(", "{div=8}", "4:1", "(2,3):(1,2)", "1@0", " o ", "9" * 400, "\u00b2", "\u2212"),
    *("\n", "a: ", "cute::", "tuple<", "C<", "Layout<", "ComposedLayout<", "conditional_t<true,", "tuple_element_t<"),
    *("TiledMMA\nThrLayoutVMNK: ", "\nPermutationMNK: ", "MMA_Atom\nThrID: ", "\nShape_MNK: ", "\nLayoutA_TV: "),
    *("\nLayoutB_TV: ", "\nLayoutC_TV: ", "TiledCopy\nTiler_MN: ", "\nTiledLayout_TV: ", "Copy_Atom\nThrID: ", "(1,1)"),
    *("\nValLayoutSrc: ", "\nValLayoutDst: ", "\nValueType: 16b", '!cute.layout<"', "0x2c@g", "ViewEngine<", "E<"),
    *("#ttg.blocked<{", "#ttg.linear<{", "#ttg.slice<{dim=0,parent=", "#ttg.dot_op<{opIdx=0,kWidth=2,parent=", "}>"),
    *("\n#a = ", "sizePerThread=[1,2],threadsPerWarp=[4,8],warpsPerCTA=[2,1],order=[1,0]", "tensor<8x8xf16,", "#a"),
    *("#ttg.swizzled_shared<{vec=2,perPhase=1,maxPhase=4,order=[", "ttg.local_load ", "ttg.convert_layout ", "lane=["),
    *("#ttg.nvidia_mma<{versionMajor=2,versionMinor=0,instrShape=[16,8],warpsPerCTA=[", "=", "register=[", "warp=["),
    *("\nA = ", "A", "size(", "coalesce(", ".shape", "'", ";", "# ", "True", "UniversalFMA"),
]


def check(data):
    as_words = "".join(WORDS[byte % len(WORDS)] for byte in data)
    for text in (as_words, data.decode("utf-8", "replace")):
        read_quietly(text)
        evaluate(text)
        with suppress(ss.LayoutError):
            ss.from_triton(text, (8, 8))
        with suppress(ss.LayoutError):
            ss.parse_tiler(text)
        try:
            layout = ss.parse(text)
        except ss.LayoutError:
            continue
        assert ss.parse(repr(layout)) == layout, text


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
