// Making elements. Text enters the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);
export const button = (name) => document.querySelector(`[data-do="${name}"]`);
export const key = (mention) => mention?.id.join();

export function h(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const classes = (wanted) => Object.keys(wanted).filter((name) => wanted[name]).join(" ");
export const bdi = (text) => h("bdi", {}, text);
export const quoted = (text) => ["“", bdi(text), "”"];
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
// Not commas: wordings have their own, and one between right-to-left words looks misplaced.
export const listed = (texts) => texts.map((text, n) => [n > 0 && " · ", bdi(text)]);
// The gap after a name is on the paragraph's side of it, whichever way the name runs.
export const speakerOf = (name) => name && h("span", {class: "speaker"}, bdi(name));

export function offer(wanted, property = "hidden") {
  for (const [name, available] of Object.entries(wanted)) button(name)[property] = !available;
}
