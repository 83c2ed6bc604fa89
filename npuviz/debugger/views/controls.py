"""What surrounds the panes: the heading, the toolbar and the tabs."""

from collections.abc import Sequence

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import findings, palette, timeline
from npuviz.debugger.views.pipes import Data, busy_pipes, core_label
from npuviz.query import printed
from npuviz.util.phrases import counted

_MAX_LISTED_CORES = 256


def setup(focus: Focus, panes: Sequence[str]) -> Data:
    """Give what a screen needs to lay its panes out."""
    words = focus.record.launch.target.words
    return {
        "panels": list(panes),
        "pipes": palette.pipes(words),
        "global_memory": words.global_memory,
        "fault": palette.FAULT,
        "lanes": len(timeline.lanes(focus.record, focus.core)),
    }


def heading(focus: Focus) -> Data:
    """Give what is said of the whole run."""
    record, launch = focus.record, focus.record.launch
    cores = counted(len(launch.cores), f"{launch.core_type} core")
    steps = counted(record.steps, "step") + ", stopped early" * record.cut_short
    is_fault = any(finding.severity == "error" for finding in focus.findings)
    return {
        "name": launch.name,
        "about": f"{cores} of {launch.target.chip or launch.target.name}, {steps}",
        "printed": printed.text(record),
        "cores": len(launch.cores),
        "is_mixed": launch.core_type == "mix",
        "is_checked": launch.target.costs.basis in ("estimated", "random"),  # a measured profile is not
        "verdict": "! " * is_fault + next(iter(findings.tally(focus)), "0 errors"),
        "has_findings": bool(focus.findings),
        "is_fault": is_fault,
    }


def toolbar(focus: Focus) -> Data:
    """Of very many cores, only those around the one in focus are listed."""
    count = len(focus.record.launch.cores)
    first = max(0, min(focus.core - _MAX_LISTED_CORES // 2, count - _MAX_LISTED_CORES))
    return {
        "done": focus.done(),
        "total": len(focus.steps(focus.core)),
        "playing": focus.is_playing,
        "core": focus.core,
        "cores": [(core, core_label(focus, core)) for core in range(first, count)[:_MAX_LISTED_CORES]],
        "pipe": focus.pipe or "",
        "pipes": busy_pipes(focus, focus.core),
        "breakpoints": len(focus.breakpoints),
    }


def tabs(focus: Focus) -> Data:
    titles = {"pipes": "Pipes and cores", "map": "Memory over time", "why": "Why this value"}
    titles |= {"compare": "Wrong values"} if focus.mismatches else {}
    titles |= {"repair": "Repair"} if focus.repair else {}
    titles["stops"] = f"Breakpoints ({len(focus.breakpoints)})" if focus.breakpoints else "Breakpoints"
    titles |= {"tables": "Launch"} if focus.record.launch.tables else {}
    return {"titles": titles, "open": focus.tab, "notice": focus.notice}


def status(focus: Focus) -> Data:
    """While playing, a screen dwells on a step that moved data, and hurries past one that only touched a flag."""
    step = focus.last_step()
    dwells = step is None or bool(focus.record.instructions[step].accesses)
    return {"position": focus.position, "playing": focus.is_playing, "dwell": dwells}
