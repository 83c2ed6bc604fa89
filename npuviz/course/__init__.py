"""Puzzles that grade themselves, and playgrounds. docs/teaching.md shows how to write your own."""

from npuviz.course import conditions, puzzles
from npuviz.course.playgrounds import flag_playground, playground, show
from npuviz.course.puzzle import Puzzle
from npuviz.course.verdict import Verdict
from npuviz.course.wording import set_language

__all__ = ["Puzzle", "Verdict", "conditions", "flag_playground", "playground", "puzzles", "set_language", "show"]
