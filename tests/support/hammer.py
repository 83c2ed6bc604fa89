"""Asks a run every question, through every pane. Nothing but a clear refusal may be raised."""

import json
from contextlib import suppress

import npuviz
from npuviz.debugger.views import values
from npuviz.query.tiles import TileIndex
from npuviz.ui.jupyter import actions, board


def hammer(run, rng):
    focus, record = run._focus, run._record

    def act(action, value=None):
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            actions.act(focus, action, value)

    def draw(*panels):
        for panel in panels:
            for _, make in board._PIECES[panel].values():
                json.dumps(make(focus), allow_nan=False)

    for position in {0, int(rng.integers(record.steps + 1)), record.steps}:
        focus.go(position, int(rng.integers(len(record.launch.cores))))
        for subject in ("", *values.choices(focus)["subjects"]):
            act("subject", subject)
            for lens in ({"changes": True}, {"as_stored": True}, {"dtype": "double"}):
                act("lens", lens)
                act("value", [0, 0])
                act("watch answer")
                json.dumps(values.picture(focus), allow_nan=False)
                draw("why")
        draw(*board._PIECES)
        for until in ("breakpoint", "wait", "finding", "nan"):
            act("until", [until, int(rng.choice([-1, 1]))])
        focus.breakpoints.clear()
    for memory in values.choices(focus)["subjects"][len(record.launch.arrays) :]:
        assert (run.memory_map(memory).end >= run.memory_map(memory).start).all()
    for name, _ in list(TileIndex(record, focus.core).variables)[:4]:
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            assert run.history(name).ndim == 3 and run.tile(name, order="memory").ndim == 1 and run.changes is not None
    for array in record.launch.arrays:
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            assert array.name in run.compare({array.name: 1})._repr_html_()
            draw("compare", "memory")
