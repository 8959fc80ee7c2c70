import { h, onUser, Part } from "./dom.js";
import { face, statusOf, tooltip } from "./light.js";
import { Panel } from "./panel.js";
import { language } from "./words.js";

// They would bubble on to ZCode, where Escape stops the agent and a click moves the focus to the composer.
const KEPT_INSIDE = ["keydown", "keyup", "keypress", "click", "mousedown", "pointerdown", "change", "input"];

/** One pane's badge. Without a composer it floats. */
export class Badge {
  session = "";
  panel = null;
  #opened = null; // ends the open panel's listeners
  #focusedBefore = null;

  constructor(composer, link, sheet, onToggle) {
    Object.assign(this, { composer, link, onToggle });
    this.host = h("span", { "data-zcode-advisor": composer ? "" : "floating", "data-health": "grey" });
    this.button = h("button", {
      type: "button",
      class: "badge",
      "aria-haspopup": "dialog",
      "aria-expanded": "false",
      mousedown: (event) => event.preventDefault(),
      click: () => (this.panel ? this.#dismiss() : this.#open()),
    });
    this.face = new Part(h("span", { class: "face" }), face);
    this.button.append(this.face.element);
    this.root = this.host.attachShadow({ mode: "open" });
    this.root.adoptedStyleSheets = [sheet];
    this.root.append(this.button);
    for (const type of KEPT_INSIDE) this.root.addEventListener(type, (event) => this.#keepInside(event));
  }

  bind(session) {
    if (session === this.session) return;
    this.close();
    this.session = session;
  }

  show() {
    const status = statusOf(this.link, this.session);
    const wanted = [
      [this.host, "data-health", status.health.light],
      [this.host, "data-state", status.state],
      [this.host, "data-theme", document.documentElement.classList.contains("dark") ? "dark" : "light"],
      [this.host, "lang", language.locale],
      [this.button, "title", tooltip(status)],
      [this.button, "aria-label", tooltip(status)],
    ];
    for (const [element, name, value] of wanted) {
      if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    }
    this.face.show(status);
    this.panel?.show(status, this.link.shown?.panels[this.session]?.result);
  }

  close() {
    if (!this.panel) return;
    const { element } = this.panel;
    this.panel = null;
    this.#opened.abort();
    element.remove();
    this.button.setAttribute("aria-expanded", "false");
    this.onToggle();
  }

  remove() {
    this.close();
    this.host.remove();
  }

  #open() {
    this.#focusedBefore = this.root.activeElement ?? document.activeElement;
    this.#opened = new AbortController();
    this.panel = new Panel(this);
    const { element } = this.panel;
    this.root.append(element);
    this.show();
    element.showPopover();
    element.focus({ preventScroll: true });
    this.button.setAttribute("aria-expanded", "true");
    const options = { capture: true, signal: this.#opened.signal };
    const closeIfOutside = (event) => event.composedPath().includes(this.host) || this.close();
    onUser(window, "pointerdown", closeIfOutside, options);
    onUser(window, "focusin", closeIfOutside, options);
    onUser(window, "resize", () => this.panel.place(), options);
    this.onToggle();
  }

  #dismiss() {
    this.close();
    this.#focusedBefore?.focus();
  }

  #keepInside(event) {
    // With the panel closed, ZCode's shortcuts work while the badge has the focus.
    if (event instanceof KeyboardEvent && !this.panel && !["Enter", " "].includes(event.key)) return;
    event.stopPropagation();
    if (event.type === "keydown" && event.key === "Escape") this.#dismiss();
  }
}
