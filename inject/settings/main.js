import { get, post, signIn } from "./api.js";
import { button, errorOf, prose, toggle } from "./controls.js";
import { h, patch } from "./dom.js";
import { budgets } from "./sections/budgets.js";
import { checks } from "./sections/checks.js";
import { council } from "./sections/council.js";
import { general } from "./sections/general.js";
import { history } from "./sections/history.js";
import { overview } from "./sections/overview.js";
import { reviewer } from "./sections/reviewer.js";
import { sent } from "./sections/sent.js";
import { sessions } from "./sections/sessions.js";
import { change, open, refresh, state, update } from "./store.js";
import { setLocale, t } from "./words.js";

const RETRY_MS = 2000;
const ACTIVITY = [overview, sessions, history, sent];
const SETTINGS = [reviewer, checks, budgets, council, general];

function page() {
  if (state.farewell) return [notice(t("ZCode Advisor is uninstalled", "已卸载 ZCode Advisor"), ...state.farewell)];
  if (state.link === "gone") return [notice(t("The advisor has stopped", "顾问已停止"), howToReturn())];
  if (state.link === "expired") return [notice(t("This link no longer works", "此链接已失效"), howToReturn())];
  if (!state.data.health || !state.data.settings) return [errorOf("page")];
  return [sidebar(), content(), h(state.toast ? "p.toast" : "p", { role: "status" }, state.toast)];
}

const notice = (title, ...lines) =>
  h(
    "div.notice",
    { role: "alert" },
    h("h1", {}, title),
    lines.map((line) => h("p.muted", {}, prose(line))),
  );

function howToReturn() {
  const command = state.data.health?.command;
  const run = command ? t(`, or run \`${command} panel\``, `，或运行 \`${command} panel\``) : "";
  return t(
    `What you saved is kept. Open the settings again from the badge or the shortcut${run}.`,
    `已保存的设置不会丢失。请通过徽章或快捷方式重新打开设置${run}。`,
  );
}

function sidebar() {
  const entry = (section) =>
    button(`open-${section.id}`, section.title(), () => open(section), {
      "aria-current": section === state.section ? "page" : null,
    });
  const pause = (paused) => change("pause", paused, () => post("pause", { paused }));
  return h(
    "aside",
    {},
    h("p.brand", {}, h("img", { src: "icon.png", alt: "" }), "ZCode Advisor"),
    h("nav", {}, ACTIVITY.map(entry), h("p.muted", {}, t("Settings", "设置")), SETTINGS.map(entry)),
    h("label.pause", {}, t("Pause everything", "全部暂停"), toggle("pause", state.data.health.paused, pause)),
    errorOf("pause"),
  );
}

function content() {
  const { section, data } = state;
  const isLoaded = Object.keys(section.needs?.() ?? {}).every((name) => data[name]);
  const paused = t("Paused: nothing is recorded, checked or sent.", "已暂停：不会记录、检查或发送任何内容。");
  return h(
    "main",
    { id: section.id, "aria-busy": !isLoaded },
    h("header", {}, h("h1", {}, section.title()), h("p.muted", {}, prose(section.about()))),
    data.health.paused && h("p.banner", { role: "status" }, paused),
    errorOf("page"),
    isLoaded && section.view(data),
  );
}

/** The held request also tells the controller that a page is open. */
async function watch() {
  const onChange = () => {
    const isNew = state.link !== "up";
    state.link = "up";
    if (isNew || !document.hidden) refresh();
  };
  const error = await get("watch", {}, onChange).catch((error) => error);
  update({ link: error.code === "forbidden" ? "expired" : "gone" });
  if (state.link === "gone") setTimeout(watch, RETRY_MS);
}

setLocale(navigator.language);
update({ section: overview, redraw: () => patch(document.getElementById("app"), page()) });
addEventListener("hashchange", () => location.reload());
// ZCode's providers and the hosts' files change without a word from the controller.
addEventListener("focus", () => state.link === "up" && refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
signIn().finally(watch);
