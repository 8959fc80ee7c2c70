import { button, h } from "./dom.js";
import { formatTime, t } from "./words.js";

const STATUSES = ["waiting", "delivered", "dismissed"];

function asPrompt({ severity, note, evidence }) {
  return [`[advisor:${severity}] ${note}`, evidence && `${t("evidence")}: ${evidence}`].filter(Boolean).join("\n");
}

function drawNote(note, panel) {
  const { id, severity, status, source, muted } = note;
  const outcome = STATUSES.includes(status) ? t(status) : t("dropped", status);
  const mute = () => panel.act("badge-mute", { check: source, muted: !muted });
  return h(
    "li",
    { class: `note ${status === "dismissed" ? status : ""}` },
    h(
      "div",
      { class: "row" },
      h("span", { class: `tag ${severity}` }, t(severity)),
      h("span", { class: "subtle grow clipped", title: note.sourceTitle }, note.sourceTitle),
      h("span", { class: "subtle" }, `${outcome} · ${formatTime(note.at)}`),
    ),
    h("p", { class: "text" }, note.note),
    note.evidence && h("blockquote", { "aria-label": t("evidence") }, note.evidence),
    h(
      "div",
      { class: "row actions" },
      button(`insert ${id}`, t("insert"), () => panel.insert(asPrompt(note))),
      status !== "dismissed" && button(`dismiss ${id}`, t("dismiss"), () => panel.act("badge-dismiss", { note: id })),
      !note.byModel && button(`mute ${id}`, t(muted ? "unmute" : "mute"), mute, { title: t("muteHint") }),
    ),
  );
}

export function drawNotes(notes, panel) {
  const items = notes.map((note) => drawNote(note, panel));
  return [h("h2", {}, t("notes")), items.length ? h("ol", {}, items) : h("p", { class: "subtle" }, t("noNotes"))];
}
