"""The places where a host wrapper launches a kernel, in its IR: which kernel each is, and what starts afresh there."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from npuviz.frontends.cpp import cores
from npuviz.frontends.cpp.ir import FUNCTION, SYMBOL, Function, Module

MAX_KERNELS = 1024  # `kernel_blocks` in runtime/runtime.hpp

_LAUNCH = re.compile(r"^(?=.* call [^@\n]*@_ZN6npuviz6LaunchC)", re.MULTILINE)  # of include/npuviz/entry.hpp
# Our headers keep a core's registers, such as its atomic mode, in variables of these namespaces.
_REGISTER = re.compile(r"^@_Z(N(?:6npuviz|3pto|7AscendC)\w+) = [\w ]*\bglobal (.+?), (?:comdat|align)", re.MULTILINE)
_SCALAR_STORE = re.compile(r"call ptr @npuviz_store\(")


class Launched(NamedTuple):
    """A kernel that a wrapper launches, as it is built for one kind of core."""

    symbol: str
    blocks: Sequence[Sequence[int]]  # those that it declares
    work: Sequence[str]  # which of "vector", "cube" and "cross_core" it can reach
    reads_subblock: bool
    stores_scalars: bool
    digest: str  # differs between two kinds of core if its code does


def _callees(module: Module, function: Function) -> Iterator[str]:
    """Give the kernel of each launch in a function; nothing for one through a pointer."""
    for after in _LAUNCH.split(function.body)[1:] if function.is_users else ():
        called = (module.functions.get(symbol) for symbol in re.findall(rf" call [^@%\n]*({SYMBOL})\(", after))
        yield next((callee.symbol for callee in called if callee and callee.is_kernel), "")


def kernels(module: Module, reachable: set[str], instrumented: str) -> list[Launched]:
    """List the kernels that these functions launch. Give none unless all are known."""
    functions = (function for symbol, function in module.functions.items() if symbol in reachable)
    symbols = sorted({symbol for function in functions for symbol in _callees(module, function)})
    if "" in symbols or len(symbols) > MAX_KERNELS:
        return []
    storing = {symbol for _, symbol, body in FUNCTION.findall(instrumented) if _SCALAR_STORE.search(body)}
    return [_described(module, symbol, storing) for symbol in symbols]


def _described(module: Module, symbol: str, storing: set[str]) -> Launched:
    reached = module.reachable(module.functions[symbol])
    own = [function for name, function in module.functions.items() if name in reached and function.is_users]
    code = sorted(re.sub(r"[!#]\d+", "", function.body) for function in own)
    # With tiles, `GetBlockIdx` counts too: the file is then built for a whole core, and it spans both vector cores.
    subblock_calls = ("get_subblockid", "get_subblockdim") if "@npuviz_tile_work" in reached else ("get_subblockid",)
    return Launched(
        symbol,
        cores.declared(module, reached),
        [work for work in ("vector", "cube", "cross_core") if f"@npuviz_{work}_work" in reached],
        any(call in name for name in reached for call in subblock_calls),
        any(function.symbol in storing or "st_dev" in function.body for function in own),
        hashlib.sha256("".join(code).encode()).hexdigest(),
    )


def marked(module: Module, instrumented: str, launched: Sequence[Launched]) -> str:
    """Before each launch, tell the runtime the number of its kernel, and put the registers back as they began."""
    numbers = {kernel.symbol: number for number, kernel in enumerate(launched)}

    def mark(function: re.Match[str]) -> str:
        callees = list(_callees(module, module.functions[function[2]]))
        calls = (f"  call void @npuviz.before_launch(i64 {numbers.get(callee, -1)})\n" for callee in callees)
        return _LAUNCH.sub(lambda _: next(calls), function[0]) if callees else function[0]

    # A variable that has a guard gets its first value from code, and is no register.
    resets = (
        f"  store {value}, ptr @_Z{name}\n"
        for name, value in _REGISTER.findall(instrumented)
        if f"@_ZGV{name} " not in instrumented
    )
    return (
        f"{FUNCTION.sub(mark, instrumented)}\n"
        "declare void @npuviz_choose_kernel(i64)\n"
        "define private void @npuviz.before_launch(i64 %kernel) {\n"
        f"{''.join(resets)}  call void @npuviz_choose_kernel(i64 %kernel)\n  ret void\n}}\n"
    )
