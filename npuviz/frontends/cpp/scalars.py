"""The numbers inside a kernel's variables: what they are called, where they lie, and which are in scope."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from npuviz.frontends.cpp.debuginfo import REFERENCES, DebugInfo, Node, member_path
from npuviz.record.variables import MAX_ELEMENTS, MAX_LEAVES

_MAX_HOPS = 3
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_OUR_CLASS = re.compile(
    r"_ZTSN(?:3pto|6npuviz|7AscendC(?:11LocalTensor|12GlobalTensor|4TQue|8TQueBind|4TBuf|8TBufPool|5TPipe))"
)


class Leaf(NamedTuple):
    """One number in a variable."""

    name: str  # what follows the variable's name
    offsets: tuple[int, ...]  # from the variable, then from where each pointer on the way leads
    size_bytes: int
    form: str  # "bool", "signed", "unsigned", "pointer", or the name of a floating-point dtype
    detail: Any = None  # the size of what a pointer points at, or an enumeration's names by value


class Scalars(NamedTuple):
    """A variable. Its place in the table, counted from 1, stands for all that is in scope after it."""

    name: str
    previous: int  # the variable in scope before it
    slot: int  # where its frame keeps its address
    shape: int


class Shapes:
    """The leaves of each type, found once."""

    def __init__(self, debug: DebugInfo) -> None:
        self._debug = debug
        self._numbers: dict[tuple[str, str, bool], int] = {}
        self.leaves: list[list[Leaf]] = [[]]

    def of(self, variable: Node, expression: str) -> int:
        """Give the number of a variable's shape."""
        key = (variable.get("type", ""), expression, variable["name"] == "this")
        if key not in self._numbers:
            leaves = list(islice(self._of_variable(*key), MAX_LEAVES))
            self._numbers[key] = len(self.leaves) if leaves else 0
            self.leaves += [leaves] if leaves else []
        return self._numbers[key]

    def is_closure(self, pointer_type: str) -> bool:
        return _is_closure(self._debug.plain(self._debug.plain(pointer_type).get("baseType", "")))

    def _of_variable(self, type_ref: str, expression: str, is_this: bool) -> Iterator[Leaf]:
        offsets: tuple[int, ...] = (0,)
        for operation, operand in re.findall(r"DW_OP_(\w+)(?:, (\d+))?", expression):
            if operation not in ("deref", "plus_uconst") or len(offsets) > _MAX_HOPS:
                return
            offsets = (*offsets, 0) if operation == "deref" else _moved(offsets, int(operand))
        if not is_this:
            yield from self._inside(type_ref, "", offsets)
        elif len(offsets) <= _MAX_HOPS:
            yield from self._members(self._debug.plain(self._debug.plain(type_ref)["baseType"]), "", (*offsets, 0))

    def _inside(self, type_ref: str, name: str, offsets: tuple[int, ...]) -> Iterator[Leaf]:
        debug = self._debug
        node, size_bytes = debug.plain(type_ref), debug.size_bytes(type_ref)
        tag, base = node.get("tag"), node.get("baseType", "")
        if tag in REFERENCES or (tag == "DW_TAG_pointer_type" and name == ".this"):
            if len(offsets) <= _MAX_HOPS:
                yield from self._inside(base, name, (*offsets, 0))
        elif tag == "DW_TAG_pointer_type":
            yield Leaf(name, offsets, 8, "pointer", debug.size_bytes(base))
        elif tag == "DW_TAG_enumeration_type":
            prefix = f"{node['name']}::" if "EnumClass" in node.get("flags", "") else ""
            names = {int(part["value"]): prefix + part["name"] for part in reversed(debug.parts(node))}
            yield Leaf(name, offsets, size_bytes, _form(debug.plain(base)) or "signed", list(names.items()))
        elif tag == "DW_TAG_array_type":
            counts, stride = [part.get("count", "") for part in debug.parts(node)], debug.size_bytes(base)
            if all(map(str.isdigit, counts)) and next(self._inside(base, name, offsets), None):
                indices = product(*(range(min(int(count), MAX_ELEMENTS)) for count in counts))
                for flat, index in enumerate(islice(indices, MAX_ELEMENTS)):
                    subscript = "".join(f"[{i}]" for i in index)
                    yield from self._inside(base, name + subscript, _moved(offsets, flat * stride))
        elif form := _form(node):
            yield Leaf(name, offsets, size_bytes, form)
        elif tag in _RECORDS and not _is_closure(node):
            yield from self._members(node, name, offsets)

    def _members(self, node: Node, name: str, offsets: tuple[int, ...]) -> Iterator[Leaf]:
        if _OUR_CLASS.match(node.get("identifier", "")):
            return
        parts = self._debug.fields(node)
        paths = [member_path(part) for part in parts]
        for part, path in zip(parts, paths, strict=True):
            # Writing one bit field writes its neighbours, so nothing tells whether they were ever set.
            if re.search("BitField|Artificial|Virtual", part.get("flags", "")):
                continue
            is_librarys = path.startswith(".__") and node.get("identifier", "").startswith("_ZTSNSt")
            # The compiler describes each element of a captured pack as if it were the first.
            if is_librarys or (_is_closure(node) and (not path or paths.count(path) > 1)):
                continue
            yield from self._inside(part["baseType"], name + path, _moved(offsets, int(part.get("offset", 0)) // 8))


def _moved(offsets: tuple[int, ...], by: int) -> tuple[int, ...]:
    return (*offsets[:-1], offsets[-1] + by)


def _is_closure(node: Node) -> bool:
    return node.get("tag") == "DW_TAG_class_type" and "name" not in node


def _form(node: Node) -> str:
    encoding, bits = node.get("encoding", ""), int(node.get("size", 0))
    if node.get("identifier") == "_ZTS10bfloat16_t":
        return "bfloat16"
    if not encoding or bits > 64 or "complex" in encoding:
        return ""
    if encoding in ("DW_ATE_float", "DW_ATE_boolean"):
        return f"float{bits}" if encoding == "DW_ATE_float" else "bool"
    return "signed" if encoding.startswith("DW_ATE_signed") else "unsigned"
