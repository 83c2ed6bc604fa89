"""Record in, findings out."""

from npuviz.checks import (
    allocations,
    bounds,
    contents,
    data_cache,
    deadlock,
    flags,
    hidden_flags,
    layout_mismatch,
    live_tiles,
    nans,
    reported,
    steering,
    surroundings,
    uncompilable,
    unit_flags,
    unneeded,
    wraps,
)
from npuviz.checks.advice import Advisor
from npuviz.checks.analysis import Analysis
from npuviz.checks.folding import folded
from npuviz.checks.planning.cures import Cures
from npuviz.checks.planning.planner import plan
from npuviz.checks.queues.cures import with_cures
from npuviz.checks.races import Races
from npuviz.checks.silencing import with_comments_applied
from npuviz.isa.base import SEVERITIES
from npuviz.record.finding import Finding, Findings, make
from npuviz.record.steps import Record
from npuviz.util.collector import no_full_collections


def check(record: Record) -> Findings:
    """Run every check. Errors come first, and within one severity causes come before what they bring with them."""
    try:
        with no_full_collections():
            return with_comments_applied(record, _check(record))
    except MemoryError:
        message = "the system refused the memory that the checks need, so races and the like were not looked for"
    refusal = make(record, "limit", "error", message, "check a smaller launch", [], ())
    return Findings([*reported.remarks(record), refusal])


def _check(record: Record) -> Findings:
    analysis, advisor = Analysis(record), Advisor(record)
    races = Races(analysis, advisor)
    findings = [
        *uncompilable.findings(record),
        *reported.remarks(record),
        *reported.problems(record),
        *bounds.out_of_bounds(record),
        *allocations.overruns(record),
        *layout_mismatch.misreads(record),
        *_faults_of_order(analysis, advisor, races),
        *data_cache.faults(analysis, advisor),
        *unit_flags.left_raised(record),
        *wraps.inside_arrays(record),
        *reported.empty_kernel(record),
        *reported.unchecked(record),
        *surroundings.inherited_flags(record),
        *surroundings.blocks_left_out(record),
        *surroundings.cautions(record),
    ]
    findings = [item for item in findings if not steering.follows_from_race(record, item, races.racing)]
    overlaps = live_tiles.overlaps(record)
    findings += overlaps.findings
    findings += contents.uninitialized(record, {*races.racing, *overlaps.explained})
    findings += contents.unwritten(record, analysis.footprints)
    findings = with_cures(record, advisor.placement, findings)
    is_sound = not any(item.severity == "error" or item.kind == "flag-leak" for item in findings)
    has_sync_statements = advisor.own_advice is None
    if is_sound and not record.cut_short:
        findings += surroundings.shared_arguments(record)
        findings += nans.made_from_finite(record)
        findings += allocations.overwritten(analysis.programs)
        findings += unneeded.notes(analysis, advisor) if has_sync_statements else ()
    return Findings(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))


def _faults_of_order(analysis: Analysis, advisor: Advisor, races: Races) -> list[Finding]:
    record = analysis.record
    causes = [*deadlock.deadlocks(record, advisor), *flags.carried_over(analysis)]
    overflows = list(flags.overflows(analysis, advisor))
    has_faults = causes or overflows or races.pairs or any(flags.leaks(analysis, advisor, {}))
    cures = Cures(plan(analysis, advisor.placement, races.pairs, races.blocks) if has_faults else None)
    symptoms = [*causes, *races.symptoms(cures), *flags.with_one_warning(overflows, cures)]
    findings = folded([*symptoms, *flags.leaks(analysis, advisor, races.lacking_waits)], cures)
    advisor.reserve(edit for finding in findings for edit in finding.edits)
    return list(hidden_flags.with_collisions(record, advisor, findings))
