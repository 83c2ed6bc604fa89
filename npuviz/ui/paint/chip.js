// The chip: buffers as boxes and pipes as arrows, which light up while they move data.
import { arrowhead, make, svg } from "./dom.js";
import { moveDashes } from "./flows.js";

const GLOBAL_MEMORY = [8, 4, 76, 242];

function words(x, y, text, className = "") {
  return svg("text", { x, y, class: className }, text);
}

function block([x, y, width, height], title, note, colour, className) {
  const style = colour ? `--pipe: ${colour}` : "";
  const middle = [x + width / 2, y + height / 2];
  return svg(
    "g",
    { class: `${className} ${colour ? "npuviz-lit" : ""}`, style },
    svg("rect", { x, y, width, height, rx: 4 }),
    words(middle[0], middle[1] - 3, title, "npuviz-title"),
    words(middle[0], middle[1] + 11, note),
  );
}

function pipePath(context, [pipe, points, labelAt], state) {
  const [colour, ink] = context.pipe(pipe);
  const [[x0], [x1, y1]] = points.slice(-2);
  const line = { points: points.join(" "), stroke: colour, fill: "none" };
  const group = svg("g", { class: state ? "" : "npuviz-idle" }, svg("polyline", { ...line, "stroke-width": 2 }));
  if (state === "works") group.append(svg("polyline", { ...line, class: "npuviz-packets" }));
  group.append(arrowhead(x1, y1, Math.sign(x1 - x0), 0, colour));
  if (labelAt) {
    const [[x, y], waits] = [labelAt, state === "waits"];
    const width = Math.max(40, 8 * pipe.length + 4) + (waits ? 28 : 0);
    const tag = { x: x - width / 2, y: y - 8, width, height: 16, rx: 3, stroke: colour };
    const label = words(x, y + 4, waits ? `${pipe} waits` : pipe, "npuviz-title");
    label.style.fill = waits ? "" : ink;
    group.append(svg("rect", { ...tag, fill: waits ? context.theme().highlight : colour }), label);
  }
  return group;
}

function coreGrid(context, kind, { frame, count }, { cores, core: focused }) {
  const squares = Array.from({ length: count }, (_, index) => {
    const core = cores[index];
    const [x, y] = [642 + (index % 12) * 12, frame[1] + 24 + Math.floor(index / 12) * 11];
    const className = !core ? "npuviz-unused" : core.core === focused ? "npuviz-here" : "npuviz-used";
    const square = svg("rect", { x, y, width: 10, height: 9, class: className });
    if (core?.pipe) square.style.fill = context.pipe(core.pipe)[0];
    if (core) square.addEventListener("click", () => context.act("GoToCore", core.core));
    return square;
  });
  return svg(
    "g",
    {},
    words(713, frame[1] + 16, `${Math.min(cores.length, count)} of ${count} ${kind} core${count > 1 ? "s" : ""}`),
    ...squares,
  );
}

export function chipPanel(context) {
  const sheet = svg("svg", { viewBox: "0 0 800 250" });
  const element = make("section", "npuviz-diagram", sheet);

  function paint({ diagram, lights }) {
    const colourOf = (pipe) => pipe && context.pipe(pipe)[0];
    const inGlobal = Object.values(lights).find((kind) => kind.memories.GM)?.memories.GM;
    sheet.replaceChildren(block(GLOBAL_MEMORY, diagram.global, "global memory", colourOf(inGlobal), "npuviz-buffer"));
    for (const [index, name] of diagram.arrays.slice(0, 6).entries())
      sheet.append(words(46, 160 + 13 * index, name.slice(0, 11), "npuviz-title"));
    for (const [kind, layout] of Object.entries(diagram.kinds)) {
      const [now, [x, y, width, height]] = [lights[kind], layout.frame];
      const heading =
        now.core === null ? `a ${kind} core (unused here)` : `${kind} core ${now.core}, on ${diagram.name}`;
      const group = svg(
        "g",
        { opacity: now.core === null ? 0.6 : 1 },
        svg("rect", { x, y, width, height, rx: 8, class: "npuviz-frame" }),
      );
      group.append(words(x + 8, y + 15, heading, "npuviz-title npuviz-left"), coreGrid(context, kind, layout, now));
      for (const path of layout.paths) group.append(pipePath(context, path, now.pipes[path[0]]));
      for (const [name, box] of Object.entries(layout.memories))
        group.append(block(box, name, `${diagram.sizes[name]} KiB`, colourOf(now.memories[name]), "npuviz-buffer"));
      for (const [pipe, [box, job]] of Object.entries(layout.units)) {
        const unit = block(box, pipe, now.pipes[pipe] === "waits" ? "waits" : job, colourOf(pipe), "npuviz-unit");
        unit.dataset.state = now.pipes[pipe] ?? "idle";
        group.append(unit);
      }
      sheet.append(group);
    }
  }

  return { element, painters: [[["diagram", "lights", "theme"], paint]], remove: moveDashes(sheet) };
}
