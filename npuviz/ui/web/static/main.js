// Shows the board outside a notebook, by standing in for the widget's model.
import { bytesOf, make, prose } from "../../paint/dom.js";
import { player } from "./player.js";
import { readRecording } from "./recording.js";
import { remote } from "./remote.js";
import { toolbar } from "./toolbar.js";

const main = document.querySelector("main");
const embedded = (id) => bytesOf(document.getElementById(id).textContent);
const [state, listeners] = [{}, new Map()];
function emit(event, ...details) {
  for (const listener of [...(listeners.get(event) ?? [])]) listener(...details);
}
const trouble = make("p", "npuviz-error");
const fail = (words) => main.prepend(trouble) ?? trouble.replaceChildren("! ", ...prose(words));
let carry, controls, removeBoard, list;
const act = (action, ...fields) => carry({ action, arguments: fields });

const model = {
  get: (name) => state[name] ?? {},
  on: (event, listener) => listeners.set(event, (listeners.get(event) ?? new Set()).add(listener)),
  off: (event, listener) => listeners.get(event)?.delete(listener),
  send(message) {
    if (message.action === "bokeh") emit("msg:custom", message, [embedded("bokeh")]);
    else if (message.action !== "painted") carry(message);
  },
};

function build(heading) {
  removeBoard?.();
  controls = toolbar(act, heading);
  const root = make("div", state.setup.offline ? "npuviz npuviz-offline" : "npuviz", controls.element);
  const keys =
    "Keys: ← → step, Space plays, ↑ ↓ change core, W next blocked wait, E findings, / searches, M fills the window. A click on a line's number sets a breakpoint.";
  const limits = state.setup.offline
    ? " Stepping by source line, tracing a value, watchpoints and reading bytes as another type need the saved run, and `npuviz view`."
    : "";
  main.replaceChildren(
    make("h1", "", heading.name, make("small", "", heading.about)),
    heading.holds ? make("p", "npuviz-holds", `This page holds ${heading.holds}.`) : "",
    root,
    heading.printed
      ? make("details", "", make("summary", "", "What the kernel printed"), make("pre", "", heading.printed))
      : "",
    make("footer", "", ...prose(keys + limits)),
  );
  removeBoard = boardModule.render({ model, el: root });
  root.tabIndex = 0;
  root.focus({ preventScroll: true });
}

function deliver(pieces) {
  // A setup comes with each launch that is opened, and nothing of the one before may stay.
  if (pieces.setup) for (const name of Object.keys(state)) if (name !== "launches") delete state[name];
  Object.assign(state, pieces);
  trouble.remove();
  if (state.launches && !list) {
    list = document.body.insertBefore(make("nav"), main);
    launchesModule.render({ model, el: list });
  }
  if (pieces.setup) build(state.heading);
  controls?.show(state.toolbar);
  for (const name of Object.keys(pieces)) emit(`change:${name}`);
}

// The board follows JupyterLab's theme by these two attributes.
const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () =>
  Object.assign(document.body.dataset, { jpThemeLight: !dark.matches, jpThemeName: dark.matches });
dark.addEventListener("change", followTheme);
followTheme();

try {
  main.replaceChildren();
  const recording = embedded("recording");
  carry = recording.length ? player(await readRecording(recording), deliver) : remote(deliver, fail);
  act("open");
} catch (problem) {
  fail(`This page is damaged, or the browser is too old for it (${problem.message})`);
}
