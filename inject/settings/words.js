// Each text stands where it is used, in both languages.

const page = document.documentElement;

export const setLocale = (locale) => page.setAttribute("lang", locale.startsWith("zh") ? "zh-CN" : "en");

export const t = (english, chinese) => (page.lang === "zh-CN" ? chinese : english);

/** The advisor gives some causes as part of a sentence. */
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

export const count = (number) => number.toLocaleString(page.lang);

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString(page.lang, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });

export const dayName = (day) =>
  new Date(`${day}T12:00`).toLocaleDateString(page.lang, { month: "short", day: "numeric" });

export const hostName = (host) => ({ zcode: "ZCode", "claude-code": "Claude Code", codex: "Codex" })[host] ?? host;

export const projectName = (session) => session.cwd.split(/[\\/]/).filter(Boolean).pop() ?? session.id;
