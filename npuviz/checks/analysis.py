"""What the checks of order share."""

import numpy as np

from npuviz.checks import polling
from npuviz.checks.clocks import Programs
from npuviz.checks.conflicts import Conflicts
from npuviz.checks.flag_pairs import FlagPairs
from npuviz.checks.footprints import READ, Footprints
from npuviz.checks.order import Order
from npuviz.isa.base import Frame
from npuviz.record.steps import Record


class Analysis:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.programs = Programs(record)
        self.footprints = Footprints(self.programs)
        self.flag_pairs = FlagPairs(self.programs)
        self._clocks = self.programs.clocks()
        self._relate(set())
        verdicts: dict[Frame, bool] = {}
        while suspect := next(
            (item for item in polling.suspects(record, self.footprints, self.conflicts) if item[0] not in verdicts),
            None,
        ):
            frame, write, read = suspect
            verdicts[frame] = polling.is_poll(record, self.footprints, write, read)
            if verdicts[frame]:
                self._relate({frame for frame, polls in verdicts.items() if polls})

    def _relate(self, polling_lines: set[Frame]) -> None:
        footprints = self.footprints
        on_those_lines = np.array([not polling_lines.isdisjoint(s.stack[:1]) for s in self.programs.sources], bool)
        polls = on_those_lines[footprints.source] & footprints.is_global & (footprints.mode == READ)
        shares_buffers = bool((footprints.is_shared & ~footprints.is_global).any())
        self.order = Order(
            self.programs, self._clocks, polling.observed(self.record, footprints, polls), shares_buffers
        )
        self.conflicts = Conflicts(self.order, footprints, polls)
