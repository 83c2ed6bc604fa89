// Shows boards in a VS Code webview, by standing in for the widget's model of each.
import { bytesOf } from "../paint/dom.js";

const editor = acquireVsCodeApi();

function connect(panel) {
  const [state, listeners] = [{}, new Map()];
  let removeBoard;
  const emit = (event, ...details) => {
    for (const listener of [...(listeners.get(event) ?? [])]) listener(...details);
  };
  const model = {
    get: (name) => state[name] ?? {},
    on: (event, listener) => listeners.set(event, (listeners.get(event) ?? new Set()).add(listener)),
    off: (event, listener) => listeners.get(event)?.delete(listener),
    send(message) {
      if (message.action === "bokeh") emit("msg:custom", message, [bytesOf(document.getElementById("bokeh").text)]);
      // A command is named as its class is. The board's other messages are for Jupyter.
      else if (/^[A-Z]/.test(message.action)) editor.postMessage({ panel, ...message });
    },
  };
  window.addEventListener("message", ({ data }) => {
    const pieces = data[panel];
    // Until the answer to "open" comes, there may be changes that were meant for an earlier page.
    if (!pieces || !(pieces.setup || removeBoard)) return;
    Object.assign(state, pieces);
    if (pieces.setup) {
      removeBoard?.();
      const el = document.getElementById(panel);
      el.replaceChildren();
      removeBoard = boardModule.render({ model, el });
    }
    for (const name of Object.keys(pieces)) emit(`change:${name}`);
  });
}

// The board follows JupyterLab's theme by these two attributes.
function followTheme() {
  const { vscodeThemeKind = "", vscodeThemeName } = document.body.dataset;
  Object.assign(document.body.dataset, {
    jpThemeLight: vscodeThemeKind.endsWith("light"),
    jpThemeName: vscodeThemeName,
  });
}
new MutationObserver(followTheme).observe(document.body, { attributeFilter: ["data-vscode-theme-name"] });
followTheme();

connect("pipes");
connect("memory");
editor.postMessage({ action: "open" });
