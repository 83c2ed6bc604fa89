"""Finds the calls that compile here, but that the vendor's headers reject."""

import re
from collections.abc import Callable

from npuviz.frontends.cpp import static_calls, text
from npuviz.frontends.cpp.ir import Module
from npuviz.isa.base import Problem, Remark
from npuviz.targets import Target
from npuviz.targets.families import names_where
from npuviz.targets.static_rules.calls import StaticCall
from npuviz.targets.static_rules.terms import Breach, first_breach

# Compiles the same entry with each file's text changed by a function. Gives None if that does not compile.
Probe = Callable[[Callable[[str], str]], Module | None]

_CONDITION = re.compile(r"(#\s*)?\b(?:if|switch)\s*\((?![^;(){}]*(?:\w[\s*&>]+\w+\s*(?:=(?!=)|\{)|;))")
_RETURN = re.compile(r"\b(?=(?:return|break|continue)\s*;)")
_HELP = "every call that is instantiated must compile, whether or not it runs; `if constexpr` leaves one out"


def rejected_calls(module: Module, target: Target, probe: Probe, *, is_auto: bool) -> list[Remark]:
    """The compiler leaves out a branch whose condition is constant, but keeps the instructions that it instantiated."""
    if not target.instructions.static_rules:
        return []  # we know nothing of this chip's headers
    remarks, elsewhere = _search(module, target, is_auto)
    unfolded = probe(_without_constant_branches) if elsewhere else None
    return _search(unfolded, target, is_auto)[0] if unfolded else remarks


def _search(module: Module, target: Target, is_auto: bool) -> tuple[list[Remark], bool]:
    """Give the faults that the entry reaches, and say whether the module has others."""
    reader = static_calls.Reader(module)
    symbols = (symbol for symbol in module.functions if static_calls.is_template_of_ours(module, symbol))
    faulty = {symbol for symbol in symbols if _breach(reader.call(symbol), target, is_auto)}
    if not faulty or module.entry is None:
        return [], False
    by_line: dict[tuple[str, int], Remark] = {}
    for symbol, site in static_calls.sites(module, module.entry):
        if symbol in faulty and site.stack and site.stack[0][:2] not in by_line:
            call = reader.call(symbol, site)
            if breach := _breach(call, target, is_auto):
                message = f"`{call.op}` {breach.message}, so the vendor's compiler rejects it for {target.name}"
                problem = Problem("invalid-instruction", message, breach.help or _HELP)
                by_line[site.stack[0][:2]] = Remark(problem, site.stack)
    return list(by_line.values()), not faulty <= module.reachable(module.entry)


def _breach(call: StaticCall, target: Target, is_auto: bool) -> Breach | None:
    if not target.has(call.op):
        others = names_where(lambda chip: chip.has(call.op))
        help = f'if the kernel is written for that chip, pass `arch="{others[0]}"`'
        return Breach(f"exists only on {' and '.join(others)}", help)
    return first_breach(target.instructions.static_rules, call._replace(is_auto=is_auto))


def _without_constant_branches(source: str) -> str:
    code = text.code_only(source)
    insertions = [(match.end(), "::npuviz::unknown(), ") for match in _CONDITION.finditer(code) if not match[1]]
    insertions += [(match.start(), "if (!::npuviz::unknown()) {} else ") for match in _RETURN.finditer(code)]
    return text.with_insertions(source, insertions)
