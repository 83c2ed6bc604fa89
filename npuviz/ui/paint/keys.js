// Keys, which work while the focus is anywhere in the debugger.

function actionFor({ key, shiftKey }) {
  const move = shiftKey ? "StepOnPipe" : "Step";
  const until = { c: "breakpoint", w: "wait", f: "finding", n: "nan" }[key.toLowerCase()];
  if (until) return ["RunUntil", until, shiftKey ? -1 : 1];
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

export function listenForKeys(root, act, signal) {
  root.tabIndex = 0;
  // Without this, JupyterLab takes the keys: `x` would cut the cell.
  root.dataset.lmSuppressShortcuts = "true";
  const ownsKeys = (event) => event.target.closest("select, input, label, .noUi-handle");
  root.addEventListener(
    "keydown",
    (event) => {
      const action = event.key && actionFor(event);
      if (!action || ownsKeys(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      act(...action);
    },
    { signal },
  );
  // Some browsers click a button that has the focus when Space comes up.
  root.addEventListener("keyup", (event) => event.key === " " && !ownsKeys(event) && event.preventDefault(), {
    signal,
  });
  // Buttons in the panels are replaced as the run moves, and the focus would go with them.
  root.addEventListener(
    "click",
    (event) => ownsKeys(event) || !event.target.closest(".npuviz-board") || root.focus({ preventScroll: true }),
    { signal, capture: true },
  );
}
