// A tile, an array or a buffer as a heat map. Point for a value, click to ask where it came from, drag to zoom.
import { embedFigure } from "./bridge.js";
import { bytesOf, hex, make, menu } from "./dom.js";
import { lensBar } from "./lens.js";
import { NOT_FINITE, pixelsOf, SHADE_GRADIENT, UNWRITTEN } from "./shades.js";

const CARRIERS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};
const SCALES = [
  ["tile", "own scale"],
  ["run", "run's scale"],
];
const MAX_GLYPHS = 300;
const [CHANGED, WRONG] = [1, 2];
const WRONG_PIXEL = 0xff005ed5;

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

// An array has its own index, of which the picture's rows are all but the last part.
function indexText(shape, row, col) {
  if (!shape) return `[${row}, ${col}]`;
  const index = shape.length ? [col] : [];
  for (let axis = shape.length - 2; axis >= 0; row = Math.floor(row / shape[axis--])) index.unshift(row % shape[axis]);
  return `[${index.join(", ")}]`;
}

export function heatPanel(context) {
  const [readout, missing] = [make("span", "npuviz-readout"), make("p", "npuviz-dim")];
  const [low, high, ramp] = [make("span"), make("span"), make("i", "npuviz-ramp")];
  ramp.style.background = SHADE_GRADIENT;
  const [plot, band] = [make("div", "npuviz-plot"), make("i", "npuviz-band")];
  const scale = menu("What the colours are scaled to", (value) => context.act("ScaleColours", value));
  scale.element.classList.add("npuviz-scale");
  const legend = make("span", "npuviz-legend", scale.element, low, ramp, high);
  const bar = lensBar(context, () => element.classList.toggle("npuviz-large"));
  const element = make("div", "npuviz-heat", missing, bar.element, plot, make("footer", "", readout, legend), band);
  let figure, tile, shades, values, flags, order;
  let [top, bottom, left, right, down, across] = [];
  const isFaded = (at) => tile.lens.changes && !(flags[at] & CHANGED);

  function labels() {
    const { width, height } = figure.size();
    const [characters, tall] = [Math.floor(width / tile.cols / 6), height / tile.rows];
    const all = characters >= 2 && tall >= 10;
    const [rowSpacing, colSpacing] = [Math.ceil(10 / tall), all ? 1 : Math.ceil((14 * tile.cols) / width)];
    // A lone NaN or wrong value gets its mark even where its point is narrower than a pixel.
    const placed = new Map();
    for (let at = 0; at < shades.length && placed.size < MAX_GLYPHS; at++) {
      const [shade, isWrong] = [shades[at], flags[at] & WRONG];
      if (!(shade === NOT_FINITE || isWrong || (all && shade !== UNWRITTEN))) continue;
      const [row, col] = [Math.floor(at / tile.cols), at % tile.cols];
      const spot = Math.floor(row / rowSpacing) * tile.cols + Math.floor(col / colSpacing);
      const isDark = (shade < 40 || shade > 212) && (shade !== NOT_FINITE || width >= 6 * tile.cols);
      const ink = isFaded(at) ? context.theme().dim : isDark && !isWrong ? "#fff" : "#000";
      const text = `${isWrong ? "!" : ""}${all || !isWrong ? briefly(values[at], characters) : ""}`;
      if (!placed.has(spot))
        placed.set(spot, { x: left + (col + 0.5) * across - 0.5, y: top + (row + 0.5) * down - 0.5, text, ink });
    }
    return [...placed.values()];
  }

  function draw() {
    if (!figure || !tile) return;
    const { rows, cols } = tile;
    const empty = !rows || !cols;
    figure.colourAxes(context.theme().dim);
    figure.range("x", left - 0.5, Math.max(right, 1) - 0.5);
    figure.range("y", Math.max(bottom, 1) - 0.5, top - 0.5);
    const hasStripes = !empty && !tile.lens.changes && shades.includes(UNWRITTEN);
    figure.fill(
      "unwritten",
      hasStripes ? [{ left: left - 0.5, right: right - 0.5, top: top - 0.5, bottom: bottom - 0.5 }] : [],
    );
    const pixels = pixelsOf(shades).map((pixel, at) =>
      isFaded(at) ? pixel & 0x20ffffff : flags[at] & WRONG ? WRONG_PIXEL : pixel,
    );
    const image = empty ? null : figure.ndarray(pixels, { dtype: "uint32", shape: [rows, cols] });
    figure.fill("image", empty ? [] : [{ image, x: left - 0.5, y: top - 0.5, dw: cols * across, dh: rows * down }]);
    figure.fill("labels", empty || !figure.size().width ? [] : labels());
  }

  // Gives the element under the pointer.
  function elementAt(event) {
    const [col, row] = figure?.point(event)?.map(Math.round) ?? [];
    return tile && row >= top && row < bottom && col >= left && col < right ? [row, col] : null;
  }

  function nameAt(row, col, at) {
    if (tile.address === null) return indexText(tile.shape, row, col);
    const address = hex(tile.address + row * tile.line_bytes[0] + Math.floor(col * tile.line_bytes[1]));
    return order
      ? `${address}: [${Math.floor(order[at] / tile.logical.cols)}, ${order[at] % tile.logical.cols}]`
      : address;
  }

  let pointer = null;
  function describe() {
    const [row, col] = (pointer && elementAt(pointer)) ?? [];
    const many = `${tile.sampled ? "largest of a sample of" : "largest of"} ${down}×${across}`;
    if (row === undefined) {
      const hint =
        down * across > 1 ? `each point: ${many}` : shades.includes(UNWRITTEN) ? "stripes: never written" : "";
      readout.textContent = [tile.origin, tile.origin && down * across === 1 ? "" : hint].filter(Boolean).join("; ");
      return;
    }
    const at = Math.floor((row - top) / down) * tile.cols + Math.floor((col - left) / across);
    const value = shades[at] === UNWRITTEN ? "never written" : `= ${exactly(values[at], tile.shortest)}`;
    const name = down * across > 1 ? `near ${nameAt(row, col, at)}: ${many}` : nameAt(row, col, at);
    readout.textContent = `${name} ${value}${flags[at] & WRONG ? " ! wrong in the end" : ""}`;
  }

  function paint(data) {
    tile = data.tile.name ? data.tile : null;
    element.dataset.empty = !tile;
    missing.textContent = data.tile.missing ?? "";
    if (!tile) return;
    [shades, values, flags] = [
      bytesOf(tile.shades),
      new CARRIERS[tile.carrier](bytesOf(tile.values).buffer),
      bytesOf(tile.flags),
    ];
    [top, bottom, left, right, down, across] = tile.grid;
    order = tile.logical && new Uint32Array(bytesOf(tile.logical.order).buffer);
    bar.paint(tile, data.choices);
    [low.textContent, high.textContent] = [`-${tile.limit}`, `+${tile.limit}`];
    scale.show(SCALES, tile.scale);
    describe();
    draw();
  }

  function click([row, col]) {
    if (down * across === 1) return context.act("TracePoint", row, col);
    const around = (at, start, stop, size) =>
      size === 1 ? [start, stop] : [Math.max(start, at - 8 * size), Math.min(stop, at + 8 * size)];
    context.act("ZoomValues", [...around(row, top, bottom, down), ...around(col, left, right, across)]);
  }

  let press = null;
  const isDrag = (event) => Math.hypot(event.clientX - press.x, event.clientY - press.y) > 6;
  plot.addEventListener("pointerdown", (event) => {
    const from = elementAt(event);
    press = from && { x: event.clientX, y: event.clientY, from, to: from };
  });
  plot.addEventListener("pointermove", (event) => {
    pointer = event;
    if (tile) describe();
    if (!press || !isDrag(event)) return;
    press.to = elementAt(event) ?? press.to;
    const box = element.getBoundingClientRect();
    const [x, y] = [Math.min(press.x, event.clientX) - box.left, Math.min(press.y, event.clientY) - box.top];
    band.style.cssText = `display: block; left: ${x}px; top: ${y}px; width: ${Math.abs(press.x - event.clientX)}px; height: ${Math.abs(press.y - event.clientY)}px`;
  });
  for (const type of ["pointerup", "pointerleave"])
    plot.addEventListener(type, (event) => {
      const span = (axis) => [
        Math.min(press.from[axis], press.to[axis]),
        Math.max(press.from[axis], press.to[axis]) + 1,
      ];
      if (press && isDrag(event)) context.act("ZoomValues", [...span(0), ...span(1)]);
      else if (press && type === "pointerup") click(press.from);
      [press, pointer, band.style.cssText] = [null, type === "pointerup" ? event : null, ""];
      if (tile) describe();
    });
  const ready = embedFigure(context.model, context.setup.heat, plot).then((embedded) => {
    figure = embedded;
    figure.onResize(draw);
    draw();
  });
  return { element, painters: [[["tile", "choices", "theme"], paint]], ready, remove: () => figure?.remove() };
}
