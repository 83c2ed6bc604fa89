// Answers the board's commands from a recording. Where each move leads was asked of the debugger when the page was
// made (see moves.py), so this only looks it up, and remembers what the reader has picked.
import { breakpointList } from "./breakpoints.js";

const NEEDS_PYTHON = {
  TracePoint: "Tracing a value",
  ZoomValues: "Zooming into values",
  ScaleColours: "Another colour scale",
  StepOver: "Stepping over",
  StepInto: "Stepping into",
  StepOut: "Stepping out",
  RunToLine: "Running to a line",
};

export function player({ index, tracks, line, piece }, deliver) {
  const now = { ...index.opens, pipe: "", tile: null, subject: "", zoom: 0, error: "", serial: 0 };
  const frameAt = ({ core, position }) => tracks.get(core)?.find((one) => one.position === position);
  let frame = frameAt(now);
  const recorded = (name) => piece(frame.pieces[name]);
  const sliderStops = () => tracks.get(now.core).filter((one, at) => one.step || !at);
  const everyFrame = [...tracks.values()].flat().sort((a, b) => a.position - b.position);
  const breakpoints = breakpointList(index, recorded("listing").files);
  const set = (changes) => Object.assign(now, changes);
  const needsPython = (what) => set({ notice: `${what} needs Python: ask for the saved run, and use \`npuviz view\`` });

  function go(outcome) {
    if (!frameAt(outcome)) return set({ notice: "This page does not hold that step" });
    frame = frameAt(set({ notice: "", ...outcome }));
    if (!recorded("toolbar").pipes.includes(now.pipe)) now.pipe = "";
  }

  const placeOf = (one) => ({ core: one?.core, position: one?.position });

  function outcomeOf(...command) {
    const { pipes, usual, findings } = line(frame.moves);
    const key = command.join(" ");
    return pipes[now.pipe][key] ?? (findings[now.finding] ?? usual)[key] ?? index.jumps[key];
  }

  function nextBreakpoint(direction) {
    const isAhead = (one) => direction * one.position > direction * now.position && breakpoints.hit(one, now.core);
    const found = direction > 0 ? everyFrame.find(isAhead) : everyFrame.findLast(isAhead);
    return (
      found && { ...placeOf(found), notice: `Stopped at ${breakpoints.hit(found, now.core).text}`, playing: false }
    );
  }

  // A core has frames only just after its own steps. `now.position` is kept, so that going round the cores comes back.
  function goToCore(core) {
    if (!tracks.has(core)) return set({ notice: `This page does not hold core ${core}` });
    const [{ position }, frames] = [now, tracks.get(core)];
    const at = Math.max(
      0,
      frames.findLastIndex((one) => one.position <= position),
    );
    const [before, after] = [frames[at], frames[at + 1]];
    const done = (one) => piece(one.pieces.toolbar).done;
    const isLastStep = before.position < position && after && done(after) === done(before) + Boolean(after.step);
    const isExact = before.position === position || isLastStep;
    go({ ...placeOf(before), notice: isExact ? "" : "This is the nearest of that core's steps that this page holds" });
    set({ position });
  }

  function showFinding(number) {
    set({ finding: number });
    if (number !== null) go(outcomeOf("ShowFinding", number));
  }

  // The commands that depend on what the reader has picked, or on which steps the page holds.
  const commands = {
    ...breakpoints.commands,
    Play: () => (now.playing ? set({ playing: false }) : go(outcomeOf("Play"))),
    Tick() {
      const [stepped, stop] = [outcomeOf("Tick"), breakpoints.points.length && nextBreakpoint(1)];
      go(stop && stop.position <= stepped.position ? stop : stepped);
    },
    RunUntil: (until, direction) =>
      go((until === "breakpoint" && nextBreakpoint(direction)) || outcomeOf("RunUntil", until, direction)),
    GoToCount: (at) => go(placeOf(sliderStops()[at])),
    GoToStep: (step) =>
      go(
        step < index.steps
          ? placeOf(everyFrame.find((one) => one.position === step + 1 && one.step))
          : outcomeOf("GoToEnd"),
      ),
    GoToCore: goToCore,
    NextCore(by) {
      const cores = [...tracks.keys()];
      goToCore(cores.at((cores.indexOf(now.core) + by) % cores.length));
    },
    ShowFinding: showFinding,
    ToggleFindings: () => showFinding(now.finding === null && index.heading.has_findings ? 0 : null),
    ChoosePipe: (pipe) => set({ pipe }),
    OpenTab: (tab) => set({ tab }),
    PickTile: (key) => set({ tile: now.tile === key && !now.subject ? null : key, subject: "" }),
    ShowValuesOf: (subject) =>
      !subject || Object.hasOwn(index.arrays, subject) ? set({ subject }) : needsPython("Showing this array"),
    ZoomTimeline(by) {
      const levels = Object.keys(line(frame.zooms)).map(Number);
      const zoom = Math.max(now.zoom, Math.min(...levels)) + by;
      if (levels.includes(zoom)) set({ zoom });
      else if (by > 0) needsPython("Zooming in further");
    },
  };

  // For each piece: its line in the recording, and what the reader's picks change in it.
  function wanted() {
    const { finding, subject, tile, notice, playing, pipe } = now;
    const { points } = breakpoints;
    const zooms = line(frame.zooms);
    const zoomed = zooms[now.zoom] ?? zooms[Math.min(...Object.keys(zooms))];
    const numbers = { ...frame.pieces, ...zoomed, ...frame.findings[finding] };
    const isPicked = recorded("slots").groups.some((group) => group.slots.some(({ key }) => key === tile));
    if (subject) numbers.tile = index.arrays[subject];
    else if (isPicked) numbers.tile = line(frame.tiles)[tile];
    const { titles } = recorded("tabs");
    if (!recorded("chain").question) delete titles.why;
    if (points.length) titles.stops += ` (${points.length})`;
    const slider = [sliderStops().findLastIndex((one) => one.position <= frame.position), sliderStops().length - 1];
    const own = {
      toolbar: { slider, playing, pipe, cores: index.cores, breakpoints: points.length },
      findings: { open: finding },
      tabs: { titles, open: now.tab in titles ? now.tab : "pipes", notice },
      breakpoints: { points },
      choices: { subjects: Object.keys(index.arrays), dtypes: [] },
      cards: subject ? { selected: null } : isPicked ? { selected: tile, pinned: true } : {},
      tile: numbers.tile === undefined ? { missing: "This page does not hold this tile's values at this step." } : {},
    };
    return Object.entries(numbers).map(([name, number]) => [name, JSON.stringify([number ?? null, own[name]])]);
  }

  const sent = new Map();
  function show(pieces = {}) {
    now.serial += 1;
    pieces.status = {
      serial: now.serial,
      playing: now.playing,
      error: now.error,
      command: now.command,
      dwell: frame.dwell,
      position: frame.position,
    };
    for (const [name, key] of wanted().filter(([name, key]) => sent.get(name) !== key)) {
      const [number, own] = JSON.parse(key);
      pieces[name] = { ...(number === null ? {} : piece(number)), ...own };
      sent.set(name, key);
    }
    deliver(pieces);
  }

  return ({ action, arguments: fields, seen }) => {
    if (action === "open") return show({ heading: index.heading, setup: index.setup });
    if (action === "Tick" && !(now.playing && seen === now.serial)) return;
    set({ error: "", command: action, playing: now.playing && index.keep_playing.includes(action) });
    try {
      if (Object.hasOwn(commands, action)) commands[action](...fields);
      else if (outcomeOf(action, ...fields)) go(outcomeOf(action, ...fields));
      else needsPython(NEEDS_PYTHON[action] ?? "That");
    } catch (problem) {
      set({ error: problem.message, playing: false });
    }
    show();
  };
}
