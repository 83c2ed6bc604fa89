// The breakpoints and watchpoints, and forms that add them.
import { button, field, form, make, menu } from "./dom.js";

export function stopsPanel(context) {
  const line = field("Line, or file:line", "any line", 9);
  const op = menu("Instruction");
  const core = field('Core: a number, or "focus"', "any core", 8);
  const when = field("Condition, in Python", "i == 2", 26);
  const what = field("Tile, element or bytes", "xs[0], z[3, 7] or UB[0x100:0x200]", 34);
  const on = menu("Access");
  on.show(
    [
      ["write", "is written"],
      ["change", "changes"],
      ["read", "is read"],
    ],
    "write",
  );
  const addBreak = () => context.act("AddBreakpoint", line.value, op.element.value, core.value, when.value);
  const addWatch = () => context.act("AddWatchpoint", what.value, on.element.value);
  const list = make("div", "npuviz-scroll");
  const errors = { AddBreakpoint: make("div"), AddWatchpoint: make("div") };
  const element = make(
    "section",
    "npuviz-pane npuviz-stops",
    form(
      "Add breakpoint",
      addBreak,
      make("b", "", "Stop at"),
      op.element,
      "at",
      line,
      "on",
      core,
      make("span", "npuviz-needs-notebook", "if ", when),
    ),
    errors.AddBreakpoint,
    form("Add watchpoint", addWatch, make("b", "", "Stop when"), what, on.element),
    errors.AddWatchpoint,
    list,
  );

  function row({ text, enabled }, number) {
    const box = Object.assign(make("input"), { type: "checkbox", checked: enabled });
    box.addEventListener("change", () => context.act("SwitchBreakpoint", number, box.checked));
    return make(
      "div",
      "npuviz-point",
      button("npuviz-small", "×", `Remove: ${text}`, () => context.act("RemoveBreakpoint", number)),
      make("label", "", box, text),
    );
  }

  function paint({ breakpoints: { ops, points } }) {
    op.show([["", "any instruction"], ...ops.map((name) => [name, name])], op.element.value);
    const hint = make(
      "p",
      "npuviz-dim",
      "None yet. A click on a line's number adds one too. C runs on to the next, and Shift+C back.",
    );
    list.replaceChildren(...(points.length ? points.map(row) : [hint]));
  }

  return { element, errors, painters: [[["breakpoints"], paint]] };
}
