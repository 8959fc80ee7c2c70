import { post } from "../api.js";
import { action, button, card, empty, errorOf, problem, tag, textBox, toggle } from "../controls.js";
import { h } from "../dom.js";
import { change, draft, refresh, state } from "../store.js";
import { count, hostName, moment, projectName, sentence, t } from "../words.js";
import { showNotesOf } from "./history.js";

const PAGE = 30;
const MOST = 500;

let limit = PAGE;

const search = () => (state.drafts["session-search"] ?? "").trim().toLowerCase();

export const sessions = {
  id: "sessions",
  title: () => t("Sessions", "会话"),
  about: () =>
    t(
      "Off means that nothing of a session is recorded, checked or sent.",
      "关闭后，不会记录、检查或发送该会话的任何内容。",
    ),
  needs: () => ({ status: { limit: search() ? MOST : Math.min(MOST, limit + 1) } }),
  view({ status }) {
    const wanted = search();
    const found = status.sessions.filter((one) =>
      [one.id, one.cwd, hostName(one.host), one.reviewer?.model].join(" ").toLowerCase().includes(wanted),
    );
    const label = t("Search by project, id, host or model", "按项目、id、宿主或模型搜索");
    const none = wanted
      ? t("No session matches.", "没有匹配的会话。")
      : t("No session yet. Open one and send a prompt.", "还没有会话。请新建会话并发送一条消息。");
    return [
      h(
        "div.toolbar",
        {},
        textBox("session-search", "", () => {}, { type: "search", placeholder: label, "aria-label": label, oninput }),
      ),
      card(null, found.length ? found.slice(0, limit).map((one) => row(one, status.problems)) : empty(none)),
      found.length > limit && button("more-sessions", t("Show more", "显示更多"), showMore),
    ];
  },
};

function oninput(event) {
  const isFirstKey = !search();
  draft("session-search", event.target.value);
  if (isFirstKey) refresh();
}

function showMore() {
  limit += PAGE;
  refresh();
}

export function light({ health, reviewing }) {
  const names = {
    green: t("Healthy", "正常"),
    yellow: t("Degraded", "降级"),
    red: t("Failing", "失败"),
    grey: t("Idle", "未审查"),
  };
  return reviewing ? tag("accent", t("Reviewing…", "审查中…")) : tag(health.light, names[health.light]);
}

function row(session, general) {
  const { id, gate, reviewer } = session;
  const [steps, reviews, tokens] = [session.steps, session.reviews, session.tokens.total].map(count);
  const setEnabled = (enabled) => change(`switch-${id}`, enabled, () => post("switch", { session: id, enabled }));
  const facts = [
    hostName(session.host),
    moment(session.seen),
    reviewer?.model,
    t(
      `Steps: ${steps} · Reviews: ${reviews} · Tokens: ${tokens}`,
      `步骤：${steps} · 审查：${reviews} · token：${tokens}`,
    ),
  ];
  return h(
    "article.item.entry",
    { id: `session-${id}` },
    h(
      "div.row",
      {},
      h("h3", {}, projectName(session)),
      light(session),
      h("span.muted.grow", {}, sentence(session.health.summary)),
      toggle(`switch-${id}`, session.enabled, setEnabled, {
        disabled: gate === "paused" || gate === "excluded",
        "aria-label": t(`Advise ${projectName(session)}`, `为 ${projectName(session)} 提供建议`),
      }),
    ),
    h("p.muted", {}, facts.filter(Boolean).join(" · ")),
    h(
      "div.row",
      {},
      h("span.muted.mono.grow", {}, session.cwd, h("br", {}), id),
      reviewer?.source === "pinned" &&
        action(`unpin-${id}`, t("Unpin model", "取消固定模型"), () => post("pin", { session: id })),
      button(`notes-${id}`, t("Notes", "查看建议"), () => showNotesOf(id)),
    ),
    errorOf(`switch-${id}`),
    errorOf(`unpin-${id}`),
    session.problems.filter((own) => !general.some(({ message }) => message === own.message)).map(problem),
  );
}
