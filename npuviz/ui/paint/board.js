// Lays the panels out, and repaints each when the data that it shows has changed.
import { bannerPanel } from "./banner.js";
import { cardsPanel } from "./cards.js";
import { chipPanel } from "./chip.js";
import { comparePanel } from "./compare.js";
import { make } from "./dom.js";
import { fillButton } from "./fill.js";
import { findingsPanel } from "./findings.js";
import { addGrips } from "./grips.js";
import { heatPanel } from "./heat.js";
import { listenForKeys } from "./keys.js";
import { mapPanel } from "./lifetimes.js";
import { watchKernel } from "./liveness.js";
import { repairPanel } from "./repair.js";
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
  repair: [repairPanel],
};
const LOWER_PANELS = ["timeline", "tiling", "map", "why", "compare", "stops", "tables", "repair"];
const GONE = "This view has lost its Python kernel. Run the cell again to get it back.";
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
  const [highlight, veil] =
    document.body.dataset.jpThemeLight === "false" ? ["#4d4420", "#282828e6"] : ["#fff3bf", "#d8d8d8d0"];
  return {
    ink: colour("--ink", "#000"),
    dim: colour("--dim", "#666"),
    paper: colour("--paper", "#fff"),
    highlight,
    veil,
  };
}

function render({ model, el }) {
  const setup = model.get("setup");
  const isWhole = setup.panels.includes("tabs");
  const board = make("div", isWhole ? "npuviz-board npuviz-whole" : "npuviz-board npuviz-alone");
  const root = () => el.closest(".npuviz") ?? board;
  let seen; // the serial of the frame on show
  let isLive = true;
  // A command goes by the name of its class in debugger/commands/, with its fields in order.
  const act = (action, ...fields) => isLive && model.send({ action, arguments: fields, seen });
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
    isWhole,
    act,
    // For a command that takes a while: these words are on show until it is answered.
    ask(words, ...command) {
      banner.say(words);
      act(...command);
    },
    measure,
    theme: () => theme,
    pipe: (name) => setup.pipes[name] ?? ["#999999", "#000"],
  };
  board.style.setProperty("--fault", setup.fault);
  board.style.setProperty("--pipe-letters", Math.max(4, ...Object.keys(setup.pipes).map((name) => name.length)));

  const [side, lower] = [make("section", "npuviz-side"), make("div", "npuviz-lower")];
  const [banner, error] = [bannerPanel(context), make("div", "npuviz-error")];
  board.append(banner.element);
  const panels = setup.panels.flatMap((name) =>
    PANELS[name].map((create) => {
      const panel = create(context);
      const group = name === "memory" ? side : isWhole && LOWER_PANELS.includes(name) ? lower : null;
      group?.append(panel.element);
      board.append(group ?? panel.element);
      return panel;
    }),
  );
  el.append(board, make("div", "npuviz-gone-note", GONE));

  const painters = [banner, ...panels].flatMap((panel) => panel.painters);
  // A panel may have keys of its own, and a place for the errors of the commands that its fields send.
  const ownKeys = Object.assign({}, ...panels.map((panel) => panel.keys));
  const errorPlaces = Object.assign({}, ...panels.map((panel) => panel.errors));
  const traits = [...new Set(painters.flatMap(([names]) => names))].filter(
    (name) => name !== "size" && name !== "theme",
  );
  const dirty = new Set([...traits, "theme"]);
  const stop = new AbortController();
  let [scheduled, timer, hasKeys] = [false, 0, false];
  const fail = (problem) => {
    console.error(problem);
    showError(`npuviz could not draw this: ${problem}`, banner.element);
  };

  function showError(words, place) {
    error.textContent = words ? `! ${words}` : "";
    if (error.parentElement !== place) place.append(error);
  }

  let fill;
  if (isWhole) {
    const useSizesOf = addGrips(board);
    fill = fillButton(root, (isFilled) => useSizesOf(isFilled ? "filled" : "inline"), stop.signal);
    board.append(fill.element);
    ownKeys.m = fill.toggle;
  }

  function showLiveness(isLiveNow) {
    isLive = isLiveNow;
    if (!isLive) fill?.leave();
    root().classList.toggle("npuviz-gone", !isLive);
  }

  function paint() {
    scheduled = false;
    if (stop.signal.aborted) return;
    const status = model.get("status");
    showError(status.error, (status.error && errorPlaces[status.command]) || banner.element);
    if (status.serial !== seen) banner.say("");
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
    if (!board.offsetHeight) fill?.leave(); // its notebook has been hidden
    if (!board.isConnected) return;
    if (!hasKeys) {
      listenForKeys(root(), act, ownKeys, stop.signal);
      watchKernel(model, showLiveness, stop.signal);
    }
    invalidate("size", ...(hasKeys ? [] : ["theme"]));
    hasKeys = true;
  });
  for (const part of [
    board,
    ...board.querySelectorAll(".npuviz-listing, .npuviz-cards, .npuviz-lower, .npuviz-tiling"),
  ])
    sizes.observe(part);
  // The user may be back from an editor, and Python then looks at the kernel's files.
  board.addEventListener("pointerenter", () => model.get("origin").files && act("look"));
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
