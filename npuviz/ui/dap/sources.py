"""A run's source files and lines, as an editor names them."""

import os

from npuviz.debugger.views.pipes import Data
from npuviz.record.launch import Launch
from npuviz.ui.dap.wire import field
from npuviz.util.errors import ArgumentError
from npuviz.util.paths import short_name
from npuviz.util.source_files import as_saved


class Sources:
    """The editor opens a file only if it is still what was launched. Otherwise it is sent the run's own copy."""

    def __init__(self, launch: Launch, first_line: int, first_column: int) -> None:
        self._texts = launch.sources
        self._references = {file: number for number, file in enumerate(launch.sources, 1)}
        self._paths = {file: file for file in launch.sources}  # as the editor spells them
        self._line_shift, self._first_column = first_line - 1, first_column

    def place(self, file: str, line: int) -> Data:
        if file not in self._texts:
            return {"line": 0, "column": 0}
        source: Data = {"name": short_name(file)}
        if as_saved(self._paths[file], self._texts[file]) is None:
            source |= {"sourceReference": self._references[file], "origin": "as it was launched"}
        else:
            source["path"] = os.path.abspath(self._paths[file])
        return {"source": source, "line": line + self._line_shift, "column": self._first_column}

    def line(self, editors_line: int) -> int:
        return editors_line - self._line_shift

    def text(self, reference: int) -> str:
        return self._texts[self._referred_to(reference)]

    def file(self, source: Data) -> str:
        """Give the run's name for a file. It may have been launched through a link, or on another machine."""
        if reference := field(source, "sourceReference", int, 0):
            return self._referred_to(reference)
        path = field(source, "path", str)
        real = os.path.realpath(path)
        same_place = [file for file in self._texts if os.path.realpath(file) == real]
        moved = [file for file in self._texts if short_name(file) == short_name(path) and not os.path.exists(file)]
        for file in same_place or moved:
            if as_saved(path, self._texts[file]) is not None:
                self._paths[file] = path
                return file
        trouble = "has changed since the launch; restart to use it" if same_place else "issues nothing in this run"
        raise ArgumentError(f"{short_name(path)} {trouble}")

    def _referred_to(self, reference: int) -> str:
        if not 1 <= reference <= len(self._texts):
            raise ArgumentError(f"there is no source {reference}")
        return list(self._texts)[reference - 1]
