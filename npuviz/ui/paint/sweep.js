// The plot of a sweep: one finished Bokeh figure.
import { embedFigure } from "./bridge.js";
import { make } from "./dom.js";

function render({ model, el }) {
  const holder = el.appendChild(make("div", "npuviz-sweep"));
  const embedded = embedFigure(model, model.get("item"), holder);
  embedded.then(
    () => (holder.dataset.ready = true),
    (problem) => (holder.textContent = `! npuviz could not draw this: ${problem}`),
  );
  return () => embedded.then((figure) => figure.remove());
}

export default { render };
