// What the page knows, and how that changes.

import { get, post } from "./api.js";
import { setLocale, t } from "./words.js";

const TOAST_MS = 1800;

export const state = {
  section: null,
  data: {}, // answers, by the name of the operation
  drafts: {}, // typed or chosen, and not saved yet; by the control's id
  errors: {}, // by the control's id
  busy: new Set(),
  toast: "",
  link: "starting", // then up, gone or expired
  farewell: null, // what uninstalling had to say
  redraw: () => {},
};

let asked = 0;
let shown = 0;
let saving = Promise.resolve();
let toastTimer;

export function update(changes) {
  Object.assign(state, changes);
  state.redraw();
}

export function draft(id, value) {
  state.drafts[id] = value;
  state.redraw();
}

export function open(section) {
  update({ section });
  return refresh();
}

/** Load what the open section shows. An answer that a later one has overtaken is dropped. */
export async function refresh() {
  const number = ++asked;
  const needs = Object.entries({ health: {}, settings: {}, ...state.section.needs?.() });
  const answers = await Promise.allSettled(needs.map(([name, query]) => get(name, query)));
  if (number < shown) return;
  shown = number;
  answers.forEach(({ value }, index) => {
    if (value) state.data[needs[index][0]] = value;
  });
  state.errors.page = answers.find(({ reason }) => reason?.code)?.reason;
  if (state.data.health) setLocale(state.data.health.locale);
  state.redraw();
}

/** Run what a control does. A refusal is shown beside the control. True if there was none. */
export async function act(id, work) {
  state.busy.add(id);
  state.errors[id] = null;
  state.redraw();
  try {
    await work();
  } catch (error) {
    state.errors[id] = error.code ? error : { message: t("The advisor did not answer.", "顾问没有响应。") };
  }
  await refresh();
  state.busy.delete(id);
  state.redraw();
  return !state.errors[id];
}

/** Like `act`, for a change: they go one by one, and `value` is shown meanwhile. Refused text stays to be corrected. */
export function change(id, value, work) {
  draft(id, value);
  saving = saving.then(async () => {
    const isSaved = await act(id, work);
    if (state.drafts[id] === value && (isSaved || typeof value !== "string")) draft(id, undefined);
    if (isSaved) toast(t("Saved", "已保存"));
    return isSaved;
  });
  return saving;
}

/** `path` is a key, or a section and a key, as in "taskGuard.enabled". Only that one is sent. */
export const saveSetting = (path, value, expected) =>
  post("save-settings", { changes: nest(path, value), expected: expected && nest(path, expected) });

export const lookUp = (values, path) => path.split(".").reduce((found, key) => found[key], values);

const nest = (path, value) => path.split(".").reduceRight((inner, key) => ({ [key]: inner }), value);

function toast(text) {
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update({ toast: "" }), TOAST_MS);
  update({ toast: text });
}
