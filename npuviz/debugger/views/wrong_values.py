"""Which elements `compare` found wrong, and which cores wrote them."""

from html import escape
from itertools import pairwise

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import heat, palette, still, svg
from npuviz.debugger.views.pipes import Data
from npuviz.query.comparison import Mismatches, describe

_MAX_STORES = 100


def _map(result: Mismatches, name: str) -> Data:
    """Give each cell the core that wrote a wrong element of it; -1 if nothing did; -2 if all are right."""
    data = result.arrays[name]
    wrong = data["wrong"].values
    flat = wrong.reshape(-1, wrong.shape[-1]) if wrong.ndim > 1 and wrong.size else wrong.reshape(1, -1)
    rows, cols = (np.arange(0, size, -(-size // most) or 1) for size, most in zip(flat.shape, (48, 240), strict=True))
    cores = np.where(flat, data["core"].values.reshape(flat.shape), np.int32(-2))
    if flat.size:
        cores = np.maximum.reduceat(np.maximum.reduceat(cores, cols, 1), rows, 0)
    shape = " × ".join(map(str, wrong.shape))  # noqa: RUF001
    return {"name": name, "shape": shape, "rows": len(cores), "cols": cores.shape[1], "cores": cores}


def _wrong_maps(result: Mismatches) -> list[Data]:
    return [_map(result, name) for name in dict.fromkeys(store.array for store in result.stores)]


def comparison(focus: Focus) -> Data:
    result = focus.mismatches
    if result is None:
        return {"sentences": ['Call `run.compare({"name": expected})` to see which elements are wrong.']}
    return {
        "ok": not result.stores,
        "is_only_rounding": result.is_only_rounding,
        "sentences": result.sentences(),
        "maps": [data | {"cores": heat.packed(data["cores"].astype(np.int32))} for data in _wrong_maps(result)],
        "stores": [{"text": describe(store), "core": store.core} for store in result.stores[:_MAX_STORES]],
        "more": max(0, len(result.stores) - _MAX_STORES),
    }


def html(result: Mismatches) -> str:
    """Give the words, and a still map of each array's wrong elements in the colours of the cores that wrote them."""
    parts = [f"<div>{still.prose(sentence)}</div>" for sentence in result.sentences()]
    parts += [f'<div style="margin-left: 2em">{still.prose(line)}</div>' for line in result.first_stores()]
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
