"""A run as text and as a still picture, for wherever no kernel is running."""

import base64
import re
from collections.abc import Iterator
from html import escape

from npuviz.checks.advice import counted
from npuviz.query.focus import Focus
from npuviz.targets.words import Words
from npuviz.views import findings, palette, sentence, tiling, timeline
from npuviz.views.pipes import Data

_WIDTH, _LEFT, _LANE, _CHARACTER = 760, 100, 22, 6.2
_MAX_FINDINGS, _MAX_ARRAYS = 5, 6


def summary(focus: Focus) -> str:
    record = focus.record
    launch = record.launch
    cores = counted(len(launch.cores), f"{launch.core_type} core")
    steps = f"at step {focus.position:,} of {record.steps:,}{' (stopped early)' * record.cut_short}"
    tally = ", ".join(findings.tally(focus)) or "no findings"
    return f"<npuviz.Run of {launch.name} on {cores} ({launch.target.name}), {steps}: {tally}>"


def text(focus: Focus) -> str:
    more = len(focus.findings) - _MAX_FINDINGS
    rest = [f"... and {more} more in run.findings"] if more > 0 else []
    return "\n\n".join([f"{summary(focus)}\n{sentence.text(focus)}", *map(str, focus.findings[:_MAX_FINDINGS]), *rest])


def prose(words: str) -> str:
    """Give text as HTML in which `backticks` mark code."""
    return "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(escape(words).split("`")))


def _text(x: float, y: float, words: str, anchor: str = "start", fill: str = "#000") -> str:
    words = re.sub(r"[\x00-\x1f]", " ", words)  # XML cannot hold them
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}">{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, fill: str) -> str:
    stroke = ' stroke="#fff" stroke-width=".5"' if min(width, height) > 3 else ""
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(width, 0.5):.1f}" height="{height:.1f}" fill="{fill}"{stroke}/>'


def _pipes(scene: Data, top: float, words: Words) -> Iterator[str]:
    scale = (_WIDTH - _LEFT - 8) / (scene["right"] - scene["left"])
    for number, lane in enumerate(scene["lanes"]):
        yield _text(8, top + number * _LANE + 14, f"{lane['pipe']} {lane['job']}")
    for bar in scene["bars"]:
        start, end = max(bar["start"], scene["left"]), min(bar["end"], scene["right"])
        x, y, width = _LEFT + (start - scene["left"]) * scale, top + bar["lane"] * _LANE, (end - start) * scale
        fill = {"wait": "url(#wait)", "stuck": palette.FAULT}.get(bar["kind"], palette.colour(bar["pipe"], words))
        yield _box(x, y, width, _LANE - 3, fill)
        if label := next((label for label in bar["labels"] if len(label) * _CHARACTER < width), ""):
            ink = palette.ink(bar["pipe"], words) if bar["kind"] == "work" else "#000"
            yield _text(x + width / 2, y + 14, f"! {label}" if bar["kind"] == "stuck" else label, "middle", ink)


def _array(data: Data, top: float, height: float) -> Iterator[str]:
    yield _text(8, top + 13, data["name"][:14])
    xs, ys = data["xs"], data["ys"]
    across, down = (_WIDTH - _LEFT - 8) / xs[-1], height / ys[-1]
    for row in range(len(ys) - 1):
        owners, start = data["owner"][row * (len(xs) - 1) : (row + 1) * (len(xs) - 1)], 0
        for col, owner in enumerate(owners):
            if owners[col + 1 : col + 2] == [owner]:
                continue
            x, y, width, tall = (
                _LEFT + xs[start] * across,
                top + ys[row] * down,
                (xs[col + 1] - xs[start]) * across,
                (ys[row + 1] - ys[row]) * down,
            )
            yield _box(
                x,
                y,
                width,
                tall,
                f"hsl({palette.core_hue(owner)},45%,72%)" if owner >= 0 else "url(#wait)" if owner == -1 else "#bbb",
            )
            if owner >= 0 and width > 13 and tall > 10:
                yield _text(x + width / 2, y + tall / 2 + 4, str(owner), "middle")
            start = col + 1


def picture(focus: Focus) -> str:
    """Draw the timeline and the tiling as SVG."""
    scene, arrays = timeline.bars(focus, timeline.window(focus)), tiling.maps(focus)["arrays"][:_MAX_ARRAYS]
    heading = (
        f"Core {focus.core}'s pipes, {scene['left']:,.0f} to {scene['right']:,.0f} {scene['unit']} (hatched: waiting)"
    )
    parts = [_text(8, 16, heading), *_pipes(scene, 24, focus.record.launch.target.words)]
    top: float = 24 + len(scene["lanes"]) * _LANE + 18
    parts.append(_text(8, top, "Global memory, by the core that touches each part"))
    top += 8
    for data in arrays:
        height = 18 if len(data["ys"]) == 2 else 64
        parts += _array(data, top, height)
        top += height + 4
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top + 4}" '
        'font-family="sans-serif" font-size="11">'
        '<pattern id="wait" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">'
        '<rect width="2" height="6" fill="#ccc"/></pattern><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(parts)}</svg>"
    )


def bundle(focus: Focus) -> Data:
    """Give the picture and the text as a MIME bundle."""
    svg, words = picture(focus), text(focus)
    # As an <img>, because a notebook that is not trusted loses inline SVG.
    encoded = base64.b64encode(svg.encode()).decode()
    image = f'<img alt="The pipes and the tiling of the run" src="data:image/svg+xml;base64,{encoded}">'
    html = f'<div class="npuviz-still">{image}<pre>{escape(words)}</pre></div>'
    return {"text/plain": words, "text/html": html, "image/svg+xml": svg}
