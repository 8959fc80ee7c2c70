import { language } from "./words.js";

/** Strings become text nodes. Nothing in the badge is ever parsed as HTML. */
export function h(tag, attributes = {}, ...children) {
  const isDrawing = tag === "svg" || tag === "path";
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") onUser(element, name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** The page's scripts can reach into an open shadow root, but can't make a trusted event. */
export function onUser(target, type, listener, options) {
  target.addEventListener(type, (event) => event.isTrusted && listener(event), options);
}

/** `key` names it across redraws, so that it keeps the focus. */
export function button(key, label, click, attributes = {}) {
  return h("button", { type: "button", "data-key": key, click, ...attributes }, label);
}

/** A part that is drawn again only when its data changes, so that a push closes no list and loses no selection. */
export class Part {
  #drawn;

  constructor(element, draw) {
    this.element = element;
    this.draw = draw;
  }

  show(data) {
    const wanted = JSON.stringify([language.locale, data]);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const { element } = this;
    const focused = element.getRootNode().activeElement;
    const hadFocus = element.contains(focused);
    const unfolded = [...element.querySelectorAll("details[open] > summary")].map(({ dataset }) => dataset.key);
    // Removing the focused element would hand the next keystroke to the page.
    if (hadFocus) element.closest("[popover]").focus({ preventScroll: true });
    element.replaceChildren(...(data ? this.draw(data) : []).flat().filter(Boolean));
    for (const control of element.querySelectorAll("[data-key]")) {
      if (unfolded.includes(control.dataset.key)) control.parentElement.open = true;
      if (hadFocus && control.dataset.key === focused.dataset.key) control.focus({ preventScroll: true });
    }
  }
}
