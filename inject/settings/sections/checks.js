import { post } from "../api.js";
import { card, field, toggle } from "../controls.js";
import { numberRow, switchRow } from "../settings.js";
import { change } from "../store.js";
import { t } from "../words.js";

export const checks = {
  id: "checks",
  title: () => t("Checks", "即时检查"),
  about: () => t("These run at once, on this machine, and need no model.", "这些检查在本机即时运行，不需要模型。"),
  view: ({ settings }) => [
    card(
      null,
      // The guard has a switch of its own below. It shows here only so that it can be unmuted.
      settings.checks.filter(({ name, muted }) => name !== "task_guard" || muted).map(checkRow),
      switchRow(
        "checksHoldStop",
        t("Let the agent correct a false success", "让智能体纠正虚报的成功"),
        t("Continues the turn once, if the run was seen to fail.", "确认运行失败时，让本轮再继续一次。"),
      ),
    ),
    guard(),
  ],
};

function checkRow({ name, title, muted }) {
  const id = `check-${name}`;
  const hint = {
    false_success: t(
      "The answer says that tests pass, and the record says otherwise.",
      "回答声称测试通过，而记录并非如此。",
    ),
    loop: t("The same action meets the same failure again and again.", "同一操作反复遇到同样的失败。"),
    test_tampering: t("A failing test is weakened, skipped or deleted.", "失败的测试被放宽、跳过或删除。"),
    destructive: t("Work is wiped, or pushed or published unasked.", "工作成果被清除，或未经要求就推送、发布。"),
  }[name];
  const setOn = (isOn) => change(id, isOn, () => post("mute", { check: name, muted: !isOn }));
  return field(id, title, hint, toggle(id, !muted, setOn));
}

function guard() {
  const strict = t("Denies the call. Holds from the next session.", "会拒绝该调用。从下一个会话起生效。");
  return card(
    t("Task guard", "任务守卫"),
    switchRow("taskGuard.enabled", t("Keep the todo list in step with the work", "让待办列表与工作进度保持一致")),
    numberRow(
      "taskGuard.staleAfterCalls",
      t("Remind after this many calls", "多少次调用后提醒"),
      t("Since the list was last written.", "从上次更新列表算起。"),
    ),
    numberRow("taskGuard.repeatEveryCalls", t("Remind again after", "再次提醒的间隔")),
    numberRow("taskGuard.maxNoticesPerTurn", t("Reminders per turn", "每轮最多提醒次数")),
    numberRow("taskGuard.maxListItems", t("Items named in a reminder", "提醒中列出的事项数")),
    switchRow(
      "taskGuard.rejectMissingActive",
      t("Reject a list with nothing in progress", "拒绝没有进行中事项的列表"),
      strict,
    ),
    numberRow(
      "taskGuard.blockAfterCalls",
      t("Block after this many calls (0: never)", "多少次调用后拦截（0 为从不）"),
      strict,
    ),
  );
}
