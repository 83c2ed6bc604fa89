"""The requests about a run that has been launched. A thread is a core, and its id is the core's number plus 1."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from npuviz.debugger.commands import Command
from npuviz.debugger.commands.moves import Step, StepInto, StepOut, StepOver
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.focus import Focus
from npuviz.debugger.stops import BACKWARDS, FORWARDS, Halt
from npuviz.debugger.views.pipes import Data, core_label
from npuviz.ui.dap import values
from npuviz.ui.dap.inspection import Inspection
from npuviz.ui.dap.sources import Sources
from npuviz.ui.dap.stop_points import StopPoints
from npuviz.ui.dap.wire import field
from npuviz.util.errors import ArgumentError, Error

Handler = Callable[[Data], Data | None]  # from a request's arguments to its response's body
Announce = Callable[[str, Data], None]  # sends an event, after the response


class Session:
    """The run is over before the session begins, so it is always stopped somewhere."""

    def __init__(self, debugger: Debugger, sources: Sources, announce: Announce, stops_on_entry: bool) -> None:
        self._debugger, self._sources, self._announce = debugger, sources, announce
        self._stops_on_entry = stops_on_entry
        self._stop = debugger.focus  # the debugger may be showing another core, at the same position
        self._reason = ""  # of that stop
        self._points, self._inspection = StopPoints(sources), Inspection(sources)
        self._memory_read: set[tuple[str, int, int]] = set()
        self.handlers: dict[str, Handler] = {
            "setBreakpoints": lambda asked: self._points.on_lines(self._stop, asked),
            "setFunctionBreakpoints": lambda asked: self._points.on_instructions(self._stop, asked),
            "setDataBreakpoints": lambda asked: self._points.on_data(self._stop, asked),
            "setExceptionBreakpoints": self._points.on_findings,
            "dataBreakpointInfo": self._data_breakpoint_info,
            "configurationDone": self._begin,
            "continue": partial(self._resume, FORWARDS),
            "reverseContinue": partial(self._resume, BACKWARDS),
            "next": partial(self._step, StepOver(FORWARDS)),
            "stepIn": partial(self._step, StepInto(FORWARDS)),
            "stepOut": partial(self._step, StepOut(FORWARDS)),
            "stepBack": partial(self._step, StepOver(BACKWARDS)),
            "pause": lambda _: self._arrive(self._stop, {"reason": "pause"}),
            "threads": self._threads,
            "stackTrace": self._stack_trace,
            "scopes": lambda asked: {"scopes": self._inspection.scopes(field(asked, "frameId", int))},
            "variables": self._variables,
            "evaluate": self._evaluate,
            "readMemory": self._read_memory,
            "source": self._source,
            "exceptionInfo": self._exception_info,
            "npuviz/stepBackIn": partial(self._step, StepInto(BACKWARDS)),
            "npuviz/stepBackOut": partial(self._step, StepOut(BACKWARDS)),
            "npuviz/showThread": lambda asked: debugger.show(self._on_thread(asked)),
        }

    def follow(self, before: Focus) -> None:
        """Take up what a panel has done to the debugger."""
        now = self._debugger.focus
        if (now.position, now.core, now.depth, now.finding) != (
            before.position,
            before.core,
            before.depth,
            before.finding,
        ):
            self._arrive(now, {"reason": "goto"})
        elif now.core == self._stop.core:
            self._stop = now

    def _on_thread(self, asked: Data) -> Focus:
        thread, cores = field(asked, "threadId", int, self._stop.core + 1), len(self._stop.record.launch.cores)
        if not 1 <= thread <= cores:
            raise ArgumentError(f"there is no thread {thread}; they are numbered from 1 to {cores}")
        return self._stop if thread - 1 == self._stop.core else self._stop.at(core=thread - 1)

    def _arrive(self, focus: Focus, why: Data) -> None:
        self._stop, self._reason, self._inspection = focus, why["reason"], Inspection(self._sources)
        self._debugger.show(focus)
        self._announce("stopped", {"threadId": focus.core + 1, "allThreadsStopped": True} | why)
        while self._memory_read:
            reference, offset, count = self._memory_read.pop()
            self._announce("memory", {"memoryReference": reference, "offset": offset, "count": count})

    def _go_to_entry(self) -> None:
        self._arrive(StepInto().after(replace(self._stop.at(0), finding=None)), {"reason": "entry"})

    def _begin(self, _: Data) -> None:
        if self._stops_on_entry:
            self._go_to_entry()
            return
        try:
            self._resume(FORWARDS, {})
        except Error as error:  # a condition failed, and there is no earlier stop to stay at
            self._announce("output", {"category": "important", "output": f"{error}\n"})
            self._go_to_entry()

    def _resume(self, direction: int, _: Data) -> Data:
        """The end of the run is a stop too, so that the user can go back. Only going on from there ends the session."""
        if direction == FORWARDS and self._reason == "end":
            self._announce("terminated", {})
        elif halt := self._next_halt(direction):
            self._arrive(halt.there, self._points.reason(halt))
        elif direction == FORWARDS:
            end = replace(self._stop.at(self._stop.record.steps), finding=None)
            self._arrive(end, {"reason": "end", "description": "Paused at the end of the run"})
        else:
            self._go_to_entry()
        return {"allThreadsContinued": True}

    def _next_halt(self, direction: int) -> Halt | None:
        here = self._stop
        if self._reason != "entry" or direction == BACKWARDS:
            return next(self._points.ahead(here, direction), None)
        # Other cores, and other pipes, may have done something before the first line was complete.
        halts = self._points.ahead(here.at(0), FORWARDS)
        return next(
            (halt for halt in halts if (halt.there.position, halt.there.depth) != (here.position, here.depth)), None
        )

    def _step(self, by_line: StepOver | StepInto | StepOut, asked: Data) -> None:
        is_by_instruction = field(asked, "granularity", str, "") == "instruction" and not isinstance(by_line, StepOut)
        command: Command = Step(by_line.direction) if is_by_instruction else by_line
        there = replace(command.after(self._on_thread(asked)), finding=None)
        self._arrive(there, {"reason": "step"} | ({"description": there.notice} if there.notice else {}))

    def _threads(self, _: Data) -> Data:
        cores = range(len(self._stop.record.launch.cores))
        return {"threads": [{"id": core + 1, "name": core_label(self._stop, core)} for core in cores]}

    def _stack_trace(self, asked: Data) -> Data:
        frames = self._inspection.stack_frames(self._on_thread(asked))
        first, levels = field(asked, "startFrame", int, 0), field(asked, "levels", int, 0)
        return {"stackFrames": frames[first:][: levels or None], "totalFrames": len(frames)}

    def _variables(self, asked: Data) -> Data:
        reference = field(asked, "variablesReference", int)
        found = self._inspection.variables(reference, field(asked, "start", int, 0), field(asked, "count", int, 0))
        if wanted := field(asked, "filter", str, ""):
            found = [item for item in found if item["name"].startswith("[") == (wanted == "indexed")]
        return {"variables": found}

    def _evaluate(self, asked: Data) -> Data:
        text, frame = field(asked, "expression", str), field(asked, "frameId", int, 0)
        # What the pointer merely rests on is the kernel's text, and is not run.
        may_run_code = field(asked, "context", str, "") != "hover"
        return self._inspection.evaluate(self._stop, text, frame, may_run_code)

    def _read_memory(self, asked: Data) -> Data:
        wanted = field(asked, "memoryReference", str), field(asked, "offset", int, 0), field(asked, "count", int)
        answer = values.memory(self._stop, *wanted)
        self._memory_read.add(wanted)
        return answer

    def _source(self, asked: Data) -> Data:
        reference = field(asked.get("source"), "sourceReference", int, 0) or field(asked, "sourceReference", int)
        return {"content": self._sources.text(reference)}

    def _data_breakpoint_info(self, asked: Data) -> Data:
        reference, frame = field(asked, "variablesReference", int, 0), field(asked, "frameId", int, 0)
        try:
            return self._points.offer(self._inspection.part(self._stop, field(asked, "name", str), reference, frame))
        except Error as error:
            return {"dataId": None, "description": str(error)}

    def _exception_info(self, _: Data) -> Data:
        if self._stop.finding is None:
            raise ArgumentError("this stop is not at a finding")
        finding = self._stop.findings[self._stop.finding]
        return {
            "exceptionId": f"{finding.severity}[{finding.kind}]",
            "description": finding.message,
            "breakMode": "always",
            "details": {"message": finding.message, "stackTrace": str(finding).partition("\n")[2]},
        }
