"""Still pictures, which need no kernel and no script."""

import base64
import re
from collections.abc import Iterator
from html import escape

from npuviz.debugger.views import palette
from npuviz.debugger.views.pipes import Data
from npuviz.targets.words import Words

WIDTH, LEFT, LANE = 760, 100, 22
PLOT = WIDTH - LEFT - 8
_CHARACTER = 6.2


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = "#000") -> str:
    words = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", words)  # XML cannot hold them
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    stroke = ' stroke="#fff" stroke-width=".5"' if min(width, height) > 3 else ""
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(width, 0.5):.1f}" height="{height:.1f}" fill="{fill}"{stroke}/>'


def _skyline(percents: list[int], floor: float, height: float, fill: str) -> str:
    """Fill each column from the floor, up or down."""
    step, last = PLOT / len(percents), 0
    moves = []
    for column, percent in enumerate([*percents, 0]):
        if percent != last:
            moves.append(f"H{LEFT + column * step:.1f}V{floor - percent / 100 * height:.1f}")
        last = percent
    return f'<path d="M{LEFT} {floor:.1f}{"".join(moves)}z" fill="{fill}"/>' if moves else ""


def pipes(scene: Data, top: float, words: Words, lane_height: int = LANE) -> Iterator[str]:
    """Draw what `timeline.bars` gives."""
    scale, tall = PLOT / (scene["right"] - scene["left"]), lane_height - 4

    def placed(item: Data) -> tuple[float, float, float]:
        start, end = max(item["start"], scene["left"]), min(item["end"], scene["right"])
        return LEFT + (start - scene["left"]) * scale, top + item["lane"] * lane_height, (end - start) * scale

    for number, lane in enumerate(scene["lanes"]):
        yield text(8, top + number * lane_height + tall / 2 + 4, f"{lane['pipe']} {lane['job']}")
    for raster in scene["rasters"]:
        floor = top + raster["lane"] * lane_height + tall
        yield _skyline(raster["occupied"], floor, tall, "url(#wait)")
        yield _skyline(raster["busy"], floor, tall, palette.colour(raster["pipe"], words))
        yield _skyline(raster["critical"], floor, -3, "#000")
    for bar in scene["bars"]:
        x, y, width = placed(bar)
        if width < 0 or (width < 0.5 and bar["kind"] != "work"):
            continue
        fill = {"wait": "url(#wait)", "stuck": palette.FAULT}.get(bar["kind"], palette.colour(bar["pipe"], words))
        yield box(x, y, width, tall, fill)
        if label := next((label for label in bar["labels"] if len(label) * _CHARACTER < width), ""):
            ink = palette.ink(bar["pipe"], words) if bar["kind"] == "work" else "#000"
            yield text(
                x + width / 2, y + tall / 2 + 4, f"! {label}" if bar["kind"] == "stuck" else label, "middle", ink
            )
    for span in scene["critical"]:
        x, y, width = placed(span)
        yield box(x, y + tall, width, 3, "#000")


def document(parts: list[str], height: float) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="11">'
        '<pattern id="wait" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">'
        '<rect width="2" height="6" fill="#ccc"/></pattern><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(parts)}</svg>"
    )


def image(svg: str, description: str) -> str:
    """Give it as an <img>, because a notebook that is not trusted loses inline SVG."""
    return (
        f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
    )
