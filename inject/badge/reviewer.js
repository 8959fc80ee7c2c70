import { button, h } from "./dom.js";
import { t } from "./words.js";

function option(value, label, chosen) {
  return h("option", { value, selected: value === chosen }, label);
}

function drawChoice({ reviewer, providers }, reset, panel) {
  const options = providers.map(({ id, name }) => option(id, name, reviewer?.provider));
  const provider = h("select", { "data-key": "provider", "aria-label": t("provider"), change: listModels }, options);
  const model = h("select", { "data-key": "model", "aria-label": t("model") });
  const destination = h("p", { class: "subtle" });
  const pinChosen = () => panel.act("badge-pin", { provider: provider.value, model: model.value });
  const pin = button("pin", t("pin"), pinChosen, { class: "outlined" });

  function listModels() {
    const { id, models, host } = providers[provider.selectedIndex];
    // The model in effect may be one that the provider does not list.
    const current = id === reviewer?.provider ? [reviewer.model] : [];
    const names = [...new Set([...models, ...current])];
    model.replaceChildren(...names.map((name) => option(name, name, current[0])));
    model.disabled = pin.disabled = !names.length;
    destination.textContent = t(id === reviewer?.provider ? "sendsTo" : "wouldSendTo", host);
  }

  listModels();
  return [h("div", { class: "row" }, provider, model, pin, reset), destination];
}

export function drawReviewer(data, panel) {
  const { reviewer, pinned, providers, isDraft } = data;
  const inEffect = reviewer ? `${reviewer.providerName} / ${reviewer.model}` : t("noReviewer");
  const advice = !reviewer && t(providers.length ? "pickOne" : "noProvider");
  const reset = pinned && button("default", t("useDefault"), () => panel.act("badge-pin"), { class: "outlined" });
  return [
    h(
      "div",
      { class: "row" },
      h("h2", {}, t("reviewer")),
      h("span", { class: "grow clipped in-effect", title: inEffect }, inEffect),
      reviewer && h("span", { class: "tag" }, t(reviewer.source)),
    ),
    advice && h("p", { class: "subtle" }, advice),
    providers.length && !isDraft ? drawChoice(data, reset, panel) : reset,
  ];
}
