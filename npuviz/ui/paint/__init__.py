"""The JavaScript and the styles that paint a frame, the same on every screen."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import controls
from npuviz.debugger.views.pipes import Data
from npuviz.ui.paint import figures

FOLDER = Path(__file__).parent
_BOARD = """dom memo bridge shades banner sentence search editor source_bar source_marks source variables cards flows
lens heat cursor timeline tiling findings chip lifetimes why compare stops tables repair tabs keys grips fill
liveness board""".split()


def script(names: Iterable[str], folder: Path = FOLDER) -> str:
    """Join modules into one, because anywidget takes a single file."""
    text = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in names)
    return re.sub(r"^import .*?;\n|^export (?!default)", "", text, flags=re.MULTILINE | re.DOTALL)


BOARD_SCRIPT = script(_BOARD)
BOARD_STYLE = "\n".join(path.read_text("utf-8") for path in sorted(FOLDER.glob("*.css")))


def setup(focus: Focus, panes: Sequence[str]) -> Data:
    """Give all that board.js needs before the first frame."""
    return controls.setup(focus, panes) | {
        "timeline": figures.timeline() if "timeline" in panes else None,
        "heat": figures.heat_map() if "memory" in panes else None,
    }
