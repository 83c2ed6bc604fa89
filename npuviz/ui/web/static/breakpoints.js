// A recorded page's breakpoints: on a line, an instruction or a core. A reader can set more than could be recorded.

export function breakpointList(index, files) {
  const points = [];

  function lineOf(file, line) {
    const found = index.lines[file]?.find((other) => other >= line);
    if (found === undefined)
      throw new RangeError(`this run issues nothing at or below line ${line} of ${files[file]?.name}`);
    return [file, found];
  }

  function add(at, op, core, oncePerVisit = false) {
    const what = [op, at && `${files[at[0]].name}:${at[1]}`].filter(Boolean).join(" at ") || "any instruction";
    const on = core === null ? "" : core === "focus" ? " on the core in focus" : ` on core ${core}`;
    points.push({ at: at ?? [null, null], op, core, oncePerVisit, enabled: true, text: what + on });
  }

  function typedLine(text) {
    const [, name, line] = text.match(/^(?:(.+):)?(\d+)$/) ?? [];
    const file = name ? files.findIndex((one) => one.name === name) : 0;
    if (!line || file < 0)
      throw new RangeError(`"${text}" is not a line, or file:line, of ${files.map((one) => one.name).join(", ")}`);
    return lineOf(file, Number(line));
  }

  function typedCore(text) {
    if (text === "focus" || !text) return text || null;
    if (!/^\d+$/.test(text) || text >= index.heading.cores)
      throw new RangeError(`core must be a whole number from 0 to ${index.heading.cores - 1}, not "${text}"`);
    return Number(text);
  }

  const commands = {
    ToggleBreakpoint(file, line) {
      const at = lineOf(file, line);
      const others = points.filter((point) => `${point.at}` !== `${at}`);
      if (others.length < points.length) points.splice(0, Infinity, ...others);
      else add(at, "", null, true);
    },
    AddBreakpoint(line, op, core) {
      if (!line.trim() && !op && !core.trim())
        throw new RangeError("a breakpoint needs a line, an instruction or a core");
      add(line.trim() ? typedLine(line.trim()) : null, op, typedCore(core.trim()));
    },
    SwitchBreakpoint(number, enabled) {
      points[number].enabled = enabled;
    },
    RemoveBreakpoint: (number) => points.splice(number, 1),
  };

  const stopsAt =
    ({ step, core }, inFocus) =>
    (point) =>
      point.enabled &&
      (point.core === null || core === (point.core === "focus" ? inFocus : point.core)) &&
      (!point.op || point.op === step.op) &&
      (point.at[0] === null ||
        step.lines.some(
          ([file, line, begins]) => `${[file, line]}` === `${point.at}` && (begins || !point.oncePerVisit),
        ));

  return { points, commands, hit: (frame, inFocus) => frame.step && points.find(stopsAt(frame, inFocus)) };
}
