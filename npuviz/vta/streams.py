"""Assembling, decoding and launching a stream."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias, TypeVar

import numpy as np

from npuviz.api import arguments
from npuviz.api.execution import Options, execute
from npuviz.api.run import Run
from npuviz.frontends.program import Parameter, Request
from npuviz.isa.dtypes import Array
from npuviz.record.launch import GlobalArray, Launch, Table
from npuviz.util.errors import ArgumentError, SourceError
from npuviz.util.files import as_path
from npuviz.util.numbers import whole_number
from npuviz.vta.chip import KIND
from npuviz.vta.frontend import inputs
from npuviz.vta.frontend.host import DRAM_BYTES
from npuviz.vta.frontend.inputs import ConfigLike
from npuviz.vta.frontend.program import VtaProgram, disassembly
from npuviz.vta.frontend.translate import Machine
from npuviz.vta.isa.encoding import Encoding
from npuviz.vta.isa.fields import Operation

StreamLike: TypeAlias = bytes | bytearray | memoryview | Array | str | os.PathLike[str] | Sequence[Operation]
_T = TypeVar("_T")
_U = TypeVar("_U")
_HIGHEST_ADDRESS = 2**40 - 1  # 32 bits count elements of up to 256 bytes


def encoding_of(config: ConfigLike, encoding: str) -> Encoding:
    return Encoding(inputs.config_of(config), encoding)


def _each(what: str, items: Iterable[_T], encode: Callable[[_T], _U]) -> list[_U]:
    if not isinstance(items, Iterable):
        raise ArgumentError(f"the {what}s must be a list, not {type(items).__name__}")
    encoded = []
    for index, item in enumerate(items):
        try:
            encoded.append(encode(item))
        except ArgumentError as error:
            raise ArgumentError(f"{what} {index}: {error}") from None
    return encoded


def assemble(instructions: Iterable[Operation], *, config: ConfigLike = None, encoding: str = "new") -> bytes:
    """Give the stream for a list of `Load`, `Store`, `Gemm`, `Alu` and `Finish`."""
    return b"".join(_each("instruction", instructions, encoding_of(config, encoding).encode))


def assemble_uops(uops: Iterable[Sequence[int]], *, config: ConfigLike = None, encoding: str = "new") -> Array:
    """Give the uint32 words for a list of (dst, src, wgt). Indices that are left out are 0."""
    return np.array(_each("micro-op", uops, encoding_of(config, encoding).encode_uop), np.uint32)


def _decoded(stream: StreamLike, encoding: Encoding) -> list[Operation]:
    if isinstance(stream, str | os.PathLike):
        try:
            return encoding.decode(inputs.read(stream, "the stream", inputs.MAX_STREAM_BYTES))
        except ArgumentError as error:
            raise SourceError(f"{stream}: {error}") from None
    if isinstance(stream, list | tuple):
        return encoding.decode(b"".join(_each("instruction", stream, encoding.encode)))
    if isinstance(stream, np.ndarray) and stream.dtype.kind in "iu":
        stream = stream.astype(stream.dtype.newbyteorder("<")).tobytes()
    if not isinstance(stream, bytes | bytearray | memoryview):
        raise ArgumentError(f"a stream is bytes, a path or a list of instructions, not {type(stream).__name__}")
    if len(data := bytes(stream)) > inputs.MAX_STREAM_BYTES:
        raise ArgumentError(f"the stream has {len(data):,} bytes, and the limit is {inputs.MAX_STREAM_BYTES:,}")
    return encoding.decode(data)


def decode(instructions: StreamLike, *, config: ConfigLike = None, encoding: str = "new") -> list[Operation]:
    """Give a stream's instructions. They are frozen dataclasses, so `dataclasses.replace` edits one."""
    return _decoded(instructions, encoding_of(config, encoding))


def disassemble(instructions: StreamLike, *, config: ConfigLike = None, encoding: str = "new") -> str:
    """Give a stream as the debugger shows it: instruction 0 is on line 1."""
    return disassembly(decode(instructions, config=config, encoding=encoding))


def _array(address: int, value: object) -> GlobalArray:
    if isinstance(value, str | os.PathLike):
        value = inputs.read(value, "the buffer", DRAM_BYTES)
    if isinstance(value, bytes | bytearray | memoryview):
        value = np.frombuffer(bytes(value), np.int8)
    if not hasattr(value, "shape"):
        raise ArgumentError(f"the buffer at {address:#x} must be an array, bytes or a path, not {type(value).__name__}")
    return arguments.as_array(Parameter(hex(address), "pointer"), value, True)


def _arrays(dram: Mapping[int, object]) -> dict[int, GlobalArray]:
    if not isinstance(dram, Mapping):
        raise ArgumentError(f"dram must be a dict from byte address to array, not {type(dram).__name__}")
    given = {whole_number("each address in dram", address, _HIGHEST_ADDRESS): value for address, value in dram.items()}
    arrays = {address: _array(address, given[address]) for address in sorted(given)}
    for (start, array), (following, _) in pairwise(item for item in arrays.items() if item[1].data.size):
        if start + array.data.size > following:
            raise ArgumentError(
                f"the buffers overlap: the one at {start:#x} has {array.data.size:,} bytes, and so reaches "
                f"{start + array.data.size:#x}, past the one at {following:#x}"
            )
    return arrays


def run_program(program: VtaProgram, arrays: Mapping[int, GlobalArray], *tables: Table) -> Run:
    buffers = tuple(
        (array.name, f"{start + array.data.size:#x}", str(array.dtype), str(array.shape))
        for start, array in arrays.items()
    )
    tables += (
        Table(
            "Micro-ops", ("UOP", "dst", "src", "wgt", "loaded at line"), tuple(tuple(map(str, u)) for u in program.uops)
        ),
        Table("DRAM", ("from", "to", "dtype", "shape"), buffers),
    )
    launch = Launch(
        program.name, program.target, KIND, 1, tuple(arrays.values()), program.sources, tables, program.language
    )
    request = Request((), [array.name for array in launch.arrays], KIND)
    return execute(program, request, launch, Options(program.usual_max_steps))


def launch(
    instructions: StreamLike, dram: Mapping[int, object], *, config: ConfigLike = None, encoding: str = "new"
) -> Run:
    """Run a stream to its end, and give the run, rewound to its start.

    Args:
        instructions: the stream's bytes, the path of a file of them, or a list of instructions.
        dram: the buffers, by byte address: arrays, bytes or paths. They are copied. Each is in `run.outputs` under
            its address in hex.
        config: the path of a vta_config.json, or its contents as a dict; the default configuration if left out.
        encoding: "new", or "old" for streams from before December 2020. A stream does not say which it has.
    """
    coding = encoding_of(config, encoding)
    operations, arrays = _decoded(instructions, coding), _arrays(dram)
    if not operations:
        raise ArgumentError("the stream is empty")
    name = as_path(instructions).stem if isinstance(instructions, str | os.PathLike) else "stream"
    machine = Machine(coding, {address: array.data for address, array in arrays.items()})
    return run_program(VtaProgram(name, operations, machine), arrays)
