"""Just enough of LLVM IR's text form: its functions, and which of them call which."""

import re
from dataclasses import dataclass
from functools import cached_property

from npuviz.frontends.cpp import toolchain
from npuviz.frontends.cpp.debuginfo import DebugInfo, Node
from npuviz.frontends.program import Parameter

SYMBOL = r'@(?:[\w.$]+|"[^"]+")'
VALUE = r'%(?:[\w.$-]+|"[^"]+")'
FUNCTION = re.compile(rf"^(define [^@\n]*({SYMBOL})[^\n]*)\n(.*?)^}}$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf" call [^@\n]*({SYMBOL})\(.*!dbg (!\d+)")
_STATIC = re.compile(r"\n(@_ZZ[\w.$]+) = .*!dbg (!\d+)")
DECLARATION = re.compile(r"#dbg_declare\(ptr ([^,]+), (!\d+), !DIExpression\(([^)]*)\)")


def split_list(text: str) -> list[str]:
    """Split operands or types at the commas that lie outside all brackets and quotes."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r'"[^"]*"|[][(){}<>,]', text):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text else []


@dataclass(frozen=True)
class Function:
    symbol: str
    header: str
    body: str
    info: str  # its DISubprogram; empty for code that the compiler made up
    is_users: bool

    @property
    def is_kernel(self) -> bool:
        return 'section "npuviz_kernel"' in self.header


class Module:
    """One translation unit, before instrumentation."""

    def __init__(self, text: str, warnings: str = "") -> None:
        self.text, self.warnings = text, warnings
        self.debug = DebugInfo(text)
        self.functions: dict[str, Function] = {}
        ours: dict[str, bool] = {}
        for header, symbol, body in FUNCTION.findall(text):
            info = match[1] if (match := re.search(r"!dbg (!\d+)", header)) else ""
            file_ref = self.debug.node(info).get("file", "")
            if file_ref not in ours:
                ours[file_ref] = not file_ref or toolchain.is_ours(self.debug.file(info))
            self.functions[symbol] = Function(symbol, header, body, info, not ours[file_ref])

    @cached_property
    def entry(self) -> Function | None:
        match = re.search(rf"^@npuviz_entry = [^@\n]*({SYMBOL})", self.text, re.MULTILINE)
        return self.functions.get(match[1]) if match else None

    @cached_property
    def statics(self) -> dict[str, list[tuple[str, Node]]]:
        """The symbols and descriptions of each function's static variables, by its DISubprogram."""
        found: dict[str, list[tuple[str, Node]]] = {}
        for symbol, ref in _STATIC.findall(self.text):
            variable = self.debug.node(self.debug.node(ref).get("var", ""))
            owner = variable.get("scope", "")
            while "spFlags" not in self.debug.node(owner) and "scope" in self.debug.node(owner):
                owner = self.debug.node(owner)["scope"]
            found.setdefault(owner, []).append((symbol, variable))
        return found

    def reachable(self, start: Function) -> set[str]:
        """Give the symbols that a function names, directly or through the functions that it names."""
        seen, unvisited = {start.symbol}, [start]
        while unvisited:
            for symbol in set(re.findall(SYMBOL, unvisited.pop().body)) - seen:
                seen.add(symbol)
                if symbol in self.functions:
                    unvisited.append(self.functions[symbol])
        return seen

    def outside_calls(self, symbols: set[str]) -> dict[str, str]:
        """Give a file and line at which these of the user's functions call each function that the module lacks."""
        calls: dict[str, str] = {}
        for function in self.functions.values():
            for symbol, ref in _CALL.findall(function.body) if function.is_users and function.symbol in symbols else ():
                if symbol not in self.functions:
                    location = self.debug.node(ref)
                    calls.setdefault(symbol[1:], f"{self.debug.file(location['scope'])}:{location.get('line', 0)}")
        return calls

    def parameters(self, function: Function) -> list[Parameter]:
        variables = [self.debug.node(ref) for _, ref, _ in DECLARATION.findall(function.body)]
        arguments = sorted((int(node["arg"]), node) for node in variables if "arg" in node)
        parameters: list[Parameter] = []
        for number, node in arguments:
            name = node.get("name", "")
            if not name or any(name == earlier.name for earlier in parameters):
                name = f"{name or 'arg'}{number - 1}"
            parameters.append(self.debug.parameter(name, node["type"]))
        return parameters
