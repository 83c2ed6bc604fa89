"""Chips as data: memories, pipes, core kinds, flag capacity, queue depths, costs, instructions and rules."""

from npuviz.targets.chip import CHIPS, Chip, by_name
from npuviz.targets.families import FAMILIES
from npuviz.targets.families.a2a3 import TARGET as A2A3
from npuviz.targets.families.a5 import TARGET as A5
from npuviz.targets.instruction_set import Feature
from npuviz.targets.model import Core, Target

__all__ = ["A2A3", "A5", "CHIPS", "FAMILIES", "Chip", "Core", "Feature", "Target", "by_name"]
