// A repair: its diff, and beside it the run that proves it.
import { button, make, prose } from "./dom.js";
import { timelinePanel } from "./timeline.js";

const DIFF_CLASSES = { added: "npuviz-added", removed: "npuviz-removed", place: "npuviz-dim", kept: "" };

export function repairPanel(context) {
  const [words, diff] = [make("div", "npuviz-words"), make("div", "npuviz-scroll npuviz-diff")];
  const verdict = make("span", "npuviz-readout");
  const open = button("npuviz-small", "Open this run", "Debug the repaired kernel. No file is written.", () =>
    context.act("OpenRepair"),
  );
  const proof = make("div", "npuviz-proof", make("header", "", verdict, open));
  const halves = make("div", "npuviz-halves", diff, proof);
  const element = make("section", "npuviz-pane npuviz-repair", words, halves);
  let timeline; // made at the first repair, as a figure is costly

  function paint({ repair }) {
    words.replaceChildren(...prose(repair.sentence ?? ""));
    halves.hidden = !repair.diff;
    if (!repair.diff) return;
    diff.replaceChildren(...repair.diff.map(([sort, text]) => make("div", DIFF_CLASSES[sort], text)));
    verdict.replaceChildren(make("b", "", repair.verdict));
    if (!timeline) {
      timeline = timelinePanel({ ...context, act: () => {} });
      proof.append(timeline.element);
    }
    for (const [, painter] of timeline.painters) painter(repair);
  }

  return { element, painters: [[["repair", "theme"], paint]], remove: () => timeline?.remove() };
}
