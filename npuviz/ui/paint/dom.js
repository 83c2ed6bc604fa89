// Small helpers for building elements. Text only ever goes in as text, never as markup.

export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function button(className, label, title, onClick) {
  const element = make("button", className, label);
  element.title = title;
  element.addEventListener("click", onClick);
  return element;
}

// Gives an element its pipe's colours, as --pipe and --on-pipe.
export function tint(element, context, pipe) {
  const [colour, ink] = context.pipe(pipe);
  element.style.setProperty("--pipe", colour);
  element.style.setProperty("--on-pipe", ink);
  return element;
}

export function chip(context, pipe, text = pipe) {
  return tint(make("span", "npuviz-chip", text), context, pipe);
}

// Text in which `backticks` mark code.
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", "", part) : part));
}

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function count(number) {
  return Math.round(number).toLocaleString("en-US");
}

// A filled triangle with its tip at (x, y), pointing along (dx, dy).
export function arrowhead(x, y, dx, dy, fill) {
  const points = `${x},${y} ${x - 7 * dx - 4 * dy},${y - 7 * dy - 4 * dx} ${x - 7 * dx + 4 * dy},${y - 7 * dy + 4 * dx}`;
  return svg("polygon", { points, fill });
}

export function hex(address) {
  return `0x${address.toString(16).padStart(4, "0")}`;
}

// A drop-down list. `show` takes [value, label] pairs, and leaves the list alone, open or not, if they are the same.
export function menu(title, onChange = () => {}) {
  const element = Object.assign(make("select", "npuviz-menu"), { title });
  element.addEventListener("change", () => onChange(element.value));
  let shown = "";
  function show(options, value) {
    const wanted = JSON.stringify(options);
    if (wanted !== shown) element.replaceChildren(...options.map(([key, label]) => new Option(label, key)));
    shown = wanted;
    element.value = value;
  }
  return { element, show };
}

export function field(title, placeholder, characters) {
  return Object.assign(make("input"), { type: "text", title, placeholder, size: characters, spellcheck: false });
}

// Fields and a button. Not a <form>, because JupyterLab keeps Enter from submitting one.
export function form(label, onSubmit, ...children) {
  const element = make("div", "npuviz-form", ...children, button("npuviz-small", label, "", onSubmit));
  element.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && onSubmit());
  return element;
}
