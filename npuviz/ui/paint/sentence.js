// The sentence that says what is happening now.
import { chip, make } from "./dom.js";

export function sentencePanel(context) {
  const element = make("div", "npuviz-sentence");
  element.setAttribute("role", "status");
  const paint = ({ sentence }) => {
    const part = ([text, pipe]) =>
      pipe === "fault" ? make("b", "npuviz-alarm", text) : pipe ? chip(context, pipe) : text;
    element.replaceChildren(...sentence.parts.map(part));
    element.title = element.textContent;
  };
  return { element, painters: [[["sentence"], paint]] };
}
