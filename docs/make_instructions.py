"""Write instructions.md from the instruction table: `python docs/make_instructions.py`."""

import inspect
from pathlib import Path

from npuviz import pto, targets
from npuviz.isa.catalog import INSTRUCTIONS, declarations

PAGE = Path(__file__).with_name("instructions.md")
FAMILIES = {"matrix": "Data movement and matrix products", "vector": "Vector", "control": "Synchronisation and scalar"}
INTRODUCTION = """\
# Instructions

<!-- Made by docs/make_instructions.py. Edit the docstrings in npuviz/isa, not this page. -->

C++ and Python kernels share these instructions. The operands are shown as Python takes them: C++ passes those after
the `*` as template arguments, as PTO does. The pipe is the usual one, and the text says where operands choose another.
Using an instruction, or a form of one, on a chip that lacks it gives an `invalid-instruction` finding.
What npuviz does not model, it refuses by name and line.
[Vector instructions](vector-instructions.md) has the rules that those share, and
[Real programs](real-programs.md) has the calls that only C++ has, such as events and TPUSH.
"""
OPTIONS = """\
## Options of the moves and products

| Operand | Meaning |
| --- | --- |
| `atomic`, `relu` | An `AtomicType` and a `ReluPreMode`. |
| `quant`, `fp` | A 64-bit word, or a Scaling tile with a word for each column. Bits 13-31 are the top bits of a float \
scale. To 8 bits, bits 37-45 are an offset and bit 46 asks for a signed result. To `int16_t`, bits 32-35 plus one \
are a right shift. |
| `mode` | An `AccToVecMode`: which vector core gets an Acc tile, or how the two share it. For TIMG2COL and its set-up \
calls, a `SetFmatrixMode`. |
| `phase` | An `AccPhase` or `STPhase`, which turns on the unit flags: one bit per 512 bytes of L0C. M waits for \
its bits to be clear and FIX for them to be set. `Final` then flips them, and `Partial` does not. |
| `tf32` | The `RoundMode` by which float operands are shortened. C++ sets it with `SetMadTF32Mode`. |

The cube is told m, k and n, but not the shapes of its tiles, so it packs each operand to the boxes that those sizes
need. Most moves lay a tile out at its full size unless it is compact. Where the two differ, the values go wrong and a
`layout-mismatch` finding names both lines. This follows from PTO's source and has not been checked on a chip.
"""


def call_text(name):
    function = getattr(pto, name, None) or getattr(pto.Tile, name)
    parameters = [
        parameter.replace(annotation=parameter.empty, default=int(parameter.default))
        if isinstance(parameter.default, int)
        else parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def one_line(doc):
    return " ".join(doc.split()).replace("|", r"\|")


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def family_of(declaration):
    build = getattr(declaration.build, "func", declaration.build)  # some are partial applications
    package = build.__module__.split(".")[-2]
    return "matrix" if package == "copies" else package  # the intrinsics that Python has are listed with the moves


def page():
    rows = {family: [] for family in FAMILIES}
    for item in sorted(declarations(), key=lambda item: (item.name.islower(), item.name)):
        support = ["yes" if chip.has(item.name) else "no" for chip in targets.FAMILIES.values()]
        rows[family_of(item)].append([call_text(item.name), item.pipe, *support, one_line(item.doc)])
    set_up = [
        [call_text(name), one_line(function.__doc__).removesuffix(" Not a step.")]
        for name, function in sorted(vars(pto).items())
        if inspect.isfunction(function) and name.isupper() and name not in INSTRUCTIONS
    ]
    header = ["Instruction", "Pipe", *targets.FAMILIES, "What it does"]
    tables = [table(title, header, rows[family]) for family, title in FAMILIES.items()]
    calls = table("Calls with no step of their own", ["Call", "What it does"], set_up)
    return "\n".join([INTRODUCTION, tables[0], OPTIONS, *tables[1:], calls])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
