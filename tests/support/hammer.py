"""Asks a run every question, through every pane. Nothing but a clear refusal may be raised."""

import json
from contextlib import suppress

import npuviz
from npuviz.debugger import commands
from npuviz.debugger.frames import PIECES
from npuviz.query.tiles import TileIndex


def hammer(run, rng):
    debugger, record = run._debugger, run._record

    def act(name, *arguments):
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            debugger.apply(commands.parse(name, arguments))

    def draw(*pieces):
        for name in pieces:
            json.dumps(debugger.frame()[name], allow_nan=False)

    for position in {0, int(rng.integers(record.steps + 1)), record.steps}:
        run.seek(position)
        run.core = int(rng.integers(len(record.launch.cores)))
        for subject in ("", *debugger.frame()["choices"]["subjects"]):
            act("ShowValuesOf", subject)
            for lens in (("ShowChanges", True), ("ShowAsStored", True), ("ReadAs", "double")):
                act(*lens)
                act("TracePoint", 0, 0)
                act("WatchTraced")
                draw("tile", "chain")
        draw(*PIECES)
        for until in ("breakpoint", "wait", "finding", "nan"):
            act("RunUntil", until, int(rng.choice([-1, 1])))
        for point in run.breakpoints:
            point.remove()
    for memory in debugger.frame()["choices"]["subjects"][len(record.launch.arrays) :]:
        assert (run.memory_map(memory).end >= run.memory_map(memory).start).all()
    for name, _ in list(TileIndex(record, run.core).variables)[:4]:
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            assert run.history(name).ndim == 3 and run.tile(name, order="memory").ndim == 1 and run.changes is not None
    for array in record.launch.arrays:
        with suppress(npuviz.ArgumentError, npuviz.UnsupportedError):
            assert array.name in run.compare({array.name: 1})._repr_html_()
            draw("comparison", "cards", "tile")
