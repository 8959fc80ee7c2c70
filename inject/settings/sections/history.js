import { post } from "../api.js";
import { action, button, card, empty, errorOf, tag, textBox } from "../controls.js";
import { h } from "../dom.js";
import { draft, open, refresh, state } from "../store.js";
import { moment, t } from "../words.js";

const PAGE = 100;
const MOST = 5000;
const TYPING_MS = 150;

let limit = PAGE;
let typingTimer;

const search = () => (state.drafts["note-search"] ?? "").trim();

export const history = {
  id: "history",
  title: () => t("History", "历史建议"),
  about: () => t("Every note, with its evidence and what became of it.", "每条建议的内容、证据和去向。"),
  needs: () => ({ history: { search: search(), limit } }),
  view({ history: { notes }, settings }) {
    const label = t("Search notes, evidence, checks, models and sessions", "搜索建议、证据、检查、模型和会话");
    const none = search()
      ? t("No note matches.", "没有匹配的建议。")
      : t("No notes yet. Good work draws none.", "还没有建议。工作顺利时不会有建议。");
    const props = { type: "search", maxlength: 200, placeholder: label, "aria-label": label, oninput };
    return [
      h("div.toolbar", {}, textBox("note-search", "", refresh, props)),
      card(null, notes.length ? notes.map((note) => row(note, settings.checks)) : empty(none)),
      notes.length === limit && limit < MOST && button("more-notes", t("Show more", "显示更多"), showMore),
    ];
  },
};

export function showNotesOf(session) {
  state.drafts["note-search"] = session;
  state.data.history = null;
  open(history);
}

function oninput(event) {
  draft("note-search", event.target.value);
  limit = PAGE;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(refresh, TYPING_MS);
}

function showMore() {
  limit += PAGE;
  refresh();
}

function row(note, checks) {
  const [tone, severity] = {
    blocker: ["red", t("Blocker", "阻断")],
    concern: ["yellow", t("Concern", "疑虑")],
    todo: ["accent", t("Todo", "待办")],
  }[note.severity] ?? ["grey", t("Nit", "小问题")];
  const fate = {
    waiting: t("Waiting", "等待送达"),
    delivered: t("Delivered", "已送达"),
    dismissed: t("Dismissed", "已忽略"),
  }[note.status];
  const source = (!note.byModel && checks.find(({ name }) => name === note.source)?.title) || note.source;
  const facts = [source, moment(note.at), fate ?? t(`Not delivered (${note.status})`, `未送达（${note.status}）`)];
  const dismiss = () => post("dismiss", { note: note.id });
  return h(
    "article.item.entry",
    { id: `note-${note.id}` },
    h(
      "div.row",
      {},
      tag(tone, severity),
      h("span.muted.grow", { title: note.session }, facts.join(" · ")),
      fate && note.status !== "dismissed" && action(`dismiss-${note.id}`, t("Dismiss", "忽略"), dismiss),
    ),
    h("p.verbatim", {}, note.note),
    note.evidence && h("blockquote.mono.verbatim", {}, note.evidence),
    errorOf(`dismiss-${note.id}`),
  );
}
