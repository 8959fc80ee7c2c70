// Rows that are bound to one setting each, and save it as soon as it is changed.

import { field, menu, textBox, toggle } from "./controls.js";
import { change, lookUp, saveSetting, state } from "./store.js";
import { count, t } from "./words.js";

function row(path, label, hint, control, toValue = (given) => given) {
  const { values, sources } = state.data.settings;
  const isFromEnvironment = sources[path.split(".")[0]] === "env";
  const save = (given) => change(path, given, () => saveSetting(path, toValue(given)));
  const why = t("A ZCODE_ADVISOR_ variable sets this, and wins.", "此项由 ZCODE_ADVISOR_ 环境变量设定，并以其为准。");
  return field(
    path,
    label,
    isFromEnvironment ? why : hint,
    control(lookUp(values, path), save, { disabled: isFromEnvironment }),
  );
}

export const switchRow = (path, label, hint) => row(path, label, hint, (...rest) => toggle(path, ...rest));

export const menuRow = (path, label, hint, options) =>
  row(
    path,
    label,
    hint,
    (value, save, props) => menu(path, String(value ?? ""), options, save, props),
    (given) => (/^\d+$/.test(given) ? Number(given) : given || null),
  );

/** An emptied box restores the default. */
export function numberRow(path, label, hint) {
  const text = (number) => (number === null ? "" : number >= 10000 ? count(number) : String(number));
  const placeholder = text(lookUp(state.data.settings.defaults, path)) || t("Automatic", "自动");
  const box = (value, save, props) =>
    textBox(path, text(value), save, { ...props, class: "number", inputmode: "decimal", placeholder });
  return row(path, label, hint, box, toNumber);
}

/** Takes full-width digits and thousands separators. Other text goes as it is, for the advisor to refuse by name. */
function toNumber(given) {
  const typed = given.normalize("NFKC").replaceAll("。", ".").trim();
  const bare = /^[1-9]\d{0,2}([, _]\d{3})+$/.test(typed) ? typed.replace(/\D/g, "") : typed;
  return /^-?\d*\.?\d+$/.test(bare) ? Number(bare) : bare || null;
}
