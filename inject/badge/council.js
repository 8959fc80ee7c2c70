import { button, h } from "./dom.js";
import { formatTime, t } from "./words.js";

/** The report is Markdown from a model. Its headings are set off, and all of it stays text. */
function drawReport(report) {
  const blocks = report.split(/^(#{1,4} .*)$/m).map((block, index) => {
    return index % 2 ? h("h3", {}, block.replace(/^#+ /, "")) : block.trim() && h("p", { class: "text" }, block.trim());
  });
  return h("div", { class: "report" }, blocks);
}

function drawCouncil({ id, state, round, rounds, done, total, progress, report, at }, panel) {
  const isRunning = state === "running";
  const cancel = () => panel.act("badge-cancel-council", { id });
  const turns = { value: Math.max(round - 1, 0) * total + done, max: rounds * total + 1, "aria-label": progress };
  return [
    h(
      "div",
      { class: "row" },
      h("h2", { class: "grow" }, t("council")),
      isRunning && button(`cancel ${id}`, t("cancel"), cancel, { class: "outlined" }),
      !isRunning && h("span", { class: "subtle" }, formatTime(at)),
    ),
    h("p", {}, progress),
    isRunning && h("progress", turns),
    report &&
      h(
        "details",
        {},
        h("summary", { "data-key": `report ${id}` }, t("report")),
        drawReport(report),
        h(
          "div",
          { class: "row actions" },
          button(`insert ${id}`, t("insert"), () => panel.insert(report)),
        ),
      ),
  ];
}

export function drawCouncils(councils, panel) {
  return councils.flatMap((council) => drawCouncil(council, panel));
}
