// What the report's scripts share. Everything from a run goes into the page as text nodes.

export function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const fold = (summary, ...children) =>
  element("details", {}, element("summary", {}, summary), children);

/** The text that is packed in the element with this id. */
export function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** Opens every fold that hides a node. */
export function unfold(node) {
  for (let at = node.closest("details"); at; at = at.parentElement.closest("details")) at.open = true;
}

/** Marks where some text, given in lower case, stands under a node. */
export function highlight(root, wanted) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const ranges = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const start = node.data.toLowerCase().indexOf(wanted);
    if (start < 0 || start + wanted.length > node.length) continue;
    ranges.push(new Range());
    ranges.at(-1).setStart(node, start);
    ranges.at(-1).setEnd(node, start + wanted.length);
  }
  for (const range of ranges) {
    const mark = element("mark", {});
    range.surroundContents(mark);
    unfold(mark);
  }
}
