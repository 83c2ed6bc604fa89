// One tile as a heat map, with the exact value under the pointer.
import { embedFigure } from "./bridge.js";
import { bytesOf, make } from "./dom.js";
import { NOT_FINITE, SHADE_GRADIENT, UNWRITTEN, pixelsOf } from "./shades.js";

const CARRIERS = {
  float32: Float32Array, int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
};
const MAX_GLYPHS = 300;

// For float32, the fewest digits that name the value; any other type prints in full.
function exactly(value, shortest) {
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; shortest && typeof value === "number" && !Number.isInteger(value) && digits < 10; digits++)
    if (Math.fround(value.toPrecision(digits)) === value) return `${Number(value.toPrecision(digits))}`;
  return `${value}`;
}

function briefly(value, characters) {
  const number = Number(value);
  if (!Number.isFinite(number)) return Number.isNaN(number) ? (characters < 3 ? "?" : "NaN") : number > 0 ? "∞" : "-∞";
  const forms = [`${number}`, ...[3, 2].map((digits) => `${Number(number.toPrecision(digits))}`)];
  return forms.find((form) => form.length <= Math.min(characters, 7)) ?? "";
}

export function heatPanel(context) {
  const [title, about, readout] = [make("b"), make("span", "npuviz-dim"), make("span", "npuviz-readout")];
  const [low, high, ramp] = [make("span"), make("span"), make("i", "npuviz-ramp")];
  ramp.style.background = SHADE_GRADIENT;
  const plot = make("div", "npuviz-plot");
  const legend = make("span", "npuviz-legend", low, ramp, high);
  const element = make("div", "npuviz-heat", make("header", "", title, about), plot, make("footer", "", readout, legend));
  let figure, tile, shades, values;

  function labels() {
    const { width, height } = figure.size();
    const [characters, tall] = [Math.floor(width / tile.cols / 6), height / tile.rows];
    const [all, rows] = [characters >= 2 && tall >= 10, []];
    const spacing = all ? 1 : Math.ceil((14 * tile.cols) / width);
    for (let row = 0; row < tile.rows; row += Math.ceil(10 / tall))
      for (let col = 0; col < tile.cols && rows.length < MAX_GLYPHS; col += spacing) {
        const [shade, value] = [shades[row * tile.cols + col], values[row * tile.cols + col]];
        const ink = shade < 40 || shade > 212 ? "#fff" : "#000";
        if (shade === NOT_FINITE || (all && shade !== UNWRITTEN)) rows.push({ x: col, y: row, text: briefly(value, characters), ink });
      }
    return rows;
  }

  function draw() {
    if (!figure || !tile) return;
    const { rows, cols } = tile;
    const empty = !rows || !cols;
    figure.colourAxes(context.theme().dim);
    figure.range("x", -0.5, Math.max(cols, 1) - 0.5);
    figure.range("y", Math.max(rows, 1) - 0.5, -0.5);
    figure.fill("unwritten", empty ? [] : [{ left: -0.5, right: cols - 0.5, top: -0.5, bottom: rows - 0.5 }]);
    const image = empty ? null : figure.ndarray(pixelsOf(shades), { dtype: "uint32", shape: [rows, cols] });
    figure.fill("image", empty ? [] : [{ image, x: -0.5, y: -0.5, dw: cols, dh: rows }]);
    figure.fill("labels", empty || !figure.size().width ? [] : labels());
  }

  let pointed = null;
  function describe() {
    const [col, row] = pointed?.map(Math.round) ?? [];
    const at = row * tile.cols + col;
    if (row < tile.rows && col < tile.cols && at >= 0)
      readout.textContent = `[${row}, ${col}] ${shades[at] === UNWRITTEN ? "never written" : `= ${exactly(values[at], tile.shortest)}`}`;
    else readout.textContent = tile.origin ?? (shades.includes(UNWRITTEN) ? "stripes: never written" : "");
  }

  function paint(data) {
    tile = data.tile.name ? data.tile : null;
    element.style.visibility = tile ? "" : "hidden";
    if (!tile) return;
    [shades, values] = [bytesOf(tile.shades), new CARRIERS[tile.carrier](bytesOf(tile.values).buffer)];
    [title.textContent, about.textContent] = [tile.name, `${tile.about} at ${tile.where}`];
    [low.textContent, high.textContent] = [`-${tile.limit}`, `+${tile.limit}`];
    describe();
    draw();
  }

  for (const type of ["pointermove", "pointerleave"])
    plot.addEventListener(type, (event) => {
      pointed = type === "pointermove" ? figure?.point(event) : null;
      if (tile) describe();
    });
  const ready = embedFigure(context.model, context.setup.heat, plot).then((embedded) => {
    figure = embedded;
    figure.onResize(draw);
    draw();
  });
  return { element, painters: [[["tile", "theme"], paint]], ready, remove: () => figure?.remove() };
}
