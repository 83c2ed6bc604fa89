"""How our classes stand in a file. The names and defaults here are the format's, and never change."""

from dataclasses import replace
from math import prod
from typing import Any, get_args

import numpy as np

from npuviz.formats.saved.archive import Budget, Damaged
from npuviz.formats.saved.arrays import DTYPE, ELEMENT, GLOBAL_ARRAY, SHAPE
from npuviz.formats.saved.codecs import (
    BOOL,
    COLUMN,
    COUNT,
    INTEGER,
    NUMBER,
    TEXT,
    Codec,
    Field,
    Reader,
    Struct,
    Writer,
    many,
    mapping,
    one_of,
    optional,
    plain,
    row,
    set_of,
    shared,
    tagged,
    whole,
)
from npuviz.isa.base import (
    ORIGINS,
    SEVERITIES,
    Flag,
    Flush,
    Frame,
    Gate,
    Instruction,
    Problem,
    Remark,
    Signal,
    SlotChange,
)
from npuviz.isa.operands import LAYOUTS, SLOT_STATES, Access, Conv, Holder, Tile
from npuviz.isa.pattern import Pattern, listed, pattern
from npuviz.record.edits import Action, CrossCoreSet, CrossCoreWait, Edit, FlushCache, PipeBarrier, SetFlag, WaitFlag
from npuviz.record.finding import Span
from npuviz.record.language import Language
from npuviz.record.launch import Launch, Sample, Table, View
from npuviz.record.steps import CoreRemark, FlagSetting
from npuviz.targets import A2A3
from npuviz.targets.families import reopened
from npuviz.targets.model import CoreKind, Memory
from npuviz.targets.words import Words

_TEXTS = many(TEXT)
_ABOVE_ZERO = whole(1, 2**62)
_SEVERITY = one_of(*SEVERITIES)

_POINT, _BOX = row(NUMBER, NUMBER), row(NUMBER, NUMBER, NUMBER, NUMBER)
_SHEET = plain(
    frame=_BOX,
    memories=mapping(TEXT, _BOX),
    units=mapping(TEXT, row(_BOX, TEXT)),
    paths=many(row(TEXT, many(_POINT, list), optional(_POINT)), list),
)
WORDS = Struct(
    Words,
    global_memory=TEXT,
    flag=TEXT,
    set=TEXT,
    was_set=Field(TEXT, "set"),
    jobs=mapping(TEXT, TEXT),
    hues=mapping(TEXT, TEXT),
    uninitialized_help=TEXT,
    unwritten_help=TEXT,
    flag_bits=mapping(TEXT, mapping(TEXT, row(TEXT, TEXT))),
    sheets=mapping(TEXT, _SHEET),
)
# The tables that price instructions are left out: an opened run has its times, and asks them nothing.
COSTS = Struct(
    lambda **saved: replace(A2A3.costs, **saved),
    clock_mhz=NUMBER,
    calibrated=BOOL,
    basis=TEXT,
    issue_cycles=Field(COUNT, 1),
    cross_core_cycles=Field(COUNT, 0),
    next_block_us=Field(NUMBER, 0),
    warm=Field(BOOL, False),
    memory_gb_per_s=Field(NUMBER, 1420),
    cache_gb_per_s=Field(NUMBER, 3850),
    cache_mib=Field(NUMBER, 192),
)
MEMORY = Struct(
    Memory,
    size_bytes=COUNT,
    alignment_bytes=_ABOVE_ZERO,
    element_bytes=Field(_ABOVE_ZERO, 1),
    fresh_byte=Field(whole(0, 255), 0xFF),
)
CORE_KIND = Struct(
    CoreKind, {"macros": ()}, pipes=_TEXTS, memories=_TEXTS, count=_ABOVE_ZERO, per_mixed_block=whole(1, 1024)
)
TARGET = Struct(
    reopened,
    {"macros": ()},
    name=TEXT,
    chip=Field(TEXT, ""),
    memories=mapping(TEXT, MEMORY.codec),
    kinds=mapping(TEXT, CORE_KIND.codec),
    issue_pipe=TEXT,
    queue_depths=mapping(TEXT, _ABOVE_ZERO),
    event_ids=COUNT,
    counter_ids=COUNT,
    counter_capacity=COUNT,
    flag_capacity=optional(COUNT),
    cache_line_bytes=COUNT,
    unordered_pipes=set_of(TEXT),
    max_block_dim=COUNT,
    costs=COSTS.codec,
    words=WORDS.codec,
)
TABLE = Struct(Table, title=TEXT, columns=_TEXTS, rows=many(_TEXTS))
VIEW = Struct(View, name=TEXT, array=COUNT, offset_bytes=COUNT, dtype=DTYPE, shape=SHAPE)
SAMPLE = Struct(Sample, blocks=many(COUNT), grid_size=_ABOVE_ZERO)
LAUNCH = Struct(
    Launch,
    # Only the checks ask these, and findings are saved.
    {"language": Language(), "overlaps": (), "flags_left": (), "cautions": ()},
    name=TEXT,
    target=TARGET.codec,
    core_type=TEXT,
    block_dim=_ABOVE_ZERO,
    arrays=many(GLOBAL_ARRAY),
    sources=mapping(TEXT, TEXT),
    tables=Field(many(TABLE.codec), ()),
    views=Field(many(VIEW.codec), ()),
    sample=Field(optional(SAMPLE.codec), None),
)

FRAME = Struct(Frame, file=shared("files", TEXT), line=whole(0, 2**32), function=TEXT)
STACK = shared("stacks", many(FRAME.codec))

_STRIDED = plain(dtype=ELEMENT, extents=SHAPE, strides=many(INTEGER), row_axes=COUNT)
_LISTED = plain(dtype=ELEMENT, shape=row(COUNT, COUNT), offsets=COLUMN)


def _allow(budget: Budget, extents: tuple[int, ...]) -> None:
    budget.allow(8 * prod(extent or 1 for extent in extents), f"an access of the shape {extents}")


def _write_pattern(value: Pattern, writer: Writer) -> Any:
    _allow(writer.budget, value.strided[0] if value.strided else value.shape)
    if value.strided:
        fields = zip(("extents", "strides", "row_axes"), value.strided, strict=True)
        return _STRIDED.write({"dtype": value.dtype, **dict(fields)}, writer)
    return _LISTED.write({"dtype": value.dtype, "shape": value.shape, "offsets": value.offsets().ravel()}, writer)


def _read_pattern(data: Any, reader: Reader) -> Pattern:
    saved = (_LISTED if isinstance(data, dict) and "offsets" in data else _STRIDED).read(data, reader)
    extents = saved.get("extents", saved.get("shape"))
    if len(extents) > 16:
        raise Damaged(f"an access has {len(extents):,} axes")
    _allow(reader.budget, extents)
    if "offsets" in saved and len(saved["offsets"]) == prod(extents):
        return listed(saved["dtype"], np.reshape(saved["offsets"], extents))
    if "offsets" in saved or not saved["row_axes"] <= len(extents) == len(saved["strides"]):
        raise Damaged("an access's shape does not match its offsets or strides")
    if any(abs(stride) * saved["dtype"].itemsize >= 2**63 for stride in saved["strides"]):
        raise Damaged("an access has a stride of more than 64 bits")
    return pattern(**saved)


CONV = Struct(Conv, layout=TEXT, shape=many(INTEGER))
TILE = Struct(
    Tile,
    name=TEXT,
    declared=TEXT,
    memory=TEXT,
    address=optional(INTEGER),
    dtype=ELEMENT,
    rows=COUNT,
    cols=COUNT,
    valid_rows=INTEGER,
    valid_cols=INTEGER,
    layout=one_of(*LAYOUTS.values()),
    box_bytes=Field(COUNT, 512),
    pad=Field(INTEGER, 0),
    compact=Field(COUNT, 0),
    k_aligned=Field(BOOL, False),
    dynamic=Field(row(BOOL, BOOL), (False, False)),
    conv=Field(CONV.codec, None),
    packing=Field(row(INTEGER, INTEGER), None),
    is_allocation=Field(BOOL, False),
    is_view=Field(BOOL, False),
)
SHARED_TILE = shared("tiles", TILE.codec)
HOLDER = Struct(Holder, name=TEXT, scope=INTEGER)
ACCESS = Struct(
    Access,
    memory=TEXT,
    array=Field(INTEGER, -1),
    address=INTEGER,
    pattern=shared("patterns", Codec(_write_pattern, _read_pattern)),
    tile=Field(SHARED_TILE, None),
    peer=Field(row(TEXT, COUNT), None),
    holder=Field(HOLDER.codec, None),
)

FLAG = Struct(Flag, source=TEXT, target=TEXT, event=INTEGER)
_ROUTE = one_of("self", "peers", "siblings", "partners", "partner", "meeting")
SIGNAL = Struct(
    Signal, flag=FLAG.codec, route=Field(_ROUTE, "self"), number=Field(INTEGER, 0), subblocks=Field(COUNT, 0)
)
GATE = Struct(Gate, mask=Codec(lambda mask, _: mask, whole(0, 2**8192).read), raised=BOOL, flips=BOOL)
PROBLEM = Struct(Problem, kind=TEXT, message=TEXT, help=TEXT, severity=_SEVERITY)
SLOT_CHANGE = Struct(SlotChange, buffer=SHARED_TILE, state=one_of(*SLOT_STATES[1:]))
FLUSH = Struct(Flush, array=INTEGER, address=INTEGER)
INSTRUCTION = Struct(
    Instruction,
    {"resolve": None},
    op=TEXT,
    pipe=TEXT,
    phrase=TEXT,
    stack=STACK,
    cycles=COUNT,
    reads=Field(many(ACCESS.codec), ()),
    writes=Field(many(ACCESS.codec), ()),
    clobbers=Field(many(ACCESS.codec), ()),
    waits=Field(many(FLAG.codec), ()),
    sets=Field(many(SIGNAL.codec), ()),
    gate=Field(optional(GATE.codec), None),
    barrier=Field(one_of("pipe", "core", "inside", None), None),
    replies=Field(BOOL, False),
    atomic=Field(BOOL, False),
    chains=Field(BOOL, False),
    opaque=Field(BOOL, False),
    between_launches=Field(BOOL, False),
    shared_bytes=Field(COUNT, 0),
    conflict_cycles=Field(COUNT, 0),
    scalar_cycles=Field(COUNT, 0),
    prints=Field(TEXT, ""),
    problems=Field(many(PROBLEM.codec), ()),
    origin=Field(one_of(*ORIGINS), "written"),
    slot=Field(optional(SLOT_CHANGE.codec), None),
    cached=Field(BOOL, False),
    flush=Field(optional(FLUSH.codec), None),
    fetched=Field(COUNT, 0),
)

FLAG_SETTING = Struct(FlagSetting, core=COUNT, flag=FLAG.codec, setters=many(COUNT))
REMARK = Struct(Remark, problem=PROBLEM.codec, stack=STACK, halts=Field(one_of("core", "launch"), None))
CORE_REMARK = Struct(CoreRemark, core=COUNT, issued=COUNT, remark=REMARK.codec)

_EVENT = Codec(lambda event, _: event, lambda data, reader: data if type(data) is str else INTEGER.read(data, reader))
SET_FLAG = Struct(SetFlag, source=TEXT, target=TEXT, event=_EVENT)
WAIT_FLAG = Struct(WaitFlag, source=TEXT, target=TEXT, event=_EVENT)
PIPE_BARRIER = Struct(PipeBarrier, pipe=TEXT)
CROSS_CORE_SET = Struct(CrossCoreSet, pipe=TEXT, route=_ROUTE, event=INTEGER)
CROSS_CORE_WAIT = Struct(CrossCoreWait, event=INTEGER)
FLUSH_CACHE = Struct(FlushCache)
_STATEMENT = tagged(
    set_flag=SET_FLAG,
    wait_flag=WAIT_FLAG,
    pipe_barrier=PIPE_BARRIER,
    cross_core_set=CROSS_CORE_SET,
    cross_core_wait=CROSS_CORE_WAIT,
    flush_cache=FLUSH_CACHE,
)
EDIT = Struct(
    Edit,
    file=shared("files", TEXT),
    line=whole(1, 2**32),
    action=one_of(*get_args(Action)),
    text=Field(TEXT, ""),
    statements=Field(many(_STATEMENT), ()),
    indent=Field(TEXT, ""),
)

SPAN = Struct(Span, stack=STACK, core=COUNT, step=optional(COUNT), label=TEXT, op=TEXT, effect=Field(TEXT, ""))
FINDING = Struct(
    dict,
    kind=TEXT,
    severity=_SEVERITY,
    message=TEXT,
    help=TEXT,
    cores=many(COUNT),
    step=COUNT,
    spans=many(SPAN.codec),
    shared_callers=STACK,
    edits=Field(many(EDIT.codec), ()),
)
