"""A record and its findings, to and from the document of a saved run."""

from dataclasses import replace
from typing import Any, NoReturn

from npuviz.checks import Finding, Findings
from npuviz.engine.record import Record
from npuviz.engine.state import Garbage
from npuviz.errors import UnsupportedError
from npuviz.isa.dtypes import Array
from npuviz.saved import consistency, flows, schema, variables, written
from npuviz.saved.archive import Budget, Packer
from npuviz.saved.codecs import (
    BOOL,
    BYTES,
    COLUMN,
    COUNT,
    TEXT,
    Field,
    Reader,
    Struct,
    Writer,
    indexed,
    many,
    mapping,
    picked,
    row,
    set_of,
    table,
)

_INSTRUCTION_BYTES = 400

RECORD = Struct(
    dict,
    launch=schema.LAUNCH.codec,
    steps=COUNT,
    instructions=indexed(table(schema.INSTRUCTION, _INSTRUCTION_BYTES)),
    core=COLUMN,
    issued=COLUMN,
    start=COLUMN,
    end=COLUMN,
    setter=COLUMN,
    joint_setters=mapping(COUNT, many(COUNT)),
    unused_tokens=many(schema.TOKEN.codec),
    unfinished_cores=set_of(COUNT),
    bindings=mapping(COUNT, mapping(row(TEXT, TEXT), row(schema.SHARED_TILE, schema.SHARED_TILE))),
    remarks=many(schema.CORE_REMARK.codec),
    cut_short=BOOL,
    final_arrays=Field(many(BYTES), None),
    written=Field(written.WRITTEN, None),
    flows=flows.FLOWS,
    variables=Field(variables.VARIABLES, None),
    findings=many(schema.FINDING.codec),
)


def write(record: Record, findings: Findings, pool: Packer, values: bool) -> dict[str, Any]:
    arrays = tuple(replace(array, has_values=values) for array in record.launch.arrays)
    parts = {
        "launch": replace(record.launch, arrays=arrays),
        "final_arrays": record.final_arrays if values else None,
        "instructions": record.distinct,
        "written": written.capture(record, pool) if values else None,
        "flows": flows.capture(record.distinct[0]),
        "findings": [vars(finding) for finding in findings],
    }
    writer = Writer(pool)
    document = RECORD.codec.write(
        {name: parts.get(name, getattr(record, name, None)) for name in RECORD.fields}, writer
    )
    return {**document, "shared": writer.shared}


def read(document: dict[str, Any], pool: Array, budget: Budget) -> tuple[Record, Findings]:
    saved = RECORD.codec.read(document, Reader(pool, document.get("shared", {}), budget))
    distinct, index = saved.pop("instructions")
    writes, flow, found = (saved.pop(name) for name in ("written", "flows", "findings"))
    record = Record(**saved, instructions=picked(distinct, index), garbage=Garbage(), has_values=writes is not None)
    sources = record.launch.sources
    findings = Findings(
        Finding(**fields, _sources=sources, _witness=_no_witness if fields["kind"] == "race" else None)
        for fields in found
    )
    consistency.check(record, distinct, index, findings, budget)
    flows.restore(distinct, *flow)
    if writes:
        compute = written.Written(writes, pool, distinct, index[: record.steps])
        for instruction in distinct:
            instruction.compute = compute
    return record, findings


def _no_witness() -> NoReturn:
    raise UnsupportedError(
        "a witness launches the kernel again, and a saved run holds no program; launch the kernel from its source, "
        "or save the witness itself"
    )
