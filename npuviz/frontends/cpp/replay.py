"""Runs a core's scalar code again, with the replies that it got the first time, to see its variables.

The sandbox depends on nothing else, so the second run is the first over again. A launch only keeps those replies.
"""

import struct
from array import array
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np

from npuviz.frontends.cpp.build import Build
from npuviz.frontends.cpp.guest import MAX_TABLE_BYTES
from npuviz.frontends.cpp.scalars import Leaf
from npuviz.frontends.program import ArrayArgument, Request
from npuviz.isa.base import Reply, is_unknown
from npuviz.isa.dtypes import BY_RECORD_NAME, Array
from npuviz.isa.operands import locate
from npuviz.record.variables import NO_LOG, Kind, Layout, Log, Numbering

# As in runtime/watch.cpp.
_CHANGE = np.dtype(
    [("record", "<u4"), ("variable", "<i4"), ("leaf", "<u2"), ("depth", "u1"), ("state", "u1"), ("bits", "<i8")],
    align=True,
)
_VARIABLE, _LEAF = struct.Struct("<4i"), struct.Struct("<2B2x4i")
_SET, _SCOPE = 1, 2
_LOWEST_OWN_ADDRESS, _TILE_HANDLE = 1 << 20, 0x7A

_PART = 1 << 16  # changes


@dataclass(slots=True)
class ReplayInputs:
    """What it takes to follow one core's run again."""

    counts: bytearray = field(default_factory=bytearray)  # of the instructions that each record became
    added: bytearray = field(default_factory=bytearray)  # by auto mode, before each of those instructions
    replies: bytearray = field(default_factory=bytearray)
    reply_sizes: "array[int]" = field(default_factory=lambda: array("H"))
    unknown: bytearray = field(default_factory=bytearray)  # whether each reply only stood in for a value

    def note_reply(self, reply: bytes) -> None:
        self.replies += reply
        self.reply_sizes.append(len(reply))
        self.unknown.append(is_unknown(reply))

    def each_reply(self) -> Iterator[bytes]:
        for size_bytes, end, unknown in zip(self.reply_sizes, accumulate(self.reply_sizes), self.unknown, strict=True):
            yield (Reply.unknown if unknown else bytes)(bytes(self.replies[end - size_bytes : end]))

    def starts(self) -> Array:
        """Give the place in the core's program at which each record begins, and then the end."""
        starts = np.concatenate([[0], np.cumsum(np.array(self.counts, np.uint8), dtype=np.int64)])
        if not self.added:
            return starts
        added = np.concatenate([[0], np.cumsum(np.array(self.added, np.uint8), dtype=np.int64)])
        return np.asarray(starts + added[np.minimum(starts, len(self.added))])


class Replayer:
    """Makes the logs of the cores that run one build."""

    def __init__(self, build: Build, request: Request) -> None:
        self._build = build
        self._request = request
        self._variables = request.variables
        self._known: dict[int, tuple[int, int]] = {}
        self._forms: Numbering[Leaf] = Numbering()  # leaves with neither name nor place

    def log(
        self, replay_inputs: ReplayInputs, watch: Callable[[bytes, int, Iterator[bytes]], bytearray], count: int
    ) -> Log:
        """`watch` takes the tables, a number of records and the replies, and gives the changes."""
        starts = replay_inputs.starts()
        records = int(starts.searchsorted(min(count, starts[-1])))
        if not records or len(self._tables) > MAX_TABLE_BYTES:
            return NO_LOG
        firsts, layout, entries = self._read(watch(self._tables, records, replay_inputs.each_reply()), starts)
        return Log.of(np.append(firsts, starts[records]), layout, *entries)

    def _read(self, data: bytearray, starts: Array) -> tuple[Array, Array, list[Array]]:
        """Give the moments' starts, their layouts, and the columns of the entries."""
        changes = np.frombuffer(data, _CHANGE)
        has_change = np.zeros(starts.size, bool)
        has_change[changes["record"]] = True
        firsts = np.unique(starts[has_change])
        moment_of = firsts.searchsorted(starts).astype(np.int32)  # each record
        scopes = changes[changes["state"] == _SCOPE]
        layout = self._layouts(scopes, moment_of[scopes["record"]], firsts.size)
        entries = [np.empty(changes.size - scopes.size, dtype) for dtype in ("i4", "i4", "u1", "i8", "i4")]
        done = 0
        for part in np.split(changes, range(_PART, changes.size, _PART)):  # working on all would take far more memory
            part = part[part["state"] != _SCOPE]
            variable, *value = self._entries(part)
            for column, values in zip(entries, (variable, moment_of[part["record"]], *value), strict=True):
                column[done : done + part.size] = values
            done += part.size
        return firsts, layout, entries

    @cached_property
    def _tables(self) -> bytes:
        shapes = self._build.shapes
        firsts = [0, *accumulate(map(len, shapes))]
        parts = [struct.pack("<i", len(self._build.scalars) + 1), bytes(_VARIABLE.size)]
        for _, previous, slot, shape in self._build.scalars:
            parts.append(_VARIABLE.pack(previous, slot, firsts[shape], len(shapes[shape])))
        for leaf in (leaf for leaves in shapes for leaf in leaves):
            parts.append(_LEAF.pack(leaf.size_bytes, len(leaf.offsets) - 1, *(*leaf.offsets, 0, 0, 0)[:4]))
        return b"".join(parts)

    def _identify(self, key: int) -> tuple[int, int]:
        """Give the numbers of a variable and of its form, by its place in the tables and its frame's depth."""
        if key not in self._known:
            scalars = self._build.scalars[(key >> 24) - 1]
            leaf = self._build.shapes[scalars.shape][key >> 8 & 0xFFFF]
            variable = self._variables.variables(((scalars.name + leaf.name).removeprefix("."), (self._build, key)))
            detail = tuple(map(tuple, leaf.detail)) if isinstance(leaf.detail, list) else leaf.detail
            self._known[key] = variable, self._forms(leaf._replace(name="", offsets=(), detail=detail))
        return self._known[key]

    def _in_scope(self, depth: int, last: int) -> tuple[int, ...]:
        """List a frame's variables in order of declaration, without those that a namesake shadows."""
        shown: list[int] = []
        shadowing: set[str] = set()
        while 0 < last <= len(self._build.scalars):
            name, previous, _, shape = self._build.scalars[last - 1]
            # A lambda's captures are the leaves of one variable with no name.
            roots = [name or leaf.name[1:].partition(".")[0].partition("[")[0] for leaf in self._build.shapes[shape]]
            visible = (index for index, root in enumerate(roots) if root not in shadowing)
            shown[:0] = [self._identify(last << 24 | index << 8 | depth)[0] for index in visible]
            shadowing.update([name], roots)
            last = previous
        return tuple(shown)

    def _layouts(self, changes: Array, moment: Array, moment_count: int) -> Array:
        """Give each moment's layout, from the changes of scope."""
        layout = np.zeros(moment_count, np.int64)
        layouts: list[Layout] = [()]
        for depth in range(int(changes["depth"].max(initial=0)) + 1):
            here = changes["depth"] == depth
            scopes = np.append(-1, changes["variable"][here])[
                moment[here].searchsorted(np.arange(moment_count), "right")
            ]
            _, firsts, inner = np.unique(layout << 32 | scopes + 1, return_index=True, return_inverse=True)
            frames = {scope: (self._in_scope(depth, scope),) for scope in set(scopes[firsts].tolist()) - {-1}}
            layouts = [frames.get(scopes[first], ()) + layouts[layout[first]] for first in firsts]
            layout = inner
        return np.asarray(np.array([self._variables.layouts(item) for item in layouts], np.int32)[layout])

    def _entries(self, changes: Array) -> tuple[Array, Array, Array, Array]:
        keys = changes["variable"].astype(np.int64) << 24 | changes["leaf"].astype(np.int64) << 8 | changes["depth"]
        distinct, index = np.unique(keys, return_inverse=True)
        variable, form = np.array([*map(self._identify, distinct.tolist())], np.int32).reshape(-1, 2)[index].T
        kind, number, text = (np.zeros(keys.size, dtype) for dtype in (np.uint8, np.int64, np.int32))
        for used in np.unique(form).tolist():
            rows = form == used
            kind[rows], number[rows], text[rows] = self._meaning(self._forms.items[used], changes["bits"][rows])
        return variable, kind * (changes["state"] == _SET), number, text

    def _meaning(self, leaf: Leaf, bits: Array) -> tuple[Array | int, Array, Array | int]:
        """Give the kinds, numbers and texts for the bits that a leaf held."""
        if leaf.form == "pointer":
            return self._pointers(leaf.detail, bits)
        if "float" in leaf.form:
            dtype = BY_RECORD_NAME.get(leaf.form, np.dtype(np.float64))
            with np.errstate(invalid="ignore"):
                return Kind.REAL, bits.astype(f"u{leaf.size_bytes}").view(dtype).astype(np.float64).view(np.int64), 0
        number = bits.astype(f"i{leaf.size_bytes}").astype(np.int64) if leaf.form == "signed" else bits
        if not leaf.detail:
            return Kind[leaf.form.upper()], number, 0
        text = self._texts(number, dict(leaf.detail))
        return np.where(text, Kind.NAMED, Kind[leaf.form.upper()]), number, text

    def _texts(self, numbers: Array, names: Mapping[int, str]) -> Array:
        distinct, index = np.unique(numbers, return_inverse=True)
        return np.asarray(np.array([self._variables.texts(names.get(item, "")) for item in distinct.tolist()])[index])

    def _pointers(self, element_bytes: int, addresses: Array) -> tuple[Array, Array, Array]:
        arrays, offsets = map(np.asarray, locate(addresses))  # type: ignore[arg-type]
        names, slots = self._request.array_names, self._request.slots
        on_device = {slot: names[index] for slot, index in slots.arrays.items()} if slots else {}
        text = self._texts(arrays, dict(enumerate(names)) | on_device)
        given = [value for value in self._request.values if isinstance(value, ArrayArgument)]
        alike = [locate(value.pointer)[0] for value in given if value.dtype.itemsize == element_bytes]
        whole = np.isin(arrays, alike) & (offsets % max(element_bytes, 1) == 0)
        kind = np.select([whole, text > 0], [Kind.ELEMENTS, Kind.BYTES], Kind.ADDRESS)
        number = np.select([whole, text > 0], [offsets // max(element_bytes, 1), offsets], addresses)
        # These addresses are the sandbox's own, and mean nothing on a chip.
        for ours, words in (
            ((addresses >= _LOWEST_OWN_ADDRESS) & (addresses < 1 << 24), "(points to a variable)"),
            (addresses >> 56 == _TILE_HANDLE, "(points to a tile)"),
        ):
            kind[ours], text[ours] = Kind.TEXT, self._variables.texts(words)
        return kind, number, text
