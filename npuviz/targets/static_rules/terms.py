"""The terms in which the rules are written. Each raises Breach if it does not hold."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from npuviz.targets.static_rules.calls import Operand, StaticCall

_DECLARATIONS = {
    "ND": "BLayout::RowMajor and SLayout::NoneBox",
    "DN": "BLayout::ColMajor and SLayout::NoneBox",
    "NZ": "BLayout::ColMajor and SLayout::RowMajor",
    "ZN": "BLayout::RowMajor and SLayout::ColMajor",
    "ZZ": "BLayout::RowMajor and SLayout::RowMajor",
    "NN": "BLayout::ColMajor and SLayout::ColMajor",
}
ALL = "*"


class Breach(Exception):
    """A rule is broken. The message follows the instruction's name."""

    def __init__(self, message: str, help: str = "") -> None:
        self.message, self.help = message, help


def need(holds: bool, message: str, help: str = "") -> None:
    if not holds:
        raise Breach(message, help)


def _either(choices: Iterable[object]) -> str:
    *first, last = map(str, choices)
    return f"{', '.join(first)} or {last}" if first else last


def _sizes(extents: Iterable[int]) -> str:
    return "x".join("DYNAMIC" if extent < 0 else str(extent) for extent in extents)


def placed(operand: Operand, places: str) -> None:
    found = "GlobalTensor" if operand.place == "GM" else f"tile of type {operand.place}"
    wanted = "a GlobalTensor" if places == "GM" else f"a tile of type {_either(places.split())}"
    need(operand.place in places.split(), f"needs {operand.name} to be {wanted}, but it is a {found}")


def holds(operand: Operand, dtypes: str) -> None:
    message = f"cannot work on {operand.dtype}, the type of {operand.name}"
    need(operand.dtype in dtypes.split(), message, f"it takes {_either(dtypes.split())} there")


def sized(operand: Operand, sizes_bytes: Collection[int]) -> None:
    message = f"cannot work on {operand.dtype}, the type of {operand.name}"
    need(operand.element_bytes in sizes_bytes, message, f"it takes elements of {_either(sizes_bytes)} bytes there")


def one_type(first: Operand, *others: Operand) -> None:
    for other in others:
        message = f"mixes {other.dtype} in {other.name} with {first.dtype} in {first.name}"
        need(other.dtype == first.dtype, message, "these must have one element type")


def one_size(first: Operand, *others: Operand) -> None:
    for other in others:
        message = f"mixes {other.dtype} in {other.name} with {first.dtype} in {first.name}"
        need(other.element_bytes == first.element_bytes, message, "their elements must have one size")


def converts(dst: Operand, src: Operand, results: Mapping[str, str]) -> None:
    """`results` lists what each type of source can become."""
    holds(src, " ".join(results))
    message = f"cannot turn {src.dtype} in {src.name} into {dst.dtype} in {dst.name}"
    need(dst.dtype in results[src.dtype].split(), message, f"this form gives {_either(results[src.dtype].split())}")


def laid_out(operand: Operand, layouts: str) -> None:
    wanted = layouts.split()
    is_tile = operand.place != "GM" and not operand.is_conv
    help = f"for {wanted[0]}, declare it with {_DECLARATIONS[wanted[0]]}" if is_tile else ""
    need(operand.layout in wanted, f"needs {operand.name} in layout {_either(wanted)}, not {operand.layout}", help)


def row_major(*tiles: Operand) -> None:
    for tile in tiles:
        message = f"needs {tile.name} to be row-major, but it is {tile.layout}"
        need(tile.is_row_major, message, "declare it with BLayout::RowMajor")


def boxed(tile: Operand, size_bytes: int) -> None:
    need(tile.box_bytes == size_bytes, f"needs {tile.name} to have boxes of {size_bytes} bytes, not {tile.box_bytes}")


def one_row(*tiles: Operand) -> None:
    for tile in tiles:
        need(tile.rows == 1, f"needs {tile.name} to have one row, not {tile.rows}")


def at_most(tile: Operand, count: int, limit: int, unit: str) -> None:
    need(count <= limit, f"takes at most {limit:,} {unit}, but {tile.name} has {count:,}", "use smaller tiles")


def in_multiples(tile: Operand, rows: int, cols: int) -> None:
    for count, unit, noun in ((tile.rows, rows, "rows"), (tile.cols, cols, "columns")):
        message = f"needs a multiple of {unit} {noun} in {tile.name}, which has {count}"
        need(count % unit == 0, message, f"round them up, and keep {count} of them valid")


def one_shape(first: Operand, other: Operand) -> None:
    message = f"needs tiles of one shape, but {first.name} is {_sizes(first.shape)} and {other.name} is "
    need(first.shape == other.shape, message + _sizes(other.shape))


def fits(part: Operand, whole: Operand) -> None:
    message = f"needs {part.name}, which is {_sizes(part.shape)}, to fit in {whole.name}, which is "
    need(part.rows <= whole.rows and part.cols <= whole.cols, message + _sizes(whole.shape))


def ends_in(operand: Operand, rows: int, widths: Collection[int]) -> None:
    """The last two extents are fixed by the type, and are those of a box."""
    wanted = _either(f"{rows}x{width}" for width in widths)
    message = f"needs the shape of {operand.name} to end in {wanted}, but its type gives {_sizes(operand.shape)}"
    need(operand.shape[-2] == rows and operand.cols in widths, message, "these two extents cannot be DYNAMIC")


def two_dimensional(tensor: Operand) -> None:
    message = f"needs the shape of {tensor.name} to start with 1x1x1, but its type gives {_sizes(tensor.shape)}"
    need(tensor.shape[:3] == (1, 1, 1), message, "move one matrix with each call; these extents cannot be DYNAMIC")


def chosen(call: StaticCall, option: str, choices: Collection[str | int]) -> None:
    if option in call.options:
        given = call.options[option]
        need(given in choices, f"is given {given} as its {option}", f"here it takes {_either(choices)}")


@dataclass(frozen=True)
class Form:
    """The rules for some instructions, when they are called with so many tiles and tensors.

    The fields from `vec` to `one_size` each list the operands of which that is true.
    """

    ops: str
    operands: str
    vec: str = ""
    row_major: str = ""
    plain: str = ""  # not made of boxes
    one_type: str = ""
    one_size: str = ""
    types: Mapping[str, str] = field(default_factory=dict)  # the element types that an operand may have
    sizes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # or their sizes in bytes
    more: Callable[..., None] | None = None  # takes the call and its operands

    def check(self, call: StaticCall) -> None:
        by_role = dict(zip(self.operands.split(), call.operands, strict=True))

        def among(roles: str) -> list[Operand]:
            return [by_role[role] for role in (by_role if roles == ALL else roles.split())]

        for tile in among(self.vec):
            placed(tile, "Vec")
        for role, dtypes in self.types.items():
            holds(by_role[role], dtypes)
        for role, sizes_bytes in self.sizes.items():
            sized(by_role[role], sizes_bytes)
        if self.one_type:
            one_type(*among(self.one_type))
        if self.one_size:
            one_size(*among(self.one_size))
        row_major(*among(self.row_major))
        for tile in among(self.plain):
            laid_out(tile, "ND DN")
        if self.more:
            self.more(call, *call.operands)


StaticRules = Mapping[tuple[str, int], list[Form]]  # by instruction and number of operands


def indexed(*forms: Form) -> StaticRules:
    rules: dict[tuple[str, int], list[Form]] = {}
    for form in forms:
        for op in form.ops.split():
            rules.setdefault((op, len(form.operands.split())), []).append(form)
    return rules


def _check_type(operand: Operand) -> None:
    if operand.place == "GM" and operand.valid:
        (rows, cols), unit = operand.valid, operand.block
        message = f"uses {operand.name}, whose NZ TileShape2D of {_sizes(operand.valid)} is not made of whole boxes"
        is_whole = max(rows, 0) % 16 == max(cols, 0) % unit == 0
        need(is_whole, message, f"give it a multiple of 16 rows, and of {unit} columns")
    message = f"uses {operand.name}, whose boxes are of {operand.box_bytes} bytes"
    need(operand.box_bytes in (32, 512, 1024), message, "a tile's SFractalSize is 512, 1024 or 32")
    if operand.box_bytes == 1024:
        in_multiples(operand, 1 if operand.place == "Vec" or operand.rows == 1 else 16, 16)


def first_breach(rules: StaticRules, call: StaticCall) -> Breach | None:
    try:
        for operand in call.operands:
            _check_type(operand)
        for form in rules.get((call.op, len(call.operands)), ()):
            form.check(call)
    except Breach as breach:
        return breach
    return None
