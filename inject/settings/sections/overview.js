import { chart } from "../chart.js";
import { button, card, empty, field, problem, tag } from "../controls.js";
import { h } from "../dom.js";
import { open } from "../store.js";
import { count, hostName, moment, sentence, t } from "../words.js";
import { reviewer } from "./reviewer.js";
import { light } from "./sessions.js";

const DAYS = 14;

export const overview = {
  id: "overview",
  title: () => t("Overview", "概览"),
  about: () =>
    t("A second opinion for your coding agent. It only advises.", "为编程智能体提供第二意见，只提建议，不做决定。"),
  needs: () => ({ doctor: { limit: 1 }, days: { days: DAYS } }),
  view: ({ doctor, days: { days } }) => [
    summary(doctor.status),
    health(doctor.status),
    card(
      t(`Last ${DAYS} days`, `最近 ${DAYS} 天`),
      h(
        "div.charts",
        {},
        chart(t("Reviews", "审查"), days, "reviews"),
        chart(t("Notes", "建议"), days, "notes"),
        chart(t("Tokens", "Token"), days, "tokens"),
      ),
    ),
    card(t("Hosts", "宿主"), doctor.hosts.map(hostRow)),
  ],
};

function summary(status) {
  const { model, providerName, host } = status.reviewer ?? {};
  const [used, limit] = [status.tokensToday, status.maxTokensPerDay].map(count);
  const choose = button(
    "choose-reviewer",
    model ? t("Change", "更改") : t("Choose a reviewer", "选择审查模型"),
    () => open(reviewer),
    {
      class: model ? null : "primary",
    },
  );
  return card(
    null,
    field(
      null,
      model ?? t("Instant checks only", "仅即时检查"),
      model
        ? t(
            `Reviewer from ${providerName}. Transcripts go to ${host}.`,
            `来自 ${providerName} 的审查模型。会话内容发往 ${host}。`,
          )
        : t("No model is called, and nothing leaves this machine.", "不会调用任何模型，也没有任何内容离开本机。"),
      choose,
    ),
    field(
      "tokens-today",
      t("Tokens today", "今日 token"),
      t(`${used} of ${limit}`, `${used} / ${limit}`),
      h("progress", { id: "tokens-today", max: status.maxTokensPerDay || 1, value: status.tokensToday }),
    ),
  );
}

function health(status) {
  const [latest] = status.sessions;
  const all = [...status.problems, ...(latest?.problems ?? [])].filter(({ code }) => code !== "no_reviewer");
  const problems = new Map(all.map((one) => [one.message, one]));
  return card(
    t("Health", "运行状况"),
    [...problems.values()].map(problem),
    latest && field(null, t("Latest session", "最近的会话"), sentence(latest.health.summary), light(latest)),
    !latest &&
      !problems.size &&
      empty(t("No problem is known, and no session has been seen.", "没有已知问题，也尚未见到任何会话。")),
  );
}

function hostRow({ name, registration, hooksFired }) {
  const [tone, label] = {
    installed: ["green", t("Installed", "已安装")],
    absent: ["grey", t("Not installed", "未安装")],
    disabled: ["yellow", t("Disabled", "已禁用")],
    outdated: ["yellow", t("Outdated", "已过时")],
  }[registration] ?? ["red", t("Unreadable", "无法读取")];
  const last = Math.max(0, ...Object.values(hooksFired));
  const heard = last
    ? t(`Last heard from ${moment(last)}`, `最近事件：${moment(last)}`)
    : t("No event yet", "尚未收到事件");
  return field(null, hostName(name), registration === "absent" ? null : heard, tag(tone, label));
}
