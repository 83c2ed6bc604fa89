"""How the source of a run stands to its files: which have changed on disk, and which have edits that are not saved."""

import os
from pathlib import Path

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.util import source_files
from npuviz.util.paths import is_cell, short_name
from npuviz.util.phrases import listed

_PACKAGE = Path(__file__).resolve().parents[2]


def changed(focus: Focus) -> list[str]:
    return source_files.changed(focus.files_read or {})


def unsaved(focus: Focus) -> dict[str, str]:
    """Give the text of each file that was run as it is not on disk."""
    read = focus.files_read or {}
    return {file: text for file, text in focus.record.launch.sources.items() if read.get(file, text) != text}


def why_not_saved(file: str) -> str:
    """Give nothing for a file that edits can be written to."""
    if is_cell(file):
        return "this source is a notebook's cell, so copy the edits there"
    if not os.path.isfile(file):
        return f"there is no file {file}"
    if Path(file).resolve().is_relative_to(_PACKAGE):
        return f"`{short_name(file)}` is part of npuviz, so copy the edits to a file of your own"
    return ""


def _named(files: list[str]) -> str:
    return listed(f"`{short_name(file)}`" for file in files)


def _changed_note(files: list[str], drops_edits: bool) -> Data:
    text = (
        f"{_named(files)} {'has' if len(files) == 1 else 'have'} changed on disk, and this run is of the old text. "
        "Call `kernel.reload()` and launch again."
    )
    label = "Reload and run" + ", dropping the edits" * drops_edits
    return {"text": text, "action": {"label": label, "command": "RunFromDisk", "doing": "Building and running…"}}


def _unsaved_note(files: list[str]) -> Data:
    text = f"This run has edits to {_named(files)} that are not saved"
    if reason := next(filter(None, map(why_not_saved, files)), ""):
        return {"text": f"{text}: {reason}."}
    return {"text": f"{text}.", "action": {"label": "Save", "command": "SaveEdits", "doing": "Saving…"}}


def origin(focus: Focus) -> Data:
    """Give nothing for a run that cannot be launched again, such as a saved one."""
    if focus.files_read is None:
        return {}
    on_disk, edited = changed(focus), list(unsaved(focus))
    notes = [_changed_note(on_disk, bool(edited))] if on_disk else []
    notes += [_unsaved_note(edited)] if edited else []
    if focus.is_successor and not notes:
        notes.append(
            {"text": "This run is of the new text. Python's is not: call `kernel.reload()`, and launch again."}
        )
    files = [{"path": file, "why_not_saved": why_not_saved(file)} for file in focus.record.launch.sources]
    return {"notes": notes, "files": files}
