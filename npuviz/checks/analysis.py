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
        self.polls: dict[Frame, polling.Poll] = {}
        tried: set[Frame] = set()
        while suspect := next(
            (item for item in polling.suspects(record, self.footprints, self.conflicts) if item[0] not in tried),
            None,
        ):
            frame, write, read = suspect
            tried.add(frame)
            if poll := polling.as_poll(record, self.footprints, write, read):
                self.polls[frame] = poll
                self._relate(set(self.polls))

    def _relate(self, polling_lines: set[Frame]) -> None:
        footprints = self.footprints
        on_those_lines = np.array([not polling_lines.isdisjoint(s.stack[:1]) for s in self.programs.sources], bool)
        polls = on_those_lines[footprints.source] & footprints.is_global & (footprints.mode == READ)
        shares_buffers = bool((footprints.is_shared & ~footprints.is_global).any())
        self.order = Order(
            self.programs, self._clocks, polling.observed(self.record, footprints, polls), shares_buffers
        )
        self.conflicts = Conflicts(self.order, footprints, polls)
