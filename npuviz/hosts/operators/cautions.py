"""What an operator's host code gets wrong without stopping the launch. Each becomes a `host` warning."""

from collections.abc import Iterator

from npuviz.hosts.operators.definition import Definition
from npuviz.hosts.operators.tiling import Tiling
from npuviz.isa.base import Problem
from npuviz.record.launch import Caution
from npuviz.util.phrases import listed


def caution(message: str, help: str, workspace: str = "") -> Caution:
    return Caution(Problem("host", message, help, "warning"), workspace)


def of_chip(definition: Definition) -> Iterator[Caution]:
    if not definition.is_for_our_chips:
        yield caution(
            f"{definition.name} is for {listed(definition.chips)}, and npuviz runs it as on A2 or A3, "
            "whose cores, buffers and instructions differ",
            'if it is meant for A2 too, add `AddConfig("ascend910b")` to its OpDef',
        )


def of_workspace(tiled: Tiling, name: str) -> Iterator[Caution]:
    if not tiled.has_system_workspace:
        yield caution(
            f"the tiling function asks for a workspace of {tiled.workspace_bytes:,} bytes, and the kernel uses it",
            "on a device the kernel's part starts after 16 MiB for the system, so add `GetLibApiWorkSpaceSize()`",
            name,
        )
