"""A breakpoint's condition: a function of the run, or an expression in the kernel's variables."""

import ast
import builtins
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.visits import Line, depth_of
from npuviz.isa.dtypes import Array
from npuviz.query import stack
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError


def condition(focus: Focus, when: object, steps: Array, line: Line | None = None) -> Callable[[Focus, int], bool]:
    """Give a test to make at these steps. With a line, the variables of the functions that it calls are hidden."""
    if not isinstance(when, str) and not callable(when):
        raise ArgumentError(f'`when` must be a function of the run or an expression such as "i == 2", not {when!r}')
    holds = _expression(focus.record, when, steps, line) if isinstance(when, str) else lambda run, _: when(run)

    def test(focus: Focus, step: int) -> bool:
        there = focus.at_step(step)
        try:
            with focus.run_at(there) as run:
                return bool(holds(run, step))
        except Exception as error:
            where, cause = f"at step {step}, on core {there.core}", f"{type(error).__name__}: {error}"
            raise ArgumentError(f"the breakpoint's condition failed {where}: {cause}") from error

    return test


class _Members(dict[str | int, Any]):
    """A struct or an array, whose members come under dotted and indexed names."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def scope_at(record: Record, run: object, step: int, depth: int = 0) -> dict[Any, Any]:
    """Give the names that an expression can use, in the call at this depth or else in the innermost."""
    instruction, core = record.instructions[step], int(record.core[step])
    scope: dict[Any, Any] = {}
    for name, value in stack.visible(stack.stack(record, step)[-depth:]).items():
        *path, last = (int(part) if part.isdigit() else part for part in re.findall(r"\w+", name) or [name])
        holder: Any = scope
        for part in path:
            holder = holder.setdefault(part, _Members()) if isinstance(holder, dict) else None
        if isinstance(holder, dict):
            holder[last] = value
    ours = {"run": run, "np": np, "core": core, "step": step, "op": instruction.op, "pipe": instruction.pipe}
    return ours | scope


def _expression(record: Record, text: str, steps: Array, line: Line | None) -> Callable[[object, int], object]:
    def scope(run: object, step: int) -> dict[Any, Any]:
        return scope_at(record, run, step, depth_of(record.instructions[step].stack, line) if line else 0)

    try:
        code = compile(text.strip(), "<condition>", "eval")
    except (SyntaxError, ValueError) as error:
        raise ArgumentError(f"the condition {text!r} is not a Python expression: {error}") from None
    # A misspelt name would otherwise be out of scope everywhere, and the breakpoint would never stop.
    unknown, seen = _free_names(text), set[str]()
    forms, index = record.forms
    firsts = steps[np.unique(index[steps], return_index=True)[1]].tolist()
    samples = [
        *{forms[index[step]].stack: step for step in firsts}.values(),
        *steps[:: len(steps) // 64 + 1].tolist(),
    ]
    for step in samples:
        if unknown <= seen:
            break
        seen |= set(scope(None, step))
    if missing := sorted(unknown - seen) if samples else ():
        raise ArgumentError(f"the condition uses `{missing[0]}`, which is not among: {', '.join(sorted(seen))}")

    def holds(run: object, step: int) -> object:
        try:
            return eval(code, scope(run, step))
        except NameError:  # out of scope at this instruction
            return False

    return holds


def _free_names(text: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(text.strip(), mode="eval")))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return {node.id for node in names} - bound - set(vars(builtins))
