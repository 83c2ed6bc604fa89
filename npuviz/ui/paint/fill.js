// Fills the browser's window with the debugger. As a popover it rises above JupyterLab's panes, which would clip
// anything that was merely fixed in place, and it keeps its place among the widgets.
import { button, svg } from "./dom.js";

const [OUTWARDS, INWARDS] = ["M1 5V1H5M9 1H13V5M13 9V13H9M5 13H1V9", "M1 5H5V1M9 1V5H13M13 9H9V13M5 13V9H1"];

export function fillButton(rootOf, onChange, signal) {
  const corners = svg("path", { fill: "none", stroke: "currentColor", "stroke-width": 2 });
  const element = button("npuviz-fill", svg("svg", { width: 14, height: 14 }, corners), "", toggle);
  let filled = null; // the root, while it fills the window

  function label() {
    corners.setAttribute("d", filled ? INWARDS : OUTWARDS);
    element.title = element.ariaLabel = filled ? "Go back to the page (Escape)" : "Fill the window (M)";
  }

  function enter() {
    filled = rootOf();
    // The page behind keeps its length, and so its scroll position.
    filled.parentElement.style.minHeight = `${filled.parentElement.offsetHeight}px`;
    filled.popover = "manual";
    filled.showPopover();
    filled.focus({ preventScroll: true });
    label();
    onChange(true);
  }

  function leave() {
    if (!filled) return;
    filled.popover = null;
    filled.parentElement?.style.removeProperty("min-height");
    filled.focus({ preventScroll: true });
    filled = null;
    label();
    onChange(false);
  }

  function toggle() {
    if (filled) leave();
    else enter();
  }

  function onKey(event) {
    if (!filled || event.key !== "Escape" || event.target.matches('input[type="search"]:not(:placeholder-shown)'))
      return;
    event.stopPropagation();
    leave();
  }

  window.addEventListener("keydown", onKey, { signal, capture: true });
  signal.addEventListener("abort", leave);
  label();
  return { element, toggle, leave };
}
