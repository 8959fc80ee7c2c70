// The parts that sections are made of.

import { h } from "./dom.js";
import { act, draft, state } from "./store.js";
import { sentence } from "./words.js";

export const card = (title, ...children) =>
  h("section.group", {}, title && h("h2", {}, title), h("div.card", {}, ...children));

export const empty = (text) => h("p.item.empty", {}, text);

export const tag = (tone, text) => h(`span.tag.${tone}`, {}, text);

/** Messages put commands in backticks. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const problem = ({ message, remedy }) =>
  h("div.item.problem", {}, h("p", {}, prose(sentence(message))), remedy && h("p.muted", {}, prose(remedy)));

export function errorOf(id) {
  const error = state.errors[id];
  const words = error && [error.message, error.remedy].filter(Boolean).join(" ");
  return error && h("p.error", { id: `${id}-error`, role: "alert" }, prose(words));
}

/** A label and a hint, beside the control that has this id. */
export const field = (id, label, hint, control) =>
  h(
    "div.item.field",
    {},
    h("div", {}, h("label", { for: id }, label), hint && h("p.muted", { id: `${id}-hint` }, prose(hint)), errorOf(id)),
    control,
  );

const described = (id) => ({ id, "aria-describedby": `${id}-hint ${id}-error`, "aria-invalid": !!state.errors[id] });

export const toggle = (id, checked, onSet, props) =>
  h("input.switch", {
    ...described(id),
    type: "checkbox",
    role: "switch",
    checked: state.drafts[id] ?? checked,
    onchange: (event) => onSet(event.target.checked),
    ...props,
  });

/** `onSet` is called on Enter, or on leaving. */
export const textBox = (id, value, onSet, props) =>
  h("input", {
    ...described(id),
    type: "text",
    autocomplete: "off",
    spellcheck: "false",
    value: state.drafts[id] ?? value,
    oninput: (event) => draft(id, event.target.value),
    onchange: (event) => onSet(event.target.value),
    ...props,
  });

/** `options` are pairs of a value and its label. A value that is not among them is offered too. */
export function menu(id, value, options, onSet, props) {
  const current = state.drafts[id] ?? value;
  const all = options.some(([known]) => known === current) ? options : [...options, [current, current]];
  return h(
    "select",
    { ...described(id), value: current, onchange: (event) => onSet(event.target.value), ...props },
    all.map(([option, label]) => h("option", { value: option }, label)),
  );
}

export const button = (id, label, onclick, props) => h("button", { id, type: "button", onclick, ...props }, label);

/** A button that calls the advisor. It is not disabled while it works, since it would lose the focus. */
export function action(id, label, work, props) {
  const isBusy = state.busy.has(id);
  return button(id, label, () => isBusy || act(id, work), { "aria-disabled": isBusy, ...props });
}
