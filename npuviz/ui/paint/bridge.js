// Shows a Bokeh figure that Python built. BokehJS comes from the kernel, once per page, and stays out of
// window.Bokeh, so that it works offline and beside a user's own plots.

async function importBokeh(gzipped) {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const code = await new Response(stream).text();
  const module = new Blob(["export default function () {\n", code, "\n}"], { type: "text/javascript" });
  const url = URL.createObjectURL(module);
  const holder = {};
  (await import(url)).default.call(holder);
  URL.revokeObjectURL(url);
  holder.Bokeh.set_log_level("warn");
  return holder.Bokeh;
}

function loadBokeh(model, version) {
  const key = Symbol.for(`npuviz.bokeh ${version}`);
  globalThis[key] ??= Promise.withResolvers();
  const load = globalThis[key];
  // Every view asks until one is answered: the first to ask may belong to a kernel that is busy or gone.
  if (!load.answered) {
    const receive = (message, buffers) => {
      if (message.action !== "bokeh") return;
      model.off("msg:custom", receive);
      if (!load.answered) importBokeh(buffers[0]).then(load.resolve, load.reject);
      load.answered = true;
    };
    model.on("msg:custom", receive);
    model.send({ action: "bokeh" });
  }
  return load.promise;
}

export async function embedFigure(model, item, element) {
  const Bokeh = await loadBokeh(model, item.version);
  const { Document } = Bokeh.require("document");
  const doc = Document.from_json(structuredClone(item.doc));
  const [view] = (await Bokeh.embed.add_document_standalone(doc, element)).roots;
  const names = new Map();
  const named = (name) => names.get(name) ?? names.set(name, doc.get_model_by_name(name)).get(name);
  return {
    named,
    ndarray: Bokeh.require("core/util/ndarray").ndarray,
    size: () => view.frame.bbox,
    // Takes rows as objects, and gives the source its columns.
    fill(name, rows) {
      const source = named(name);
      if (!rows.length && !source.get_length()) return;
      const columns = Object.keys(source.data).map((column) => [column, rows.map((row) => row[column])]);
      source.data = Object.fromEntries(columns);
    },
    range(name, start, end) {
      named(name).setv({ start, end });
    },
    colourAxes(ink) {
      for (const name of ["x axis", "y axis"])
        named(name).setv({ axis_line_color: ink, major_tick_line_color: ink, major_label_text_color: ink });
    },
    pixel: (x, y) => [view.frame.x_scale.compute(x), view.frame.y_scale.compute(y)],
    // Gives the data coordinates under the pointer, or null outside the frame.
    point(event) {
      const box = view.el.getBoundingClientRect();
      const [x, y] = [event.clientX - box.left, event.clientY - box.top];
      return view.frame.bbox.contains(x, y) ? [view.frame.x_scale.invert(x), view.frame.y_scale.invert(y)] : null;
    },
    // Bokeh paints straight after it signals this, which is too soon for data that the callback gives it.
    onResize(callback) {
      const { inner_width: width, inner_height: height } = view.model.properties;
      for (const { change } of [width, height]) change.connect(() => queueMicrotask(callback));
    },
    remove() {
      view.remove();
      doc.clear();
    },
  };
}
