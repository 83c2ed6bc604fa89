"""`load_operator`, and what it gives."""

import os
from collections.abc import Iterable, Mapping
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from npuviz import targets
from npuviz.api.kernel import Kernel
from npuviz.api.run import Run
from npuviz.util.errors import ArgumentError, UnsupportedError
from npuviz.util.numbers import positive_number

if TYPE_CHECKING:
    from npuviz.hosts.operators.definition import Definition
    from npuviz.hosts.operators.launcher import Launcher


class Operator:
    """An operator that is ready to launch. It comes from `npuviz.load_operator`."""

    def __init__(self, launcher: "Launcher") -> None:
        self._launcher = launcher

    def __repr__(self) -> str:
        definition = self._launcher.definition
        outputs = ", ".join(operand.name for operand in definition.outputs) or "nothing"
        names = ", ".join(attribute.name for attribute in definition.attributes)
        return f"<npuviz.Operator {definition} -> {outputs}{f'; attrs: {names}' if names else ''}>"

    def __call__(self, *_: object, **__: object) -> None:
        raise ArgumentError("an operator is launched, not called: use its `.launch(...)`")

    def launch(
        self,
        *inputs: object,
        args: Mapping[str, object] | None = None,
        attrs: Mapping[str, object] | None = None,
        outputs: Mapping[str, object] | None = None,
        **options: Any,
    ) -> Run:
        """Run the project's inference and tiling function, and then its kernel as they say.

        Args:
            inputs: in the OpDef's order, as for `Kernel.launch`. An optional one may be None, and a dynamic one is a
                list. Plain numbers take the type that the OpDef asks for.
            args: the same, by name.
            attrs: the attributes, by name. Those left out have their defaults.
            outputs: by name, a shape, or an array to start from, in place of what the project infers.
            options: those of `Kernel.launch`, but for `block_dim`, which the tiling function sets.
        """
        definition = self._launcher.definition
        if "block_dim" in options:
            raise ArgumentError("the tiling function sets block_dim; pass `blocks` to run only some of the blocks")
        for attribute in definition.attributes:
            if attribute.name in options and attribute.name not in signature(Kernel.launch).parameters:
                raise ArgumentError(f"`{attribute.name}` is an attribute: pass attrs={{{attribute.name!r}: ...}}")
        args, attrs, outputs = ({} if given is None else given for given in (args, attrs, outputs))
        return self._launcher.launch(inputs, args, attrs, outputs, options)


def definition_of(operator: Operator) -> "Definition":
    """For npuviz's own packages: an operator's OpDef, which users are not offered."""
    return operator._launcher.definition  # noqa: SLF001


def load_operator(
    folder: str | os.PathLike[str],
    name: str | None = None,
    *,
    arch: str | targets.Chip = "a2a3",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] | None = None,
    auto_sync: bool | None = None,
    max_host_seconds: float = 10.0,
) -> Operator:
    """Build an Ascend C operator project, as it is. Its host code runs on this machine, with your rights.

    Args:
        folder: the one that holds `op_host` and `op_kernel`.
        name: the operator, such as "AddCustom". It may be left out where the project has one.
        arch: "a2a3", a real chip such as "910B3", or an `npuviz.Chip`.
        defines: macros, as for `-D`, for the host code and the kernel alike.
        include_dirs: folders, as for `-I`.
        auto_sync: whether the compiler's automatic sync is on; if left out, as the project's CMake files say.
        max_host_seconds: give up on a tiling function, or any other host code, that runs this long.
    """
    from npuviz.frontends.cpp.build import ASCENDC_CHIP
    from npuviz.hosts.operators.launcher import Launcher, Settings  # loads wasmtime

    target = targets.by_name(arch)
    if ASCENDC_CHIP not in target.macros:
        raise UnsupportedError(f'npuviz runs Ascend C only for arch="a2a3", not for arch="{target.name}"')
    if not isinstance(name, str | None):
        raise ArgumentError(f"an operator's name must be a string, not {name!r:.40}")
    if not isinstance(auto_sync, bool | np.bool_ | None):
        raise ArgumentError(f"auto_sync must be True or False, not {auto_sync!r:.40}")
    positive_number("max_host_seconds", max_host_seconds, below=10**9)
    settings = Settings(target, {} if defines is None else defines, include_dirs or (), auto_sync, max_host_seconds)
    return Operator(Launcher.load(folder, name, settings))
