// Lays the panels out, and repaints each when the data that it shows has changed.
import { cardsPanel } from "./cards.js";
import { chipPanel } from "./chip.js";
import { comparePanel } from "./compare.js";
import { make } from "./dom.js";
import { findingsPanel } from "./findings.js";
import { heatPanel } from "./heat.js";
import { listenForKeys } from "./keys.js";
import { mapPanel } from "./lifetimes.js";
import { sentencePanel } from "./sentence.js";
import { sourcePanel } from "./source.js";
import { stopsPanel } from "./stops.js";
import { tablesPanel } from "./tables.js";
import { tabsPanel } from "./tabs.js";
import { tilingPanel } from "./tiling.js";
import { timelinePanel } from "./timeline.js";
import { whyPanel } from "./why.js";

const PANELS = {
  sentence: [sentencePanel],
  source: [sourcePanel],
  memory: [cardsPanel, heatPanel],
  findings: [findingsPanel],
  timeline: [timelinePanel],
  tiling: [tilingPanel],
  chip: [chipPanel],
  tabs: [tabsPanel],
  map: [mapPanel],
  why: [whyPanel],
  compare: [comparePanel],
  stops: [stopsPanel],
  tables: [tablesPanel],
};
// While playing, a step that moved data stays on show longer than one that only touched a flag.
const [DWELL_MILLISECONDS, BRIEF_MILLISECONDS] = [600, 220];

// Gives the theme's colours as plain rgb(), the only form that both a canvas and Bokeh are sure to take.
function readTheme(element) {
  const style = getComputedStyle(element);
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const colour = (name, fallback) => {
    Object.assign(pen, { fillStyle: style.getPropertyValue(name) || fallback }).fillRect(0, 0, 1, 1);
    return `rgb(${pen.getImageData(0, 0, 1, 1).data.slice(0, 3)})`;
  };
  const highlight = document.body.dataset.jpThemeLight === "false" ? "#4d4420" : "#fff3bf";
  return { ink: colour("--ink", "#000"), dim: colour("--dim", "#666"), paper: colour("--paper", "#fff"), highlight };
}

function render({ model, el }) {
  const setup = model.get("setup");
  const board = make("div", setup.panels.length > 2 ? "npuviz-board npuviz-whole" : "npuviz-board npuviz-alone");
  let seen; // the serial of the frame on show
  // A command goes by the name of its class in debugger/commands/, with its fields in order.
  const act = (action, ...fields) => model.send({ action, arguments: fields, seen });
  let theme = readTheme(board);
  // Each look at the layout after a change lays the page out again. So painters pass their looks to `measure`, which
  // runs them all together, and then the changes that they return.
  const looks = [];
  function lookNow() {
    const changes = looks.splice(0).map((look) => look());
    for (const change of changes) change?.();
  }
  const measure = (look) => looks.push(look) === 1 && queueMicrotask(lookNow);
  const context = {
    model,
    setup,
    act,
    measure,
    theme: () => theme,
    pipe: (name) => setup.pipes[name] ?? ["#999999", "#000"],
  };
  board.style.setProperty("--fault", setup.fault);
  board.style.setProperty("--pipe-letters", Math.max(4, ...Object.keys(setup.pipes).map((name) => name.length)));

  const [side, error] = [make("section", "npuviz-side"), make("div", "npuviz-error")];
  const panels = setup.panels.flatMap((name) =>
    PANELS[name].map((create) => {
      const panel = create(context);
      const isSide = name === "memory" || name === "findings";
      if (isSide) side.append(panel.element);
      board.append(isSide ? side : panel.element);
      return panel;
    }),
  );
  el.append(board, error);

  const painters = panels.flatMap((panel) => panel.painters);
  const traits = [...new Set(painters.flatMap(([names]) => names))].filter(
    (name) => name !== "size" && name !== "theme",
  );
  const dirty = new Set([...traits, "theme"]);
  const stop = new AbortController();
  let [scheduled, timer, hasKeys] = [false, 0, false];
  const fail = (problem) => {
    console.error(problem);
    error.textContent = `! npuviz could not draw this: ${problem}`;
  };

  function paint() {
    scheduled = false;
    if (stop.signal.aborted) return;
    const status = model.get("status");
    error.textContent = status.error ? `! ${status.error}` : "";
    if (dirty.has("theme")) {
      theme = readTheme(board);
      board.style.setProperty("--highlight", theme.highlight);
    }
    const data = Object.fromEntries(traits.map((name) => [name, model.get(name)]));
    try {
      for (const [names, painter] of painters) if (names.some((name) => dirty.has(name))) painter(data);
      lookNow();
    } catch (problem) {
      fail(problem);
    }
    dirty.clear();
    board.dataset.position = status.position;
    seen = status.serial;
    // Only once it is on the screen: each message makes JupyterLab redraw its own toolbars.
    requestAnimationFrame(() => setTimeout(() => stop.signal.aborted || act("painted"), 20));
    clearTimeout(timer);
    if (status.playing) timer = setTimeout(() => act("Tick"), status.dwell ? DWELL_MILLISECONDS : BRIEF_MILLISECONDS);
  }

  function invalidate(...names) {
    for (const name of names) dirty.add(name);
    if (!scheduled) queueMicrotask(paint);
    scheduled = true;
  }

  const listeners = [...new Set([...traits, "status"])].map((name) => [`change:${name}`, () => invalidate(name)]);
  for (const listener of listeners) model.on(...listener);
  const sizes = new ResizeObserver(() => {
    if (!board.isConnected) return;
    if (!hasKeys) listenForKeys(el.closest(".npuviz") ?? board, act, stop.signal);
    invalidate("size", ...(hasKeys ? [] : ["theme"]));
    hasKeys = true;
  });
  sizes.observe(board);
  // JupyterLab names a theme on the body, and its style sheet may arrive a little later.
  const themes = new MutationObserver(() => {
    for (const delay of [0, 500]) setTimeout(() => invalidate("theme"), delay);
  });
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name", "class"] });
  Promise.all(panels.map((panel) => panel.ready)).then(() => (board.dataset.ready = true), fail);
  invalidate();

  return () => {
    stop.abort();
    clearTimeout(timer);
    sizes.disconnect();
    themes.disconnect();
    for (const listener of listeners) model.off(...listener);
    for (const panel of panels) panel.remove?.();
  };
}

export default { render };
