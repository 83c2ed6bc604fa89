// The address map, and the tiles as cards: one row per role, with ping beside pong.
import { chip, count, make, svg, tint } from "./dom.js";
import { flowShapes, moveDashes } from "./flows.js";
import { drawThumbnail } from "./shades.js";

const DOINGS = { fills: "filling", reads: "in use", computes: "in use", drains: "draining" };

function addressMap({ name, size, used, reach, scratch_end: scratchEnd, tiles }, ticks, alone) {
  const bar = make("span", "npuviz-addresses");
  for (const [address, bytes, key] of tiles) {
    const tick = make("i", address + bytes > size ? "npuviz-outside" : "");
    tick.style.left = `${Math.min(99, (100 * address) / size)}%`;
    tick.style.width = `${(100 * bytes) / size}%`;
    tick.title = `${name} 0x${address.toString(16)} to 0x${(address + bytes).toString(16)}`;
    ticks.set(key, tick);
    bar.append(tick);
  }
  const [small, total] = [used < 1024, size / 1024];
  const gaps = reach - used >= 1024 ? `, spread up to ${count(reach / 1024)} KiB` : "";
  const scratch = scratchEnd > reach ? `; instructions' own scratch ends at ${count(scratchEnd / 1024)} KiB` : "";
  const words = `${small ? `${used} bytes` : count(used / 1024)} of ${total} KiB in tiles${gaps}${scratch}`;
  const amount = alone ? words : `${small ? "<1" : count(used / 1024)}/${total}K`;
  const label = make("span", "", make("b", "", name), " ", make("span", "npuviz-dim", amount));
  label.title = words;
  return make("span", "npuviz-map", label, bar);
}

function makeCard(context, slot, memory) {
  const card = {
    name: make("span", "npuviz-name"),
    state: make("span", "npuviz-state"),
    inQueue: make("span", "npuviz-in-queue"),
    canvas: make("canvas"),
    wipe: make("i", "npuviz-wipe"),
  };
  const contents = make("span", "npuviz-contents", card.canvas, card.wipe, card.inQueue);
  card.element = make("button", "npuviz-card", make("span", "npuviz-card-head", card.name, card.state), contents);
  card.element.title = `${memory} ${slot.address}. Click to keep its values on show.`;
  card.element.addEventListener("click", () => context.act("PickTile", slot.key));
  return card;
}

// Tiles with no partner and no traffic with global memory share rows.
function rowsOf(groups) {
  const rows = [];
  for (const group of groups) {
    const last = rows.at(-1);
    const single = group.slots.length === 1;
    const joins = single && last?.single && last.memory === group.memory && last.slots.length < 2;
    if (joins && !group.from.length && !last.to.length)
      Object.assign(last, { to: group.to }).slots.push(group.slots[0]);
    else rows.push({ ...group, single, slots: [...group.slots] });
  }
  return rows;
}

export function cardsPanel(context) {
  const maps = make("header", "npuviz-maps");
  const grid = make("div", "npuviz-grid");
  const layer = svg("svg", { class: "npuviz-flows" });
  const sheet = make("div", "npuviz-sheet", grid, layer);
  const scroller = make("div", "npuviz-scroll", sheet);
  const element = make("div", "npuviz-cards", maps, scroller);
  const [cards, ticks] = [new Map(), new Map()];
  let [ends, doings] = [[], []];

  function paintSlots({ slots }) {
    cards.clear();
    ticks.clear();
    ends = [];
    maps.replaceChildren(...slots.memories.map((memory) => addressMap(memory, ticks, slots.memories.length === 1)));
    const rows = rowsOf(slots.groups);
    // A name of several words goes on two lines.
    const longest = (end) =>
      Math.max(...rows.flatMap((row) => row[end].join(", ").split(" ")).map((word) => word.length), 0);
    for (const end of ["from", "to"])
      grid.style.setProperty(`--${end}`, `${Math.min(84, Math.max(42, 7 * longest(end) + 8))}px`);
    const deepest = rows.reduce(
      (best, row) => (!row.single && row.slots.length > (best?.slots.length ?? 0) ? row : best),
      null,
    );
    grid.style.setProperty("--across", Math.min(3, Math.max(...rows.map((row) => row.slots.length), 1)));
    const turns = deepest?.slots.slice(0, 3).map((slot) => slot.label) ?? [];
    const hasTurns = deepest && deepest.slots.length <= 3;
    doings = hasTurns ? turns.map((turn) => [turn, make("span")]) : [];
    const heading = make(
      "div",
      "npuviz-slots",
      ...doings.map(([turn, doing]) => make("span", "", make("b", "", turn), doing)),
    );
    const side = (words) => make("span", "npuviz-dim", words);
    grid.replaceChildren(
      make(
        "div",
        "npuviz-row npuviz-turns",
        side(`from ${context.setup.global_memory}`),
        heading,
        side(`to ${context.setup.global_memory}`),
      ),
    );
    for (const row of rows) {
      const end = (names) =>
        make(
          "span",
          names.length ? "npuviz-array" : "npuviz-dim",
          names.join(", ") || (slots.memories.length > 1 && names === row.from ? row.memory : ""),
        );
      const [from, to] = [end(row.from), end(row.to)];
      [from.title, to.title] = [from.textContent, to.textContent];
      ends.push(from, to);
      for (const slot of row.slots)
        cards.set(slot.key, { ...makeCard(context, slot, row.memory), from, to, turn: slot.label });
      grid.append(
        make(
          "div",
          "npuviz-row",
          from,
          make("div", "npuviz-slots", ...row.slots.map((slot) => cards.get(slot.key).element)),
          to,
        ),
      );
    }
    if (!rows.length) grid.replaceChildren(make("p", "npuviz-dim", "This core uses no tiles."));
    if (slots.not_shown)
      grid.append(make("p", "npuviz-dim", `and ${count(slots.not_shown)} more tiles: see run.tile and run.memory`));
    grid.dataset.rows = rows.length;
  }

  function paintCard(key, card, { name, picture, users, rest, fill, in_queue: inQueue }, frame) {
    const user = users.find((one) => one.state === "write") ?? users[0];
    const selected = key === frame.selected ? (frame.pinned ? "npuviz-pinned" : "npuviz-selected") : "";
    card.element.className = `npuviz-card npuviz-${user?.state ?? rest} ${selected}`;
    if (card.name.textContent !== name) card.name.textContent = name;
    const doing = JSON.stringify([rest, users.map((one) => [one.pipe, one.verb])]);
    const isNew = card.doing !== doing;
    card.doing = doing;
    if (isNew)
      card.state.replaceChildren(
        ...(user
          ? users.map((one) => chip(context, one.pipe, one.pipe.length > 4 ? one.verb : `${one.pipe} ${one.verb}`))
          : [inQueue ? "" : rest]),
      );
    if (card.inQueue.textContent !== inQueue) card.inQueue.textContent = inQueue;
    card.wipe.style.scale = `${user?.state === "write" ? Math.max(0.04, user.progress) : 0} 1`;
    if (user) tint(card.element, context, user.pipe);
    ticks.get(key)?.style.setProperty("background", user ? context.pipe(user.pipe)[0] : "");
    const veil = ["free", "write"].includes(user?.state ?? rest) && context.theme().veil;
    if (card.shades !== picture.shades || card.veil !== veil) drawThumbnail(card.canvas, picture, veil);
    if (card.fill < fill && fill === frame.last && !matchMedia("(prefers-reduced-motion: reduce)").matches)
      card.canvas.animate({ clipPath: ["inset(0 100% 0 0)", "inset(0)"] }, 300);
    Object.assign(card, { shades: picture.shades, veil, fill });
  }

  function paint({ cards: frame }) {
    for (const [key, card] of cards) paintCard(key, card, frame.cards[key], frame);
    for (const end of ends) end.classList.remove("npuviz-busy");
    for (const [turn, doing] of doings) {
      const users = [...cards].flatMap(([key, card]) => (card.turn === turn ? frame.cards[key].users : []));
      const words = Object.keys(DOINGS)
        .filter((verb) => users.some((user) => user.verb === verb))
        .map((verb) => DOINGS[verb]);
      doing.textContent = words.length ? `: ${[...new Set(words)].join(", ")}` : "";
    }
    const flows = [];
    for (const { pipe, from, to } of frame.flows) {
      const [source, target] = [cards.get(from.slot), cards.get(to.slot)];
      if (source && target) flows.push({ pipe, from: source.element, to: target.element, onChip: true });
      else if ("part" in from && target) flows.push({ pipe, from: target.from, to: target.element });
      else if ("part" in to && source) flows.push({ pipe, from: source.element, to: source.to });
      const end = "part" in from ? target?.from : "part" in to ? source?.to : null;
      if (end) Object.assign(tint(end, context, pipe), { title: from.part ?? to.part }).classList.add("npuviz-busy");
    }
    context.measure(() => {
      const shapes = flowShapes(sheet, context, flows);
      const busy = grid.querySelector(".npuviz-write") ?? grid.querySelector(".npuviz-read");
      if (busy)
        scroller.scrollTop = Math.max(
          busy.offsetTop + busy.offsetHeight + 4 - scroller.clientHeight,
          Math.min(scroller.scrollTop, busy.offsetTop - 20),
        );
      return () => layer.replaceChildren(...shapes);
    });
  }

  return {
    element,
    remove: moveDashes(layer),
    painters: [
      [["slots"], paintSlots],
      [["slots", "cards", "size", "theme"], paint],
    ],
  };
}
