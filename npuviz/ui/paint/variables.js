// The call stack of the step just done, and the variables of one of its calls. Those that just changed stand out.
import { button, make } from "./dom.js";

export function variablesPane(showLine) {
  const [calls, list] = [make("header", "npuviz-calls"), make("div", "npuviz-scroll npuviz-locals")];
  const element = make("div", "npuviz-variables", calls, list);
  let [frames, before, picked] = [[], new Map(), null];
  const key = (frame, name) => `${frame.function} ${name}`;

  function draw() {
    const chosen = frames.find((frame) => frame.function === picked);
    const call = (frame) =>
      button(
        frame === chosen ? "npuviz-on" : "",
        `${frame.function}:${frame.at[1]}`,
        `${frame.where}. Click for this call's line and variables.`,
        () => {
          picked = frame === chosen ? null : frame.function;
          showLine(frame.at);
          draw();
        },
      );
    calls.replaceChildren(
      make("b", "", "Variables"),
      ...frames.flatMap((frame, depth) => [depth ? "‹" : "in", call(frame)]),
    );
    const seen = new Set();
    const variable = (frame, [name, value]) => {
      const isNew = before.has(key(frame, name)) && before.get(key(frame, name)) !== value;
      return seen.has(name) || !seen.add(name) ? [] : [JSON.stringify([frame.function, name, value, isNew])];
    };
    const items = (chosen ? [chosen] : frames).flatMap((frame) =>
      frame.locals.flatMap((local) => variable(frame, local)),
    );
    if (!items.length)
      return list.replaceChildren(make("span", "npuviz-dim", frames.length ? "none" : "No step is done yet."));
    // Most variables stay as they were from step to step, and so do their elements.
    items.forEach((item, at) => {
      if (list.children[at]?.shows === item) return;
      const [owner, name, value, isNew] = JSON.parse(item);
      const fresh = make("span", isNew ? "npuviz-changed" : "", make("span", "npuviz-dim", `${name} = `), value);
      Object.assign(fresh, { title: `in ${owner}`, shows: item });
      list.children[at] ? list.children[at].replaceWith(fresh) : list.append(fresh);
    });
    while (list.children.length > items.length) list.lastChild.remove();
  }

  function paint({ variables }) {
    before = new Map(frames.flatMap((frame) => frame.locals.map(([name, value]) => [key(frame, name), value])));
    frames = variables.frames;
    draw();
  }

  return { element, paint };
}
