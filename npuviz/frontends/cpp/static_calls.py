"""Reads the calls of PTO's instructions out of a module, with the types that they were instantiated for."""

import re
from collections import deque
from collections.abc import Iterator

from npuviz.frontends.cpp.debuginfo import REFERENCES, DebugInfo, Node
from npuviz.frontends.cpp.ir import DECLARATION, SYMBOL, Function, Module
from npuviz.isa.base import Frame, Stack
from npuviz.isa.dtypes import cpp_name
from npuviz.isa.operands import LAYOUTS
from npuviz.targets.static_rules.calls import Operand, StaticCall

_INSTRUCTION = re.compile(r"@_ZN3pto\d+[A-Z][A-Z\d_]+I|@_ZNK?3pto4TileI.*8[GS]etValueE")
_REFERENCE = re.compile(rf"({SYMBOL})(.*!dbg (!\d+))?")
_POINTER_ARGUMENT = re.compile(r"ptr (?:noundef |nonnull |align \d+ |dereferenceable\(\d+\) )*(%[\w.]+|@)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_PIPES = {0: "S", 1: "V", 2: "M", 3: "MTE1", 4: "MTE2", 5: "MTE3", 6: "ALL", 10: "FIX"}  # see builtins.hpp


class Site:
    """A line of the user's that calls an instruction."""

    def __init__(self, caller: Function, arguments: str, stack: Stack) -> None:
        self._caller, self._arguments, self.stack = caller, arguments, stack

    def variables(self, debug: DebugInfo) -> list[str]:
        """Name the objects that are passed by reference, where they are plain variables."""
        body = self._caller.body
        names = {pointer: debug.node(ref).get("name", "") for pointer, ref, _ in DECLARATION.findall(body)}
        references = dict(re.findall(r"(%[\w.]+) = load ptr, ptr (%[\w.]+)", body))
        passed = _POINTER_ARGUMENT.findall(self._arguments)
        return [names.get(references.get(pointer, pointer), "").replace("this", "") for pointer in passed]


def sites(module: Module, entry: Function) -> Iterator[tuple[str, Site]]:
    """Give each call that the entry can reach, by the symbol that it calls, with one shortest way to it."""
    debug, seen = module.debug, {entry.symbol}
    unvisited: deque[tuple[Function, Stack]] = deque([(entry, ())])
    while unvisited:
        function, callers = unvisited.popleft()
        name = debug.node(function.info).get("name", "").partition("<")[0]
        for symbol, arguments, location_ref in _REFERENCE.findall(function.body):
            is_instruction = is_template_of_ours(module, symbol)
            if symbol not in module.functions or (symbol in seen and not is_instruction):
                continue
            location, stack = debug.node(location_ref), callers
            if function.is_users and "line" in location:
                stack = (Frame(debug.file(location["scope"]), int(location["line"]), name), *callers)
            if not is_instruction:
                seen.add(symbol)
                unvisited.append((module.functions[symbol], stack))
            elif function.is_users:
                yield symbol, Site(function, arguments, stack)


def is_template_of_ours(module: Module, symbol: str) -> bool:
    return bool(_INSTRUCTION.match(symbol)) and symbol in module.functions and not module.functions[symbol].is_users


class Reader:
    def __init__(self, module: Module) -> None:
        self._module, self._debug = module, module.debug
        self._operands: dict[str, Operand | None] = {}

    def call(self, symbol: str, site: Site | None = None) -> StaticCall:
        """With a site, the operands have the names that they have there."""
        debug, function = self._debug, self._module.functions[symbol]
        variables = iter(site.variables(debug) if site else ())
        operands: list[Operand] = []
        scalars: dict[str, str] = {}
        options = self._arguments(debug.node(function.info))
        for _, ref, _ in DECLARATION.findall(function.body):
            if "arg" not in (parameter := debug.node(ref)):
                continue
            node, name = debug.plain(parameter["type"]), parameter.get("name", "")
            is_pointer = node.get("tag") in (*REFERENCES, "DW_TAG_pointer_type")
            variable = next(variables, "") if is_pointer else ""
            if is_pointer and name != "address" and (operand := self._operand(node.get("baseType", ""))):
                ordinal = _ORDINALS[min(len(operands), len(_ORDINALS) - 1)]
                operands.append(operand._replace(name=f"`{variable}`" if variable else f"its {ordinal} operand"))
            elif name == "pipe":
                options |= self._arguments(self._instance(node["baseType"], "TPipe<"))
            else:
                scalars[name] = self._type_name(node.get("baseType", "") if is_pointer else parameter["type"])
                scalars[name] += "*" * is_pointer
        if "Which" in options:
            options["pipe"] = _PIPES[int(options["Which"]) >> 8]
        return StaticCall(debug.node(function.info)["name"].partition("<")[0], tuple(operands), scalars, options)

    def _type_name(self, ref: str) -> str:
        node = self._debug.plain(ref)
        dtype = None if node.get("tag") == "DW_TAG_enumeration_type" else self._debug.dtype(ref)
        return node.get("name", "void") if dtype is None or "elements" in node else cpp_name(dtype)

    def _parameters(self, node: Node) -> list[Node]:
        return [self._debug.node(ref) for ref in self._debug.members(node.get("templateParams", ""))]

    def _value(self, parameter: Node) -> str | int:
        """Give a template argument's number, or the name of its enumerator."""
        spelled = parameter["value"].rpartition(" ")[2]
        number = int(spelled) if re.fullmatch(r"-?\d+", spelled) else int(spelled == "true")
        members = self._debug.parts(self._debug.plain(parameter.get("type", "")))
        return next((member["name"] for member in members if member.get("value") == str(number)), number)

    def _arguments(self, node: Node) -> dict[str, str | int]:
        options: dict[str, str | int] = {}
        for parameter in self._parameters(node):
            if "value" in parameter and "tag" not in parameter:
                name, kind = parameter.get("name", ""), self._debug.plain(parameter["type"])
                if kind.get("name") == "Op":
                    options[name] = int(parameter["value"].rpartition(" ")[2])
                else:
                    options[kind["name"] if "elements" in kind else name] = self._value(parameter)
        return options

    def _instance(self, ref: str, templates: str | tuple[str, ...]) -> Node:
        """Find the instance of one of these templates that a type is, or derives from."""
        node = self._debug.plain(ref)
        if node.get("name", "").startswith(templates) and node.get("identifier", "").startswith("_ZTSN3pto"):
            return node
        bases = (part["baseType"] for part in self._debug.fields(node) if part["tag"] == "DW_TAG_inheritance")
        return next(filter(None, (self._instance(base, templates) for base in bases)), {})

    def _operand(self, ref: str) -> Operand | None:
        if ref not in self._operands:
            node = self._instance(ref, ("Tile<", "ConvTile<", "GlobalTensor<"))
            self._operands[ref] = self._described(node) if node else None
        return self._operands[ref]

    def _described(self, node: Node) -> Operand | None:
        types = [parameter["type"] for parameter in self._parameters(node) if "value" not in parameter]
        given, element = self._arguments(node), (self._type_name(types[0]), self._debug.size_bytes(types[0]))
        if node["name"].startswith("Tile<"):
            rows, cols, valid_rows, valid_cols, box_bytes = (
                int(given[name]) for name in ("R", "C", "ValidR", "ValidC", "BoxBytes")
            )
            return Operand(
                str(given["TileType"]),
                *element,
                LAYOUTS[str(given["BLayout"]), str(given["SLayout"])],
                (rows, cols),
                (valid_rows, valid_cols),
                box_bytes,
                str(given.get("PadValue")),
                str(given["CompactMode"]),
            )
        if node["name"].startswith("ConvTile<"):
            packs = self._parameters(self._instance(types[1], "ConvTileShape<"))
            extents = (self._debug.node(ref) for pack in packs for ref in self._debug.members(pack["value"]))
            shape = tuple(int(self._value(extent)) for extent in extents)
            return Operand(str(given["TileType"]), *element, str(given["Layout"]), shape, is_conv=True)
        shape = tuple(map(int, self._arguments(self._instance(types[1], "Shape<")).values()))
        matrix = self._arguments(self._instance(types[1], "TileShape2D<"))
        asked = tuple(map(int, list(matrix.values())[:2])) if matrix.get("Layout") == "NZ" else ()
        return Operand("GM", *element, str(given["Layout"]), shape, asked) if shape and element[1] else None
