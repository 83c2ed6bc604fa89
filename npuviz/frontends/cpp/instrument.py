"""Rewrites a kernel's IR so that it reports its call stack, its variables and its use of pointers.

The functions named `npuviz_*` here are in runtime/. Nothing is optimised, so the code runs as it was written.
"""

import re
from dataclasses import dataclass, field

from npuviz.frontends.cpp import scalar_work, variadics
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.frontends.cpp.debuginfo import Node
from npuviz.frontends.cpp.ir import DECLARATION, FUNCTION, VALUE, Function, Module, split_list
from npuviz.frontends.cpp.scalars import Scalars, Shapes
from npuviz.frontends.cpp.scopes import Scopes
from npuviz.isa.base import Frame

_LOCATION = re.compile(r"!dbg (!\d+)")
_OPCODE = re.compile(rf"\s+(?:({VALUE}) = )?(?:tail )?(\w+)")
_LABEL = re.compile(rf"label ({VALUE})")
_LOAD = re.compile(rf"(\s+{VALUE} = load (?:atomic )?(?:volatile )?)(.+?), ptr ({VALUE}|null|inttoptr \(.*\))([ ,].*)")
_STORE = re.compile(
    rf"(\s+store (?:atomic )?(?:volatile )?)(\[.*?\]+|\{{.*?\}}|<.*?>|\S+)( .+?), "
    rf"ptr ({VALUE}|null|inttoptr \(.*\)|getelementptr .*\))([ ,].*)"
)
_ELEMENT_BASE = re.compile(rf", ptr ({VALUE}|@)")
_MEMORY_CALL = re.compile(r"(\s+)(?:tail )?call void @llvm\.mem(cpy|move|set)\.[\w.]+\((.*), i1 \w+\)")
_ATOMIC = re.compile(
    r"(.*? = (?:atomicrmw|cmpxchg) (?:weak )?(?:volatile )?(\w*) ?)ptr (.*?)"
    r"( (?:syncscope\(\S+ )?(?:(?:monotonic|acquire|release|acq_rel|seq_cst) ?)+, align .*)"
)
_ABOUT_THE_SOURCE = re.compile(
    r"^(?:!|target |attributes #|\s+#dbg_|(?:declare|  (?:tail )?call) void @llvm\.experimental\.noalias).*\n",
    re.MULTILINE,
)
_SMALL_REFERENCE = re.compile(rf"(dereferenceable\(([1248])\)) ({VALUE})")
_METADATA = re.compile(r",? ![\w.]+ !\d+")
_ATTRIBUTE = re.compile(r' #\d+| section "[^"]*"')
_ATOMICS = ("atomicrmw", "cmpxchg")
_NOTABLE = frozenset({*_ATOMICS, "call", "load", "store", "br", "sdiv", "udiv", "srem", "urem", "unreachable"})
# Our headers' tile and tensor classes only ever touch the program's own variables.
_OWN_NAMESPACES = ("@_ZN3pto", "@_ZNK3pto", "@_ZN6npuviz", "@_ZNK6npuviz", "@_ZN7AscendC", "@_ZNK7AscendC")
_RUNTIME = """
declare void @npuviz_enter(ptr, i64, i64, i64)
declare void @npuviz_scalar(ptr, i64, ptr, i64)
declare void @npuviz_wrote(ptr, i64)
declare void @npuviz_variable(ptr, i64, ptr, i64, i64)
declare void @npuviz_leave(ptr)
declare void @npuviz_look_up()
declare ptr @npuviz_readable(ptr, i64)
declare ptr @npuviz_atomic(ptr, i64, i64)
@npuviz_atomic_operands = external global [32 x i8]
"""
# The source may have declared these already.
_LIBRARY = {
    "memmove": "declare ptr @memmove(ptr, ptr, i64)\n",
    "memset": "declare ptr @memset(ptr, i32, i64)\n",
    "npuviz_load": "declare ptr @npuviz_load(ptr, i64)\n",
    "npuviz_store": "declare ptr @npuviz_store(ptr, i64)\n",
}


@dataclass
class Tables:
    """What the numbers in the records mean."""

    shapes: Shapes
    scalars: list[Scalars] = field(default_factory=list)
    constants: dict[str, int] = field(default_factory=dict)  # template arguments, which are given a place in memory
    sites: dict[Frame, int] = field(default_factory=dict)
    variables: list[tuple[str, dict[int, str]]] = field(default_factory=list)  # where declared; tile names by offset


def instrument(module: Module, limits: CompileLimits) -> tuple[str, Tables]:
    """Give IR that can be compiled for WebAssembly, and its tables."""
    tables = Tables(Shapes(module.debug))
    text = FUNCTION.sub(lambda match: _Rewriter(module, module.functions[match[2]], tables).text(limits), module.text)
    text = _ABOUT_THE_SOURCE.sub("", text)
    # Attribute groups and sections describe the machine that the source was parsed for.
    lines = (
        line if line.startswith("@") and ' c"' in line and "!dbg" not in line else _strip(line)
        for line in text.split("\n")
    )
    text = variadics.rewritten("\n".join(lines))
    missing = (line for name, line in _LIBRARY.items() if not re.search(rf"^de[a-z]+ .*@{name}\(", text, re.MULTILINE))
    constants = (f"@npuviz.{number} = private constant {value}\n" for value, number in tables.constants.items())
    return "".join([text, _RUNTIME, scalar_work.DECLARATION, *missing, *constants]), tables


def _strip(line: str) -> str:
    if line.startswith("@"):
        return re.sub(r", !dbg !\d+$", "", line)
    return _ATTRIBUTE.sub("", _METADATA.sub("", line))


def _size_of(value_type: str) -> str:
    return f"ptrtoint (ptr getelementptr ({value_type}, ptr null, i32 1) to i64)"


class _Rewriter:
    def __init__(self, module: Module, function: Function, tables: Tables) -> None:
        self._debug = module.debug
        self._function = function
        self._tables = tables
        self._out: list[str] = []
        self._own = {"@"}  # pointers that are known to lead to the program's own variables
        self._watched: set[str] = set()  # those of them whose bytes start out unset
        self._labels: set[str] = set()  # so far; a jump to one of them may close a loop
        self._variables = 0
        self._scopes = Scopes(module.debug, function.info, tables.shapes, tables.scalars)
        self._statics = list(module.statics.get(function.info, ()))  # not yet in scope
        self._place = -1  # last stored in this basic block
        self._name = module.debug.node(function.info).get("name", "").partition("<")[0]

    def text(self, limits: CompileLimits) -> str:
        function = self._function
        if not function.is_users and function.symbol.startswith(_OWN_NAMESPACES):
            return f"{function.header}\n{function.body}}}"
        if function.is_users:
            for argument in self._scopes.template_arguments():
                number = self._tables.constants.setdefault(argument["value"], len(self._tables.constants))
                self._watch(f"@npuviz.{number}", argument)
        lines = function.body.split("\n")
        for line in scalar_work.counting(lines) if function.is_users else lines:
            limits.check_time()
            self._rewrite(line)
        if function.is_users:
            start = self._site_of(function.info, self._debug.node(function.info).get("line", "0"))
            tiles, scalars = self._variables, self._scopes.slots
            self._out[:0] = [
                f"  %npuviz.frame = alloca [{3 + 3 * tiles + scalars} x i64]",
                f"  call void @npuviz_enter(ptr %npuviz.frame, i64 {start}, i64 {tiles}, i64 {scalars})",
            ]
        return "\n".join([function.header, *self._out, "}"])

    def _rewrite(self, line: str) -> None:
        match = _OPCODE.match(line)
        if not match:
            if not line.startswith(" "):
                self._place = -1
                self._labels.add(f"%{line.partition(':')[0]}")
            elif self._function.is_users and (declaration := DECLARATION.search(line)):
                self._declare(*declaration.groups())
            self._out.append(line)
            return
        result, opcode = match.groups()
        if self._function.is_users and opcode in _NOTABLE and (location := _LOCATION.search(line)):
            self._note_site(location[1])
        if opcode == "alloca":
            self._own.add(result)
        elif opcode == "getelementptr" and (base := _ELEMENT_BASE.search(line)) and base[1] in self._own:
            self._own.add(result)
            if base[1] in self._watched:
                self._watched.add(result)
        elif opcode == "load" and (load := _LOAD.fullmatch(line) or _LOAD.fullmatch(line + " ")):
            if " atomic " in load[1]:
                pointer = self._atomic("load", load[3], load[2])
            else:
                pointer = self._through("load", load[3], load[2])
            line = f"{load[1]}{load[2]}, ptr {pointer}{load[4]}"
        elif opcode == "store" and (store := _STORE.fullmatch(line)):
            if " atomic " in store[1]:
                pointer = self._atomic("store", store[4], store[2], store[2] + store[3])
            else:
                pointer = self._through("store", store[4], store[2])
            line = f"{store[1]}{store[2]}{store[3]}, ptr {pointer}{store[5]}"
        elif opcode in _ATOMICS and (atomic := _ATOMIC.fullmatch(line)):
            pointer, *operands = split_list(atomic[3])
            pointer = self._atomic(atomic[2] or opcode, pointer, operands[0].split()[0], *reversed(operands))
            line = f"{atomic[1]}ptr {pointer}, {', '.join(operands)}{atomic[4]}"
        elif opcode == "call" and (call := _MEMORY_CALL.match(line)):
            line = self._memory_call(call[2], call[3])
        elif opcode == "call" and "@_ZN7AscendC" in line:
            line = _SMALL_REFERENCE.sub(self._readable, line)
        elif opcode == "br" and not self._labels.isdisjoint(_LABEL.findall(line)):
            self._out.append("  call void @npuviz_look_up()")
        elif opcode == "ret" and self._function.is_users:
            self._out.append("  call void @npuviz_leave(ptr %npuviz.frame)")
        self._out.append(line)

    def _site_of(self, scope: str, line: str) -> int:
        frame = Frame(self._debug.file(scope), int(line), self._name)
        return self._tables.sites.setdefault(frame, len(self._tables.sites))

    def _note_site(self, location_ref: str) -> None:
        location = self._debug.node(location_ref)
        if (line := location.get("line", "0")) == "0":
            return
        block = location["scope"]
        for static in list(self._statics):
            if int(static[1].get("line", 0)) <= int(line) and self._scopes.encloses(static[1]["scope"], block):
                self._statics.remove(static)
                self._watch(*static)
        place = self._scopes.last_in(block) << 32 | self._site_of(block, line)
        if place != self._place:
            self._place = place
            self._out.append(f"  store i64 {place}, ptr %npuviz.frame")

    def _watch(self, pointer: str, variable: Node, expression: str = "") -> None:
        if (slot := self._scopes.add(variable, expression)) is None:
            return
        is_fresh = pointer.startswith("%") and "arg" not in variable and "deref" not in expression
        unset_bytes = 0
        if is_fresh:
            self._watched.add(pointer)
            # A name of a structured binding lies at an offset, and comes after those that lie before it.
            unset_bytes = int(expression.partition(", ")[2] or 0) + self._debug.size_bytes(variable["type"])
        self._out.append(f"  call void @npuviz_scalar(ptr %npuviz.frame, i64 {slot}, ptr {pointer}, i64 {unset_bytes})")

    def _declare(self, pointer: str, variable_ref: str, expression: str) -> None:
        variable = self._debug.node(variable_ref)
        self._watch(pointer, variable, expression)
        if expression or "name" not in variable or not (tiles := self._debug.tiles_in(variable["type"])):
            return
        size_bytes, number = self._debug.size_bytes(variable["type"]), len(self._tables.variables)
        declared = f"{self._debug.file(variable_ref)}:{variable.get('line', 0)}"
        self._tables.variables.append((declared, {offset: variable["name"] + path for offset, path in tiles}))
        arguments = f"ptr %npuviz.frame, i64 {self._variables}, ptr {pointer}, i64 {size_bytes}, i64 {number}"
        self._out.append(f"  call void @npuviz_variable({arguments})")
        self._variables += 1

    def _through(self, verb: str, pointer: str, value_type: str) -> str:
        """Give the pointer to use in place of one that may lead to global memory or UB."""
        size = _size_of(value_type)
        if pointer in self._own:
            if verb == "store" and pointer in self._watched:
                self._out.append(f"  call void @npuviz_wrote(ptr {pointer}, i64 {size})")
            return pointer
        name = f"%npuviz.{len(self._out)}"
        self._out.append(f"  {name} = call ptr @npuviz_{verb}(ptr {pointer}, i64 {size})")
        return name

    def _atomic(self, operation: str, pointer: str, value_type: str, *operands: str) -> str:
        """Give the pointer to do an atomic operation on. See runtime/atomics.cpp."""
        for number, operand in enumerate(operands):
            self._out.append(f"  store {operand}, ptr getelementptr (i128, ptr @npuviz_atomic_operands, i32 {number})")
        name, letters = f"%npuviz.{len(self._out)}", int.from_bytes(operation.encode()[:8], "little")
        self._out.append(
            f"  {name} = call ptr @npuviz_atomic(ptr {pointer}, i64 {_size_of(value_type)}, i64 {letters})"
        )
        return name

    def _readable(self, argument: re.Match[str]) -> str:
        """Give a call of Ascend C's a copy of a number in global memory, which it could not read by reference."""
        attributes, size_bytes, pointer = argument.groups()
        if pointer in self._own:
            return argument[0]
        name = f"%npuviz.{len(self._out)}"
        self._out.append(f"  {name} = call ptr @npuviz_readable(ptr {pointer}, i64 {size_bytes})")
        return f"{attributes} {name}"

    def _memory_call(self, which: str, arguments: str) -> str:
        name = f"%npuviz.{len(self._out)}"
        if which != "set":
            return f"  {name} = call ptr @memmove({arguments})"
        target, value, size = re.fullmatch(r"(.*), i8 (\S+), (i64 .*)", arguments).groups()  # type: ignore[union-attr]
        self._out.append(f"  {name}.byte = zext i8 {value} to i32")
        return f"  {name} = call ptr @memset({target}, i32 {name}.byte, {size})"
