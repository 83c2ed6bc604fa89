// The wrong elements of the last comparison, in the colours of the cores that wrote them, and their stores.
import { button, bytesOf, count, make, prose } from "./dom.js";
import { coreColour } from "./tiling.js";

function wrongMap(context, { name, shape, rows, cols, cores }) {
  const canvas = Object.assign(make("canvas"), { width: cols, height: rows, title: `${name}: click for its values` });
  const pen = canvas.getContext("2d");
  new Int32Array(bytesOf(cores).buffer).forEach((core, at) => {
    if (core > -2)
      Object.assign(pen, { fillStyle: core < 0 ? context.setup.fault : coreColour(core) }).fillRect(
        at % cols,
        Math.floor(at / cols),
        1,
        1,
      );
  });
  canvas.addEventListener("click", () => context.act("ShowValuesOf", name));
  return make(
    "div",
    rows > 1 ? "npuviz-wrong npuviz-tall" : "npuviz-wrong",
    make("span", "", make("b", "", name), ` ${shape}`),
    canvas,
  );
}

export function comparePanel(context) {
  const [words, maps, stores] = [
    make("div", "npuviz-words"),
    make("div", "npuviz-scroll"),
    make("div", "npuviz-scroll"),
  ];
  const element = make("section", "npuviz-pane npuviz-compare", words, make("div", "npuviz-halves", maps, stores));

  function store({ text, core }, number) {
    const swatch = make("i", "npuviz-swatch");
    swatch.style.background = core === null ? context.setup.fault : coreColour(core);
    return make(
      "div",
      "",
      swatch,
      core === null
        ? `! ${text}`
        : button("npuviz-link", text, "Go to this store", () => context.act("ShowWrongStore", number)),
    );
  }

  function paint({ comparison }) {
    const fault = comparison.is_only_rounding ? "≈ " : make("b", "npuviz-alarm", "! ");
    const mark = comparison.ok === undefined ? "" : comparison.ok ? "✓ " : fault;
    words.replaceChildren(mark, ...prose(comparison.sentences?.join(" ") ?? ""));
    maps.replaceChildren(...(comparison.maps ?? []).map((map) => wrongMap(context, map)));
    stores.replaceChildren(
      ...(comparison.stores ?? []).map(store),
      comparison.more ? `and ${count(comparison.more)} more` : "",
    );
  }

  return { element, painters: [[["comparison"], paint]] };
}
