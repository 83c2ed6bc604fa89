// The edges between panes, which can be dragged. Each sets a CSS variable, and the browser keeps those.
import { make } from "./dom.js";
import { recall, remember } from "./memo.js";

// The pane that holds the grip, its edge, the variable, and the pane that the variable sizes.
const GRIPS = [
  ["side", "left", "--side-width", "side"],
  ["tabs", "top", "--lower-height", "lower"],
  ["variables", "top", "--variables-height", "variables"],
  ["heat", "top", "--heat-height", "heat"],
  ["tiling", "top", "--tiling-height", "tiling"],
];
const [LEAST_PERCENT, MOST_PERCENT, LEAST_BOARD_PIXELS] = [8, 80, 360];

// The debugger has one set of sizes in the page, and another while it fills the window.
export function addGrips(board) {
  let [form, sizes] = ["", {}];

  function resize(variable, size) {
    sizes[variable] = size;
    board.style.setProperty(variable, size);
  }

  function grip(edge, variable, pane, sizeOf) {
    const element = make("i", `npuviz-grip npuviz-grip-${edge}`);
    Object.assign(element, { role: "separator", title: "Drag to resize. A double click undoes that." });
    const [pointer, length] = edge === "left" ? ["clientX", "offsetWidth"] : ["clientY", "offsetHeight"];
    let start = null;
    element.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      element.setPointerCapture(event.pointerId);
      start = { at: event[pointer], pixels: pane[length] };
    });
    element.addEventListener("pointermove", (event) => {
      if (!start) return;
      const growth = (event[pointer] - start.at) * (edge === "bottom" ? 1 : -1);
      resize(variable, sizeOf(start.pixels + growth, pane.parentElement[length]));
    });
    element.addEventListener("lostpointercapture", () => {
      start = null;
      remember(`sizes ${form}`, sizes);
    });
    element.addEventListener("dblclick", () => {
      resize(variable, "");
      remember(`sizes ${form}`, sizes);
    });
    return element;
  }

  const pane = (name) => board.querySelector(`.npuviz-${name}`);
  const share = (pixels, whole) => `${Math.min(MOST_PERCENT, Math.max(LEAST_PERCENT, (100 * pixels) / whole))}%`;
  for (const [holder, edge, variable, sized] of GRIPS) pane(holder).append(grip(edge, variable, pane(sized), share));
  board.append(grip("bottom", "--board-height", board, (pixels) => `${Math.max(LEAST_BOARD_PIXELS, pixels)}px`));

  function useSizesOf(name) {
    for (const variable of Object.keys(sizes)) board.style.removeProperty(variable);
    [form, sizes] = [name, {}];
    for (const [variable, size] of Object.entries(recall(`sizes ${form}`) ?? {})) resize(variable, size);
  }

  useSizesOf("inline");
  return useSizesOf;
}
