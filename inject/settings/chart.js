import { h } from "./dom.js";
import { count, dayName, t } from "./words.js";

/** One measure by day, on a scale of its own. */
export function chart(title, days, key) {
  const most = Math.max(...days.map((day) => day[key]));
  const total = days.reduce((sum, day) => sum + day[key], 0);
  const bar = (day) => {
    const label = `${dayName(day.day)}: ${count(day[key])}`;
    const height = `height: ${(100 * day[key]) / (most || 1)}%`;
    return h(
      "div",
      { role: "img", "aria-label": label, title: label },
      h(day[key] ? "i.filled" : "i", { style: height }),
    );
  };
  return h(
    `figure.chart.${key}`,
    {},
    h("figcaption", {}, h("span.muted", {}, title), h("strong", {}, count(total))),
    h("div.bars", {}, days.map(bar)),
    h("p.axis.muted", {}, h("span", {}, dayName(days[0].day)), h("span", {}, t("Today", "今天"))),
  );
}
