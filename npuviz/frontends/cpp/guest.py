"""A build running in its sandbox."""

import atexit
import re
import struct
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import wasmtime

from npuviz.frontends.cpp.launch_sites import MAX_KERNELS
from npuviz.frontends.cpp.repetition import REPEATS, Repetition
from npuviz.frontends.worker import Worker
from npuviz.isa.base import is_unknown
from npuviz.isa.operands import array_address
from npuviz.util.errors import CompileError, UnsupportedError

# Fuel is about one unit per WebAssembly instruction. It makes the limit the same on a fast machine and a busy one.
_FUEL_PER_SECOND = 1_000_000_000
_BRIEF_SECONDS = 0.01
_COST_OF_WATCHING = 1000  # ample, so that a core which had fuel enough has it again
MAX_ARGUMENT_BYTES = 8192
MAX_TABLE_BYTES = 0x60000  # for runtime/watch.cpp
RECORDS, QUESTION, CHANGES = range(3)  # `Purpose` in runtime/runtime.hpp
_GO_ON, _MUST_STOP, _UNKNOWN_REPLY = range(3)  # `Outcome` there

Arguments = Callable[[int], bytes]  # laid out for the address at which they will lie
Exchange = Callable[[bytes, int], bytes | None]


class Context(NamedTuple):
    """The fields of `Context` in runtime/runtime.hpp."""

    must_stop: int = 0
    block_idx: int = 0
    block_num: int = 1
    subblock_id: int = 0
    subblock_count: int = 1
    slot: int = 0
    is_cube: bool = False
    is_auto: bool = False
    on_host: bool = False
    is_wrapper: bool = False
    ub_pointers: bool = False
    first_free_array: int = 0
    system_workspace: int = 0
    array_spacing: int = array_address(1) - array_address(0)
    capacities: tuple[int, ...] = ()
    kernel_blocks: bytes = b""

    def packed(self) -> bytes:
        unused = [0] * (16 - len(self.capacities))
        return struct.pack(f"<30q{MAX_KERNELS}s", *self[:-2], *self.capacities, *unused, self.kernel_blocks)


class Brake:
    """Stops a guest from another thread, even in a loop that issues nothing. Each loop looks at a word of memory."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._word: memoryview | None = None
        self._is_pulled = False

    def pull(self) -> None:
        with self._lock:
            self._is_pulled = True
            if self._word:
                self._word[0] = 1

    @contextmanager
    def fitted(self, word: memoryview) -> Iterator[None]:
        """The guest's memory must last until the block ends."""
        with self._lock:
            self._word, word[0] = word, self._is_pulled
        try:
            yield
        finally:
            with self._lock:
                self._word = None


@cache
def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.wasm_memory64 = True
    config.consume_fuel = True
    config.cranelift_opt_level = "none"
    # The defaults reserve 4 GB of addresses for each core.
    config.memory_reservation = 0
    config.memory_reservation_for_growth = 0
    config.memory_guard_size = 1 << 16
    engine = wasmtime.Engine(config)
    atexit.register(engine.close)
    return engine


def _readable(symbol: str) -> str:
    """Give the qualified name in a mangled symbol."""
    start = re.match(r"_Z(NK?)?(St)?(?=\d)", symbol)
    if not start:
        return symbol
    parts, rest = ["std"] if start[2] else [], symbol[start.end() :]
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if start[1] else ""
    return "::".join(part for part in parts if part != "__1")


class Sandbox:
    """Compiled once, and run once per core."""

    def __init__(self, wasm: bytes, calls: Mapping[str, str]) -> None:
        """`calls` says where the source first calls each function that it does not define."""
        try:
            self._module = wasmtime.Module(_engine(), wasm)
        except wasmtime.WasmtimeError as error:
            raise CompileError(f"the kernel is too large for the sandbox: {' '.join(str(error).split())}") from None
        self._context_address = 0
        if missing := [item.name or "" for item in self._module.imports if item.name != "exchange"]:
            name = next((name for name in missing if name in calls), missing[0])
            where = f"{calls[name]}: " if name in calls else ""
            raise UnsupportedError(
                f"{where}the kernel calls `{_readable(name)}`, which neither its source nor npuviz defines"
            )
        self._unanswered = self._linked(lambda *_: _MUST_STOP)
        # Left to the end of the interpreter, they would outlive the library that frees them, and complain.
        for part in (self._module, self._unanswered):
            weakref.finalize(self, part.close)

    def watch(
        self,
        context: Context,
        arguments: Arguments,
        seconds: float,
        tables: bytes,
        records: int,
        replies: Iterator[bytes],
    ) -> bytearray:
        """Run the entry as far as so many records, and give the changes of its variables."""
        changes = bytearray()

        def exchange(data: bytes, purpose: int) -> bytes | None:
            if purpose == CHANGES:
                changes.extend(data)
            return None if worker.abandoned else next(replies, None) if purpose == QUESTION else b""

        brake, seconds = Brake(), seconds * _COST_OF_WATCHING
        worker = Worker(lambda: self.run(context, arguments, seconds, exchange, brake, (tables, records)))
        try:
            worker.take(b"")
        finally:
            worker.abandon()
            brake.pull()
        return changes

    def run(
        self,
        context: Context,
        arguments: Arguments,
        seconds: float,
        exchange: Exchange,
        brake: Brake,
        watching: tuple[bytes, int] | None = None,
    ) -> tuple[str, bytes]:
        """Run the entry, passing each batch and its purpose to `exchange`, which gives a reply or None to stop.

        Give the name of a trap, if there was one, and the last records, which then end with one for the trap.
        """
        fuel = min(int(seconds * _FUEL_PER_SECOND), 2**63 - 1)
        after_trap: list[bytes] | None = None
        repetition, repeats = Repetition(), False

        # wasmtime keeps one exception for all threads, so this must not raise.
        def on_exchange(records: int, size_bytes: int, reply_address: int, purpose: int) -> int:
            nonlocal repeats
            try:
                batch = bytes(memory[records : records + size_bytes])
                if after_trap is not None:
                    after_trap.append(batch)
                    return _GO_ON
                reply = exchange(batch, purpose)
                if reply and purpose == QUESTION:
                    memory[reply_address : reply_address + len(reply)] = reply
                if purpose == QUESTION or watching:
                    repetition.forget()
                elif reply is not None:
                    repeats = repetition.is_seen_again(memory)
                store.set_fuel(fuel)
            except Exception:
                return _MUST_STOP
            return _MUST_STOP if reply is None or repeats else _UNKNOWN_REPLY if is_unknown(reply) else _GO_ON

        with closing(wasmtime.Store(_engine())) as store:
            exports, memory = self._start(store, self._linked(on_exchange), context, arguments)
            if watching:
                exports["memory"].write(store, watching[0], exports["watch"](store, watching[1]))
            try:
                with brake.fitted(memory[self._context_address :]):
                    return "", _finish(store, exports, memory, fuel)
            except wasmtime.Trap as trap:
                after_trap = []
                store.set_fuel(_FUEL_PER_SECOND)
                with suppress(wasmtime.Trap):  # the program may have overwritten what the report needs
                    exports["report_trap"](store)
                name = REPEATS if repeats else trap.trap_code.name if trap.trap_code else "UNKNOWN"
                return name, b"".join(after_trap)

    def run_briefly(self, context: Context, arguments: Arguments, seconds: float) -> bytes | None:
        """Give all the records of a program that ends within one batch and a few milliseconds; else None.

        Such a program needs no thread of its own, which would cost more than running it.
        """
        with closing(wasmtime.Store(_engine())) as store:
            try:
                started = self._start(store, self._unanswered, context, arguments)
                return _finish(store, *started, int(min(seconds, _BRIEF_SECONDS) * _FUEL_PER_SECOND))
            except wasmtime.Trap as trap:
                trap.__traceback__ = None  # it is in a cycle, and through the callers' frames would hold the whole run
        return None

    def _linked(self, on_exchange: Callable[..., int]) -> wasmtime.Linker:
        linker = wasmtime.Linker(_engine())
        word, number = wasmtime.ValType.i64(), wasmtime.ValType.i32()
        linker.define_func("npuviz", "exchange", wasmtime.FuncType([word, word, word, number], [number]), on_exchange)
        return linker

    def _start(
        self, store: wasmtime.Store, linker: wasmtime.Linker, context: Context, arguments: Arguments
    ) -> tuple[Any, memoryview]:
        store.set_fuel(_FUEL_PER_SECOND)
        try:
            exports: Any = linker.instantiate(store, self._module).exports(store)
        except wasmtime.WasmtimeError as error:  # the imports are right, so it is the core's memory that is lacking
            raise MemoryError(str(error)) from None
        # The memory cannot grow, so it stays where it is until the store is closed.
        memory = memoryview(exports["memory"].get_buffer_ptr(store)).cast("B")
        address = self._context_address = self._context_address or exports["context"](store)
        fields = context.packed()
        fields += arguments(address + len(fields))
        memory[address : address + len(fields)] = fields
        return exports, memory


def _finish(store: wasmtime.Store, exports: Any, memory: memoryview, fuel: int) -> bytes:
    store.set_fuel(fuel)
    start, size_bytes = divmod(exports["run"](store), 1 << 32)
    return bytes(memory[start : start + size_bytes])
