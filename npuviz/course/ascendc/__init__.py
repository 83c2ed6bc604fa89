"""The puzzles of the Ascend C lessons. Their starters are in the notebooks, and their solutions beside those."""

from npuviz.course.ascendc.kernel_puzzles import queues, reduction, tails, two_buffers
from npuviz.course.ascendc.project_puzzles import matmul, tiling

__all__ = ["matmul", "queues", "reduction", "tails", "tiling", "two_buffers"]
