// The sentence that says what is happening now.
import { chip, make } from "./dom.js";

const SENTENCE_PIXELS = 38;

export function sentencePanel(context) {
  const element = make("div", "npuviz-sentence");
  element.setAttribute("role", "status");
  const paint = ({ sentence }) => {
    const part = ([text, pipe]) =>
      pipe === "fault" ? make("b", "npuviz-alarm", text) : pipe ? chip(context, pipe) : text;
    element.replaceChildren(...sentence.parts.map(part));
    // A long one is set smaller, so that it is whole and the panes below stay where they are.
    element.classList.remove("npuviz-long");
    context.measure(() => (element.offsetHeight > SENTENCE_PIXELS ? () => element.classList.add("npuviz-long") : null));
  };
  return { element, painters: [[["sentence", "size"], paint]] };
}
