import { h } from "./dom.js";
import { formatTime, t } from "./words.js";

const SHIELD = "M12 2.8 4.6 5.6v6c0 4.4 2.9 7.9 7.4 9.7 4.5-1.8 7.4-5.3 7.4-9.7v-6z";
const MARKS = {
  green: "m8.8 12 2.3 2.3 4.2-4.5",
  yellow: "M12 7.8v4.7m0 3.2v.1",
  red: "m9.4 9.2 5.2 5.2m0-5.2-5.2 5.2",
  grey: "M9.2 11.8h5.6",
  off: "M3.5 3.5l17 17",
};
const UNLIT = ["off", "paused", "excluded", "unwatched"];

/** The mark inside says the same as the colour. */
export function shield(kind) {
  const drawing = { viewBox: "0 0 24 24", class: `shield ${kind}`, "aria-hidden": "true" };
  return h("svg", drawing, h("path", { d: SHIELD, class: "body" }), h("path", { d: MARKS[kind] }));
}

export function legend() {
  return Object.keys(MARKS).map((kind) => h("li", {}, shield(kind), t(`${kind}Means`)));
}

/** What the controller says of a session, or what stands in for that when it says nothing. */
export function statusOf(link, session) {
  const { result, error } = link.shown?.badges[session] ?? {};
  const summary = link.isGone ? t("goneCause") : (error?.message ?? "");
  return result ?? { state: link.isGone ? "gone" : "on", health: { light: "grey", summary }, unread: 0 };
}

export function markOf({ state, health }) {
  return UNLIT.includes(state) ? "off" : health.light;
}

export function headline({ state, health, checksOnly }) {
  return t(state !== "on" ? state : checksOnly ? "checksOnly" : health.light);
}

export function lastReviews({ health }) {
  if (!health.lastTry && !health.lastSuccess) return "";
  return `${t("lastSuccess")} ${formatTime(health.lastSuccess)} · ${t("lastTry")} ${formatTime(health.lastTry)}`;
}

export function tooltip(status) {
  const { health, reviewing, council, unread } = status;
  const activity = [reviewing && t("reviewing"), council?.progress, unread && t("unread", unread)];
  return [`${t("title")} · ${headline(status)}`, health.summary, lastReviews(status), ...activity]
    .filter(Boolean)
    .join("\n");
}

export function face(status) {
  const { state, reviewing, council, unread, mostSevere } = status;
  return [
    h("span", { class: reviewing || council ? "light busy" : "light" }, shield(markOf(status))),
    state === "unwatched" && h("span", { class: "label" }, t("unwatched")),
    council && h("span", { class: "label" }, `${t("council")} ${council.done}/${council.total}`),
    unread > 0 && h("span", { class: `count ${mostSevere}` }, `${mostSevere === "blocker" ? "! " : ""}${unread}`),
  ];
}
