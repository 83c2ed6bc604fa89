"""Adds the sync that is still missing after the mends: as little as will do, unless more is clearly faster."""

from npuviz.checks.planning import handovers
from npuviz.checks.planning.fences import Fences
from npuviz.checks.planning.model import Change, Model, Plan, Tried

# How much longer the kernel may take, for a plan that is simpler: by some lines, in its form, and down to one pair.
_FOR_FEWER_LINES, _FOR_PLAINER_FORM, _FOR_ONE_PAIR = 1.02, 1.02, 1.08
_MAX_TO_PRUNE = 64  # changes. Each takes a pass over the steps, and code with no loops has as many as it has lines.
_MAX_FOR_ONE_PAIR = 6  # changes, which one pair might stand for


def completed(model: Model, mended: Tried) -> Tried:
    best = _filled(model, mended)
    news = [change for change in _news(best) if not _is_barrier(change)]
    if mended.outcome.of("race") and any(max(model.counts(change.added[0].slot)) > 1 for change in news):
        other = _filled(model, handovers.in_rings(model, mended))
        best = other if is_better(other, best) else best
    if 1 < len(news) <= _MAX_FOR_ONE_PAIR and mended.outcome.of("race") and model.sync_lines:
        best = _with_one_pair(model, mended, best) or best
    return best if best.outcome.score <= mended.outcome.score else mended


def is_better(one: Tried, other: Tried) -> bool:
    return (one.outcome.score, one.outcome.cycles * _FOR_PLAINER_FORM) < (other.outcome.score, other.outcome.cycles)


def _news(tried: Tried) -> list[Change]:
    return [change for change in tried.plan if not change.is_mend]


def _is_barrier(change: Change) -> bool:
    return len(change.added) == 1


def _filled(model: Model, begun: Tried) -> Tried:
    """Each core's own order comes first, since what cores hand each other passes through it."""
    fences = Fences(model, begun.plan)
    tried = _pruned(model, handovers.between_cores(model, fences.covered(begun)))
    moved = fences.moved(tried)
    return tried if moved is tried else _pruned(model, moved)


def _pruned(model: Model, tried: Tried) -> Tried:
    """What was needed when it was added may not be, once the rest is there."""
    slowest, news = tried.outcome.cycles * _FOR_FEWER_LINES, _news(tried)
    for change in sorted(news, key=lambda change: change.serves is None) if 1 < len(news) <= _MAX_TO_PRUNE else ():
        if model.is_spent:
            break
        plan = tuple(other for other in tried.plan if change not in (other, other.serves))
        if len(plan) < len(tried.plan) and (lighter := _if_as_good(model, plan, tried, slowest)):
            tried = lighter
    return tried


def _if_as_good(model: Model, plan: Plan, rival: Tried, slowest: float) -> Tried | None:
    score, faults = rival.outcome.score, rival.outcome.faults
    if (limit := model.window(0)) and not model.run(plan, limit, score):
        return None
    outcome = model.run(plan, None, score)
    is_as_good = outcome and outcome.faults.keys() <= faults.keys() and outcome.cycles <= slowest
    return Tried(plan, outcome) if outcome and is_as_good else None


def _with_one_pair(model: Model, mended: Tried, rival: Tried) -> Tried | None:
    """A flag can order other pipes too, by way of the flags around it. If it is gone, several races have one cause."""
    first = min(mended.outcome.of("race").values(), key=lambda example: example.at)
    barriers = tuple(change for change in _news(rival) if _is_barrier(change))
    best = None
    for pair in Fences(model, mended.plan).lone_pairs(first):
        if model.is_spent:
            break
        slowest = best.outcome.cycles - 1 if best else rival.outcome.cycles * _FOR_ONE_PAIR
        best = _if_as_good(model, (*mended.plan, pair, *barriers), rival, slowest) or best
    return _pruned(model, best) if best else None
