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
// The mark keeps the commas, and so the order of right-to-left wordings, running with the page.
export const listed = (texts) => texts.map((text, n) => [n > 0 && ",\u200e ", bdi(text)]);

export function offer(wanted, property = "hidden") {
  for (const [name, available] of Object.entries(wanted)) button(name)[property] = !available;
}
