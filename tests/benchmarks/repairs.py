"""Every mutant of every kernel in `support/mutants.py`, repaired."""

import tempfile
import time
from pathlib import Path

from support import mutants

from benchmarks.measuring import fastest


def _unseen(mutant):
    """No build of it may come from the cache."""
    return mutant._replace(source=f"{mutant.source}\n// {time.time_ns()}\n")


def _row(name, folder):
    subject = mutants.SUBJECTS[name]
    original = mutants.Mutant("", subject.path.read_text())
    (edit_seconds,) = fastest(lambda: mutants.launch(subject, _unseen(original).source, folder).findings, rounds=3)
    tried = {
        mutant.name: mutants.repaired(name, _unseen(mutant), folder) for mutant in mutants.mutants(original.source)
    }
    verdicts = {label: verdict for label, verdict in tried.items() if verdict}
    missed = [label for label, verdict in verdicts.items() if verdict.trouble or verdict.slowdown > 1.05]
    single = sum(sum(item.severity != "note" for item in verdict.run.findings) == 1 for verdict in verdicts.values())
    bare = mutants.repaired(name, mutants.without_sync(original.source), folder)
    cells = [
        f"`{name}`",
        len(verdicts),
        f"{len(verdicts) - len(missed)}" + f", **missed** {', '.join(missed)}" * bool(missed),
        single,
        f"{max(verdict.slowdown for verdict in verdicts.values()):.3f}x",
        f"{max(verdict.seconds for verdict in verdicts.values()) / edit_seconds:.1f}x",
        "**missed**" if bare.trouble else f"{bare.slowdown:.3f}x" + ", **missed**" * (bare.slowdown > 1.15),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def lines():
    yield "| Kernel | Mutants with an error | Repaired | One finding | Slowest result | Longest repair | No sync |"
    yield "|---" * 7 + "|"
    with tempfile.TemporaryDirectory() as folder:
        for name in mutants.SUBJECTS:
            yield _row(name, Path(folder))
