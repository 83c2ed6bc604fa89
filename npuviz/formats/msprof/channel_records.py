"""The 4-byte records of the profiling channels, and the `timeline.bin` files that hold them.

From its lowest bit, a record has 16 bits of cycles since the one before, 12 of value and 4 of kind.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, Event, own_basis
from npuviz.isa.dtypes import Array
from npuviz.targets import Core
from npuviz.targets.costs import Costs
from npuviz.util.errors import SourceError, errors_in
from npuviz.util.text import decode

GROUPS = 6
PLACES = (("cube", 0), ("vector", 0), ("vector", 1))  # of a group's three channels
MASK_PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")  # from bit 0 of a busy mask

_HEADER = struct.Struct("<HHI")  # group, place, valid bytes
_PAYLOAD_BYTES = 2 << 20
_CHUNK_BYTES = _HEADER.size + _PAYLOAD_BYTES
_LONGEST_GAP = 0xFFFF
_STATE = 15  # the kind whose value is a busy mask
_MARKER_PIPES = dict(zip((0, 1, 2, 3, 4, 5, 10), MASK_PIPES, strict=True))
_CLOSING = (0xD88, 0xD99, 0xDAA, 0xDBB, 0xDCC, 0xDDD, 0xDEE, 0xDFF)  # markers that only flush the channel
_REGION, _REGION_END, _INSTRUCTION = 0x400, 0x800, 0x600
# In the padding, which the vendor's reader skips, so that our estimates never pass for measurements.
_STAMP = struct.Struct("<16sd48s")
_WRITER = b"npuviz estimate\0"
_MAP_LINE = re.compile(r"region_id=(\d{1,4}),pipe=(\w+),.*?,pc=(0[xX][0-9a-fA-F]{1,15}),opcode=([\w-]+)")


def encoded(busy: Mapping[str, tuple[Array, Array]]) -> bytes:
    """Give a record for each change in the set of busy pipes, from the starts and ends of each pipe's work."""
    times = np.unique(np.concatenate([np.zeros(0, np.int64), *(edge for edges in busy.values() for edge in edges)]))
    masks = np.zeros(len(times), np.int64)
    for pipe, (starts, ends) in busy.items():
        open_ones = np.searchsorted(np.sort(starts), times, "right") - np.searchsorted(np.sort(ends), times, "right")
        masks |= (open_ones > 0).astype(np.int64) << MASK_PIPES.index(pipe)
    changes = np.flatnonzero(np.diff(masks, prepend=0))
    masks, gaps = masks[changes], np.diff(times[changes], prepend=0)
    # A gap too long for one record is bridged by repeating the mask that holds during it.
    repeats, rest = np.divmod(gaps, _LONGEST_GAP)
    words = np.repeat(np.r_[0, masks][:-1] << 16 | _LONGEST_GAP, repeats + 1)
    words[np.cumsum(repeats + 1) - 1] = masks << 16 | rest
    return np.asarray(words | _STATE << 28, "<u4").tobytes()


def chunks(group: int, place: int, data: bytes, costs: Costs) -> Iterator[bytes]:
    """Give one channel's records as they lie in a file."""
    stamp = _STAMP.pack(_WRITER, costs.clock_mhz, own_basis(costs).encode())
    room = (_PAYLOAD_BYTES - len(stamp)) // 4 * 4
    for at in range(0, len(data), room):
        part = data[at : at + room]
        yield _HEADER.pack(group, place, len(part)) + part.ljust(_PAYLOAD_BYTES - len(stamp), b"\0") + stamp


def is_one(data: bytes) -> bool:
    if len(data) < _HEADER.size:
        return False
    group, place, valid = _HEADER.unpack_from(data)
    return bool(group < GROUPS and place < len(PLACES) and 0 < valid <= _PAYLOAD_BYTES and not valid % 4)


def read(capture: Capture, paths: Sequence[Path]) -> None:
    """Decode `timeline.bin` files. A channel's records may go on from one to the next."""
    capture.basis = "measured"
    channels: dict[Core, bytearray] = defaultdict(bytearray)
    for path in sorted(paths, key=lambda path: (len(path.name), path.name)):
        with errors_in(path):
            for core, part in _parts(capture, path.read_bytes()):
                channels[core] += part
    opcodes = _opcodes(paths[0].with_name("dfx_region_map.txt"))
    for core, data in channels.items():
        capture.events += _decoded(capture, core, np.frombuffer(data, "<u4").astype(np.int64), opcodes)


def _parts(capture: Capture, data: bytes) -> Iterator[tuple[Core, bytes]]:
    if len(data) % _CHUNK_BYTES:
        raise SourceError(f"it is cut short: {len(data):,} bytes is not a whole number of {_CHUNK_BYTES:,}-byte chunks")
    for at in range(0, len(data), _CHUNK_BYTES):
        group, place, valid = _HEADER.unpack_from(data, at)
        if group >= GROUPS or place >= len(PLACES):
            raise SourceError(f"the chunk at byte {at:,} is for group {group}, core type {place}, which has no channel")
        if valid > _PAYLOAD_BYTES or valid % 4:
            raise SourceError(f"the chunk at byte {at:,} claims {valid:,} bytes, not whole records within 2 MiB")
        writer, clock_mhz, basis = _STAMP.unpack_from(data, at + _CHUNK_BYTES - _STAMP.size)
        if writer == _WRITER and 0 < clock_mhz < 1e6:
            capture.basis, capture.clock_mhz = basis.rstrip(b"\0").decode(errors="replace"), clock_mhz
        yield Core(group, *PLACES[place]), data[at + _HEADER.size : at + _HEADER.size + valid]


def _opcodes(path: Path) -> dict[tuple[str, int], tuple[str, int]]:
    """Read the compiler's list of the instruction and address behind each marker, if it was kept."""
    with errors_in(path):
        lines = _MAP_LINE.findall(decode(path.read_bytes())) if path.is_file() else []
    return {(names.our_pipe(pipe.upper()), int(value)): (op, int(pc, 16)) for value, pipe, pc, op in lines}


def _decoded(
    capture: Capture, core: Core, words: Array, opcodes: Mapping[tuple[str, int], tuple[str, int]]
) -> Iterator[Event]:
    # The vendor's reader skips other kinds, and the time in them.
    words = words[np.isin(words >> 28, [_STATE, *_MARKER_PIPES])]
    times, values, kinds = np.cumsum(words & 0xFFFF), words >> 16 & 0xFFF, words >> 28
    markers = np.flatnonzero(kinds != _STATE)
    closing = np.flatnonzero(values[markers] == _CLOSING[0])
    end = len(words)
    if len(closing) and set(values[markers[closing[-1] :]].tolist()) <= set(_CLOSING):
        end, markers = int(markers[closing[-1]]), markers[: closing[-1]]
    states = np.flatnonzero(kinds[:end] == _STATE)
    lone = 0
    for bit, pipe in enumerate(MASK_PIPES):
        edges = times[states[np.flatnonzero(np.diff(values[states] >> bit & 1, prepend=0))]].tolist()
        if len(edges) % 2:
            lone += end == len(words)
            edges.append(int(times[min(end, len(words) - 1)]))
        yield from (Event(core, pipe, "busy", "work", *span) for span in zip(edges[::2], edges[1::2], strict=True))
    by_instruction = not len(states) and bool((values[markers] & _INSTRUCTION == _INSTRUCTION).all())
    begun: dict[tuple[str, int], int] = {}
    for time, value, kind in zip(*(column[markers].tolist() for column in (times, values, kinds)), strict=True):
        pipe = _MARKER_PIPES[kind]
        key = (pipe, value if by_instruction else value & 0x3FF)
        if not by_instruction and not value & _REGION:
            yield Event(core, pipe, f"MarkStamp{value}", "mark", time, time)
        elif not (key in begun if by_instruction else value & _REGION_END):
            lone += key in begun
            begun[key] = time
        elif key not in begun:
            lone += 1
        elif by_instruction:
            op, pc = opcodes.get(key, (f"Instr{value}", 0))
            yield Event(core, pipe, op, names.kind_of(op, pipe), begun.pop(key), time, pc=pc)
        else:
            yield Event(core, pipe, f"Region{key[1]}", "mark", begun.pop(key), time)
    if lone := lone + len(begun):
        capture.notes.append(
            f"{lone:,} intervals on {names.core_name(core)} lack a start or an end, so records may have been lost."
        )
