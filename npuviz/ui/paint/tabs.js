// Chooses what the lower part of the debugger shows, and says why the run stopped where it did.
import { button, make, prose } from "./dom.js";

export function tabsPanel(context) {
  const [list, notice] = [make("span", "npuviz-choices"), make("span", "npuviz-readout")];
  const element = make("header", "npuviz-tabs", list, notice);
  list.setAttribute("role", "tablist");

  function paint({ tabs: { titles, open, notice: words } }) {
    const tab = ([name, title]) => {
      const item = button(name === open ? "npuviz-on" : "", title, "", () => context.act("OpenTab", name));
      return Object.assign(item, { role: "tab", ariaSelected: name === open });
    };
    list.replaceChildren(...Object.entries(titles).map(tab));
    notice.replaceChildren(...prose(words));
    notice.title = notice.textContent;
    element.parentElement.dataset.tab = open;
  }

  return { element, painters: [[["tabs"], paint]] };
}
