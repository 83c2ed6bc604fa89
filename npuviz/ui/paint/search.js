// Finds text in all of the kernel's files, whatever its case.
import { count, make } from "./dom.js";

// `goTo` shows a [file, line], and `markAll` is given every place that matches.
export function searchField(goTo, markAll) {
  const input = Object.assign(make("input"), { type: "search", placeholder: "search", spellcheck: false });
  input.title = "Search every file (/). Enter goes to the next match, and Shift+Enter to the previous.";
  const tally = make("span", "npuviz-dim");
  let [files, places, at] = [[], [], 0];

  function find() {
    const wanted = input.value.toLowerCase();
    const placesIn = ({ text }, file) =>
      text.split("\n").flatMap((line, row) => (line.toLowerCase().includes(wanted) ? [[file, row + 1]] : []));
    places = wanted ? files.flatMap(placesIn) : [];
    tally.textContent = wanted ? `${count(places.length)} found` : "";
    markAll(places);
  }

  function visit(number) {
    if (!places.length) return;
    at = (number + places.length) % places.length;
    tally.textContent = `${count(at + 1)} of ${count(places.length)}`;
    goTo(places[at]);
  }

  input.addEventListener("input", () => {
    find();
    visit(0);
  });
  input.addEventListener("keydown", (event) => event.key === "Enter" && visit(at + (event.shiftKey ? -1 : 1)));

  function searchIn(listed) {
    files = listed;
    find();
  }

  return { element: make("span", "npuviz-search", input, tally), searchIn, focus: () => input.focus() };
}
