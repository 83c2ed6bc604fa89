"""A run as text and as a still picture, for wherever no kernel is running."""

from collections.abc import Iterator
from html import escape

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import findings, memory, origin, palette, sentence, source, svg, tiling, timeline
from npuviz.debugger.views.pipes import Data
from npuviz.util.paths import short_name
from npuviz.util.phrases import counted

_MAX_FINDINGS, _MAX_ARRAYS = 5, 6
_LINES_AROUND = 8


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
    notes = [note["text"] for note in origin.origin(focus).get("notes", ())]
    opening = "\n".join([summary(focus), *notes, sentence.text(focus)])
    return "\n\n".join([opening, *map(str, focus.findings[:_MAX_FINDINGS]), *rest])


def prose(words: str) -> str:
    """Give text as HTML in which `backticks` mark code."""
    return "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(escape(words).split("`")))


def _array(data: Data, top: float, height: float) -> Iterator[str]:
    yield svg.text(8, top + 13, data["name"][:14])
    xs, ys = data["xs"], data["ys"]
    across, down = svg.PLOT / xs[-1], height / ys[-1]
    for row in range(len(ys) - 1):
        owners, start = data["owner"][row * (len(xs) - 1) : (row + 1) * (len(xs) - 1)], 0
        for col, owner in enumerate(owners):
            if owners[col + 1 : col + 2] == [owner]:
                continue
            x, y, width, tall = (
                svg.LEFT + xs[start] * across,
                top + ys[row] * down,
                (xs[col + 1] - xs[start]) * across,
                (ys[row + 1] - ys[row]) * down,
            )
            yield svg.box(
                x,
                y,
                width,
                tall,
                f"hsl({palette.core_hue(owner)},45%,72%)" if owner >= 0 else "url(#wait)" if owner == -1 else "#bbb",
            )
            if owner >= 0 and width > 13 and tall > 10:
                yield svg.text(x + width / 2, y + tall / 2 + 4, str(owner), "middle")
            start = col + 1


def picture(focus: Focus) -> str:
    """Draw the timeline and the tiling as SVG."""
    scene, arrays = timeline.bars(focus, timeline.window(focus)), tiling.maps(focus)["arrays"][:_MAX_ARRAYS]
    heading = (
        f"Core {focus.core}'s pipes, {scene['left']:,.0f} to {scene['right']:,.0f} {scene['unit']} (hatched: waiting)"
    )
    parts = [svg.text(8, 16, heading), *svg.pipes(scene, 24, focus.record.launch.target.words)]
    top: float = 24 + len(scene["lanes"]) * svg.LANE + 18
    parts.append(svg.text(8, top, "Global memory, by the core that touches each part"))
    top += 8
    for data in arrays:
        height = 18 if len(data["ys"]) == 2 else 64
        parts += _array(data, top, height)
        top += height + 4
    return svg.document(parts, top + 4)


def _source_text(focus: Focus) -> str:
    """Give the lines around that of the step just done."""
    marks, files = source.marks(focus), list(focus.record.launch.sources.items())
    places = marks["done"]["at"] if marks["done"] else marks["start"]
    if not places:
        return sentence.text(focus)
    (name, code), line = files[places[0][0]], places[0][1]
    near = list(enumerate(code.split("\n"), 1))[max(0, line - 1 - _LINES_AROUND) : line + _LINES_AROUND]
    return "\n".join([short_name(name), *(f"{'>' if at == line else ' '}{at:4} {words}" for at, words in near)])


def _memory_text(focus: Focus) -> str:
    cards, lines = memory.cards(focus)["cards"], [f"Core {focus.core}'s tiles"]
    for group in memory.layout(focus)["groups"]:
        for slot in group["slots"]:
            card = cards[slot["key"]]
            state = ", ".join(f"{user['pipe']} {user['verb']}" for user in card["users"]) or card["rest"]
            lines.append(f"{group['memory']:>4} {slot['address']:>7}  {card['name']}: {state}")
    return "\n".join(lines)


def bundle(focus: Focus, panel: str = "all") -> Data:
    """Give the picture and the text as a MIME bundle. A panel that the picture does not cover gets text alone."""
    if as_text := {"source": _source_text, "memory": _memory_text, "findings": text}.get(panel):
        words = as_text(focus)
        return {"text/plain": words, "text/html": f'<div class="npuviz-still"><pre>{escape(words)}</pre></div>'}
    drawing, words = picture(focus), text(focus)
    image = svg.image(drawing, "The pipes and the tiling of the run")
    html = f'<div class="npuviz-still">{image}<pre>{escape(words)}</pre></div>'
    return {"text/plain": words, "text/html": html, "image/svg+xml": drawing}
