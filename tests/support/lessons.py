"""The lessons' starters and solutions, run as cells of a notebook."""

import nbformat

from npuviz.course import puzzles
from support import ROOT

# By number: each lesson's file and its puzzle.
LESSONS = {
    1: ("01-tiles", puzzles.tiles),
    2: ("02-addresses", puzzles.addresses),
    3: ("03-pipes", puzzles.pipes),
    4: ("04-deadlock", puzzles.deadlock),
    5: ("05-reusing-a-buffer", puzzles.reuse),
    6: ("06-ping-pong", puzzles.ping_pong),
    7: ("07-twenty-cores", puzzles.cores),
    8: ("08-reductions", puzzles.softmax),
    9: ("09-the-cube", puzzles.cube),
    10: ("10-bug-hunt", puzzles.bug_hunt),
    11: ("11-attention", puzzles.attention),
    12: ("12-your-own-kernel", puzzles.own_kernel),
}


def execute(shell, source):
    """Run a cell under a file name of its own, and display nothing."""
    if source.startswith("%%"):
        line, _, body = source.partition("\n")
        magic, _, options = line.removeprefix("%%").partition(" ")
        return shell.run_cell_magic(magic, options, body)
    return shell.ex(compile(source, shell.compile.cache(source), "exec"))


def code_cells(lesson):
    cells = nbformat.read(ROOT / f"notebooks/{LESSONS[lesson][0]}.ipynb", 4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


def starter(lesson):
    (source,) = [cell.source for cell in code_cells(lesson) if "starter" in cell.metadata.get("tags", ())]
    return source.partition("\npuzzles.")[0]


def solution(lesson, *edits):
    """Give the solution's text, with each (old, new) replaced."""
    (file,) = (ROOT / "notebooks/solutions").glob(f"{LESSONS[lesson][0]}.*")
    source = (starter(lesson).partition("\n")[0] + "\n" if file.suffix == ".cpp" else "") + file.read_text()
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new)
    return source


def attempt(shell, lesson, source):
    """Give the kernel that a cell defines, after the lesson's imports and helpers."""
    cells = code_cells(lesson)
    for cell in [cells[0], *(cell for cell in cells if cell.source.startswith("def hand_over"))]:
        execute(shell, cell.source)
    execute(shell, source)
    return shell.user_ns["attempt"]


def check(shell, lesson, source, **options):
    puzzle = LESSONS[lesson][1]
    return puzzle.check(attempt(shell, lesson, source), **{"answer": puzzle.answer, "seed": 0, **options})


def prose(notebook):
    cells = nbformat.read(ROOT / f"notebooks/{notebook}.ipynb", 4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
