import { card, empty } from "../controls.js";
import { h } from "../dom.js";
import { count, moment, t } from "../words.js";

export const sent = {
  id: "sent",
  title: () => t("Last sent", "最近发送"),
  about: () =>
    t("What the reviewer was sent last, word for word, after redaction.", "最近一次发给审查模型的完整内容（已脱敏）。"),
  needs: () => ({ sent: {} }),
  view: ({ sent: { sent: last } }) =>
    last
      ? [
          card(
            null,
            h(
              "div.item",
              {},
              h("h3", {}, t(`To ${last.model} at ${last.host}`, `发往 ${last.host} 的 ${last.model}`)),
              h("p.muted", {}, moment(last.at), " · ", h("span.mono", {}, last.session)),
            ),
          ),
          text(t("The session", "会话内容"), last.user),
          text(t("Instructions", "系统提示词"), last.system),
        ]
      : card(null, empty(t("No session has been sent to a reviewer.", "尚未向审查模型发送任何会话内容。"))),
};

function text(title, body) {
  const size = count([...body].length);
  const heading = t(`${title} (${size} characters)`, `${title}（${size} 个字符）`);
  return card(heading, h("pre.item.mono.verbatim", { tabindex: 0, role: "region", "aria-label": title }, body));
}
