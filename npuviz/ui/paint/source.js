// The listing, with each pipe's line marked and an arrow from each awaited set to its wait.
// A click in the margin sets a breakpoint.
import { arrowhead, button, chip, make, svg, tint } from "./dom.js";
import { variablesPane } from "./variables.js";

const LINE_PIXELS = 14;

function codeLine(text, spans, number) {
  const [characters, code] = [[...text], []];
  // Half the indentation leaves more of each line in view.
  const indent = text.match(/^[ \t]*/)[0];
  let done = indent.length;
  for (const [start, stop, sort] of spans) {
    const from = Math.max(start, done);
    code.push(
      characters.slice(done, from).join(""),
      make("span", `npuviz-as-${sort}`, characters.slice(from, stop).join("")),
    );
    done = Math.max(done, stop);
  }
  const margin = [
    make("span", "npuviz-gutter"),
    make("span", "npuviz-number", `${number}`),
    " ".repeat(indent.replaceAll("\t", "    ").length >> 1),
  ];
  return make("div", "npuviz-line", ...margin, ...code, characters.slice(done).join(""));
}

export function sourcePanel(context) {
  const files = make("select", "npuviz-files");
  const lines = make("div", "npuviz-lines");
  const arrows = svg("svg", { class: "npuviz-source-arrows" });
  const scroller = make("div", "npuviz-listing", lines, arrows);
  const elsewhere = make("span", "npuviz-readout");
  const variables = variablesPane(showLine);
  const element = make("section", "npuviz-source", make("header", "", files, elsewhere), scroller, variables.element);
  let shown = -1;
  let marked = [];
  let latest = null;

  function showFile(index) {
    if (index === shown) return;
    shown = files.selectedIndex = index;
    const { text, spans } = latest.listing.files[index] ?? {};
    const fragment = document.createDocumentFragment();
    const texts = (text || "(no source is available)").split("\n");
    for (const [at, line] of texts.entries()) fragment.append(codeLine(line, spans?.[at] ?? [], at + 1));
    // A tab or a wide character takes more than one column.
    const columns = (row) => row.textContent.replace(/\t/g, "        ").replace(/[^ -~]/g, "  ").length;
    lines.style.setProperty(
      "--columns",
      [...fragment.children].reduce((most, row) => Math.max(most, columns(row)), 0),
    );
    lines.replaceChildren(fragment);
    marked = [];
    paintBreakpoints(latest);
  }

  function paintBreakpoints({ breakpoints }) {
    for (const number of lines.querySelectorAll("[data-stop]")) delete number.dataset.stop;
    for (const {
      at: [file, line],
      enabled,
    } of breakpoints.points) {
      const number = file === shown && lines.children[line - 1]?.children[1];
      if (number) number.dataset.stop = enabled || number.dataset.stop === "true";
    }
  }

  function showLine([file, line]) {
    if (file === null) return;
    files.selectedIndex = file;
    paintMarks(false);
    reveal(line, []);
  }

  const lineIn = (places) => places.find(([file]) => file === shown)?.[1];

  function mark(places, className, pipe, note) {
    const row = lines.children[lineIn(places) - 1];
    if (!row) return null;
    row.classList.add(className);
    if (pipe) tint(row, context, pipe);
    if (note && !row.querySelector(".npuviz-note")) row.append(make("span", "npuviz-note", note));
    marked.push(row);
    return row;
  }

  function drawArrow(from, to, pipe, number) {
    const [y0, y1, x] = [(from - 0.5) * LINE_PIXELS, (to - 0.5) * LINE_PIXELS, 9 - 3 * (number % 3)];
    const [stroke] = context.pipe(pipe);
    const path = svg("path", { d: `M 44 ${y0} H ${x} V ${y1} H 12`, stroke, fill: "none", "stroke-width": 2 });
    arrows.append(path, svg("circle", { cx: 44, cy: y0, r: 3, fill: stroke }), arrowhead(18, y1, 1, 0, stroke));
  }

  // Scrolls only when it must, and then to show as many of the marks as fit.
  function reveal(main, others) {
    const rows = Math.floor(scroller.clientHeight / LINE_PIXELS);
    if (!main || !rows) return;
    let [low, high] = [main, main];
    for (const line of others.filter(Boolean).sort((a, b) => Math.abs(a - main) - Math.abs(b - main)))
      if (Math.max(high, line) - Math.min(low, line) < rows) [low, high] = [Math.min(low, line), Math.max(high, line)];
    const top = scroller.scrollTop / LINE_PIXELS;
    if (low - 1 < top || high > top + rows) scroller.scrollTop = Math.floor((low - 1 + high - rows) / 2) * LINE_PIXELS;
  }

  function paintMarks(follow) {
    const { pipes, done, start, faults } = latest.marks;
    const main = faults.at(-1)?.at ?? done?.at ?? start;
    showFile(follow ? (main[0]?.[0] ?? Math.max(shown, 0)) : files.selectedIndex);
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
      row?.firstChild.querySelector(".npuviz-tick")?.remove();
      row?.firstChild.append(chip(context, pipe));
      if (row && release && lineIn(release.at)) drawArrow(lineIn(release.at), lineIn(at), release.pipe, number);
    });
    for (const { pipe, state, release } of pipes)
      if (release) mark(release.at, "npuviz-releases", null, state === "stuck" ? "never runs" : `releases ${pipe}`);
    for (const { at, label } of faults) {
      const row = mark(at, "npuviz-blamed", null, "!");
      if (row) row.title = label;
    }
    const places = faults.length
      ? faults.map((fault) => fault.at)
      : pipes.flatMap((pipe) => [pipe.at, pipe.release?.at ?? []]);
    context.measure(() => {
      if (follow) reveal(lineIn(main), places.map(lineIn));
      return noteHidden();
    });
  }

  // Names the pipes whose lines are scrolled out of view.
  function noteHidden() {
    const [top, bottom] = [
      scroller.scrollTop / LINE_PIXELS,
      (scroller.scrollTop + scroller.clientHeight) / LINE_PIXELS,
    ];
    const note = ({ pipe, at }) => {
      const line = lineIn(at);
      if (!(line - 0.5 < top || line - 0.5 > bottom)) return [];
      const jump = () => (scroller.scrollTop = (line - 3) * LINE_PIXELS);
      return [
        " ",
        chip(context, pipe),
        button("", `\u00a0${line < top + 1 ? "↑" : "↓"}${line}`, `Scroll to line ${line}`, jump),
      ];
    };
    return () => elsewhere.replaceChildren(...latest.marks.pipes.flatMap(note));
  }

  scroller.addEventListener("scroll", () => context.measure(noteHidden));
  lines.addEventListener("click", ({ target }) => {
    const row = target.closest(".npuviz-gutter, .npuviz-number")?.parentElement;
    if (row) context.act("ToggleBreakpoint", shown, Number(row.children[1].textContent));
  });
  files.addEventListener("change", () => paintMarks(false));
  const paintListing = (data) => {
    files.replaceChildren(...data.listing.files.map((file) => make("option", "", file.name)));
    files.disabled = data.listing.files.length < 2;
    shown = -1;
  };
  const paint = (data) => {
    latest = data;
    paintMarks(true);
  };
  const painters = [
    [["listing"], paintListing],
    [["listing", "marks", "size"], paint],
    [["breakpoints"], paintBreakpoints],
    [["variables"], variables.paint],
  ];
  return { element, painters };
}
