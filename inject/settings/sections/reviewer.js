import { post } from "../api.js";
import { action, card, empty, errorOf, field, problem, tag } from "../controls.js";
import { h } from "../dom.js";
import {
  fetchedCount,
  fetchModels,
  findProvider,
  modelPicker,
  modelsOf,
  stopTyping,
  usableProviders,
} from "../models.js";
import { menuRow, numberRow } from "../settings.js";
import { change, draft, refresh, saveSetting, state } from "../store.js";
import { sentence, t } from "../words.js";

const PROBE_TRIES = 5;
const ENVIRONMENT = "env";

let trial = null; // the latest ping or probe: {of, tries, problems}

export const reviewer = {
  id: "reviewer",
  title: () => t("Reviewer", "审查模型"),
  about: () =>
    t(
      "The model that reads the agent's work. Keys stay in ZCode.",
      "阅读智能体工作过程的模型。密钥始终留在 ZCode 中。",
    ),
  needs: () => ({ providers: { all: true }, status: { limit: 0 } }),
  view({ providers, status, settings }) {
    const saved = {
      provider: status.reviewer?.provider ?? settings.values.zcodeProvider,
      model: status.reviewer?.model ?? settings.values.model,
    };
    // Choosing sends transcripts somewhere, so it takes a button, not just an arrow key.
    const choice = state.drafts.choice ?? saved;
    const isChanged = choice.provider !== saved.provider || choice.model !== saved.model;
    return [providerCard(providers, choice), modelCard(choice, isChanged), reviewCard(saved.provider, settings.values)];
  },
};

function choose(provider, model) {
  trial = null;
  draft("choice", { provider, model });
}

function providerCard({ providers, problems }, choice) {
  const isFixed = !!findProvider(ENVIRONMENT);
  const option = ({ id, name, usable }, hint) =>
    h(
      usable ? "label.item.option" : "label.item.option.excluded",
      {},
      h("input", {
        id: `provider-${id}`,
        type: "radio",
        name: "provider",
        checked: usable && id === choice.provider,
        disabled: !usable || (isFixed && id !== ENVIRONMENT),
        onchange() {
          stopTyping();
          choose(id, modelsOf(id)[0] ?? "");
        },
      }),
      h("div.grow", {}, h("h3", {}, name), h("p.muted", {}, hint)),
      !usable && tag("grey", t("Excluded", "已排除")),
    );
  const hintOf = ({ id, host, protocol, reason }) =>
    id === ENVIRONMENT
      ? t(
          "ZCODE_ADVISOR_BASE_URL is set, and wins over the others.",
          "已设置 ZCODE_ADVISOR_BASE_URL，它优先于其他供应商。",
        )
      : sentence(reason ?? `${host} · ${protocol}`);
  const none = { id: "", name: t("None: instant checks only", "不使用：仅即时检查"), usable: true };
  const howToAdd = t("Providers come from ZCode's model settings.", "供应商来自 ZCode 的模型设置。");
  return card(
    t("Provider", "供应商"),
    option(none, t("Nothing leaves this machine.", "没有任何内容离开本机。")),
    providers.map((provider) => option(provider, hintOf(provider))),
    !usableProviders().length &&
      empty(
        t("No usable provider. Add a third-party one in ZCode.", "没有可用的供应商。请在 ZCode 中添加第三方供应商。"),
      ),
    problems.map(problem),
    h("div.item.row", {}, h("span.muted.grow", {}, howToAdd), action("refresh", t("Refresh", "刷新"), refresh)),
  );
}

function modelCard(choice, isChanged) {
  const provider = findProvider(choice.provider);
  const save = action("use", t("Use this choice", "使用此选择"), () => use(choice), { class: "primary" });
  const pending =
    isChanged && h("div.item.row", {}, h("span.grow", {}, t("Not saved yet.", "尚未保存。")), save, errorOf("use"));
  if (!provider) {
    const unusable = choice.provider || choice.model ? state.data.status.problems.map(problem) : [];
    return (isChanged || unusable.length > 0) && card(null, unusable, pending);
  }
  const listed = fetchedCount(provider.id);
  return card(
    t("Model", "模型"),
    field(
      "model",
      t("Model", "模型"),
      t(`Redacted transcripts go to ${provider.host}.`, `脱敏后的会话内容将发往 ${provider.host}。`),
      modelPicker("model", provider.id, choice.model, (model) => choose(provider.id, model)),
    ),
    h(
      "div.item.row",
      {},
      action("fetch-models", t("Fetch the live list", "获取在线列表"), () => fetchModels(provider.id)),
      action("ping", t("Ping", "测试连接"), () => tryOut(choice, 1)),
      action("probe", t(`Probe ${PROBE_TRIES} times`, `探测 ${PROBE_TRIES} 次`), () => tryOut(choice, PROBE_TRIES)),
      h(
        "span.muted",
        { role: "status" },
        listed !== undefined && t(`Models listed: ${listed}`, `已获取 ${listed} 个模型`),
      ),
      ["fetch-models", "ping", "probe"].map(errorOf),
    ),
    h("div", { id: "trial", role: "status" }, trial && trialView(trial)),
    pending,
  );
}

async function use({ provider, model }) {
  await post("save-settings", { changes: { zcodeProvider: provider, model } });
  await refresh();
  draft("choice", undefined);
  if (provider) document.getElementById("ping")?.click();
}

async function tryOut(choice, tries) {
  const mine = { of: tries, tries: [], problems: [] };
  trial = mine;
  const onTry = (one) => {
    mine.tries.push(one);
    state.redraw();
  };
  state.redraw();
  try {
    Object.assign(mine, await post("probe", { ...choice, tries }, onTry));
  } catch (error) {
    trial = null;
    throw error;
  }
}

function trialView({ of, tries, problems }) {
  const passed = tries.filter(({ ok }) => ok).length;
  const seconds = tries.map((one) => one.seconds.toFixed(1)).join(" · ");
  const verdict =
    tries.length < of
      ? tag("accent", t(`Trying ${tries.length + 1} of ${of}…`, `正在进行第 ${tries.length + 1} / ${of} 次…`))
      : tag(
          passed === of ? "green" : passed ? "yellow" : "red",
          t(`${passed} of ${of} passed`, `${of} 次中通过 ${passed} 次`),
        );
  const failures = new Set(tries.filter(({ ok }) => !ok).map(({ message }) => message));
  return [
    h(
      "div.item.row",
      {},
      verdict,
      h(
        "span.muted",
        {},
        seconds && t(`Seconds to review a sample: ${seconds}`, `审查示例会话的耗时（秒）：${seconds}`),
      ),
      [...failures].map((message) => h("p.error", {}, message)),
    ),
    ...problems.map(problem),
  ];
}

function reviewCard(provider, { fallbackModel }) {
  const setFallback = (model) => change("fallbackModel", model, () => saveSetting("fallbackModel", model));
  return card(
    t("Reviews", "审查方式"),
    menuRow(
      "reviewMode",
      t("Review mode", "审查模式"),
      t("When the turn waits, a concern or blocker continues it.", "等待审查时，疑虑或阻断级建议会让本轮继续。"),
      [
        ["async", t("In the background (async)", "后台审查（async）")],
        ["sync", t("The turn waits (sync)", "等待审查（sync）")],
      ],
    ),
    numberRow(
      "maxTokens",
      t("Max tokens", "最大 token 数"),
      t("Of one answer. Reasoning counts too.", "单次回答的上限，包含推理内容。"),
    ),
    field(
      "fallbackModel",
      t("Fallback model", "备用模型"),
      t("For an empty or unreadable answer, in the background only.", "回答为空或无法解析时使用，仅限后台审查。"),
      modelPicker("fallbackModel", provider, fallbackModel, setFallback, { none: t("None", "无") }),
    ),
    numberRow("temperature", t("Temperature", "温度")),
    numberRow(
      "reviewTimeoutMs",
      t("Time limit (ms)", "超时（毫秒）"),
      t("For all tries of one review.", "一次审查所有尝试的总时限。"),
    ),
  );
}
