"""A record and its findings, to and from the document of a saved run."""

from dataclasses import replace
from typing import Any, NoReturn

from npuviz.formats.saved import consistency, flows, relocations, schema, variables, written
from npuviz.formats.saved.archive import Budget, Packer
from npuviz.formats.saved.codecs import (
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
    row,
    set_of,
    table,
)
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Evidence, Finding, Findings
from npuviz.record.garbage import Garbage
from npuviz.record.steps import Record
from npuviz.util.errors import UnsupportedError

RECORD = Struct(
    dict,
    launch=schema.LAUNCH.codec,
    steps=COUNT,
    instructions=indexed(table(schema.INSTRUCTION, relocations.INSTRUCTION_BYTES)),
    shift=COLUMN,
    core=COLUMN,
    issued=COLUMN,
    start=COLUMN,
    end=COLUMN,
    setter=COLUMN,
    joint_setters=mapping(COUNT, many(COUNT)),
    unused_tokens=Field(many(schema.FLAG_SETTING.codec), attribute="untaken_sets"),
    unfinished_cores=set_of(COUNT),
    bindings=mapping(COUNT, mapping(row(TEXT, TEXT), row(schema.SHARED_TILE, schema.SHARED_TILE))),
    remarks=many(schema.CORE_REMARK.codec),
    cut_short=BOOL,
    final_arrays=Field(many(BYTES), None),
    written=Field(written.WRITTEN, None),
    flows=flows.FLOWS,
    variables=Field(variables.VARIABLES, None),
    findings=many(schema.FINDING.codec),
    silenced=Field(many(schema.FINDING.codec), ()),
)


def write(record: Record, findings: Findings, pool: Packer, values: bool) -> dict[str, Any]:
    consistency.check(record, *record.forms, findings, pool.budget)  # now, while the run can still be kept
    arrays = tuple(replace(array, has_values=values) for array in record.launch.arrays)
    parts = {
        "launch": replace(record.launch, arrays=arrays),
        "final_arrays": record.final_arrays if values else None,
        "instructions": record.forms,
        "shift": relocations.capture(record, pool.budget),
        "written": written.capture(record, pool) if values else None,
        "flows": flows.capture(record.forms[0]),
        "findings": [vars(finding) | vars(finding.evidence) for finding in findings],
        "silenced": tuple(vars(finding) | vars(finding.evidence) for finding in findings.silenced),
    }
    writer = Writer(pool)
    document = RECORD.codec.write(vars(record) | parts, writer)
    return {**document, "shared": writer.shared}


def read(document: dict[str, Any], pool: Array, budget: Budget) -> tuple[Record, Findings]:
    saved = RECORD.codec.read(document, Reader(pool, document.get("shared", {}), budget))
    forms, index = saved.pop("instructions")
    shift, writes, flow, found = (saved.pop(name) for name in ("shift", "written", "flows", "findings"))
    silenced = saved.pop("silenced")
    flows.restore(forms, *flow)
    if writes:
        compute = written.Written(writes, pool, forms, index[: saved["steps"]])
        for instruction in forms:
            instruction.compute = compute
    instructions = relocations.restore(forms, index, shift, budget)
    record = Record(**saved, instructions=instructions, garbage=Garbage(), has_values=writes is not None)
    findings = Findings(
        (_finding(fields, record) for fields in found), (_finding(fields, record) for fields in silenced)
    )
    consistency.check(record, forms, index, findings, budget)
    return record, findings


def _finding(fields: dict[str, Any], record: Record) -> Finding:
    make_witness = _no_witness if fields["kind"] == "race" else None
    spans, shared_callers = fields.pop("spans"), fields.pop("shared_callers")
    evidence = Evidence(spans, record.launch.sources, shared_callers, make_witness, record.own_code)
    return Finding(**fields, evidence=evidence)


def _no_witness() -> NoReturn:
    raise UnsupportedError(
        "a witness launches the kernel again, and a saved run holds no program; launch the kernel from its source, "
        "or save the witness itself"
    )
