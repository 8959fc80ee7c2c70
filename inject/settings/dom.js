// A view is a tree of plain objects, and `patch` brings the page in line with it. Elements are kept, so focus, caret
// and scroll position survive an update. A string only ever becomes a text node.

const PROPERTIES = new Set(["value", "checked"]);
const shown = new WeakMap();

/** `tag` may carry classes, as in "p.muted". A child that is false or null holds its place and shows nothing. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  return { name, props: { class: classes.join(" ") || undefined, ...props }, children: children.flat() };
}

export function patch(parent, views) {
  views.forEach((view, index) => {
    const old = parent.childNodes[index];
    const node = view?.name ? element(old, view) : text(old, view);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > views.length) parent.lastChild.remove();
}

function text(old, view) {
  const node = old instanceof Text ? old : new Text();
  const data = view === false ? "" : String(view ?? "");
  if (node.data !== data) node.data = data;
  return node;
}

function element(old, { name, props, children }) {
  const fits = old?.localName === name && old.id === (props.id ?? "");
  const node = fits ? old : document.createElement(name);
  const before = shown.get(node) ?? {};
  patch(node, children); // first, since a select's value needs its options
  for (const key of Object.keys({ ...before, ...props })) {
    const value = props[key];
    if (key.startsWith("on")) node[key] = value ?? null;
    else if (PROPERTIES.has(key) && name !== "option") setProperty(node, key, value);
    else if (value !== before[key]) setAttribute(node, key, value);
  }
  shown.set(node, props);
  return node;
}

function setProperty(node, key, value) {
  if (node[key] !== value) node[key] = value ?? ""; // even the same text would move the caret
}

function setAttribute(node, key, value) {
  if (key === "style")
    node.style.cssText = value ?? ""; // the policy forbids the attribute
  else if (value == null || (value === false && !key.startsWith("aria-"))) node.removeAttribute(key);
  else node.setAttribute(key, value);
}
