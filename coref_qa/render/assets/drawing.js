// Making elements, and finding where words are on the screen. Document text only ever becomes text nodes.
function make(tag, attributes, ...children) {
  const drawn = /^(svg|g|rect|path|polygon|circle|text)$/.test(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const div = (name, ...children) => make("div", { class: name }, ...children);

// The document's text as the markup holds it, and the way from offsets to places on the screen.
function read(element) {
  const nodes = [], starts = [];
  let text = "";
  for (const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    if (!walker.currentNode.parentNode.matches(".cq-m, .cq-text")) continue;
    nodes.push(walker.currentNode);
    starts.push(text.length);
    text += walker.currentNode.data;
  }
  function boxes([start, end]) {
    const lines = [], range = document.createRange();
    for (let n = starts.findLastIndex((at) => at <= start); starts[n] < end; n++) {
      range.setStart(nodes[n], Math.max(0, start - starts[n]));
      range.setEnd(nodes[n], Math.min(nodes[n].length, end - starts[n]));
      for (const { left, right, top, bottom } of range.getClientRects()) {
        const line = lines.find((other) => Math.abs(other.top - top) < 8);
        if (line) Object.assign(line, { left: Math.min(line.left, left), right: Math.max(line.right, right) });
        else lines.push({ left, right, top, bottom });
      }
    }
    return lines;
  }
  return { text, boxes };
}

function arrow(from, to) {
  const [x0, x1] = [from, to].map((box) => (box.left + box.right) / 2);
  const drop = Math.abs(from.top - to.top) < 8 ? 0 : Math.sign(from.top - to.top);
  // Along one line it bows over the words; otherwise it runs between the facing edges.
  const y0 = drop < 0 ? from.bottom : from.top, y1 = drop > 0 ? to.bottom : to.top;
  const [out, back] = [drop < 0 ? 1 : -1, drop > 0 ? 1 : -1];
  const bend = drop ? Math.min(60, Math.max(0, Math.abs(y1 - y0) - 6) * 0.6) : 12;
  const neck = y1 + 6 * back;
  return [
    make("path", { d: `M${x0} ${y0}C${x0} ${y0 + out * (bend + 2)} ${x1} ${neck + back * bend} ${x1} ${neck}` }),
    make("polygon", { points: `${x1},${y1} ${x1 - 4.5},${neck + back} ${x1 + 4.5},${neck + back}` }),
  ];
}
