"""The moves that a recorded page looks up, against the debugger's own and against the timeline."""

from dataclasses import replace

import numpy as np
from support.debugged import add, steps_where

from npuviz.debugger import commands
from npuviz.ui.web.moves import Moves, outcome


def test_a_whole_page_leads_where_the_debugger_does():
    x = np.arange(12 * 64).astype("float16")
    x[[70, 400, 700]] = np.nan, np.inf, np.nan
    run = add("python", x, np.ones_like(x))
    focus, end = run._focus, run.timeline.sizes["step"]
    places = {(core, position) for core in range(3) for position in (0, end)}
    places |= {(int(core), step + 1) for step, core in enumerate(run.timeline.core.values)}
    moves = Moves(focus, places, is_whole=True)
    for core, position in sorted(places)[::3]:
        here = focus.at(position, core)
        for pipe, table in moves.by_pipe(here).items():
            for spelled, recorded in (table | ({} if pipe else moves.others(here))).items():
                name, *words = spelled.split()
                command = commands.parse(name, [word if word.isalpha() else int(word) for word in words])
                assert recorded == outcome(command.after(replace(here, pipe=pipe or None))), (core, position, spelled)


def test_a_move_goes_on_to_the_next_step_that_a_page_holds():
    run = add("python")
    steps, end = steps_where(run, core=1), run.timeline.sizes["step"]
    moves = Moves(run._focus, {(1, 0), (1, end), *((1, step + 1) for step in steps[10:20])}, is_whole=False)
    forwards = moves.by_pipe(run._focus.at(0, 1))[""]["Step 1"]
    assert forwards["position"] == steps[10] + 1
    assert forwards["notice"] == "Skipped 10 instructions that this page does not hold"
    assert moves.by_pipe(run._focus.at(end, 1))[""]["Step -1"]["position"] == steps[19] + 1
    assert moves.others(run._focus.at(steps[19] + 1, 1))["RunUntil wait 1"]["notice"].endswith("in this page")
