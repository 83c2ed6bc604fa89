// The toolbar. In a notebook it is made of ipywidgets, which a page does not have.
import { button, count, make, menu } from "../../paint/dom.js";

export function toolbar(act, heading) {
  const press = (label, title, ...action) => button("", label, title, () => act(...action));
  const play = button("npuviz-play", "Play", "Run on by itself, or pause (Space)", () => act("Play"));
  const slider = Object.assign(make("input"), { type: "range", min: 0, ariaLabel: "Instructions completed" });
  slider.addEventListener("input", () => act("GoToCount", slider.valueAsNumber));
  const done = Object.assign(make("span", "npuviz-count"), { title: "Instructions that this core has completed" });
  const until = menu("What to run to: a breakpoint (C), a blocked wait (W), a finding (F), or a NaN or infinity (N)");
  until.show(
    [
      ["breakpoint", "break"],
      ["wait", "wait"],
      ["finding", "finding"],
      ["nan", "NaN"],
    ],
    "wait",
  );
  const run = (label, title, direction) =>
    button("", label, title, () => act("RunUntil", until.element.value, direction));
  const pipe = menu("Move by one pipe's instructions only", (value) => act("ChoosePipe", value));
  const core = menu("The core in focus (Up, Down)", (value) => act("GoToCore", Number(value)));
  const findings = button(heading.is_fault ? "npuviz-fault" : "", heading.verdict, "Show the findings (E)", () =>
    act("ToggleFindings"),
  );
  findings.disabled = !heading.has_findings;
  const element = make(
    "div",
    "npuviz-toolbar",
    press("|◂", "Go to the start (Home)", "GoToStart"),
    press("Back", "Undo one instruction (Left; with Shift, on the same pipe)", "Step", -1),
    play,
    press("Step", "Complete one instruction (Right; with Shift, on the same pipe)", "Step", 1),
    press("▸|", "Go to the end (End)", "GoToEnd"),
    slider,
    done,
    run("«", "Run back to the previous one (Shift and its key)", -1),
    until.element,
    run("»", "Run on to the next one", 1),
    pipe.element,
    core.element,
    findings,
  );
  let [points, isDragged] = [0, false];
  for (const type of ["pointerdown", "pointerup", "pointercancel"])
    slider.addEventListener(type, () => (isDragged = type === "pointerdown"));

  // A recorded page gives a `slider` of its own, over the steps that it holds.
  function show(data) {
    const [value, max] = data.slider ?? [data.done, data.total];
    play.textContent = data.playing ? "Pause" : "Play";
    slider.max = max;
    if (!isDragged) slider.value = value;
    done.textContent = `${count(data.done)} / ${count(data.total)}`;
    done.style.minWidth = `${2 * count(data.total).length + 2}ch`;
    pipe.show([["", "all pipes"], ...data.pipes.map((name) => [name, name])], data.pipe);
    core.show(data.cores, data.core);
    if (data.breakpoints > points) until.element.value = "breakpoint";
    points = data.breakpoints;
  }

  return { element, show };
}
