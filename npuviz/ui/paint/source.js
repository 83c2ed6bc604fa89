// The listing of one file at a time, which follows the run. A click in the margin sets a breakpoint.
import { button, chip, make } from "./dom.js";
import { editorPane } from "./editor.js";
import { searchField } from "./search.js";
import { fileTabs, lineMoves } from "./source_bar.js";
import { sourceMarks } from "./source_marks.js";
import { variablesPane } from "./variables.js";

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
  const files = fileTabs(pickFile);
  const lines = make("div", "npuviz-lines");
  const lineIn = (places) => places.find(([file]) => file === shown)?.[1];
  const marks = sourceMarks(context, lines, lineIn, () => linePixels);
  const runTo = make(
    "span",
    "npuviz-pair npuviz-run-to",
    button("npuviz-small", "◂", "Run back to this line (Shift+R)", () => runToPicked(-1)),
    button("npuviz-small", "run to here ▸", "Run to this line (R)", () => runToPicked(1)),
  );
  const scroller = make("div", "npuviz-listing", lines, marks.arrows, runTo);
  const elsewhere = make("span", "npuviz-elsewhere");
  const variables = variablesPane(showLine);
  const search = searchField(showMatch, (places) => {
    matches = places;
    paintMatches();
  });
  const editor = editorPane(context, stopEditing);
  const edit = button("npuviz-small", "Edit", "Edit the source, and run it again", startEditing);
  const element = make(
    "section",
    "npuviz-source",
    make("header", "npuviz-file-bar", files.element, elsewhere),
    make("header", "npuviz-source-bar", ...lineMoves(context), search.element, edit),
    scroller,
    editor.element,
    variables.element,
  );
  let shown = -1;
  let picked = 0; // the line that "run to here" is on
  let matches = [];
  let linePixels = 14; // as the style has it
  let latest = null;

  function showFile(index) {
    if (index === shown) return;
    shown = index;
    files.select(index);
    pick(0);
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
    paintBreakpoints(latest);
    paintMatches();
  }

  function pickFile(file) {
    paintMarks(file);
    if (editor.isOpen()) editShown(0);
  }

  function pick(line) {
    picked = line;
    runTo.hidden = !line;
    runTo.style.top = `${(line - 1) * linePixels}px`;
  }

  function runToPicked(direction) {
    if (picked) context.act("RunToLine", shown, picked, direction);
  }

  function paintMatches() {
    for (const row of lines.querySelectorAll("[data-match]")) delete row.dataset.match;
    for (const [file, line] of matches) if (file === shown) lines.children[line - 1].dataset.match = line === picked;
  }

  function showMatch(place) {
    showLine(place);
    pick(place[1]);
    paintMatches();
  }

  function editShown(top) {
    const line = picked || lineIn(latest.marks.done?.at ?? []) || 1;
    editor.open(latest.origin.files[shown], latest.listing.files[shown].text, top, line);
  }

  function startEditing() {
    const top = scroller.scrollTop;
    element.dataset.editing = true;
    editShown(top);
  }

  function stopEditing() {
    delete element.dataset.editing;
    element.closest("[tabindex]")?.focus({ preventScroll: true });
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
    paintMarks(file);
    reveal(line, []);
  }

  // Scrolls only when it must, and then to show as many of the marks as fit.
  function reveal(main, others) {
    const rows = Math.floor(scroller.clientHeight / linePixels);
    if (!main || !rows) return;
    let [low, high] = [main, main];
    for (const line of others.filter(Boolean).sort((a, b) => Math.abs(a - main) - Math.abs(b - main)))
      if (Math.max(high, line) - Math.min(low, line) < rows) [low, high] = [Math.min(low, line), Math.max(high, line)];
    const top = scroller.scrollTop / linePixels;
    if (low - 1 < top || high > top + rows) scroller.scrollTop = Math.floor((low - 1 + high - rows) / 2) * linePixels;
  }

  // With no file given, it follows the run.
  function paintMarks(file) {
    const { pipes, done, start, faults, is_at_fault: isAtFault } = latest.marks;
    const follow = file === undefined;
    const main = (isAtFault ? faults.at(-1)?.at : null) ?? done?.at ?? start;
    showFile(follow ? (main[0]?.[0] ?? Math.max(shown, 0)) : file);
    marks.draw(latest.marks);
    const places = isAtFault
      ? faults.map((fault) => fault.at)
      : pipes.flatMap((pipe) => [pipe.at, pipe.release?.at ?? []]);
    context.measure(() => {
      if (follow) reveal(lineIn(main), places.map(lineIn));
      return noteHidden();
    });
  }

  // Names the pipes whose lines are scrolled out of view.
  function noteHidden() {
    const [top, bottom] = [scroller.scrollTop / linePixels, (scroller.scrollTop + scroller.clientHeight) / linePixels];
    const note = ({ pipe, at }) => {
      const line = lineIn(at);
      if (!(line - 0.5 < top || line - 0.5 > bottom)) return [];
      const jump = () => (scroller.scrollTop = (line - 3) * linePixels);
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
  lines.addEventListener("pointermove", ({ target }) => {
    const row = target.closest(".npuviz-line");
    if (row) pick(Number(row.children[1].textContent));
  });
  scroller.addEventListener("pointerleave", () => pick(0));

  function paintListing({ listing }) {
    files.list(listing.files);
    shown = -1;
    search.searchIn(listing.files);
  }

  function paintOrigin(data) {
    latest = data;
    edit.hidden = !data.origin.files?.length;
  }

  // A change of size leaves the listing where the user has scrolled it, unless it had no room to follow the run in.
  let hadRoom = null;
  function resize() {
    linePixels = Number.parseFloat(getComputedStyle(lines).lineHeight) || linePixels;
    const room = `${linePixels} ${scroller.clientHeight > 0}`;
    paintMarks(editor.isOpen() || room === hadRoom ? shown : undefined);
    hadRoom = room;
  }

  function paint(data) {
    latest = data;
    paintMarks(editor.isOpen() && shown >= 0 ? shown : undefined);
  }

  const painters = [
    [["origin"], paintOrigin],
    [["listing"], paintListing],
    [["status"], editor.paint],
    [["listing", "marks"], paint],
    [["size"], resize],
    [["breakpoints"], paintBreakpoints],
    [["variables"], variables.paint],
  ];
  const keys = { "/": search.focus, r: (event) => runToPicked(event.shiftKey ? -1 : 1) };
  return { element, painters, keys, errors: { RunEdited: editor.trouble } };
}
