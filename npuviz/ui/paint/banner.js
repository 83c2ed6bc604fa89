// What a reader must know before trusting the picture: that the run was replaced, or that its files have changed.
import { button, make, prose } from "./dom.js";

export function bannerPanel(context) {
  const [notes, waiting] = [make("div"), make("div", "npuviz-waiting")];
  const element = make("div", "npuviz-banner", notes, waiting);

  const offersActions = context.setup.panels.includes("source");

  function note({ text, action }) {
    const press =
      offersActions &&
      action &&
      button("npuviz-small", action.label, "", () => context.ask(action.doing, action.command));
    return make("div", "npuviz-remark", make("span", "", ...prose(text)), press);
  }

  function paint({ origin, replaced }) {
    notes.replaceChildren(...[...(replaced.text ? [replaced] : []), ...(origin.notes ?? [])].map(note));
  }

  const say = (words) => waiting.replaceChildren(...(words ? [words] : []));
  return { element, say, painters: [[["origin", "replaced"], paint]] };
}
