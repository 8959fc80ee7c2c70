import { get, post } from "../api.js";
import { action, button, card, empty, errorOf, menu, prose, tag, textBox } from "../controls.js";
import { h } from "../dom.js";
import { findProvider, modelPicker, modelsOf, stopTyping, usableProviders } from "../models.js";
import { menuRow, numberRow } from "../settings.js";
import { change, draft, saveSetting, state } from "../store.js";
import { moment, t } from "../words.js";

const MOST_MEMBERS = 12;
const BLANK = { provider: "", model: "", variant: "" };

export const council = {
  id: "council",
  title: () => "Council",
  about: () =>
    t(
      "Several models think a hard question over. Call them with `/council`.",
      "多个模型共同思考一个难题。用 `/council` 发起。",
    ),
  needs: () => ({ providers: { all: true }, status: { limit: 0 }, councils: {} }),
  view({ settings, councils: { councils } }) {
    const { members, chair } = settings.values.council;
    const none = t(
      "None chosen: up to four models of the reviewer's provider take part.",
      "未指定时，由审查模型所属供应商的至多四个模型参加。",
    );
    return [
      card(
        t("Members", "成员"),
        members.length ? members.map(memberRow) : empty(none),
        members.length < MOST_MEMBERS && newRow(),
      ),
      card(t("Chair, who writes the report", "主席（撰写报告）"), chairRow(chair ?? BLANK)),
      limits(members.length || 4),
      councils.length > 0 && card(t("Recent councils", "最近的 council"), councils.map(runRow)),
    ];
  },
};

/** `onEdit` gets only the fields that changed. */
function seat(id, member, onEdit, none, ...after) {
  const providerOf = (name) => findProvider(name)?.id ?? (name || state.data.status.reviewer?.provider);
  const providers = [["", t("The reviewer's", "同审查模型")], ...usableProviders().map(({ id, name }) => [id, name])];
  const labelled = (label, control) => h("label", {}, h("span.muted", {}, label), control);
  const setProvider = (provider) => {
    const models = modelsOf(providerOf(provider));
    stopTyping();
    onEdit({ provider, model: models.includes(member.model) ? member.model : (models[0] ?? member.model) });
  };
  const setVariant = (variant) => {
    state.drafts[`${id}-variant`] = undefined;
    onEdit({ variant: variant.trim() });
  };
  return h(
    "div.item.seat",
    { id },
    labelled(t("Provider", "供应商"), menu(`${id}-provider`, member.provider, providers, setProvider)),
    labelled(
      t("Model", "模型"),
      modelPicker(`${id}-model`, providerOf(member.provider), member.model, (model) => onEdit({ model }), { none }),
    ),
    labelled(
      t("Reasoning level", "推理强度"),
      textBox(`${id}-variant`, member.variant, setVariant, { placeholder: t("e.g. high", "如 high") }),
    ),
    ...after,
    errorOf(id),
  );
}

/** Apply an edit to the list as it is now, not as the page last saw it, so that one made elsewhere is kept. */
const editMembers = (id, edit, meanwhile) =>
  change(id, meanwhile, async () => {
    const { members } = (await get("settings")).values.council;
    await saveSetting("council.members", edit(members), members);
  });

function memberRow(saved, index) {
  const id = `member-${index}`;
  const member = state.drafts[id] ?? saved;
  const isIt = (other) => other?.provider === member.provider && other.model === member.model;
  const replace = (by) => (members) => {
    const at = isIt(members[index]) ? index : members.findIndex(isIt);
    if (at < 0) throw { code: "conflict", message: t("This member was changed elsewhere.", "该成员已在别处被修改。") };
    return members.flatMap((other, position) => (position === at ? by(other) : other));
  };
  const onEdit = (fields) => {
    const edit = (other) => ({ ...other, ...fields, model: fields.model || other.model });
    editMembers(id, replace(edit), edit(member));
  };
  const remove = () =>
    editMembers(
      id,
      replace(() => []),
    );
  return seat(id, member, onEdit, null, button(`${id}-remove`, t("Remove", "移除"), remove));
}

function newRow() {
  const member = state.drafts.newcomer ?? BLANK;
  const add = async () => {
    draft("newcomer", undefined);
    if (!(await editMembers("new-member", (members) => [...members, member]))) draft("newcomer", member);
  };
  const onEdit = (fields) => draft("newcomer", { ...member, ...fields });
  const props = { class: "primary", "aria-disabled": !member.model };
  return seat(
    "new-member",
    member,
    onEdit,
    t("A new member's model…", "新成员的模型…"),
    button("add-member", t("Add", "添加"), () => member.model && add(), props),
  );
}

function chairRow(saved) {
  const chair = state.drafts.chair ?? saved;
  const onEdit = (fields) =>
    change("chair", { ...chair, ...fields }, async () => {
      const edited = { ...BLANK, ...(await get("settings")).values.council.chair, ...fields };
      if (!edited.model && fields.variant) edited.model = state.data.status.reviewer?.model;
      await saveSetting("council.chair", edited.model ? edited : null);
    });
  return seat("chair", chair, onEdit, t("The reviewer's", "同审查模型"));
}

function limits(size) {
  const numbers = Array.from({ length: Math.max(0, size - 1) }, (_, index) => String(index + 2));
  return card(
    t("Limits", "限制"),
    menuRow(
      "council.quorum",
      t("Quorum", "法定人数"),
      t("With fewer members left, the council stops.", "剩余成员少于此数时中止。"),
      [["", t("All but one", "允许缺席一位")], ["all", t("All", "全体")], ...numbers.map((number) => [number, number])],
    ),
    numberRow(
      "council.timeoutSeconds",
      t("Time limit (seconds)", "超时（秒）"),
      t("Automatic: 300 a round.", "自动：每轮 300 秒。"),
    ),
    numberRow(
      "council.maxDispatches",
      t("Most dispatches", "最多派发次数"),
      t("Automatic: members times rounds, plus 4.", "自动：成员数乘以轮数，再加 4。"),
    ),
  );
}

function runRow({ id, state: outcome, progress, report, at }) {
  const [tone, label] = {
    running: ["accent", t("Running", "进行中")],
    done: ["green", t("Done", "已完成")],
    aborted: ["red", t("Aborted", "已中止")],
    cancelled: ["grey", t("Cancelled", "已取消")],
  }[outcome] ?? ["yellow", t("Interrupted", "已中断")];
  return h(
    "article.item.entry",
    { id: `council-${id}` },
    h(
      "div.row",
      {},
      tag(tone, label),
      h("span.muted.grow", {}, moment(at), " · ", prose(progress)),
      outcome === "running" && action(`cancel-${id}`, t("Cancel", "取消"), () => post("cancel-council", { id })),
    ),
    report && h("details", {}, h("summary", {}, t("Report", "报告")), h("p.verbatim", {}, report)),
    errorOf(`cancel-${id}`),
  );
}
