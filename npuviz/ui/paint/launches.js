// A list of launches, under the causes of their findings. A click on either opens a launch in the debugger.
import { button, count, field, form, make, prose } from "./dom.js";

function causeEntry(cause, index, isOnly, act) {
  const isError = cause.severity === "error";
  const title = make("b", isError ? "npuviz-alarm" : "", isError ? `! ${cause.title}` : cause.title);
  const words = [title, " ", ...prose(cause.message), " ", make("span", "npuviz-dim", cause.place)];
  if (cause.is_hosts) {
    const help = make("div", "", make("b", "", "help: "), ...prose(cause.help));
    return make("div", "npuviz-cause", make("div", "", ...words, help), make("span", "npuviz-dim", cause.shown_by));
  }
  const head = button("npuviz-finding-head", "", "Open the debugger at this finding", () => act("OpenCause", index));
  head.append(...words);
  const only = button("npuviz-small", cause.shown_by, isOnly ? "List every launch" : "List only these launches", () =>
    act("ListOnly", isOnly ? null : index),
  );
  only.ariaPressed = isOnly;
  return make("div", "npuviz-cause", head, only);
}

function launchRow(launch, isOpen, act) {
  const row = button("npuviz-launch", "", launch.kernel, () => act("OpenLaunch", launch.number));
  const time = make("span", "npuviz-time", launch.time);
  time.style.setProperty("--share", `${100 * launch.share}%`);
  row.append(
    ...[launch.number, launch.kernel, launch.blocks, launch.steps].map((text) => make("span", "", text)),
    time,
    make("span", launch.is_fault ? "npuviz-alarm" : "", launch.is_fault ? `! ${launch.findings}` : launch.findings),
  );
  row.ariaCurrent = isOpen;
  return row;
}

function render({ model, el }) {
  // A command goes by its name in debugger/launch_list.py.
  const act = (action, value) => model.send({ action, arguments: [value] });
  const [heading, notice, error] = [make("header"), make("div"), make("div", "npuviz-error")];
  const [causes, rows] = [make("div", "npuviz-causes"), make("div", "npuviz-launch-rows")];
  const names = ["launch", "kernel", "blocks", "steps", "estimated µs", "findings"];
  const columns = make("div", "npuviz-launch npuviz-dim", ...names.map((name) => make("span", "", name)));
  const shown = make("span", "npuviz-readout");
  const earlier = button("npuviz-small", "‹", "Earlier launches", () => act("TurnPage", -1));
  const later = button("npuviz-small", "›", "Later launches", () => act("TurnPage", 1));
  const number = field("The number of a launch", "launch", 6);
  const open = () => act("OpenLaunch", /^\s*\d+\s*$/.test(number.value) ? Number(number.value) : number.value);
  const footer = make("footer", "", form("Open", open, number), shown, earlier, later);
  const list = make("div", "npuviz-board npuviz-launches", heading, notice, causes, rows, footer, error);
  el.append(list);

  let place; // the page and the open launch, as they were when last scrolled to
  function reveal() {
    const { first_row: firstRow, only, open } = model.get("launches");
    if (!rows.clientHeight || place === `${firstRow} ${only} ${open}`) return;
    place = `${firstRow} ${only} ${open}`;
    const row = rows.querySelector('[aria-current="true"]');
    const top = row ? row.offsetTop - columns.offsetHeight : 0;
    const isInView = row && top >= rows.scrollTop && top + 2 * row.offsetHeight <= rows.scrollTop + rows.clientHeight;
    if (!isInView) rows.scrollTop = top - rows.clientHeight / 3;
  }

  function paint() {
    const data = model.get("launches");
    heading.replaceChildren(make("b", "", data.title), data.heading);
    notice.textContent = data.notice;
    error.replaceChildren(...(data.error ? prose(`! ${data.error}`) : []));
    causes.replaceChildren(
      ...data.causes.map((cause, index) => causeEntry(cause, index, index === data.only, act)),
      data.more_causes ? make("div", "npuviz-cause npuviz-dim", `and ${count(data.more_causes)} more`) : "",
    );
    const hadFocus = rows.contains(document.activeElement);
    rows.replaceChildren(
      columns,
      ...data.launches.map((launch) => launchRow(launch, launch.number === data.open, act)),
    );
    if (hadFocus) rows.querySelector('[aria-current="true"]')?.focus({ preventScroll: true });
    const end = data.first_row + data.launches.length;
    const which = data.only === null ? "" : " with this finding";
    shown.textContent = `rows ${count(data.first_row + 1)} to ${count(end)} of ${count(data.rows)}${which}`;
    earlier.disabled = data.first_row === 0;
    later.disabled = end === data.rows;
    rows.hidden = data.rows === 0;
    footer.hidden = data.rows === data.launches.length && data.only === null;
    reveal();
  }

  // JupyterLab draws a widget before it is in the page, where it cannot yet be scrolled.
  const sizes = new ResizeObserver(reveal);
  sizes.observe(rows);
  model.on("change:launches", paint);
  paint();
  return () => {
    sizes.disconnect();
    model.off("change:launches", paint);
  };
}

export default { render };
