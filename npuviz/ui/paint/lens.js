// The heat map's heading: what it shows, as which type, and in which order.
import { button, make, menu } from "./dom.js";

export function lensBar(context, toggleSize) {
  const subject = menu("What to show", (value) => context.act("ShowValuesOf", value));
  const dtype = menu("Read these bytes as another type", (value) => context.act("ReadAs", value));
  const about = make("span", "npuviz-dim npuviz-readout");
  let lens = {};
  const toggle = (name, command, label, title) =>
    button("npuviz-small", label, title, () => context.act(command, !lens[name]));
  const toggles = {
    as_stored: toggle("as_stored", "ShowAsStored", "raw", "Show the tile as it lies in memory"),
    changes: toggle("changes", "ShowChanges", "Δ", "Pick out what the last step changed"),
  };
  const whole = button("npuviz-small", "−", "Zoom out to the whole", () => context.act("ZoomValues", null));
  const size = button("npuviz-small", "↕", "Make this larger, or smaller", toggleSize);
  subject.element.classList.add("npuviz-subject");
  const element = make(
    "header",
    "npuviz-lens",
    subject.element,
    dtype.element,
    about,
    whole,
    ...Object.values(toggles),
    size,
  );

  function paint(tile, choices) {
    lens = tile.lens;
    subject.show(
      [["", tile.subject ? "a tile" : tile.name], ...choices.subjects.map((name) => [name, name])],
      tile.subject ?? "",
    );
    dtype.show(
      [["", lens.dtype ? "its own type" : tile.type], ...choices.dtypes.map((name) => [name, `as ${name}`])],
      lens.dtype ?? "",
    );
    about.textContent = about.title = tile.about;
    for (const [name, one] of Object.entries(toggles)) one.setAttribute("aria-pressed", lens[name]);
    [whole.hidden, toggles.as_stored.hidden] = [!tile.zoomed, tile.subject !== null];
  }

  return { element, paint };
}
