/** Runs in the page: reads the DOM, and tells what a step of a repeated action has brought and what it has taken. */
export const CONTENT = `
function shadowRoots(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    if (!element.shadowRoot) continue;
    found.push(element.shadowRoot);
    shadowRoots(element.shadowRoot, found);
  }
  return found;
}

function html() {
  const root = document.documentElement;
  if (!root) return "";
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  const roots = shadowRoots();
  if (!roots.length || !root.getHTML) return doctype + root.outerHTML;
  const start = root.cloneNode(false).outerHTML.replace(/<\\/html>$/, "");
  // Selectors do not look into a template, so each root becomes an element of its own.
  const open = [];
  const inner = root.getHTML({ shadowRoots: roots }).replace(/<template( shadowrootmode=)?|<\\/template>/g, (tag, shadow) => {
    if (tag[1] === "/") return open.pop() ? "</shadow-root>" : tag;
    open.push(Boolean(shadow));
    return shadow ? "<shadow-root mode=" : tag;
  });
  return doctype + start + inner + "</html>";
}
agent.html = (maxLength) => {
  const text = html();
  return text.length > maxLength ? null : text;
};

// Every text, link and image, with the kind of place that it is in. Equal ones are numbered.
function pieces() {
  const found = new Map(), copies = new Map(), places = new Map();
  const add = (text, element) => {
    let place = "";
    for (let at = element, n = 0; at && n < 3; at = at.parentElement, n++) place += at.localName + "." + at.getAttribute("class") + " ";
    places.set(place, (places.get(place) ?? 0) + 1);
    copies.set(text, (copies.get(text) ?? 0) + 1);
    found.set(copies.get(text) + " " + text, place);
  };
  for (const root of [document, ...shadowRoots()]) {
    const walker = document.createTreeWalker(root, 5, (node) => (/^(script|style|button|head)$/.test(node.localName) ? 2 : 1));
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const text = isText(node) ? node.data.trim() : (node.getAttribute("href") ?? node.getAttribute("src"));
      if (!text || (isText(node) ? restless.has(node.parentNode) : text.startsWith("data:"))) continue;
      add(text, isText(node) ? node.parentElement : node);
    }
  }
  return { found, places };
}

const seen = new Set(), kept = new Set();
let before = null;
agent.survey = (isFirst) => {
  const { found, places } = pieces();
  let fresh = 0, snapshot = null;
  for (const piece of found.keys()) if (!seen.has(piece)) { seen.add(piece); fresh++; }
  if (before && !isFirst) {
    // A counter or a spinner is alone in its kind of place, where rows are many. It matters only if it is all there is.
    const replaced = fresh > 0 && found.size <= before.found.size;
    const isLost = ([piece, place]) =>
      !found.has(piece) && !kept.has(piece) && (replaced || before.places.get(place) > 1 || places.get(place) > 1);
    if ([...before.found].some(isLost)) {
      snapshot = before.html;
      for (const piece of before.found.keys()) kept.add(piece);
    }
  }
  before = { found, places, html: html() };
  return { fresh, snapshot };
};
`;
