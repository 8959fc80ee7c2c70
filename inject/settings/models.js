// Picking a model of a provider.

import { post } from "./api.js";
import { menu, textBox } from "./controls.js";
import { state } from "./store.js";
import { t } from "./words.js";

const OTHER = "\n"; // no model's name
const fetched = new Map();
const typing = new Set();

export const usableProviders = () => state.data.providers.providers.filter((provider) => provider.usable);

/** Settings name a provider by its id or its name. */
export const findProvider = (name) =>
  usableProviders().find(({ id }) => id === name) ?? usableProviders().find((provider) => provider.name === name);

export const modelsOf = (id) => [...new Set([...(findProvider(id)?.models ?? []), ...(fetched.get(id) ?? [])])];

export const fetchedCount = (id) => fetched.get(id)?.length;

export async function fetchModels(provider) {
  fetched.set(provider, (await post("models", { provider })).models);
}

/** A menu, or a text box if there is no list or the user asks for one. `none` labels the empty choice, if it has one. */
export function modelPicker(id, provider, model, onSet, { none, ...props } = {}) {
  const models = modelsOf(provider);
  if (typing.has(id) || !models.length) {
    const onTyped = (typed) => {
      state.drafts[id] = undefined;
      onSet(typed.trim());
    };
    return textBox(id, model, onTyped, { ...props, placeholder: none ?? t("Model id", "模型 id") });
  }
  const options = [...(none ? [["", none]] : []), ...models.map((name) => [name, name]), [OTHER, t("Other…", "其他…")]];
  const onPicked = (picked) => {
    if (picked !== OTHER) return onSet(picked);
    typing.add(id);
    state.redraw();
    document.getElementById(id).select();
  };
  return menu(id, model, options, onPicked, props);
}

/** Go back to menus, as when the provider has changed. */
export const stopTyping = () => typing.clear();
