"""Chips as data: memories, pipes, core kinds, flag capacity, queue depths and costs."""

from npuviz.targets.ascend import A2A3, A5
from npuviz.targets.chip import CHIPS, Chip, by_name
from npuviz.targets.model import Core, Target

__all__ = ["A2A3", "A5", "ARCHS", "CHIPS", "Chip", "Core", "Target", "by_name"]

ARCHS = (A2A3.name, A5.name)
