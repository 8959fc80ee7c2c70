import { Badge } from "./badge.js";
import {
  chosenLanguage,
  findComposers,
  findInput,
  isAgentWorking,
  isRenderer,
  isVisible,
  sessionOf,
  watchAncestors,
} from "./composers.js";
import { Link } from "./link.js";
import { language } from "./words.js";

const SWEEP_MS = 1000; // finds a pane that appears where nothing is watched
const SEARCH_MS = 200; // while the page is still being built
const GATHER_MS = 50;
const BUILD_MS = 3000; // a page with nothing to type in by then is not merely loading

/** Keeps one badge in each visible composer of this window. */
class Badges {
  #badges = new Map(); // by composer
  #working = new Set(); // sessions seen in a turn
  #hadTurn = new Set();
  #hasSeenToolbar = false;
  #sheet = new CSSStyleSheet();
  #timer;
  #due = Infinity;

  constructor(styles) {
    this.#sheet.replaceSync(styles);
    this.link = new Link(() => this.#show());
    this.observer = new MutationObserver((records) => {
      // A badge must not show, or act on, the session that its pane has just left.
      if (records.some(({ attributeName }) => attributeName === "data-session-id")) this.sweep();
      else this.#sweepIn(GATHER_MS);
    });
  }

  receive(message) {
    this.link.receive(message);
  }

  dispose() {
    for (const badge of this.#badges.values()) badge.remove();
    clearTimeout(this.#timer);
    this.observer.disconnect();
    this.link.close();
  }

  sweep() {
    const found = findComposers();
    this.#hasSeenToolbar ||= found.length > 0;
    const places = new Map(found.filter(({ composer }) => isVisible(composer)).map((p) => [p.composer, p.toolbar]));
    if (!found.length && this.#shouldFloat()) places.set(null, document.body);
    for (const [composer, badge] of this.#badges) {
      if (!places.has(composer) && this.#badges.delete(composer)) badge.remove();
    }
    for (const [composer, parent] of places) this.#mount(composer, parent);
    watchAncestors(this.observer, [document.body, ...found.map(({ toolbar }) => toolbar)]);
    this.#describe(places.has(null));
    this.#show();
    this.#due = Infinity;
    this.#sweepIn(this.#hasSeenToolbar || places.size ? SWEEP_MS : SEARCH_MS);
  }

  /** Once the anchors have been seen, a screen with nothing to type in is just ZCode's settings or the like. */
  #shouldFloat() {
    return document.body && (findInput(null) || (!this.#hasSeenToolbar && performance.now() > BUILD_MS));
  }

  #mount(composer, parent) {
    const badge = this.#badges.get(composer) ?? new Badge(composer, this.link, this.#sheet, () => this.#sweepIn(0));
    this.#badges.set(composer, badge);
    const session = sessionOf(composer);
    badge.bind(session);
    if (badge.host.parentNode !== parent) {
      badge.close();
      // A copy of a toolbar holds a copy of the host, with nothing in it.
      for (const copy of (composer ?? parent).querySelectorAll("[data-zcode-advisor]")) copy.remove();
      parent.append(badge.host);
    }
    if (isAgentWorking(composer)) this.#working.add(session);
    else if (this.#working.delete(session)) this.#hadTurn.add(session);
  }

  #describe(floating) {
    const badges = [...this.#badges.values()];
    const sessions = [...new Set(badges.map(({ session }) => session))];
    this.link.describe({
      panes: sessions.map((session) => ({ session, hadTurn: this.#hadTurn.has(session) })),
      open: badges.find(({ panel }) => panel)?.session ?? "",
      language: chosenLanguage(),
      floating,
    });
  }

  #show() {
    for (const badge of this.#badges.values()) badge.show();
  }

  #sweepIn(delay) {
    if (performance.now() + delay >= this.#due) return;
    this.#due = performance.now() + delay;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sweep(), delay);
  }
}

export function start(styles) {
  if (!isRenderer()) return;
  // The world outlives a controller, and with it the script that the last one injected.
  globalThis.zcodeAdvisor?.dispose?.();
  language.locale = chosenLanguage().startsWith("zh") ? "zh-CN" : "en";
  globalThis.zcodeAdvisor = new Badges(styles);
  globalThis.zcodeAdvisor.sweep();
}
