"""The HTML around the board."""

import base64
import hashlib
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from npuviz.ui import paint
from npuviz.ui.paint import figures

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = ("toolbar", "recording", "breakpoints", "player", "remote", "main")


@cache
def _script() -> str:
    # A block keeps the page's names apart from the board's.
    board = paint.BOARD_SCRIPT.replace("\nexport default", "\nconst boardModule =")
    launches = paint.script(["launches"]).replace("\nexport default", "\nconst launchesModule =")
    return f"{board}\n{{\n{launches}\n{paint.script(_SCRIPTS, _STATIC)}}}"


def page(title: str, recording: bytes | None) -> bytes:
    """Give a page that plays a recording; or with none, one that asks the server it came from."""
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    text = Template((_STATIC / "page.html").read_text("utf-8")).substitute(
        title=escape(title),
        script=_script(),
        digest=digest,
        connects="'none'" if recording else "'self'",
        style=paint.BOARD_STYLE + (_STATIC / "page.css").read_text("utf-8"),
        bokeh=base64.b64encode(figures.bokehjs()).decode(),
        recording=base64.b64encode(recording or b"").decode(),
    )
    return text.encode(errors="replace")
