// The findings. A click on one goes to it; a click on one of its lines goes to that step.
import { button, make, prose } from "./dom.js";

export function findingsPanel(context) {
  const element = make("div", "npuviz-findings");

  function entry(finding, index, isOpen) {
    const head = button("npuviz-finding-head", "", "Go to this finding", () => context.act("ShowFinding", index));
    const title =
      finding.severity === "error" ? make("b", "npuviz-alarm", `! ${finding.title}`) : make("b", "", finding.title);
    head.append(title, " ", ...prose(finding.message));
    const item = make("div", isOpen ? "npuviz-finding npuviz-open" : "npuviz-finding", head);
    if (!isOpen) return item;
    for (const { where, label, step } of finding.spans) {
      const go = () => (step === null ? context.act("ShowFinding", index) : context.act("GoToStep", step));
      item.append(
        make("div", "", button("npuviz-link", `line ${where.split(":").at(-1)}`, where, go), " ", ...prose(label)),
      );
    }
    if (finding.help) item.append(make("div", "", make("b", "", "help: "), ...prose(finding.help)));
    item.append(make("div", "npuviz-dim", finding.cores));
    return item;
  }

  function paint({ findings: { open, tally, findings, offers_fix: offersFix } }) {
    const fix =
      offersFix &&
      button("npuviz-small npuviz-fix", "Fix", "Look for a repair, and prove it by a run", () =>
        context.ask("Looking for a repair…", "FindRepair"),
      );
    const close =
      open !== null && button("npuviz-small", "×", "Close the finding (E)", () => context.act("ShowFinding", null));
    const list = make(
      "div",
      "npuviz-scroll",
      ...findings.map((finding, index) => entry(finding, index, index === open)),
    );
    element.replaceChildren(
      make("header", "", make("b", "", tally), context.isWhole && fix, make("span", "npuviz-readout"), close),
      list,
    );
    element.parentElement.dataset.finding = open !== null;
    if (open !== null && list.children[open]) list.scrollTop = list.children[open].offsetTop;
  }

  return { element, painters: [[["findings"], paint]] };
}
