// Marks each pipe's line in the listing, with an arrow from each awaited set to its wait.
import { arrowhead, chip, make, svg, tint } from "./dom.js";

// `lineIn` gives the line, among a stack's places, that is in the file on show.
export function sourceMarks(context, lines, lineIn, linePixels) {
  const arrows = svg("svg", { class: "npuviz-source-arrows" });
  let marked = [];

  function mark(places, className, pipe, note) {
    const row = lines.children[lineIn(places) - 1];
    if (!row) return null;
    row.classList.add(className);
    if (pipe) tint(row, context, pipe);
    if (note && !row.querySelector(".npuviz-note")) row.append(make("span", "npuviz-note", note));
    marked.push(row);
    return row;
  }

  // The margin has room for one pipe. The others on that line stand at its end.
  function tag(row, pipe) {
    if (!row.firstChild.querySelector(".npuviz-chip")) return row.firstChild.replaceChildren(chip(context, pipe));
    const note = row.querySelector(".npuviz-note") ?? row.appendChild(make("span", "npuviz-note"));
    if (!note.textContent.includes(`${pipe} waits`)) note.append(" ", chip(context, pipe));
  }

  // It keeps to the left of the pipes' tags.
  function drawArrow(from, to, pipe, number) {
    if (from === to) return;
    const [y0, y1, x] = [(from - 0.5) * linePixels(), (to - 0.5) * linePixels(), 7 - 3 * (number % 3)];
    const [stroke] = context.pipe(pipe);
    const path = svg("path", { d: `M 13 ${y0} H ${x} V ${y1} H 12`, stroke, fill: "none", "stroke-width": 2 });
    arrows.append(path, svg("circle", { cx: 13, cy: y0, r: 3, fill: stroke }), arrowhead(17, y1, 1, 0, stroke));
  }

  function draw({ pipes, done, faults }) {
    for (const row of marked) {
      row.className = "npuviz-line";
      row.firstChild.replaceChildren();
      row.querySelector(".npuviz-note")?.remove();
    }
    marked = [];
    arrows.replaceChildren();
    if (done) mark(done.at, "npuviz-done", done.pipe)?.firstChild.append(make("span", "npuviz-tick", "✓"));
    pipes.forEach(({ pipe, at, state, note, release }, number) => {
      const row = mark(at, `npuviz-${state}`, pipe, note && `${state === "stuck" ? "! " : ""}${pipe} ${note}`);
      if (row) tag(row, pipe);
      if (row && release && lineIn(release.at)) drawArrow(lineIn(release.at), lineIn(at), release.pipe, number);
    });
    for (const { pipe, state, release } of pipes)
      if (release) mark(release.at, "npuviz-releases", null, state === "stuck" ? "never runs" : `releases ${pipe}`);
    for (const { at, label } of faults) {
      const row = mark(at, "npuviz-blamed", null, "!");
      if (row) row.title = label;
    }
  }

  return { arrows, draw };
}
