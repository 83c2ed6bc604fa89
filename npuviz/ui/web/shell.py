"""The HTML around the board."""

import base64
import hashlib
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from npuviz.debugger.views import findings
from npuviz.debugger.views.pipes import Data
from npuviz.query import printed
from npuviz.query.focus import Focus
from npuviz.ui.jupyter import figures
from npuviz.ui.jupyter.board import Board, script
from npuviz.util.phrases import counted

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("toolbar", "reel", "points", "player", "remote", "main")


@cache
def _script() -> str:
    # A block keeps the page's names apart from the board's.
    board = Board._esm.replace("\nexport default", "\nconst boardModule =")
    return f"{board}\n{{\n{script([str(_STATIC / name) for name in _SCRIPTS])}}}"


def page(focus: Focus, reel: bytes | None) -> bytes:
    """Give a page that plays a reel; or with none, one that asks the server it came from."""
    launch = focus.record.launch
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    text = Template((_STATIC / "page.html").read_text("utf-8")).substitute(
        title=escape(launch.name),
        script=_script(),
        digest=digest,
        connects="'none'" if reel else "'self'",
        style=Board._css + (_STATIC / "page.css").read_text("utf-8"),
        bokeh=base64.b64encode(figures.bokehjs()).decode(),
        reel=base64.b64encode(reel or b"").decode(),
    )
    return text.encode(errors="replace")


def heading(focus: Focus) -> Data:
    """Give what the page says of the whole run."""
    record, launch = focus.record, focus.record.launch
    cores = counted(len(launch.cores), f"{launch.core_type} core")
    steps = counted(record.steps, "step") + ", stopped early" * record.cut_short
    return {
        "name": launch.name,
        "about": f"{cores} of {launch.target.chip or launch.target.name}, {steps}",
        "printed": printed.text(record),
        "verdict": next(iter(findings.tally(focus)), ""),
        "is_fault": any(finding.severity == "error" for finding in focus.findings),
    }
