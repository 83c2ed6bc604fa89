"""Records what a Python kernel does on one core."""

import ctypes
import inspect
import linecache
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CodeType, FrameType, TracebackType
from typing import Any, NoReturn

from npuviz.frontends.program import Request, WrongCoreType, endless_loop
from npuviz.frontends.python.call_cache import CallCache, identities
from npuviz.frontends.python.language import Python
from npuviz.frontends.python.naming import path_to
from npuviz.frontends.python.variable_log import Watcher
from npuviz.frontends.worker import Worker
from npuviz.isa import catalog, pacing
from npuviz.isa.base import Binding, Frame, Instruction, Item, Remark, Stack
from npuviz.isa.operands import Tile
from npuviz.isa.pairs import in_pairs
from npuviz.isa.pto import leftover_mask
from npuviz.record.finding import source_line
from npuviz.record.variables import Numbering
from npuviz.targets import Core, Target
from npuviz.util.errors import CompileError, Error
from npuviz.util.paths import short_name

Prepared = tuple[tuple[Any, ...], Mapping[str, Any]]
_BATCH = 512
_POISON = b"\xff" * 8  # what the program gets from a read that could not run
_OURS = os.path.dirname(__file__) + os.sep
_current: ContextVar["Tracer"] = ContextVar("npuviz tracer")


class _Stop(BaseException):
    """Unwinds a kernel. Not an Exception, so that the kernel's own handlers let it through."""


def current() -> "Tracer":
    try:
        return _current.get()
    except LookupError:
        raise Error("npuviz.pto works only inside a function with @npuviz.kernel, while it is being launched") from None


@dataclass
class Shared:
    """What the cores of one launch have in common."""

    target: Target
    request: Request
    sources: dict[str, str]
    language: Python
    calls: CallCache = field(default_factory=CallCache)
    stacks: Numbering[Stack] = field(default_factory=Numbering)
    stack_numbers: dict[object, int] = field(default_factory=dict)
    code: list[CodeType] = field(default_factory=list)  # kept, so that the ids in `stack_numbers` stay theirs
    kinds_of_work: set[str] = field(default_factory=set)


class Tracer:
    """One core's Stream."""

    def __init__(self, body: Callable[[], object], shared: Shared, core: Core) -> None:
        self.target, self.request, self.core = shared.target, shared.request, core
        self.mask = leftover_mask.FULL
        self._last_op = ""
        self._body = body
        self._shared = shared
        self._items: list[Item] = []
        self._worker: Worker[list[Item]] = Worker(self._run)
        self._deadline = 0.0
        self._watcher = Watcher(shared.request)
        shared.request.variables.sources[core] = self._watcher.log

    # On the engine's thread:

    def fetch(self, reply: bytes) -> Sequence[Item]:
        # Processor time, so that a busy machine does not look like an endless loop.
        self._deadline = time.process_time() + self.request.max_seconds
        return () if self._worker.finished else self._worker.take(reply, self._watch)

    def _watch(self) -> None:
        if time.process_time() > self._deadline:
            self._interrupt()

    def _interrupt(self) -> None:
        if self._worker.thread.is_alive():
            ident = ctypes.c_ulong(self._worker.thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(_Stop))

    def close(self) -> None:
        if not self._worker.finished and not self._worker.abandoned:
            self._worker.abandon()
            self._interrupt()

    # On the core's thread:

    def _run(self) -> list[Item]:
        _current.set(self)
        try:
            self._body()
        except _Stop as stop:
            self._items.append(Remark(endless_loop(self.request), self._stack_of(stop.__traceback__), "launch"))
        except (Error, WrongCoreType):
            raise
        except (Exception, SystemExit) as error:
            frames = self._stack_of(error.__traceback__)
            file, line, _ = frames[0] if frames else Frame("", 0, "")
            where = "cell" if short_name(file) == "cell" else file
            source = source_line(self._shared.sources, file, line).strip()
            message = (
                f"{where}:{line}: {type(error).__name__}: {error} (in block {self.core.block})\n{line:5} | {source}"
            )
            raise CompileError(message) from error
        finally:
            self._watcher.finish()
        return self._items

    def _frames(self) -> list[FrameType]:
        frames, start = [], self._run.__code__
        frame = inspect.currentframe()
        while frame and (code := frame.f_code) is not start:
            if not code.co_filename.startswith(_OURS):
                frames.append(frame)
            frame = frame.f_back
        return frames

    def _frame(self, frame: FrameType, line: int) -> Frame:
        file = frame.f_code.co_filename
        if file not in self._shared.sources:
            self._shared.sources[file] = "".join(linecache.getlines(file, frame.f_globals))
        if not self._shared.language.has_met(file):
            self._shared.language.meet(file, frame.f_globals)
        return Frame(file, line, frame.f_code.co_name)

    def _stack_of(self, traceback: TracebackType | None) -> Stack:
        """Give the user's frames, up to where the kernel called into npuviz."""
        frames: list[Frame] = []
        while traceback:
            if not traceback.tb_frame.f_code.co_filename.startswith(_OURS):
                frames.append(
                    self._frame(traceback.tb_frame, traceback.tb_lineno or traceback.tb_frame.f_code.co_firstlineno)
                )
            elif frames:
                break
            traceback = traceback.tb_next
        return tuple(reversed(frames))

    def stack(self) -> Stack:
        return tuple(self._frame(frame, frame.f_lineno) for frame in self._frames())

    def name_of(self, wanted: object) -> tuple[str, str] | None:
        """Give the outermost function's name for an object, and that function."""
        for frame in reversed(self._frames()):
            if path := path_to(wanted, frame.f_locals):
                return path, f"{frame.f_code.co_filename}:{frame.f_code.co_firstlineno}"
        return None

    def needs(self, kind: str) -> None:
        """Note work that only this kind of core can do, and start again if the inferred core type is wrong for it."""
        done = self._shared.kinds_of_work
        # The guesses go from vector to cube to mix and never back, so that they end.
        is_news = kind == "mix" or (kind == "cube" and not done)
        if is_news and self.request.inferred and self.request.core_type not in (kind, "mix"):
            raise WrongCoreType(kind)
        done.add(kind)

    def note(self, item: Item) -> None:
        self._items.append(item)
        if len(self._items) >= _BATCH:
            self._hand_over()

    def bind(self, tile: Tile) -> None:
        if tile.memory in self.target.kinds[self.core.kind].memories:
            self.note(Binding(in_pairs(tile)))

    def issue(
        self,
        op: str,
        operands: tuple[Any, ...],
        options: Mapping[str, Any] | None = None,
        prepare: Callable[["Tracer", tuple[Any, ...], Mapping[str, Any]], Prepared] | None = None,
    ) -> bytes:
        """Issue an instruction. `prepare` checks and converts the operands, unless the same call was made before."""
        frames, options = self._frames(), options or {}
        if self.mask is not leftover_mask.FULL:
            self._meet_mask(op, (*operands, *options.values()))
        follows = op == self._last_op
        self._last_op = self._last_op if op in pacing.UNNOTICED else op
        call = (op, follows, self.core.kind, self._stack_number(frames), *identities(operands))
        if options:
            call += (tuple(options), *identities(options.values()))

        def build() -> Sequence[Instruction]:
            prepared = prepare(self, operands, options) if prepare else (operands, options)
            steps = catalog.build(op, *prepared, self.target, self.core.kind, self.stack())
            return pacing.pace(steps, self.target.costs, pacing.LeadUp(follows))

        steps = self._shared.calls.get(call)
        return self.send(self._shared.calls.add(call, build) if steps is None else steps, frames)

    def _meet_mask(self, op: str, operands: Sequence[object]) -> None:
        if problem := leftover_mask.problem_with(self.mask, op, operands, self.target):
            self.note(Remark(problem, self.stack()))
        self.mask = leftover_mask.after(self.mask, op, operands)

    def _stack_number(self, frames: Sequence[FrameType]) -> int:
        """Number the call stacks. Finding a frame's line is slow, so its place in the code stands for that."""
        shared, places = self._shared, tuple([(id(frame.f_code), frame.f_lasti) for frame in frames])
        if places not in shared.stack_numbers:
            shared.code += [frame.f_code for frame in frames]
            shared.stack_numbers[places] = shared.stacks(self.stack())
        return shared.stack_numbers[places]

    def send(self, steps: Sequence[Instruction], frames: Sequence[FrameType] = ()) -> bytes:
        """Issue steps that are ready. If the last reads memory for the program, wait for the bytes."""
        if steps:
            self._watcher.note(frames or self._frames(), len(steps))
        self._items += steps
        if steps and steps[-1].replies:
            return self._hand_over()
        if len(self._items) >= _BATCH:
            self._hand_over()
        return _POISON

    def halt(self, remark: Remark) -> NoReturn:
        """End this core's program with a remark that halts it."""
        self._items.append(remark)
        self._hand_over()
        raise _Stop

    def _hand_over(self) -> bytes:
        items, self._items = self._items, []
        reply = self._worker.hand_over(items)
        if reply is None:
            raise _Stop
        return reply
