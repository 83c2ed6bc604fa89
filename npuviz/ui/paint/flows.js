// Data on its way: dashes that run from where it is read to where it is written, along the gaps between cards.
import { arrowhead, svg } from "./dom.js";

function boxWithin(element, container) {
  const [inner, outer] = [element.getBoundingClientRect(), container.getBoundingClientRect()];
  const [left, top] = [inner.left - outer.left, inner.top - outer.top];
  return { left, top, right: left + inner.width, bottom: top + inner.height, y: top + inner.height / 2 };
}

// Between a card and global memory: straight if they are neighbours, else through the gap above the row.
function sideways(from, to) {
  const y = Math.min(from.bottom, to.bottom) - 9;
  if (to.left - from.right < 40)
    return [
      [from.right, y],
      [to.left, y],
    ];
  const [gap, out, back] = [Math.min(from.top, to.top) - 3, from.right + 7, to.left - 11];
  return [
    [from.right, y],
    [out, y],
    [out, gap],
    [back, gap],
    [back, y],
    [to.left, y],
  ];
}

// Between two cards: down the gutter on the right of the source.
function downwards(from, to) {
  const [y0, y1, x] = [from.top + 9, to.top + 9, from.right + 11];
  if (to.left > from.right && Math.abs(y0 - y1) < 4) return sideways(from, to);
  if (Math.abs(y0 - y1) < 4 && from.left - to.right < 40)
    return [
      [from.left, y0],
      [to.right, y0],
    ];
  if (to.left > x)
    return [
      [from.right, y0],
      [x, y0],
      [x, to.top - 3],
      [to.left - 11, to.top - 3],
      [to.left - 11, y1],
      [to.left, y1],
    ];
  if (to.right + 30 > x)
    return [
      [from.right, y0],
      [Math.max(x, to.right + 11), y0],
      [Math.max(x, to.right + 11), y1],
      [to.right, y1],
    ];
  return [
    [from.right, y0],
    [x, y0],
    [x, to.top - 3],
    [to.right + 11, to.top - 3],
    [to.right + 11, y1],
    [to.right, y1],
  ];
}

// Gives a function that stops it. A CSS animation would wake the page for every frame, and delay each step.
export function moveDashes(layer) {
  let offset = 0;
  const timer = setInterval(() => {
    if (!layer.querySelector(".npuviz-packets") || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    offset = (offset - 2) % 10;
    layer.setAttribute("stroke-dashoffset", offset);
  }, 100);
  return () => clearInterval(timer);
}

export function flowShapes(container, context, flows) {
  return flows.flatMap(({ from, to, pipe, onChip }) => {
    const points = (onChip ? downwards : sideways)(boxWithin(from, container), boxWithin(to, container));
    const [[x0], [x1, y1]] = points.slice(-2);
    const [stroke] = context.pipe(pipe);
    const line = { points: points.join(" "), stroke, fill: "none" };
    return [
      svg("polyline", { ...line, class: "npuviz-track" }),
      svg("polyline", { ...line, class: "npuviz-packets" }),
      arrowhead(x1 + Math.sign(x1 - x0), y1, Math.sign(x1 - x0), 0, stroke),
    ];
  });
}
