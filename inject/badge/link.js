import { language, t } from "./words.js";

const SILENT_MS = 9000; // three of the controller's beats

/** The line to the controller. Calls to one that has gone vanish without an error, so only its beats prove it alive. */
export class Link {
  shown = null; // what the controller last said of each session; null while there is none
  isGone = false;
  #screen = "";
  #waiting = new Map();
  #lastId = 0;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
    this.#expectBeat();
  }

  /** Repeated until it is answered: the controller may only have been slow, or the machine asleep. */
  describe(screen) {
    const text = JSON.stringify(screen);
    if (text !== this.#screen || !this.shown) globalThis.zcodeAdvisorSend(text);
    this.#screen = text;
  }

  /** Resolves to `{result}` or `{error}`. */
  ask(session, operation, given = {}) {
    this.#lastId += 1;
    globalThis.zcodeAdvisorSend(JSON.stringify({ id: this.#lastId, session, operation, arguments: given }));
    return new Promise((resolve) => this.#waiting.set(this.#lastId, resolve));
  }

  receive(message) {
    if (message.gone) return this.#lose();
    this.#expectBeat();
    this.#waiting.get(message.id)?.(message);
    this.#waiting.delete(message.id);
    if (message.shown) {
      this.shown = message.shown;
      this.isGone = false;
      language.locale = message.shown.locale;
      this.onChange();
    }
  }

  close() {
    clearTimeout(this.#timer);
  }

  #expectBeat() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lose(), SILENT_MS);
  }

  #lose() {
    this.shown = null;
    this.isGone = true;
    for (const resolve of this.#waiting.values()) resolve({ error: { message: t("goneCause") } });
    this.#waiting.clear();
    this.onChange();
  }
}
