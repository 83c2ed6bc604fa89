// A buffer's addresses against time: each write as a box, solid while it is filled and pale until its last read.
import { button, count, hex, make } from "./dom.js";

const [MAP_LEFT, MAP_RIGHT, MAP_TOP, MAP_BOTTOM] = [170, 10, 13, 16];
const sizeText = (bytes) => (bytes < 1024 ? `${bytes} bytes` : `${Number((bytes / 1024).toFixed(1))} KiB`);

function roundTimes(start, end) {
  const rough = (end - start) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough));
  return Array.from({ length: 8 }, (_, index) => (Math.ceil(start / step) + index) * step).filter(
    (time) => time <= end,
  );
}

export function mapPanel(context) {
  const [names, summary, readout] = [make("span", "npuviz-choices"), make("span"), make("span", "npuviz-readout")];
  const [canvas, cursor] = [make("canvas"), make("i", "npuviz-cursor")];
  const stage = make("div", "npuviz-map-stage", canvas, cursor);
  const zoom = (by, label) =>
    button("npuviz-small", label, `Zoom ${by > 0 ? "in (+)" : "out (-)"}`, () => context.act("ZoomTimeline", by));
  const header = make("header", "", names, summary, make("span", "npuviz-readout"), zoom(-1, "−"), zoom(1, "+"));
  const element = make("section", "npuviz-pane npuviz-lifetimes", header, stage, make("footer", "", readout));
  let data, memory, chosen;
  const x = (time) =>
    MAP_LEFT +
    ((time - data.window[0]) / (data.window[1] - data.window[0])) * (stage.clientWidth - MAP_LEFT - MAP_RIGHT);
  const y = (share) => stage.clientHeight - MAP_BOTTOM - share * (stage.clientHeight - MAP_TOP - MAP_BOTTOM);
  const legend = () =>
    memory?.raster
      ? "Grey: live. Zoom in for each write."
      : "Solid: being written. Pale: live until its last read. ⇄: bytes that several tiles share.";

  function drawBands(pen, ink, dim) {
    let free = Infinity;
    for (const { address, ys, names: own, shares } of memory.bands) {
      const [top, bottom] = [y(ys[1]), y(ys[0])];
      Object.assign(pen, { fillStyle: "#8881" }).fillRect(
        MAP_LEFT,
        top,
        x(data.window[1]) - MAP_LEFT,
        bottom - top - 0.5,
      );
      if (shares.length) Object.assign(pen, { fillStyle: ink }).fillRect(MAP_LEFT - 4, top, 2, bottom - top);
      const middle = (top + bottom) / 2;
      if (middle > free - 10) continue;
      free = middle;
      Object.assign(pen, { fillStyle: dim, textAlign: "left" }).fillText(hex(address), 4, middle);
      Object.assign(pen, { fillStyle: ink }).fillText(
        shares.length ? [...new Set([...own, ...shares])].join(" ⇄ ") : own.join(", "),
        52,
        middle,
        MAP_LEFT - 60,
      );
    }
  }

  function drawBoxes(pen, ink, dim) {
    for (const [row, from, to] of memory.raster?.stretches ?? []) {
      const { rows, cols } = memory.raster;
      const across = (x(data.window[1]) - MAP_LEFT) / cols;
      Object.assign(pen, { fillStyle: dim }).fillRect(
        MAP_LEFT + from * across,
        y((row + 1) / rows),
        (to - from) * across,
        y(0) - y(1 / rows) + 0.5,
      );
    }
    for (const { ys, times, pipe, name } of memory.boxes) {
      const [[start, filled, end], top] = [times.map(x), y(ys[1])];
      const height = Math.max(1, y(ys[0]) - top - 1);
      const [colour, label] = context.pipe(pipe);
      Object.assign(pen, { fillStyle: colour, globalAlpha: 0.3 }).fillRect(
        start,
        top,
        Math.max(1, end - start - 1),
        height,
      );
      Object.assign(pen, { globalAlpha: 1 }).fillRect(start, top, Math.max(1, filled - start - 1), height);
      const [width, from] = [pen.measureText(name).width + 6, Math.max(start, MAP_LEFT)];
      const [fits, isSolid] = [height >= 10 && width < end - from, width < filled - from];
      const at = isSolid || end - filled < width ? from : Math.max(filled, from);
      if (fits)
        Object.assign(pen, { fillStyle: isSolid ? label : ink, textAlign: "left" }).fillText(
          name,
          at + 3,
          top + height / 2,
        );
    }
  }

  function draw() {
    memory = data.memories.find((one) => one.name === chosen) ?? data.memories[0];
    const choice = ({ name }) =>
      button(name === memory.name ? "npuviz-on" : "", name, `Map ${name}`, () => {
        chosen = name;
        draw();
      });
    names.replaceChildren(...data.memories.map(choice));
    readout.textContent = legend();
    [canvas.width, canvas.height] = [stage.clientWidth * devicePixelRatio, stage.clientHeight * devicePixelRatio];
    if (!memory) {
      summary.textContent = "This core uses no buffer.";
      return;
    }
    const { high_water: highest, capacity, peak, aliased } = memory;
    summary.textContent = `At most ${sizeText(peak)} are live at once. ${aliased ? `${aliased} tiles share bytes.` : "No tiles share bytes."}`;
    const [pen, { ink, dim }] = [canvas.getContext("2d"), context.theme()];
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "10px sans-serif", textBaseline: "middle" });
    drawBands(pen, ink, dim);
    const right = x(data.window[1]);
    const user = memory.highest ? `, by ${memory.highest}` : "";
    Object.assign(pen, { fillStyle: highest > capacity ? context.setup.fault : ink, textAlign: "right" });
    pen.fillText(
      `${highest > capacity ? "! " : ""}highest address used: ${hex(highest)} (${sizeText(highest)} of ${sizeText(capacity)})${user}`,
      right,
      6,
    );
    for (let dash = MAP_LEFT; dash < right; dash += 6) pen.fillRect(dash, MAP_TOP - 1.5, 3, 1);
    Object.assign(pen, { fillStyle: dim, textAlign: "left" }).fillText(data.unit, 4, y(0) + 9, MAP_LEFT - 20);
    for (const time of roundTimes(...data.window)) {
      Object.assign(pen, { textAlign: x(time) > right - 20 ? "right" : "center" }).fillText(
        count(time),
        x(time),
        y(0) + 9,
      );
      pen.fillRect(x(time), y(0), 1, 3);
    }
    pen.beginPath();
    pen.rect(MAP_LEFT, 0, right - MAP_LEFT, stage.clientHeight);
    pen.clip();
    drawBoxes(pen, ink, dim);
  }

  const boxAt = ({ offsetX, offsetY }) =>
    memory?.boxes.findLast(
      ({ ys, times }) =>
        offsetX >= Math.max(MAP_LEFT, x(times[0]) - 1) &&
        offsetX <= x(times[2]) + 1 &&
        offsetY >= y(ys[1]) &&
        offsetY <= y(ys[0]),
    );
  canvas.addEventListener("pointermove", (event) => {
    const box = boxAt(event);
    const life = box && (box.read ? `live for ${count(box.times[2] - box.times[0])} cycles` : "never read");
    readout.textContent = box
      ? `${box.name}, ${box.bytes.map(hex).join(" to ")}: written by ${box.by}; ${life}`
      : legend();
  });
  canvas.addEventListener("click", (event) => boxAt(event) && context.act("GoToStep", boxAt(event).step));

  function paint({ lifetimes }) {
    data = lifetimes;
    if (data.memories) draw();
  }
  function moveCursor({ now }) {
    if (data.memories) cursor.style.left = `${Math.max(MAP_LEFT, Math.min(x(now.time), x(data.window[1])))}px`;
  }
  return {
    element,
    painters: [
      [["lifetimes", "size", "theme"], paint],
      [["lifetimes", "now", "size"], moveCursor],
    ],
  };
}
