"""Fits edits to the kernel's source. Where changing whole lines would not do what the help says, it gives none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from npuviz.isa.base import Frame, Stack
from npuviz.record.edits import Edit
from npuviz.record.language import Language, Lines, PlainLines
from npuviz.record.launch import Launch


class _File:
    def __init__(self, language: Language, source: str) -> None:
        outline = language.outline(source)
        self.text = source.split("\n")
        self.loops = sorted(outline.loops)
        self.plain = {line: item for item in outline.plain for line in range(item.lines.first, item.lines.last + 1)}

    def indent(self, lines: Lines) -> str:
        line = self.text[lines.first - 1]
        return line.removesuffix(line.lstrip())


_outlined = lru_cache(maxsize=8)(_File)  # a kernel is launched again and again


class Placement:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._files: dict[str, _File] = {}

    def _file(self, name: str) -> _File:
        if name not in self._files:
            self._files[name] = _outlined(self._launch.language, self._launch.sources.get(name, ""))
        return self._files[name]

    def at_statement(self, edit: Edit) -> tuple[Edit, ...]:
        """Fit an edit to the one statement on its line, which may run over several."""
        plain = self._file(edit.file).plain.get(edit.line)
        return self.at_lines(edit, edit.file, plain.lines) if plain and plain.statements == 1 else ()

    def at_lines(self, edit: Edit, file: str, lines: Lines) -> tuple[Edit, ...]:
        """Make an edit before, after or in place of all these lines."""
        line = lines.last if edit.action == "insert_after" else lines.first
        moved = replace(edit, file=file, line=line, indent=self._file(file).indent(lines))
        rest = range(lines.first + 1, lines.last + 1) if edit.action == "replace" else ()
        return moved, *(Edit(file, number, "delete") for number in rest)

    def loops_around(self, stack: Stack) -> list[tuple[str, Lines]]:
        """Give the file and lines of each loop that a call is made from, outermost first."""
        return [
            (frame.file, loop)
            for frame in reversed(stack)
            for loop in self._file(frame.file).loops
            if loop.first <= frame.line <= loop.last
        ]

    def deleting(self, calls: Mapping[Frame, int]) -> tuple[Edit, ...]:
        """Delete so many calls at each place, if that takes whole lines and leaves no block wrongly empty."""
        counts: Counter[tuple[str, PlainLines]] = Counter()
        for frame, count in calls.items():
            if not (plain := self._file(frame.file).plain.get(frame.line)):
                return ()
            counts[frame.file, plain] += count
        if any(count != plain.statements for (_, plain), count in counts.items()) or _empties_a_block([*counts]):
            return ()
        lines = [(file, line) for file, plain in counts for line in range(plain.lines.first, plain.lines.last + 1)]
        return tuple(Edit(file, line, "delete") for file, line in sorted(lines))


def _empties_a_block(deleted: Sequence[tuple[str, PlainLines]]) -> bool:
    """Say whether it may: some block would lose both its first statement and its last."""
    starts = {(file, plain.block) for file, plain in deleted if plain.block and plain.lines.first == plain.block.first}
    ends = {(file, plain.block) for file, plain in deleted if plain.block and plain.lines.last == plain.block.last}
    return not starts.isdisjoint(ends)
