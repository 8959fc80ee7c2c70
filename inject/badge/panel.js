import { DRAFT, findInput, putInComposer } from "./composers.js";
import { drawCouncils } from "./council.js";
import { button, h, Part } from "./dom.js";
import { headline, lastReviews, legend, markOf, shield } from "./light.js";
import { drawNotes } from "./notes.js";
import { drawReviewer } from "./reviewer.js";
import { formatCount, t } from "./words.js";

const WIDTH = 400;
const MARGIN = 8;

function drawHeader({ status, enabled }, panel) {
  const flip = () => panel.act("badge-switch", { enabled: !enabled });
  const named = { role: "switch", "aria-checked": String(enabled), "aria-label": t("switch"), title: t("switch") };
  return [
    h(
      "div",
      { class: "row" },
      shield(markOf(status)),
      h("h1", {}, t("title")),
      h("span", { class: "subtle grow" }, status.reviewing ? t("reviewing") : headline(status)),
      enabled !== undefined && button("switch", "", flip, named),
    ),
    h("p", { class: "summary" }, status.health.summary),
    lastReviews(status) && h("p", { class: "subtle" }, lastReviews(status)),
  ];
}

function drawProblems(problems) {
  return problems.map(({ message, remedy }) => h("p", { class: "problem" }, message, remedy && ` ${remedy}`));
}

function drawFooter({ tokensToday, maxTokensPerDay }, panel) {
  const tokens = { class: "subtle grow", title: t("tokenLimit", formatCount(maxTokensPerDay)) };
  return [
    h("details", {}, h("summary", { "data-key": "legend" }, t("legend")), h("ul", { class: "legend" }, legend())),
    h(
      "div",
      { class: "row" },
      h("span", tokens, t("tokens", formatCount(tokensToday))),
      button("settings", t("settings"), () => panel.act("open-window"), { class: "outlined" }),
    ),
  ];
}

/** In the top layer, since the composer clips what overflows it. */
export class Panel {
  #isMarkingRead = false;

  constructor(badge) {
    this.badge = badge;
    const part = (tag, draw, attributes) => new Part(h(tag, attributes), (data) => draw(data, this));
    this.parts = {
      header: part("header", drawHeader),
      answer: part("section", drawProblems, { role: "alert" }),
      problems: part("section", drawProblems),
      councils: part("section", drawCouncils),
      notes: part("section", drawNotes),
      reviewer: part("section", drawReviewer),
      footer: part("footer", drawFooter),
    };
    const [header, answer, problems, councils, notes, ...rest] = Object.values(this.parts).map((one) => one.element);
    const middle = h("div", { class: "middle" }, problems, councils, notes);
    const dialog = { popover: "manual", role: "dialog", tabindex: "-1", "aria-label": t("title") };
    this.element = h("div", dialog, header, answer, middle, rest);
  }

  show(status, details) {
    const { parts } = this;
    const isDraft = this.badge.session === DRAFT;
    const { enabled, reviewer, pinned, providers, tokensToday, maxTokensPerDay } = details ?? {};
    parts.header.show({ status, enabled: isDraft ? undefined : enabled });
    parts.problems.show(details?.problems.filter(({ code }) => code !== "no_reviewer"));
    parts.councils.show(details?.councils);
    parts.notes.show(details?.notes.map((note) => ({ ...note, read: undefined })));
    parts.reviewer.show(details && { reviewer, pinned, providers, isDraft });
    parts.footer.show(details && { tokensToday, maxTokensPerDay });
    this.place();
    if (details && status.unread && !document.hidden) this.#markRead();
  }

  /** Beside the badge, on the side that has more room. */
  place() {
    const anchor = this.badge.host.getBoundingClientRect();
    const [above, below] = [anchor.top, innerHeight - anchor.bottom];
    const width = Math.min(WIDTH, innerWidth - 2 * MARGIN);
    Object.assign(this.element.style, {
      width: `${width}px`,
      left: `${Math.max(MARGIN, Math.min(anchor.left, innerWidth - width - MARGIN))}px`,
      top: above >= below ? "auto" : `${anchor.bottom + MARGIN}px`,
      bottom: above >= below ? `${innerHeight - anchor.top + MARGIN}px` : "auto",
      maxHeight: `${Math.min(680, Math.max(above, below) - 2 * MARGIN)}px`,
    });
  }

  async act(operation, given) {
    this.parts.answer.show(null);
    const { error } = await this.badge.link.ask(this.badge.session, operation, given);
    this.parts.answer.show(error && [error]);
  }

  insert(text) {
    const input = findInput(this.badge.composer);
    if (!input) return this.parts.answer.show([{ message: t("noComposer") }]);
    this.badge.close();
    putInComposer(input, text);
  }

  async #markRead() {
    if (this.#isMarkingRead) return;
    this.#isMarkingRead = true;
    await this.badge.link.ask(this.badge.session, "badge-read");
    this.#isMarkingRead = false;
  }
}
