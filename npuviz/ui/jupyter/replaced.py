"""Tells when a notebook has put another run in the place of one that is on show."""

from collections.abc import Callable, Mapping

from npuviz.util.phrases import listed


class Replacement:
    """Follows the notebook's variables from cell to cell. `run` gives the `Run`, or None once nothing holds it."""

    def __init__(self, run: Callable[[], object]) -> None:
        self.reason = ""  # empty while the run is the current one
        self._run = run
        self._names: list[str] = []  # the first that it went by
        self._was_held = False

    def after_cell(self, variables: Mapping[str, object], cell_number: int | None) -> None:
        run = self._run()
        self._was_held |= run is not None
        if run is not None and not self._names:
            # IPython keeps recent results under names that start with an underscore.
            self._names = [name for name, value in variables.items() if value is run and not name.startswith("_")]
        if run is not None and (not self._names or any(variables.get(name) is run for name in self._names)):
            self.reason = ""
        elif self._names and not self.reason:
            names = listed(f"`{name}`" for name in self._names)
            self.reason = f"It was replaced when cell [{cell_number}] changed {names}."
        elif self._was_held and not self.reason:
            self.reason = "It was replaced, and no variable holds it any more."
