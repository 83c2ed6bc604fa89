// What changes on the timeline at each step, as SVG over the figure: repainting the figure would take several times as long.
import { svg } from "./dom.js";

// Takes boxes, labels and arrows in the figure's coordinates.
export function drawOver(layer, figure, { boxes, labels, arrows, future, ink }) {
  const rectangle = ({ left, right, top, bottom }, style) => {
    const [[x0, y0], [x1, y1]] = [figure.pixel(left, top), figure.pixel(right, bottom)];
    return svg("rect", { x: x0, y: y0, width: Math.max(0.5, x1 - x0), height: Math.max(0, y1 - y0), ...style });
  };
  const label = ({ x, y, text, ink: fill }) => {
    const [across, down] = figure.pixel(x, y);
    return svg("text", { x: across, y: down, fill }, text);
  };
  const arrow = (ends) => {
    const [[x1, y1], [x2, y2]] = [figure.pixel(ends.x0, ends.y0), figure.pixel(ends.x1, ends.y1)];
    const tip = y2 >= y1 ? 4 : -4;
    return [
      svg("line", { x1, y1, x2, y2, stroke: ink, "stroke-width": 2 }),
      svg("circle", { cx: x1, cy: y1, r: 3, fill: ink }),
      svg("polygon", { points: `${x2},${y2 + tip} ${x2 - 4.5},${y2 - tip} ${x2 + 4.5},${y2 - tip}`, fill: ink }),
    ];
  };
  layer.replaceChildren(
    rectangle(future, { fill: future.colour, "fill-opacity": 0.5 }),
    ...boxes.map((box) => rectangle(box, { fill: box.fill ?? "none", stroke: box.colour, "stroke-width": 2 })),
    ...labels.map(label),
    ...arrows.flatMap(arrow),
    rectangle({ ...future, right: future.left }, { stroke: ink }),
  );
}
