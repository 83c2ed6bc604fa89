// Above the listing: a tab for each file, and the buttons that move by source line.
import { button, make } from "./dom.js";

const LINE_MOVES = [
  ["over", "StepOver", "O", "to the next line of this call", "to the previous line of this call"],
  ["into", "StepInto", "I", "to the next line, in any call", "to the previous line, in any call"],
  ["out", "StepOut", "U", "to after this call", "to before this call"],
];

export function lineMoves(context) {
  const pair = ([name, command, key, forwards, backwards]) =>
    make(
      "span",
      "npuviz-pair",
      button("npuviz-small", "◂", `Step back ${name}: ${backwards} (Shift+${key})`, () => context.act(command, -1)),
      button("npuviz-small", `${name} ▸`, `Step ${name}: ${forwards} (${key})`, () => context.act(command, 1)),
    );
  return LINE_MOVES.map(pair);
}

export function fileTabs(onPick) {
  const element = make("span", "npuviz-choices npuviz-files");

  function list(files) {
    element.replaceChildren(...files.map(({ name }, file) => button("", name, name, () => onPick(file))));
  }

  function select(file) {
    for (const [number, tab] of [...element.children].entries()) {
      tab.classList.toggle("npuviz-on", number === file);
      tab.ariaCurrent = number === file;
    }
    const tab = element.children[file];
    if (tab && element.children.length > 1)
      element.scrollLeft = tab.offsetLeft - (element.clientWidth - tab.offsetWidth) / 2;
  }

  element.addEventListener("wheel", (event) => {
    if (element.scrollWidth <= element.clientWidth || !event.deltaY) return;
    event.preventDefault();
    element.scrollLeft += event.deltaY;
  });
  return { element, list, select };
}
