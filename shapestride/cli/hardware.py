"""The `atom`, `banks`, `sectors`, `find_swizzle` and `conversion` commands."""

from __future__ import annotations

import re
from typing import Any

import shapestride
from shapestride.layout.errors import LayoutError

from .arguments import add_command, element_size, layout_from, refuse_options, tiler_from
from .pictures import add_picture_options, present, wants_picture

_ROWS = "'(32,8):(64,1)' --element-bytes 2"


def register(commands: Any) -> None:
    mma = "SM80_16x8x16_F32F16F16F32_TN"
    examples = (mma, f"{mma} --warps 2,2 --tile 32,32,16 -o mma.svg", "SM75_U32x4_LDSM_N --show", "--list")
    atom = add_command(
        commands, "atom", _atom, "an MMA, copy or shared-memory atom, by CuTe's or AMD's name", *examples
    )
    atom.add_argument("name", nargs="?", default="")
    atom.add_argument("--list", action="store_true", help="list the names, or those that contain NAME")
    atom.add_argument("--warps", metavar="M,N,K", help="repeat an MMA atom over this many warps")
    atom.add_argument("--tile", metavar="M,N,K", help="and over this block tile")
    atom.add_argument(
        "--element-bytes", type=element_size, metavar="N", help="for copy and shared-memory atoms (default: 2)"
    )
    atom.add_argument("--thread", type=int, help="highlight this thread")
    banks = add_command(commands, "banks", _banks, "the bank conflicts of a (thread, value) access", _ROWS)
    sectors = add_command(commands, "sectors", _sectors, "how a global-memory access coalesces", _ROWS)
    search = add_command(
        commands, "find_swizzle", _find_swizzle, "the swizzle that cures all the accesses", f"'(32,8):(8,1)' {_ROWS}"
    )
    search.add_argument("--row", type=int, metavar="N", help="the row length, for advice on padding")
    for parser in (banks, sectors, search):
        parser.add_argument("accesses", nargs="+" if parser is search else 1, metavar="ACCESS")
        parser.add_argument("--element-bytes", type=element_size, required=True, metavar="N")
    for parser in (banks, search):
        parser.add_argument("--banks", type=int, default=32, metavar="N", help="default: 32")
        parser.add_argument("--bank-bytes", type=int, default=4, metavar="N", help="default: 4")
        parser.add_argument("--write", action="store_true", help="the accesses are stores")
    for parser in (atom, banks, search):
        parser.add_argument("--arch", help="such as sm90, gfx942 or gfx1100")
    summary = "what it takes to go from one thread-value layout to another"
    change = add_command(commands, "conversion", _conversion, summary, "'(32,2):(2,1)' '(32,2):(1,32)'")
    change.add_argument("layouts", nargs=2, metavar="LAYOUT")
    change.add_argument("--lanes", type=int, default=32, metavar="N", help="the threads in a warp (default: 32)")
    change.add_argument("--tile", metavar="SHAPE", help="draw on a tile of this shape")
    for parser in (atom, banks, change):
        parser.add_argument("--show", action="store_true", help="print the picture as a table")
        add_picture_options(parser)


def _with_picture(summary: str, value: Any, arguments: Any, **view: Any) -> str:
    if not wants_picture(arguments, any(option is not None for option in view.values())):
        return summary
    return f"{summary}\n\n{present(value, arguments, **view)}"


def _atom(arguments: Any) -> str:
    from shapestride.algebra.hardware.amd_atoms import amd_atoms
    from shapestride.algebra.hardware.copy_atoms import COPY_ATOMS, SMEM_ATOMS
    from shapestride.algebra.hardware.mma_atoms import mma_atom_names
    from shapestride.algebra.hardware.names import look_up

    names = [*mma_atom_names(), *amd_atoms(), *COPY_ATOMS, *SMEM_ATOMS]
    if arguments.list:
        refuse_options(arguments, "warps tile element_bytes thread show output title", "with --list")
        names = names if arguments.arch is None else mma_atom_names(arguments.arch)
        if not (found := [name for name in names if arguments.name.upper() in name.upper()]):
            raise LayoutError(f"no atom's name contains {arguments.name!r}")
        return "\n".join(found)
    if not arguments.name:
        raise LayoutError("name an atom; `shapestride atom --list` lists them")
    base, _ = look_up(re.sub("^V_.*", lambda name: name[0].lower(), arguments.name), names, "an atom")
    atom: Any
    if base in SMEM_ATOMS or base in COPY_ATOMS:
        refuse_options(arguments, "warps tile arch", f"on {base}, which is not an MMA")
    else:
        refuse_options(arguments, "element_bytes", "on an MMA, whose name gives its types")
    if base in SMEM_ATOMS:
        refuse_options(arguments, "thread", "on a shared-memory atom, which has no threads")
        atom, fields = shapestride.smem_atom(arguments.name, arguments.element_bytes), []
    elif base in COPY_ATOMS:
        atom, fields = shapestride.copy_atom(arguments.name, arguments.element_bytes), ["thr_id", "src", "dst"]
    elif arguments.warps is not None or arguments.tile is not None:
        warps = 1 if arguments.warps is None else tiler_from(arguments.warps)
        atom = shapestride.tile_mma(
            shapestride.mma_atom(arguments.name, arguments.arch), warps, tiler_from(arguments.tile)
        )
        fields = ["shape_mnk", "threads", "a", "b", "c"]
    else:
        atom, fields = shapestride.mma_atom(arguments.name, arguments.arch), ["shape_mnk", "thr_id", "a", "b", "c"]
    summary = "\n".join(f"{field:9} {getattr(atom, field)}" for field in fields) or str(atom)
    return _with_picture(summary, atom, arguments, thread=arguments.thread)


def _accesses(arguments: Any) -> list[Any]:
    return [layout_from(word, arguments.element_bytes) for word in arguments.accesses]


def _memory(arguments: Any) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("arch", "write", "banks", "bank_bytes")}


def _banks(arguments: Any) -> str:
    report = shapestride.bank_conflicts(_accesses(arguments)[0], arguments.element_bytes, **_memory(arguments))
    return _with_picture(str(report), report, arguments)


def _sectors(arguments: Any) -> str:
    return shapestride.coalescing(_accesses(arguments)[0], arguments.element_bytes).verdict()


def _find_swizzle(arguments: Any) -> str:
    accesses, width = _accesses(arguments), arguments.element_bytes
    swizzle = shapestride.find_swizzle(accesses, width, row=arguments.row, **_memory(arguments))
    return (
        f"{swizzle} on elements, which is {swizzle.on_bytes(width)} on bytes"
        if swizzle.bits
        else "no swizzle is needed"
    )


def _conversion(arguments: Any) -> str:
    src, dst = map(layout_from, arguments.layouts)
    if arguments.output is None and not arguments.show:
        refuse_options(arguments, "tile", "without a picture; add --show or -o FILE")
    change = shapestride.conversion(src, dst, arguments.lanes, tile=tiler_from(arguments.tile))
    return _with_picture(str(change), change, arguments)
