"""One cause, one finding: the faults of order that the same edit cures are folded under the worst of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from npuviz.checks.planning.cures import Cure, Cures
from npuviz.checks.planning.model import Change
from npuviz.isa.base import SEVERITIES, Flag
from npuviz.record.edits import Edit
from npuviz.record.finding import Finding, Span

_SURPLUS = ("flag-overflow", "error")
_MAX_FOLDED = 6  # that are shown


class Symptom(NamedTuple):
    """A finding whose help is still the general one. It is about some flags, or else its changes are known."""

    finding: Finding
    flags: Collection[Flag] = ()
    changes: Sequence[Change] = ()


def folded(symptoms: Sequence[Symptom], cures: Cures) -> list[Finding]:
    """Within one severity, the symptoms that come first are the nearer to their cause."""
    symptoms = sorted(symptoms, key=lambda symptom: SEVERITIES.index(symptom.finding.severity))
    shown = [symptom.changes or cures.for_flags(symptom.flags) for symptom in symptoms]
    cure_of = cures.grouped(shown)
    groups: dict[Cure | int, list[Finding]] = {}
    for number, (symptom, changes) in enumerate(zip(symptoms, shown, strict=True)):
        groups.setdefault(cure_of[changes[0]] if changes else number, []).append(symptom.finding)
    # Statements that are added at one place must keep the plan's order, which findings then have too.
    cured = iter(sorted((key for key in groups if isinstance(key, Cure)), key=lambda cure: cure.rank))
    keys = [next(cured) if isinstance(key, Cure) else key for key in groups]
    return [_with_cure(groups[key], key) if isinstance(key, Cure) else groups[key][0] for key in keys]


def _with_cure(findings: Sequence[Finding], cure: Cure) -> Finding:
    # A set too many shows first as an overflow. The races that it lets through are its effects.
    lead, *others = sorted(findings, key=lambda item: cure.only_removes and (item.kind, item.severity) != _SURPLUS)
    if cure.cause and lead.kind == "race":
        lead = replace(lead, message=f"{cure.cause}, so {lead.message}")
    return under_one([lead, *others], cure.help, cure.edits)


def under_one(findings: Sequence[Finding], help: str, edits: tuple[Edit, ...]) -> Finding:
    """Give the first these edits, and show the others as its effects."""
    lead, *others = findings
    spans = lead.evidence.spans + tuple(span for other in others[:_MAX_FOLDED] for span in _as_effect(other))
    cores = tuple(sorted({core for finding in findings for core in finding.cores}))
    return replace(lead, help=help, edits=edits, cores=cores, evidence=replace(lead.evidence, spans=spans))


def _as_effect(finding: Finding) -> list[Span]:
    label = f"the same edit cures this {finding.kind}: {finding.message}"
    return [span._replace(label=label, effect=finding.kind) for span in finding.evidence.spans[:2][-1:]]
