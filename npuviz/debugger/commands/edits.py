"""Commands that run the kernel again from edited or repaired text, and that write that text to its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from npuviz.checks.repairing import repaired
from npuviz.debugger.carry_over import carried_over
from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import CheckedRecord, Focus, Proof
from npuviz.debugger.views import findings, origin
from npuviz.util import source_files
from npuviz.util.errors import ArgumentError, SourceError, UnsupportedError
from npuviz.util.paths import short_name


def _ran_again(focus: Focus, sources: Mapping[str, str]) -> Focus:
    if focus.record.relaunch is None or focus.files_read is None:
        raise UnsupportedError("this run cannot be launched again, as it was not built from source here")
    return carried_over(focus, CheckedRecord(focus.record.relaunch.edited(sources)))


def _saved(focus: Focus) -> Focus:
    edited, files_read = origin.unsaved(focus), focus.files_read or {}
    for file in edited:
        if reason := origin.why_not_saved(file):
            raise SourceError(f"nothing was written: {reason}")
    source_files.rewrite(files_read, edited)
    return replace(focus, files_read={**files_read, **edited})


@dataclass(frozen=True)
class RunEdited(Command):
    """Launch the edited kernel with the same arguments. Files are written only if it builds and runs."""

    edits: Sequence[Sequence[str]]  # for each file: its path, the text that the edit began with, and the new text
    saves: bool = False
    needs_notebook = True

    def after(self, focus: Focus) -> Focus:
        sources = focus.record.launch.sources
        for file, base, _ in self.edits:
            if sources.get(file) != base:
                raise ArgumentError(
                    f"the run's {short_name(file)} has changed since this edit began; "
                    "copy what you need of the edit, and discard it"
                )
        there = _ran_again(focus, {file: text for file, base, text in self.edits if text != base})
        return _saved(there) if self.saves else there


@dataclass(frozen=True)
class SaveEdits(Command):
    needs_notebook = True

    def after(self, focus: Focus) -> Focus:
        return _saved(focus)


@dataclass(frozen=True)
class RunFromDisk(Command):
    """Launch the kernel as its files are now. Edits that are not saved are dropped."""

    needs_notebook = True

    def after(self, focus: Focus) -> Focus:
        read = {file: source_files.present_text(file) for file in origin.changed(focus)}
        files_read = {**(focus.files_read or {}), **read}
        there = _ran_again(focus, {file: files_read[file] for file in (*origin.unsaved(focus), *read)})
        return replace(there, files_read={**(there.files_read or {}), **read})


@dataclass(frozen=True)
class FindRepair(Command):
    """The Fix button. It is for all of the run's faults, since one edit often cures several."""

    needs_notebook = True

    def after(self, focus: Focus) -> Focus:
        if not findings.can_fix(focus):
            raise UnsupportedError("no repair is offered for this run")
        if (proof := focus.repair) is None:
            found = repaired(focus.record, focus.findings)
            run = None if found.record is focus.record else CheckedRecord(found.record, found.findings)
            proof = Proof(found.verdict, found.texts, run)
        return replace(focus, repair=proof, tab="repair")


@dataclass(frozen=True)
class OpenRepair(Command):
    needs_notebook = True

    def after(self, focus: Focus) -> Focus:
        return carried_over(focus, focus.repair.run) if focus.repair and focus.repair.run else focus
