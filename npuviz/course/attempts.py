"""Launching what a student hands in: a kernel in any language, or an operator."""

from collections.abc import Mapping
from typing import Any

from npuviz.api.kernel import Kernel
from npuviz.api.outdated import OutdatedKernel
from npuviz.api.run import Run
from npuviz.course.wording import say
from npuviz.hosts.operators.operator import Operator, definition_of
from npuviz.util.errors import ArgumentError, CompileError

_MAX_STEPS = 100_000  # puzzles are tiny, so an endless loop can be stopped early
# Python names these in its error when a kernel's argument or tile is used as a NumPy array.
_NOT_ARRAYS = ("pointer", "'tile'", "'globaltensor'")


def admit(attempt: object) -> None:
    if isinstance(attempt, OutdatedKernel):
        text = "The cell that defines `{name}` did not compile, so there is nothing new to check. Mend it and run it."
        raise CompileError(say(text, name=attempt.variable))
    if not isinstance(attempt, Kernel | Operator):
        text = "`check` takes a kernel or an operator, not {type}. Is `@npuviz.kernel` missing?"
        raise ArgumentError(say(text, type=type(attempt).__name__))


def launch(attempt: Kernel | Operator, arguments: Mapping[str, Any], block_dim: int | None, **options: Any) -> Run:
    if isinstance(attempt, Kernel):
        return attempt.launch(args=arguments, block_dim=block_dim, max_steps=_MAX_STEPS, **options)
    definition, inputs = definition_of(attempt), dict(arguments)
    attrs = {item.name: inputs.pop(item.name) for item in definition.attributes if item.name in inputs}
    only_outputs = {item.name for item in definition.outputs} - {item.name for item in definition.inputs}
    outputs = {name: inputs.pop(name) for name in only_outputs if name in inputs}
    return attempt.launch(args=inputs, attrs=attrs, outputs=outputs, max_steps=_MAX_STEPS, **options)


def advice_on(error: CompileError) -> list[str]:
    """Explain it, if a Python kernel raised because it was written as NumPy would be."""
    cause = error.__cause__
    if isinstance(cause, TypeError | AttributeError) and any(word in str(cause).lower() for word in _NOT_ARRAYS):
        text = (
            "NumPy does not work inside a kernel. An argument such as `x` is only a pointer, which says where an "
            "array starts in global memory, and a tile is only a place on the core. Bring data into a tile with "
            "`TLOAD`, compute with instructions such as `TADD(total, a, b)`, and send the result back with `TSTORE`."
        )
        return [say(text)]
    return []
