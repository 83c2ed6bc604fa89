// The arrays in global memory, coloured by core: pale until the core gets there, solid after.
import { button, count, make } from "./dom.js";

const [NOBODY, SEVERAL] = [-1, -2];
const [GAP, REWRITTEN, CLASH, MINE] = [1, 2, 4, 8];

// The same hues as palette.core_hue.
export const coreColour = (core) => (core === SEVERAL ? "#a8a8b0" : `hsl(${(215 + core * 137.508) % 360} 50% 70%)`);

// Joins neighbouring cells with the same key into rectangles, in cells.
function regions({ xs, ys }, key) {
  const [found, across] = [[], xs.length - 1];
  let above = new Map();
  for (let row = 0; row < ys.length - 1; row++) {
    const here = new Map();
    for (let left = 0, right = 1; left < across; left = right++) {
      const value = key(row * across + left);
      while (right < across && key(row * across + right) === value) right++;
      const name = `${left} ${right} ${value}`;
      const region = above.get(name) ?? found[found.push({ top: row, left, right, value }) - 1];
      here.set(name, Object.assign(region, { bottom: row + 1 }));
    }
    above = here;
  }
  return found;
}

function stripes(pen, [x, y, width, height], colour, crossed) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  pen.beginPath();
  for (let at = x - height - ((x + y) % 6); at < x + width; at += 6) {
    pen.moveTo(at, y + height);
    pen.lineTo(at + height, y);
    if (crossed) {
      pen.moveTo(at, y);
      pen.lineTo(at + height, y + height);
    }
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1 }).stroke();
  pen.restore();
}

function drawArray({ array, canvas, owners, marks }, [width, height], context, position, moving) {
  const ratio = devicePixelRatio;
  if (!width) return;
  [canvas.width, canvas.height] = [width * ratio, height * ratio];
  const [pen, { ink, dim, paper }, { xs, ys }] = [canvas.getContext("2d"), context.theme(), array];
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: "10px sans-serif", textAlign: "center", textBaseline: "middle" });
  const place = (top, bottom, left, right) => {
    const [x, y] = [Math.round((left / xs.at(-1)) * width), Math.round((top / ys.at(-1)) * height)];
    return [
      x,
      y,
      Math.max(1, Math.round((right / xs.at(-1)) * width) - x),
      Math.max(1, Math.round((bottom / ys.at(-1)) * height) - y),
    ];
  };
  const area = ({ top, bottom, left, right }) => place(ys[top], ys[bottom], xs[left], xs[right]);
  // On a plate of the core's full colour, a number is legible whatever the theme and however much is done.
  const write = (text, [x, y, w, h], colour, plate) => {
    const across = pen.measureText(text).width;
    if (across >= w - 1 || h < 8) return;
    const [middleX, middleY, tall] = [x + w / 2, y + h / 2, Math.min(h - 1, 11)];
    if (plate)
      Object.assign(pen, { fillStyle: plate }).fillRect(middleX - across / 2 - 1, middleY - tall / 2, across + 2, tall);
    Object.assign(pen, { fillStyle: colour }).fillText(text, middleX, middleY + 0.5);
  };
  const isDone = (cell) => array.step[cell] >= 0 && array.step[cell] < position;

  for (const region of regions(array, (cell) => array.owner[cell] * 2 + isDone(cell))) {
    if (region.value >> 1 === NOBODY) continue;
    Object.assign(pen, { fillStyle: coreColour(region.value >> 1), globalAlpha: region.value & 1 ? 1 : 0.25 }).fillRect(
      ...area(region),
    );
  }
  pen.globalAlpha = 1;
  for (const region of owners) {
    const box = area(region);
    if (box[2] > 5 && box[3] > 5) Object.assign(pen, { strokeStyle: paper, lineWidth: 1 }).strokeRect(...box);
    if (region.value === NOBODY) stripes(pen, box, dim);
  }
  for (const region of marks.faults) {
    const box = area(region);
    if (region.value & (CLASH | REWRITTEN))
      stripes(pen, box, region.value & CLASH ? context.setup.fault : "#0005", true);
    if (!(region.value & (CLASH | GAP))) continue;
    Object.assign(pen, { fillStyle: context.setup.fault }).fillRect(box[0], box[1] + box[3] - 3, box[2], 3);
    write("!", box, ink);
  }
  for (const region of marks.mine) {
    const [x, y, w, h] = area(region);
    Object.assign(pen, { strokeStyle: ink, lineWidth: 1.5 }).strokeRect(
      x + 0.75,
      y + 0.75,
      Math.max(0.1, w - 1.5),
      Math.max(0.1, h - 1.5),
    );
  }
  for (const { pipe, pieces } of moving)
    for (const piece of pieces) Object.assign(pen, { fillStyle: context.pipe(pipe)[0] }).fillRect(...place(...piece));
  for (const region of owners) {
    if (region.value === NOBODY || (region.value === SEVERAL && array.written)) continue;
    write(region.value === SEVERAL ? "shared" : `${region.value}`, area(region), "#000", coreColour(region.value));
  }
}

function cellAt({ array, canvas }, event) {
  const box = canvas.getBoundingClientRect();
  const find = (edges, share) =>
    Math.max(
      0,
      Math.min(
        edges.length - 2,
        edges.findLastIndex((edge) => edge <= share * edges.at(-1)),
      ),
    );
  const [row, col] = [
    find(array.ys, (event.clientY - box.top) / box.height),
    find(array.xs, (event.clientX - box.left) / box.width),
  ];
  const cell = row * (array.xs.length - 1) + col;
  const rows = array.ys.length > 2 ? `${array.ys[row]}:${array.ys[row + 1]}, ` : "";
  const name = `${array.name}${!rows && array.shape.includes("×") ? ".flat" : ""}[${rows}${array.xs[col]}:${array.xs[col + 1]}]`;
  return { name, owner: array.owner[cell], flags: array.flags[cell] };
}

export function tilingPanel(context) {
  const [title, readout, chips, body] = [
    make("span", "npuviz-dim"),
    make("span", "npuviz-readout"),
    make("div", "npuviz-cores"),
    make("div", "npuviz-arrays"),
  ];
  const element = make(
    "section",
    "npuviz-tiling",
    make("header", "", make("b", "", "Global memory, by core"), title, readout),
    body,
    chips,
  );
  let drawn = [];
  let verdict = [];

  function add(array) {
    const canvas = make("canvas");
    const marks = {
      faults: regions(array, (cell) => array.flags[cell] & ~MINE).filter((region) => region.value),
      mine: regions(array, (cell) => array.flags[cell] & MINE).filter((region) => region.value),
    };
    const item = { array, canvas, marks, owners: regions(array, (cell) => array.owner[cell]) };
    canvas.addEventListener("pointermove", (event) => {
      const { name, owner, flags } = cellAt(item, event);
      const who = owner === NOBODY ? "no core" : owner === SEVERAL ? "several cores" : `core ${owner}`;
      readout.textContent = `${name}: ${array.written ? "written" : "read"} by ${who}${flags & REWRITTEN ? ", more than once" : ""}`;
    });
    canvas.addEventListener("pointerleave", () => readout.replaceChildren(...verdict));
    canvas.addEventListener(
      "click",
      (event) => cellAt(item, event).owner >= 0 && context.act("GoToCore", cellAt(item, event).owner),
    );
    const name = make(
      "span",
      "npuviz-array-name",
      make("b", "", array.name),
      " ",
      make("span", "npuviz-dim", array.shape),
    );
    name.title = `${array.name} (${array.shape}): ${array.verdict}`;
    body.append(make("div", array.ys.length > 2 ? "npuviz-matrix" : "npuviz-strip", name, canvas));
    return item;
  }

  function paintMaps({ maps }) {
    title.textContent = maps.title;
    body.replaceChildren(...(maps.arrays.length ? [] : [make("p", "npuviz-dim", "No core touches global memory.")]));
    drawn = maps.arrays.map(add);
    const strips = maps.arrays.filter((array) => array.ys.length <= 2);
    const longest = Math.max(0, ...strips.map(({ name, shape }) => 7 * name.length + 6.5 * shape.length + 8));
    element.style.setProperty("--names", `${Math.min(180, Math.max(92, longest))}px`);
    const told = maps.arrays.filter((array) => array.written !== false).sort((a, b) => b.fault - a.fault);
    verdict = told.map((array) =>
      make("span", array.fault ? "npuviz-alarm" : "", `${array.fault ? "! " : ""}${array.name}: ${array.verdict}. `),
    );
    readout.replaceChildren(...verdict);
    readout.title = readout.textContent;
    const coreChip = ({ core, tip }) => {
      const element = button(core === maps.core ? "npuviz-focused" : "", count(core), tip, () =>
        context.act("GoToCore", core),
      );
      element.style.setProperty("--core", coreColour(core));
      return element;
    };
    chips.replaceChildren(...maps.chips.map(coreChip));
    chips.dataset.many = maps.chips.length > 50;
  }

  function paint({ progress }) {
    for (const [index, item] of drawn.entries())
      context.measure(() => {
        const size = [item.canvas.clientWidth, item.canvas.clientHeight];
        const moving = progress.moving.filter((one) => one.array === index);
        const done = item.array.step.map((step) => +(step < progress.position));
        const key = JSON.stringify([size, moving, context.theme(), done]);
        if (key === item.key) return null;
        return () => {
          item.key = key;
          drawArray(item, size, context, progress.position, moving);
        };
      });
    for (const [index, share] of progress.done.entries())
      chips.children[index].style.setProperty("--done", `${100 * share}%`);
  }

  return {
    element,
    painters: [
      [["maps"], paintMaps],
      [["maps", "progress", "size", "theme"], paint],
    ],
  };
}
