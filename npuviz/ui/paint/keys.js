// Keys, which work while the focus is anywhere in the debugger.

function actionFor({ key, shiftKey }) {
  const [move, direction] = shiftKey ? ["StepOnPipe", -1] : ["Step", 1];
  const until = { c: "breakpoint", w: "wait", f: "finding", n: "nan" }[key.toLowerCase()];
  if (until) return ["RunUntil", until, direction];
  const byLine = { o: "StepOver", i: "StepInto", u: "StepOut" }[key.toLowerCase()];
  if (byLine) return [byLine, direction];
  return {
    ArrowRight: [move, 1],
    ArrowLeft: [move, -1],
    ArrowDown: ["NextCore", 1],
    ArrowUp: ["NextCore", -1],
    " ": ["Play"],
    Home: ["GoToStart"],
    End: ["GoToEnd"],
    e: ["ToggleFindings"],
    E: ["ToggleFindings"],
    "+": ["ZoomTimeline", 1],
    "=": ["ZoomTimeline", 1],
    "-": ["ZoomTimeline", -1],
  }[key];
}

// A control that has the focus takes only the keys that it needs, so stepping goes on after it is used.
function isForControl({ target, key }) {
  if (target.matches("select")) return [" ", "ArrowUp", "ArrowDown"].includes(key);
  if (target.matches('[type="checkbox"]')) return key === " ";
  if (target.matches('[type="range"], .noUi-handle')) return /^(Arrow|Home|End)/.test(key);
  return target.matches("input, textarea");
}

// `ownKeys` has functions, by key, for what happens in the page alone.
export function listenForKeys(root, act, ownKeys, signal) {
  root.tabIndex = 0;
  // Without this, JupyterLab takes the keys: `x` would cut the cell.
  root.dataset.lmSuppressShortcuts = "true";
  const on = (type, listener, capture = false) => root.addEventListener(type, listener, { signal, capture });
  const takeFocus = () => root.focus({ preventScroll: true });
  on("keydown", (event) => {
    if (!event.key || isForControl(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const [action, own] = [actionFor(event), ownKeys[event.key.toLowerCase()]];
    if (!action && !own) return;
    event.preventDefault();
    event.stopPropagation();
    if (own) own(event);
    else act(...action);
  });
  // Some browsers click a button that has the focus when Space comes up.
  on("keyup", (event) => event.key === " " && !isForControl(event) && event.preventDefault());
  // The field that stands in for the core menu where the cores are many.
  on("change", (event) => event.target.matches('[type="number"]') && takeFocus());
  // Buttons in the panels are replaced as the run moves, and the focus would go with them.
  const isInPanel = ({ target }) =>
    target.closest(".npuviz-board") && !target.closest("select, input, textarea, label");
  on("click", (event) => isInPanel(event) && takeFocus(), true);
}
