import { card } from "../controls.js";
import { numberRow } from "../settings.js";
import { t } from "../words.js";

export const budgets = {
  id: "budgets",
  title: () => t("Budgets", "预算"),
  about: () =>
    t("Limits on cost and noise. Empty a box to restore its default.", "限制费用和打扰。清空输入框即可恢复默认值。"),
  view: () => [
    card(
      t("Cost", "费用"),
      numberRow(
        "maxTokensPerDay",
        t("Tokens per day", "每日 token"),
        t("Retries, probes and councils count.", "重试、探测和 council 都计入。"),
      ),
      numberRow("maxTokensPerSession", t("Tokens per session", "每个会话的 token")),
      numberRow(
        "maxReviewsPerTurn",
        t("Reviews per turn", "每轮审查次数"),
        t("The last is kept for the end of the turn.", "最后一次留给本轮结束时。"),
      ),
      numberRow("maxContextChars", t("Characters in one review", "单次审查的字符数")),
    ),
    card(
      t("Noise", "打扰"),
      numberRow("maxNotesPerTurn", t("Notes per turn", "每轮建议数")),
      numberRow("maxBlockersPerSession", t("Blockers per session", "每个会话的阻断级建议数")),
      numberRow("maxBlocksPerTurn", t("Continuations per turn", "每轮最多继续次数")),
      numberRow(
        "immuneTurns",
        t("Quiet turns after a continuation", "继续之后的静默轮数"),
        t("In these, only a blocker continues a turn.", "在此期间，只有阻断级建议会让一轮继续。"),
      ),
    ),
  ],
};
