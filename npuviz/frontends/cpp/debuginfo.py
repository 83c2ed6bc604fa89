"""The user's own names, lines and types, read from the debug metadata of LLVM IR."""

import os
import re
from collections.abc import Iterator
from itertools import product
from typing import Literal

import numpy as np

from npuviz.frontends import structs
from npuviz.frontends.program import Parameter
from npuviz.isa.dtypes import BY_CPP_NAME, DType

Node = dict[str, str]

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_NAMED_STRUCT = re.compile(r"!DICompositeType\(tag: DW_TAG_(?:structure|class)_type, name: .*, elements: ")
_QUALIFIERS = {"DW_TAG_const_type": "const ", "DW_TAG_volatile_type": "volatile ", "DW_TAG_restrict_type": ""}
REFERENCES = ("DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_FIELDS = ("DW_TAG_member", "DW_TAG_inheritance")
_MAX_TILES_PER_VARIABLE = 4096
# The objects that cards and findings call by the user's names: PTO's tiles, and what holds Ascend C's buffers.
_NAMED_CLASSES = (
    *(f"_ZTSN3pto{len(name)}{name}I" for name in ("Tile", "ConvTile")),
    *(f"_ZTSN7AscendC{len(name)}{name}I" for name in ("LocalTensor", "TQueBind", "TBuf", "TBufPool")),
)


def _unescape(text: str) -> str:
    return re.sub(
        rb"\\([0-9A-F]{2}|\\)",
        lambda match: b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode()),
        text.encode(),
    ).decode(errors="surrogateescape")  # as Python spells a path that is not UTF-8


def member_path(member: Node) -> str:
    """Give what a member adds to a name. A base class adds nothing, and nor does the array inside a std::array."""
    name = member.get("name", "")
    return "" if name in ("", "__elems_") else f".{name.replace('__this', 'this')}"


class DebugInfo:
    """Parses a node only when it is asked for: most describe library code."""

    def __init__(self, ir: str) -> None:
        self._text = dict(_NODE.findall(ir))
        self._nodes: dict[str, Node] = {}
        self._files: dict[str, str] = {}
        self._tiles: dict[str, list[tuple[int, str]]] = {}

    def node(self, ref: str) -> Node:
        if ref not in self._nodes:
            fields = _FIELD.findall(self._text.get(ref, ""))
            self._nodes[ref] = {key: _unescape(value[1:-1]) if value[0] == '"' else value for key, value in fields}
        return self._nodes[ref]

    def members(self, ref: str) -> list[str]:
        return re.findall(r"!\d+|null", self._text.get(ref, ""))

    def parts(self, node: Node) -> list[Node]:
        """List a type's members, dimensions or enumerators."""
        return [self.node(ref) for ref in self.members(node.get("elements", ""))]

    def fields(self, node: Node) -> list[Node]:
        """List the members and base classes that take room in a struct."""
        refs = self.members(node.get("elements", ""))
        parts = (self.node(ref) for ref in refs if self._text.get(ref, "").startswith("!DIDerivedType"))
        return [part for part in parts if part["tag"] in _FIELDS and "Static" not in part.get("flags", "")]

    def named_structs(self) -> list[str]:
        return [ref for ref, node in self._text.items() if _NAMED_STRUCT.match(node)]

    def file(self, ref: str) -> str:
        """Give the file of a function, a block or a variable."""
        name = self.node(self.node(ref).get("file", "")).get("filename", "")
        if name not in self._files:
            self._files[name] = os.path.realpath(name) if os.path.isabs(name) else name
        return self._files[name]

    def qualified_name(self, function: str) -> str:
        node = self.node(function)
        name, scope = node.get("name", ""), self.node(node.get("scope", ""))
        while scope and "filename" not in scope:
            name = f"{scope['name']}::{name}" if "name" in scope else name
            scope = self.node(scope.get("scope", ""))
        return name

    def plain(self, ref: str) -> Node:
        """Look through typedefs and qualifiers."""
        node = self.node(ref)
        while node.get("tag") in ("DW_TAG_typedef", *_QUALIFIERS):
            node = self.node(node.get("baseType", ""))
        return node

    def size_bytes(self, type_ref: str) -> int:
        return int(self.plain(type_ref).get("size", 0)) // 8

    def tiles_in(self, type_ref: str) -> list[tuple[int, str]]:
        """List the tiles inside a type: each one's offset in bytes, and what follows the variable in its name."""
        if type_ref not in self._tiles:
            self._tiles[type_ref] = list(self._find_tiles(self.plain(type_ref)))[:_MAX_TILES_PER_VARIABLE]
        return self._tiles[type_ref]

    def _find_tiles(self, node: Node) -> Iterator[tuple[int, str]]:
        if node.get("identifier", "").startswith(_NAMED_CLASSES):
            yield 0, ""
        elif node.get("tag") == "DW_TAG_array_type":
            parts = self.parts(node)
            if (inner := self.tiles_in(node["baseType"])) and all(part.get("count", "").isdigit() for part in parts):
                stride = self.size_bytes(node["baseType"])
                for flat, index in enumerate(product(*(range(int(part["count"])) for part in parts))):
                    subscript = "".join(f"[{i}]" for i in index)
                    yield from ((flat * stride + offset, subscript + path) for offset, path in inner)
        else:
            for part in self.fields(node):
                start, prefix = int(part.get("offset", 0)) // 8, member_path(part)
                yield from ((start + offset, prefix + path) for offset, path in self.tiles_in(part["baseType"]))

    def spelling(self, type_ref: str) -> str:
        node = self.node(type_ref)
        tag, base = node.get("tag"), node.get("baseType", "")
        if tag in _QUALIFIERS:
            return _QUALIFIERS[tag] + self.spelling(base)
        if tag == "DW_TAG_pointer_type" or tag in REFERENCES:
            return self.spelling(base) + ("&" if tag in REFERENCES else "*")
        if tag == "DW_TAG_typedef" and "aclFloat16" in (meant := self.spelling(base)):
            return meant  # api/element_types.py knows it by this name
        if tag == "DW_TAG_array_type":
            return self.spelling(base) + "".join(f"[{part.get('count', '')}]" for part in self.parts(node))
        return node.get("name", "void").replace("_Float16", "half")

    def dtype(self, type_ref: str) -> DType | None:
        node = self.node(type_ref)
        if node.get("name") in BY_CPP_NAME:
            return BY_CPP_NAME[node["name"]]
        if node.get("tag") in ("DW_TAG_typedef", "DW_TAG_enumeration_type", *_QUALIFIERS):
            return self.dtype(node.get("baseType", ""))
        encoding, bits = node.get("encoding", ""), node.get("size")
        if encoding == "DW_ATE_float":
            return BY_CPP_NAME["half"] if bits == "16" else None
        return BY_CPP_NAME.get(f"{'u' if 'unsigned' in encoding else ''}int{bits}_t") if encoding else None

    def layout(self, type_ref: str) -> DType | None:
        """Give a number's dtype, or the structured dtype of a struct that holds only numbers, arrays and structs."""
        node, dtype = self.plain(type_ref), self.dtype(type_ref)
        if dtype is not None:
            return dtype
        if node.get("tag") == "DW_TAG_array_type":
            element, counts = self.layout(node["baseType"]), [part.get("count", "") for part in self.parts(node)]
            is_known = element is not None and all(map(str.isdigit, counts))
            return np.dtype((element, tuple(map(int, counts)))) if is_known else None
        if node.get("tag") not in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            return None
        fields = []
        for part in self.fields(node):
            member = self.layout(part["baseType"])
            offset = int(part.get("offset", 0)) // 8
            if member is not None and part["tag"] == "DW_TAG_inheritance":
                fields += [(name, inherited, offset + at) for name, inherited, at in structs.fields(member)]
            elif member is None or "name" not in part or "BitField" in part.get("flags", ""):
                return None
            else:
                fields.append((part["name"], member, offset))
        if len({name for name, _, _ in fields}) < len(fields):
            return None  # a member hides one of its base's
        return structs.layout(fields, self.size_bytes(type_ref)) if fields else None

    def parameter(self, name: str, type_ref: str) -> Parameter:
        node, spelling = self.plain(type_ref), self.spelling(type_ref)
        if node.get("tag") in REFERENCES:
            return self.parameter(name, node["baseType"])._replace(spelling=spelling)
        if node.get("tag") == "DW_TAG_pointer_type":
            element = node.get("baseType", "")
            while self.plain(element).get("tag") == "DW_TAG_array_type":  # as in `float rows[][8]`
                element = self.plain(element)["baseType"]
            dtype = self.dtype(element)
            # Kernels pass anything as bytes.
            if dtype == BY_CPP_NAME["uint8_t"] or spelling.endswith("char*"):
                dtype = None
            layout = None if dtype is not None else self.layout(element)
            return Parameter(name, "pointer", layout if structs.is_struct(layout) else dtype, spelling)
        sort: Literal["struct", "number"] = "struct" if self.dtype(type_ref) is None else "number"
        return Parameter(name, sort, self.layout(type_ref), spelling, self.size_bytes(type_ref))
