import { post } from "../api.js";
import { action, button, card, errorOf, field, problem, toggle } from "../controls.js";
import { h } from "../dom.js";
import { menuRow, numberRow, switchRow } from "../settings.js";
import { change, draft, state, update } from "../store.js";
import { t } from "../words.js";

export const general = {
  id: "general",
  title: () => t("General", "通用"),
  about: () => `ZCode Advisor ${state.data.health.version}`,
  needs: () => ({ autostart: {}, doctor: { limit: 0 } }),
  view: ({ autostart, doctor }) => [
    card(
      null,
      menuRow(
        "locale",
        t("Language", "语言"),
        t("On Automatic, notes follow the language of your prompts.", "自动时，建议的语言跟随你的提问。"),
        [
          ["auto", t("Automatic", "自动")],
          ["en", "English"],
          ["zh-CN", "简体中文"],
        ],
      ),
      switchRow("startEnabled", t("Advise new sessions", "对新会话启用顾问")),
      numberRow("retentionDays", t("Days to keep transcripts", "会话内容保留天数")),
    ),
    starting(autostart),
    card(
      t("This installation", "本机安装"),
      field(null, t("Settings file", "设置文件"), `\`${doctor.settingsFile}\``),
      field(null, t("History and logs", "历史记录和日志"), `\`${doctor.stateDir}\``),
      field(
        null,
        t("Uninstall everything", "全部卸载"),
        t("Removes the advisor from every host and from login.", "从所有宿主和登录项中移除顾问。"),
        button("uninstall", t("Uninstall…", "卸载…"), askFirst, { class: "danger" }),
      ),
    ),
    confirmation(),
  ],
};

function starting({ enabled, message, problems }) {
  const setEnabled = (enabled) => change("autostart", enabled, () => post("set-autostart", { enabled }));
  return card(
    t("Starting", "启动"),
    field("autostart", t("Start at login", "登录时启动"), message, toggle("autostart", enabled, setEnabled)),
    problems.map(problem),
    switchRow(
      "openZcodeAtLogin",
      t("Open ZCode at login too", "登录时同时打开 ZCode"),
      t("With the debug port that the badge needs.", "并开启徽章所需的调试端口。"),
    ),
    switchRow(
      "takeOver",
      t("Take over a ZCode that has no badge", "接管没有徽章的 ZCode"),
      t("When you quit it, it is opened again once, with the badge.", "你退出它时，会带着徽章重新打开一次。"),
    ),
  );
}

const dialog = () => document.getElementById("confirm-uninstall");

function askFirst() {
  draft("delete-history", false);
  dialog().showModal();
}

function confirmation() {
  const deleteHistory = !!state.drafts["delete-history"];
  const uninstall = async () => update({ farewell: (await post("uninstall-all", { deleteHistory })).messages });
  const onchange = (event) => draft("delete-history", event.target.checked);
  const label = deleteHistory ? t("Uninstall and delete history", "卸载并删除历史记录") : t("Uninstall", "卸载");
  return h(
    "dialog",
    { id: "confirm-uninstall", "aria-labelledby": "uninstall-title" },
    h("h3", { id: "uninstall-title" }, t("Uninstall everything?", "要全部卸载吗？")),
    h(
      "p.muted",
      {},
      t(
        "The advisor stops, and leaves every host and login. Your settings are kept.",
        "顾问将停止，并从所有宿主和登录项中移除。设置会保留。",
      ),
    ),
    h(
      "label.option",
      {},
      h("input", { id: "delete-history", type: "checkbox", checked: deleteHistory, onchange }),
      t("Also delete all sessions, notes and logs, for good", "同时永久删除所有会话、建议和日志"),
    ),
    errorOf("do-uninstall"),
    h(
      "div.row.end",
      {},
      button("keep-installed", t("Cancel", "取消"), () => dialog().close(), { autofocus: true }),
      action("do-uninstall", label, uninstall, { class: "danger" }),
    ),
  );
}
