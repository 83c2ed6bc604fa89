// The pipes against time: filled bars work, hatched bars wait, arrows lead from a set to the wait it ends, and a line
// runs under the critical path. In a lane too dense for bars, each column is filled as high as the pipe is busy.
import { embedFigure } from "./bridge.js";
import { drawOver } from "./cursor.js";
import { button, chip, count, make, svg } from "./dom.js";

const [HALF_BAR, UNDERLINE] = [0.38, 0.17];
const ruler = document.createElement("canvas").getContext("2d");

export function timelinePanel(context) {
  const [unit, readout] = [make("span", "npuviz-dim"), make("span", "npuviz-readout")];
  const overhead = make("span", "npuviz-dim npuviz-overhead");
  const zoom = (label, title, by) => button("npuviz-small", label, title, () => context.act("ZoomTimeline", by));
  const key = make("span", "npuviz-dim", "▂ critical path");
  key.title = "The work that this block's end had to wait for: only a change there can make it sooner";
  const header = make(
    "header",
    "",
    make("b", "", "Pipes"),
    unit,
    overhead,
    key,
    readout,
    zoom("−", "Zoom out (-)", -1),
    zoom("+", "Zoom in (+)", 1),
  );
  const [plot, overlay, names] = [
    make("div", "npuviz-plot"),
    svg("svg", { class: "npuviz-overlay" }),
    make("div", "npuviz-lanes"),
  ];
  const element = make("section", "npuviz-timeline", header, make("div", "npuviz-stage", plot, overlay, names));
  let mostLanes = context.setup.lanes;
  let figure, scene, cursor;

  const pixelsPerCycle = () => figure.size().width / (scene.right - scene.left);
  const clipped = (time) => Math.min(scene.right, Math.max(scene.left, time));
  const box = ({ start, end, lane }, colour) => ({
    left: clipped(start),
    right: clipped(end),
    top: lane - HALF_BAR,
    bottom: lane + HALF_BAR,
    colour,
  });

  function label(bar, ink, bold = false, prefix = "") {
    const [start, end] = [clipped(bar.start), clipped(bar.end)];
    ruler.font = `${bold ? "bold " : ""}10px helvetica`;
    const fits = (text) => ruler.measureText(prefix + text).width + 3 < (end - start) * pixelsPerCycle();
    return { x: (start + end) / 2, y: bar.lane, text: prefix + (bar.labels.find(fits) ?? ""), ink };
  }

  function arrow({ from, to, start, end }, ink) {
    const down = Math.sign(to - from);
    return { x0: start, y0: from + 0.3 * down, x1: end, y1: to - 0.3 * down, angle: down > 0 ? Math.PI : 0, ink };
  }

  // Gives a box for each run of columns of one height, which grows from the lane's floor, up or down.
  function skyline(lane, percents, height, colour) {
    const time = (column) => scene.left + ((scene.right - scene.left) * column) / percents.length;
    const boxes = [];
    percents.forEach((percent, column) => {
      if (!percent) return;
      if (percent === percents[column - 1]) {
        boxes.at(-1).right = time(column + 1);
        return;
      }
      const floor = lane + HALF_BAR;
      boxes.push({
        left: time(column),
        right: time(column + 1),
        top: floor - (height * percent) / 100,
        bottom: floor,
        colour,
        edge: height > 0 ? colour : null,
      });
    });
    return boxes;
  }

  function drawScene() {
    if (!figure || !scene) return;
    const { ink, dim, paper } = context.theme();
    const works = (bar) => bar.kind === "work";
    const colour = (bar) => (bar.kind === "stuck" ? context.setup.fault : context.pipe(bar.pipe)[0]);
    const edge = (bar) => ((bar.end - bar.start) * pixelsPerCycle() > 4 ? paper : colour(bar));
    figure.colourAxes(dim);
    figure.range("x", scene.left, scene.right);
    figure.range("y", Math.max(scene.lanes.length, 1) - 0.4, -0.5);
    const rastered = (name, height, colour) =>
      scene.rasters.flatMap((raster) =>
        skyline(raster.lane, raster[name], height, colour ?? context.pipe(raster.pipe)[0]),
      );
    const underline = (part) => ({
      ...box(part, ink),
      top: part.lane + HALF_BAR,
      bottom: part.lane + HALF_BAR + UNDERLINE,
      edge: null,
    });
    figure.fill("work", [
      ...scene.bars.filter(works).map((bar) => ({ ...box(bar, colour(bar)), edge: edge(bar) })),
      ...rastered("busy", 2 * HALF_BAR),
      ...rastered("critical", -UNDERLINE, ink),
      ...scene.critical.map(underline),
    ]);
    figure.fill("waits", [
      ...scene.bars.filter((bar) => !works(bar)).map((bar) => box(bar, colour(bar))),
      ...rastered("occupied", 2 * HALF_BAR, dim),
    ]);
    const labelled = (bars, inkOf) =>
      bars.map((bar) => ({ ...label(bar, inkOf(bar)), paper })).filter((row) => row.text);
    figure.fill(
      "labels",
      labelled(scene.bars.filter(works), (bar) => context.pipe(bar.pipe)[1]),
    );
    figure.fill(
      "wait labels",
      labelled(
        scene.bars.filter((bar) => !works(bar)),
        () => dim,
      ),
    );
    figure.fill(
      "releases",
      scene.arrows.map((release) => arrow(release, ink)),
    );
    drawCursor();
  }

  function drawCursor() {
    if (!figure?.size().width || !cursor) return;
    const { ink, paper, highlight } = context.theme();
    const [boxes, labels] = [[], []];
    for (const bar of scene.bars) {
      const [waits, blamed] = [cursor.waits.includes(bar.row), cursor.faults.includes(bar.row)];
      if (!waits && !blamed && bar.row !== cursor.done) continue;
      const outline = blamed ? context.setup.fault : waits ? context.pipe(bar.pipe)[0] : ink;
      const fill = waits ? highlight : bar.kind === "work" ? context.pipe(bar.pipe)[0] : null;
      boxes.push({ ...box(bar, outline), fill });
      if (fill || blamed)
        labels.push(label(bar, waits || !fill ? ink : context.pipe(bar.pipe)[1], true, blamed ? "! " : ""));
    }
    const arrows = cursor.arrows.filter(({ end }) => clipped(end) === end).map((release) => arrow(release, ink));
    const future = {
      left: clipped(cursor.now),
      right: scene.right,
      top: -0.5,
      bottom: scene.lanes.length - 0.44,
      colour: paper,
    };
    drawOver(overlay, figure, { boxes, labels, arrows, future, ink });
  }

  function barAt(event) {
    const point = figure?.point(event);
    if (!point) return null;
    const slack = 2 / pixelsPerCycle();
    const near = scene.bars.filter(
      (bar) => bar.lane === Math.round(point[1]) && bar.start - slack <= point[0] && point[0] <= bar.end + slack,
    );
    return near.find((bar) => bar.kind === "work") ?? near[0] ?? columnAt(...point);
  }

  function columnAt(time, lane) {
    const raster = scene.rasters.find((raster) => raster.lane === Math.round(lane));
    if (!raster) return null;
    const at = Math.min(
      raster.rows.length - 1,
      Math.floor(((time - scene.left) / (scene.right - scene.left)) * raster.rows.length),
    );
    const [busy, stalled] = [raster.busy[at], raster.occupied[at] - raster.busy[at]];
    return {
      row: raster.rows[at],
      tip: `${raster.pipe} is ${busy}% busy and ${stalled}% stalled here; zoom in to see its instructions`,
    };
  }

  plot.addEventListener("pointermove", (event) => (readout.textContent = barAt(event)?.tip ?? ""));
  plot.addEventListener("pointerleave", () => (readout.textContent = ""));
  plot.addEventListener("click", (event) => barAt(event) && context.act("GoToStep", barAt(event).row));

  function paintScene(data) {
    [scene, cursor] = [data.bars, data.cursor];
    const name = ({ pipe, job, mine }) =>
      make("span", mine ? "" : "npuviz-other", chip(context, pipe), make("span", "npuviz-dim", job));
    names.replaceChildren(...scene.lanes.map(name));
    mostLanes = Math.max(mostLanes, scene.lanes.length);
    element.parentElement.style.setProperty("--lanes", mostLanes);
    key.style.display = scene.path ? "" : "none";
    drawScene();
  }

  function paintCursor(data) {
    cursor = data.cursor;
    unit.textContent = `at ${count(cursor.now)} ${scene.unit}`;
    overhead.textContent = overhead.title = scene.overhead ? `(launch overhead, apart: ${count(scene.overhead)})` : "";
    drawCursor();
  }

  const ready = embedFigure(context.model, context.setup.timeline, plot).then((embedded) => {
    figure = embedded;
    figure.onResize(drawScene);
    drawScene();
  });
  const painters = [
    [["bars", "theme"], paintScene],
    [["bars", "cursor"], paintCursor],
  ];
  return { element, painters, ready, remove: () => figure?.remove() };
}
