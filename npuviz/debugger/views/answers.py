"""The panes that answer questions: variables, breakpoints, where a value came from, and which values are wrong."""

from html import escape
from itertools import pairwise

import numpy as np

from npuviz.debugger.views import heat, palette, static, svg
from npuviz.debugger.views.pipes import Data
from npuviz.debugger.views.source import file_numbers
from npuviz.query import stack
from npuviz.query.comparison import Comparison, describe
from npuviz.query.focus import Focus
from npuviz.query.provenance import Link
from npuviz.record.steps import Record
from npuviz.util.paths import short_name
from npuviz.util.phrases import counted

_MAX_VARIABLES, _MAX_LINKS, _MAX_STORES, _MAX_TABLE_ROWS = 200, 80, 100, 500


def _text(value: stack.Scalar) -> str:
    return value if isinstance(value, str) else f"{value:.7g}" if isinstance(value, float) else repr(value)


def variables(focus: Focus) -> Data:
    """Give the stack of the step just done. The latest variables come first, because they are the loop's."""
    frames, files = stack.stack(focus.record, focus.last_step()), focus.derived(file_numbers)
    return {
        "frames": [
            {
                "function": frame.function,
                "at": (files.get(frame.file), frame.line),
                "where": f"{short_name(frame.file)}:{frame.line}",
                "locals": [(name, _text(value)) for name, value in reversed(list(frame.locals.items()))][
                    :_MAX_VARIABLES
                ],
            }
            for frame in frames
        ]
    }


def _ops(record: Record) -> list[str]:
    return sorted({instruction.op for instruction in record.forms[0]})


def breakpoints(focus: Focus) -> Data:
    files = focus.derived(file_numbers)
    return {
        "ops": focus.derived(_ops),
        "points": [
            {"text": str(point), "enabled": point.enabled, "at": (files.get(point.file or ""), point.line)}
            for point in focus.breakpoints
        ],
    }


def _link(focus: Focus, number: int, link: Link) -> Data:
    pipe = None if link.step is None else focus.record.instructions[link.step].pipe
    where = "" if link.step is None else f"line {link.line}, core {link.core}"
    tip = "Go to the start" if link.step is None else f"Go to step {link.step}, at {short_name(link.file)}:{link.line}"
    position = 0 if link.step is None else link.step + 1
    words = {"subject": link._subject, "op": link.op, "where": where, "cause": link._cause, "tip": tip}
    return {"number": number, "pipe": pipe, "position": position, **words}


def provenance(focus: Focus) -> Data:
    chain = focus.provenance
    if chain is None:
        return {"links": []}
    links = [item if isinstance(item, str) else _link(focus, *item) for item in chain._shown(_MAX_LINKS)]
    steps = counted(sum(link.step is not None for link in chain), "instruction")
    return {"question": chain._question, "about": f"comes of {steps}", "links": links}


def _map(comparison: Comparison, name: str) -> Data:
    """Give each cell the core that wrote a wrong element of it; -1 if nothing did; -2 if all are right."""
    data = comparison[name]
    wrong = data["wrong"].values
    flat = wrong.reshape(-1, wrong.shape[-1]) if wrong.ndim > 1 and wrong.size else wrong.reshape(1, -1)
    rows, cols = (np.arange(0, size, -(-size // most) or 1) for size, most in zip(flat.shape, (48, 240), strict=True))
    cores = np.where(flat, data["core"].values.reshape(flat.shape), np.int32(-2))
    if flat.size:
        cores = np.maximum.reduceat(np.maximum.reduceat(cores, cols, 1), rows, 0)
    shape = " × ".join(map(str, wrong.shape))  # noqa: RUF001
    return {"name": name, "shape": shape, "rows": len(cores), "cols": cores.shape[1], "cores": cores}


def _wrong_maps(comparison: Comparison) -> list[Data]:
    return [_map(comparison, name) for name in dict.fromkeys(store.array for store in comparison.stores)]


def comparison(focus: Focus) -> Data:
    result = focus.comparison
    if result is None:
        return {"sentences": ['Call `run.compare({"name": expected})` to see which elements are wrong.']}
    return {
        "ok": result.ok,
        "sentences": list(result._sentences()),
        "maps": [data | {"cores": heat.packed(data["cores"].astype(np.int32))} for data in _wrong_maps(result)],
        "stores": [{"text": describe(store), "core": store.core} for store in result.stores[:_MAX_STORES]],
        "more": max(0, len(result.stores) - _MAX_STORES),
    }


def comparison_html(result: Comparison) -> str:
    """Give the words, and a still map of each array's wrong elements in the colours of the cores that wrote them."""
    parts = [f"<div>{static.prose(sentence)}</div>" for sentence in result._sentences()]
    parts += [f'<div style="margin-left: 2em">{static.prose(line)}</div>' for line in result._first_stores()]
    for data in _wrong_maps(result):
        boxes = []
        for row, cores in enumerate(data["cores"]):
            edges = np.flatnonzero(np.diff(cores, prepend=-3, append=-3)).tolist()
            for left, right in pairwise(edges):
                if (core := int(cores[left])) > -2:
                    fill = palette.FAULT if core < 0 else f"hsl({palette.core_hue(core)},60%,45%)"
                    boxes.append(f'<rect x="{left}" y="{row}" width="{right - left}" height="1" fill="{fill}"/>')
        picture = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{24 if data["rows"] == 1 else 144}" '
            f'viewBox="0 0 {data["cols"]} {data["rows"]}" preserveAspectRatio="none" shape-rendering="crispEdges">'
            f'<rect width="100%" height="100%" fill="#8882"/>{"".join(boxes)}</svg>'
        )
        caption = f"{data['name']} ({data['shape']}): wrong elements, coloured by the core that wrote them"
        parts.append(f"<div>{escape(caption)}</div>{svg.image(picture, caption)}")
    return "".join(parts)


def tables(focus: Focus) -> Data:
    return {
        "tables": [
            {
                "title": table.title,
                "columns": table.columns,
                "rows": table.rows[:_MAX_TABLE_ROWS],
                "more": max(0, len(table.rows) - _MAX_TABLE_ROWS),
            }
            for table in focus.record.launch.tables
        ]
    }
