"""A build running in its sandbox."""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import wasmtime

from npuviz.errors import UnsupportedError
from npuviz.frontends.cpp import libm

# Fuel is about one unit per WebAssembly instruction. It makes the limit the same on a fast machine and a busy one.
_FUEL_PER_SECOND = 1_000_000_000
MAX_ARGUMENT_BYTES = 8192

Arguments = Callable[[int], bytes]  # laid out for the address at which they will lie
Exchange = Callable[[bytes], bytes | None]


class Context(NamedTuple):
    """The fields of `Context` in runtime/runtime.hpp."""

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
    capacities: tuple[int, ...] = ()

    def packed(self) -> bytes:
        return struct.pack("<26q", *self[:-1], *self.capacities, *[0] * (16 - len(self.capacities)))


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
    return wasmtime.Engine(config)


class Sandbox:
    """Compiled once, and run once per core."""

    def __init__(self, wasm: bytes) -> None:
        self._module = wasmtime.Module(_engine(), wasm)
        self._imports: list[tuple[str, Any]] = [(item.name or "", item.type) for item in self._module.imports]
        if missing := [name for name, _ in self._imports if name != "exchange" and not libm.lookup(name)]:
            names = ", ".join(f"`{name}`" for name in missing)
            raise UnsupportedError(
                f"the kernel calls {names}, which its source does not define and npuviz does not provide"
            )

    def run(self, context: Context, arguments: Arguments, seconds: float, exchange: Exchange) -> tuple[str, bytes]:
        """Run the entry, passing each batch of records to `exchange`, which gives a reply or None to stop.

        If the program traps, give the trap's name and the last records, which end with one for the trap.
        """
        store = wasmtime.Store(_engine())
        fuel = min(int(seconds * _FUEL_PER_SECOND), 2**63 - 1)
        after_trap: list[bytes] | None = None

        # wasmtime keeps one exception for all threads, so this must not raise.
        def on_exchange(records: int, size_bytes: int, reply_address: int) -> int:
            try:
                batch = bytes(memory.read(store, records, records + size_bytes))
                if after_trap is not None:
                    after_trap.append(batch)
                    return 0
                reply = exchange(batch)
                if reply:
                    memory.write(store, reply, reply_address)
                store.set_fuel(fuel)
            except Exception:
                return 1
            return int(reply is None)

        imports: list[Any] = [
            wasmtime.Func(store, signature, libm.lookup(name) or on_exchange) for name, signature in self._imports
        ]
        store.set_fuel(_FUEL_PER_SECOND)
        exports: Any = wasmtime.Instance(store, self._module, imports).exports(store)
        memory = exports["memory"]
        fields, address = context.packed(), exports["context"](store)
        memory.write(store, fields + arguments(address + len(fields)), address)
        try:
            store.set_fuel(fuel)
            exports["run"](store)
        except wasmtime.Trap as trap:
            after_trap = []
            store.set_fuel(_FUEL_PER_SECOND)
            with suppress(wasmtime.Trap):  # the program may have overwritten what the report needs
                exports["report_trap"](store)
            return trap.trap_code.name if trap.trap_code else "UNKNOWN", b"".join(after_trap)
        else:
            return "", b""
        finally:
            store.close()
