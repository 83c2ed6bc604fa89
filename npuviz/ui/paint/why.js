// Where a value came from: one line for each write, the latest first. A click on one goes to its step.
import { button, chip, field, form, make } from "./dom.js";

export function whyPanel(context) {
  const question = field("An element, such as z[3, 7]", "z[3, 7]", 16);
  const ask = form("Ask", () => context.act("TraceNamed", question.value), question);
  const [title, list] = [make("span", "npuviz-readout"), make("div", "npuviz-scroll npuviz-links")];
  const watch = button("npuviz-small", "Watch", "Stop at each write to this", () => context.act("WatchTraced"));
  const trouble = make("div");
  const element = make("section", "npuviz-pane npuviz-why", make("header", "", title, watch, ask), trouble, list);
  let rows = [];

  function row(link) {
    if (typeof link === "string") return make("p", "npuviz-dim", link);
    const item = button("", "", link.tip, () => context.act("FollowLink", link.number));
    const op = link.pipe ? chip(context, link.pipe, link.op) : make("i", "", link.op);
    item.append(
      make("b", "", link.subject),
      make("span", "", op),
      make("span", "npuviz-link", link.where),
      make("span", "npuviz-dim", link.cause),
    );
    rows.push([link.pipe && link.position, item]);
    return item;
  }

  function paint({ chain: { question: asked, about, links } }) {
    if (!links) return;
    rows = [];
    watch.hidden = !asked;
    title.replaceChildren(...(asked ? [make("b", "", asked), ` ${about}`] : []));
    list.replaceChildren(
      ...(asked ? links.map(row) : [make("p", "npuviz-dim", "Click a value in the heat map, or name an element.")]),
    );
  }

  function mark({ status }) {
    for (const [position, item] of rows) item.classList.toggle("npuviz-on", position === status.position);
  }

  return {
    element,
    errors: { TraceNamed: trouble },
    painters: [
      [["chain"], paint],
      [["chain", "status"], mark],
    ],
  };
}
