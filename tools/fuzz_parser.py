"""Fuzz the parser: pip install atheris; python tools/fuzz_parser.py -max_total_time=60

Any text must be refused with a LayoutError, or give a layout that reads back from its own text.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports():
    import shapestride as ss

WORDS = [
    *"():,_-+*@?o<>[]{} 01248MN",
    *("Sw<1,1,1>", "SW_1_0_-1", "Swizzle", "smem_ptr[16b]", "ptr<f16>", "tensor", "Layout", "ArithTuple", "None"),
    *("mod(", "ceil_div(", "floor_div(", "{div=8}", "4:1", "(2,3):(1,2)", "1@0", " o ", "9" * 400, "\u00b2", "\u2212"),
]


def check(data):
    as_words = "".join(WORDS[byte % len(WORDS)] for byte in data)
    for text in (as_words, data.decode("utf-8", "replace")):
        with suppress(ss.LayoutError):
            ss.parse_tiler(text)
        try:
            layout = ss.parse(text)
        except ss.LayoutError:
            continue
        assert ss.parse(str(layout)) == layout, text


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
