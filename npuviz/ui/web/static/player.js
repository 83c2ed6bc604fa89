// Stands in for Python: takes the board's actions, and answers them from a reel.
import { count } from "../../paint/dom.js";
import { pointList } from "./points.js";

const KEEP_PLAYING = new Set(["tick", "play", "tile", "zoom", "core", "tab", "subject", "gutter"]);
const NEEDS = { value: "Tracing a value", window: "Zooming into values" };
const NOUNS = {
  breakpoint: "breakpoint",
  wait: "blocked wait on this core",
  finding: "finding",
  nan: "NaN or infinity",
};

export function player({ index, tracks, line, piece }, deliver) {
  let { finding, tab } = index.opens;
  let [pipe, playing, notice, error, picked, subject, zoom, serial] = ["", false, "", "", null, "", 0, 0];
  const exactly = (core, position) => tracks.get(core)?.frames.find((one) => one.position === position);
  let frame = exactly(index.opens.core, index.opens.position);
  // The position that was asked for. Another core's frame may lie a little before it, at that core's last step.
  let position = frame.position;
  const frames = () => tracks.get(frame.core).frames;
  const steps = () => frames().filter((one) => one.step || !one.at);
  const constant = (name) => piece(frame.pieces[name]);
  const stops = pointList(index, constant("listing").files);
  const { findings } = constant("findings");
  const everyFrame = [...tracks.values()].flatMap((track) => track.frames).sort((a, b) => a.position - b.position);

  function go(to, words = "") {
    if (!to) return void (notice = "This page does not hold that step");
    [frame, position, notice] = [to, to.position, words];
    if (!tracks.get(frame.core).pipes.includes(pipe)) pipe = "";
  }

  function after(by, on) {
    const isStop = (one) => one.step && (!on || one.step.pipe === on);
    if (by > 0) return frames().find((one) => one.at > frame.at && isStop(one)) ?? frames().at(-1);
    const done = frames().filter((one) => one.at <= frame.at && isStop(one));
    return done.at(!on && done.at(-1)?.count < frame.count ? -1 : -2) ?? frames()[0];
  }

  function move(to) {
    const between = frames().slice(Math.min(frame.at, to.at) + 1, Math.max(frame.at, to.at) + 1);
    const skipped = Math.abs(to.count - frame.count) - between.filter((one) => one.step).length;
    go(to, skipped > 0 ? `Skipped ${count(skipped)} instructions that this page does not hold` : "");
  }

  function toCore(core) {
    if (!tracks.has(core)) return void (notice = `This page does not hold core ${core}`);
    const [wanted, all] = [position, tracks.get(core).frames];
    const to = all.findLast((one) => one.position <= wanted) ?? all[0];
    const next = all[to.at + 1];
    const isExact = to.position === wanted || (to.position < wanted && next?.count === to.count + Boolean(next?.step));
    go(to, isExact ? "" : "This is the nearest of that core's steps that this page holds");
    position = wanted;
  }

  function showFinding(number) {
    finding = number;
    if (number !== null) go(exactly(...index.finding[number]));
  }

  // Each search lists its stops in order, as a frame and a reason.
  const searches = {
    breakpoint: () => everyFrame.map((one) => [one, stops.hit(one, frame.core)?.text]).filter(([, text]) => text),
    wait: () => tracks.get(frame.core).wait.map((at) => [exactly(frame.core, at), "a blocked wait"]),
    nan: () => [...tracks].flatMap(([core, { nan }]) => nan.map(([at, reason]) => [exactly(core, at), reason])),
    finding: () =>
      index.finding.map((place, number) => [
        exactly(...place),
        `${findings[number].title}: ${findings[number].message}`,
        number,
      ]),
  };

  function nextStop(kind, direction) {
    const all = searches[kind]()
      .filter(([one]) => one)
      .sort(([a], [b]) => a.position - b.position);
    if (direction < 0) all.reverse();
    // Several findings may share a position.
    const here =
      kind === "finding" ? all.findIndex(([one, , number]) => number === finding && one.position === position) : -1;
    const isLast = kind === "finding" && finding === null && direction > 0 && position === index.steps;
    return here >= 0 ? all[here + 1] : all.find(([one]) => direction * one.position > direction * position - isLast);
  }

  const isAtEnd = () => !frames().some((one) => one.at > frame.at && one.step && (!pipe || one.step.pipe === pipe));
  const actions = {
    ...stops.actions,
    move: (by) => move(after(by, pipe)),
    "move on pipe": (by) =>
      move(after(by, pipe || frames().findLast((one) => one.at <= frame.at && one.step)?.step.pipe)),
    tick() {
      const [to, stop] = [after(1, pipe), stops.points.length && nextStop("breakpoint", 1)];
      const isStopped = stop && stop[0].position <= to.position;
      playing = !isStopped && !isAtEnd();
      if (isStopped) go(stop[0], `Stopped at ${stop[1]}`);
      else move(to);
    },
    play() {
      playing = !playing;
      if (playing && isAtEnd()) go(frames()[0]);
    },
    start: () => go(frames()[0]),
    end: () => go(frames().at(-1)),
    count: (at) => go(steps()[at]),
    pipe: (name) => (pipe = name),
    core: toCore,
    "next core"(by) {
      const cores = [...tracks.keys()];
      toCore(cores.at((cores.indexOf(frame.core) + by) % cores.length));
    },
    row: (row) =>
      go(row < index.steps ? everyFrame.find((one) => one.position === row + 1 && one.step) : frames().at(-1)),
    link: (number) => go(index.link[number][1] ? exactly(...index.link[number]) : frames()[0]),
    culprit: (number) => go(exactly(...index.culprit[number])),
    finding: showFinding,
    findings: () => showFinding(finding === null && findings.length ? 0 : null),
    until([kind, direction]) {
      const [to, reason, number] = nextStop(kind, direction) ?? [];
      const edge = kind === "breakpoint" && frames().at(direction > 0 ? -1 : 0);
      if (to || edge) go(to || edge);
      finding = number ?? finding;
      notice = to
        ? `Stopped at ${reason}`
        : `No ${direction > 0 ? "later" : "earlier"} ${NOUNS[kind]}${index.holds ? " in this page" : ""}`;
    },
    tile: (key) => ([picked, subject] = [picked === key && !subject ? null : key, ""]),
    subject: (name) =>
      Object.hasOwn(index.arrays, name) || !name ? (subject = name) : needsPython("Showing this array"),
    tab: (name) => (tab = name),
    zoom(by) {
      const levels = Object.keys(line(frame.zooms)).map(Number);
      zoom = Math.max(zoom, Math.min(...levels));
      if (levels.includes(zoom + by)) zoom += by;
      else if (by > 0) needsPython("Zooming in further");
    },
  };

  function needsPython(what) {
    notice = `${what} needs Python: ask for the saved run, and use \`npuviz view\``;
  }

  // For each piece: its line in the reel, and what this player's own state changes in it.
  function wanted() {
    const [zooms, tiles] = [line(frame.zooms), line(frame.tiles)];
    const numbers = {
      ...frame.pieces,
      ...(zooms[zoom] ?? zooms[Math.min(...Object.keys(zooms))]),
      ...frame.findings[finding],
    };
    const isPicked =
      picked !== null && constant("slots").groups.some((group) => group.slots.some(({ key }) => key === picked));
    numbers.tile = subject ? index.arrays[subject] : isPicked ? tiles[picked] : numbers.tile;
    const { titles } = constant("tabs");
    if (!constant("chain").question) delete titles.why;
    if (stops.points.length) titles.stops += ` (${stops.points.length})`;
    const own = {
      findings: { open: finding },
      tabs: { titles, open: tab in titles ? tab : "pipes", notice },
      breakpoints: { points: stops.points },
      choices: { subjects: Object.keys(index.arrays), dtypes: [] },
      cards: subject ? { selected: null } : isPicked ? { selected: picked, pinned: true } : {},
      tile: numbers.tile === undefined ? { missing: "This page does not hold this tile's values at this step." } : {},
    };
    return Object.entries(numbers).map(([name, number]) => [name, JSON.stringify([number ?? null, own[name]])]);
  }

  const sent = new Map();
  function show(first = {}) {
    const status = { frame: ++serial, playing, dwell: frame.step?.works ?? true, error, position: frame.position };
    const pieces = { ...first.pieces, status };
    for (const [name, key] of wanted().filter(([name, key]) => sent.get(name) !== key)) {
      const [number, own] = JSON.parse(key);
      pieces[name] = { ...(number === null ? {} : piece(number)), ...own };
      sent.set(name, key);
    }
    const { total, pipes } = tracks.get(frame.core);
    const slider = [steps().findLastIndex((one) => one.at <= frame.at), steps().length - 1];
    const cores = [...tracks].map(([core, { label }]) => [core, label]);
    deliver({ ...first, pieces, toolbar: { done: frame.count, total, slider, core: frame.core, cores, pipe, pipes } });
  }

  return (action, value) => {
    if (action === "open")
      return show({ heading: { ...index.heading, holds: index.holds }, pieces: { setup: index.setup } });
    if (action === "tick" && !(playing && value === serial)) return;
    [error, playing] = ["", playing && KEEP_PLAYING.has(action)];
    try {
      if (Object.hasOwn(actions, action)) actions[action](value);
      else needsPython(NEEDS[action] ?? "That");
    } catch (problem) {
      [error, playing] = [problem.message, false];
    }
    show();
  };
}
