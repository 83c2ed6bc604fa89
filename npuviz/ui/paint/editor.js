// Edits the kernel's files in the listing's place. The browser keeps each edit until it has run or is discarded.
import { button, make } from "./dom.js";
import { recall, remember } from "./memo.js";

export function editorPane(context, onClose) {
  const numbers = make("div", "npuviz-editor-numbers");
  const area = Object.assign(make("textarea"), { spellcheck: false, wrap: "off", ariaLabel: "The source" });
  const trouble = make("div", "npuviz-trouble");
  const run = button("npuviz-small", "Run", "Run the edited kernel, and write no file (Ctrl+Enter)", () => send(false));
  const save = button("npuviz-small", "Save and run", "", () => send(true));
  const discard = button("npuviz-small", "Discard", "Drop these edits", close);
  const bar = make("header", "npuviz-source-bar", run, save, discard);
  const element = make("div", "npuviz-editor", bar, make("div", "npuviz-editor-text", numbers, area), trouble);
  const drafts = new Map(); // by path: the text, and the one that it began as
  let [path, isSent] = [null, false];

  function numberLines() {
    const length = area.value.split("\n").length;
    numbers.textContent = Array.from({ length }, (_, row) => row + 1).join("\n");
    numbers.scrollTop = area.scrollTop;
  }

  // `file` is one of the origin's. The view starts `top` pixels down, with the caret at the end of `line`.
  function open(file, text, top, line) {
    path = file.path;
    const kept = recall(`edit ${path}`);
    if (!drafts.has(path)) drafts.set(path, kept?.base === text ? kept : { base: text, text });
    area.value = drafts.get(path).text;
    save.disabled = Boolean(file.why_not_saved);
    save.title = file.why_not_saved || "Run the edited kernel, and write its files if it builds (Ctrl+S)";
    const caret = area.value.split("\n", line).join("\n").length;
    area.setSelectionRange(caret, caret);
    area.focus({ preventScroll: true });
    area.scrollTop = top;
    numberLines();
  }

  function close() {
    for (const edited of drafts.keys()) remember(`edit ${edited}`, null);
    drafts.clear();
    path = null;
    onClose();
  }

  function send(saves) {
    const edits = [...drafts].map(([file, { base, text }]) => [file, base, text]);
    isSent = true;
    context.ask("Building and running the edited kernel…", "RunEdited", edits, saves);
  }

  function paint({ status }) {
    if (isSent && status.command === "RunEdited") {
      isSent = false;
      if (!status.error) close();
    }
  }

  area.addEventListener("input", () => {
    drafts.get(path).text = area.value;
    remember(`edit ${path}`, drafts.get(path));
    numberLines();
  });
  area.addEventListener("scroll", () => (numbers.scrollTop = area.scrollTop));
  area.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    send(event.key === "s");
  });
  return { element, trouble, open, paint, isOpen: () => path !== null };
}
