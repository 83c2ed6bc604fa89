"""The pane that says where a value came from."""

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.query.provenance import Chain, ChainLink
from npuviz.util.paths import short_name
from npuviz.util.phrases import counted

_MAX_LINKS = 80


def _link(traced: Chain, number: int, link: ChainLink) -> Data:
    data = {
        "number": number,
        "position": link.position,
        "subject": traced.subject(link),
        "op": link.op,
        "cause": link.cause,
    }
    if link.step is None:
        return data | {"pipe": None, "where": "", "tip": "Go to the start"}
    return data | {
        "pipe": traced.cache.record.instructions[link.step].pipe,
        "where": f"line {link.line}, core {link.core}",
        "tip": f"Go to step {link.step}, at {short_name(link.file)}:{link.line}",
    }


def chain(focus: Focus) -> Data:
    traced = focus.chain
    if traced is None:
        return {"links": []}
    links = [item if isinstance(item, str) else _link(traced, *item) for item in traced.shown(_MAX_LINKS)]
    steps = counted(sum(link.step is not None for link in traced.links), "instruction")
    return {"question": traced.asked.label, "about": f"comes of {steps}", "links": links}
