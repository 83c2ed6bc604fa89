"""What lasts on a device from one launch to the next."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from npuviz.api.address_space import AddressSpace
from npuviz.api.launch_history import Again, LaunchHistory
from npuviz.api.run import Run, record_of
from npuviz.checks.precedents import Precedents
from npuviz.formats.summaries import FindingSummary
from npuviz.isa.base import USERS_ORIGINS
from npuviz.isa.dtypes import DType
from npuviz.record.launch import LeftFlag
from npuviz.targets import Target


@dataclass(eq=False)
class DeviceState:
    target: Target
    memory: AddressSpace = field(default_factory=AddressSpace)
    launches: LaunchHistory = field(default_factory=LaunchHistory)
    precedents: Precedents = field(default_factory=Precedents)
    flags_left: tuple[LeftFlag, ...] = ()
    host_findings: list[FindingSummary] = field(default_factory=list)

    def note_launch(self, run: Run, again: Again | None) -> None:
        record = record_of(run)
        launch, number = record.launch, len(self.launches)
        waited = {flag for form in record.rows.templates for flag in form.waits}
        left = {(item.kind, item.flag): item for item in self.flags_left if item.flag not in waited}
        if not record.unfinished_cores and record.steps == len(record.instructions):  # else the device would be reset
            for core, flag, setters in record.untaken_sets:
                if record.instructions[setters[-1]].origin in USERS_ORIGINS:
                    kind = launch.cores[core].kind
                    left[kind, flag] = LeftFlag(kind, flag, f"launch {number} (`{launch.name}`)")
        self.flags_left = tuple(left.values())
        self.launches.add(run, again)


class DevicePointer(NamedTuple):
    """An argument that lies in a device's memory. One from a host program is only an address."""

    device: DeviceState
    address: int
    dtype: DType | None = None
    shape: tuple[int, ...] | None = None
    dims: tuple[Hashable, ...] | None = None
    coords: Mapping[Hashable, Any] | None = None
