// All that the badge knows of ZCode's page.

export const DRAFT = "draft";

const COMPOSER = '[data-testid="v4-composer"]';
const PANE = "[data-session-id]";
const TOOLBARS = [
  "[data-composer-leading-content]",
  "[data-composer-leading-actions]",
  "[data-composer-trailing-actions]",
];
const INPUTS = ['[data-testid="v4-composer-input"]', '[data-testid="chat-input"]', '[contenteditable="true"]'];
const WATCHED = { childList: true, attributeFilter: ["data-session-id", "style", "class", "hidden"] };

function firstVisible(root, selectors) {
  for (const selector of selectors) {
    for (const element of root.querySelectorAll(selector)) if (isVisible(element)) return element;
  }
  return null;
}

export function isVisible(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

export function isRenderer() {
  const { protocol, pathname, search } = location;
  const isUpdater = new URLSearchParams(search).get("windowKind") === "update-status";
  return window === top && protocol === "file:" && pathname.endsWith("/out/renderer/index.html") && !isUpdater;
}

export function chosenLanguage() {
  return (localStorage.getItem("zcode-locale-preference") ?? "").replaceAll('"', "").slice(0, 20);
}

/** Hidden ones too. */
export function findComposers() {
  const toolbarOf = (composer) => TOOLBARS.reduce((found, selector) => found ?? composer.querySelector(selector), null);
  return [...document.querySelectorAll(COMPOSER)]
    .map((composer) => ({ composer, toolbar: toolbarOf(composer) }))
    .filter(({ toolbar }) => toolbar);
}

/** With no composer to go by, the pane that has the focus or else the first in sight. */
export function paneOf(composer) {
  return composer ? composer.closest(PANE) : firstVisible(document, [`[data-focused="true"] ${PANE}`, PANE]);
}

export function sessionOf(composer) {
  return paneOf(composer)?.dataset.sessionId || DRAFT;
}

export function isAgentWorking(composer) {
  return Boolean(composer?.querySelector('[data-testid="v4-stop"]'));
}

export function findInput(composer) {
  return firstVisible(composer ?? paneOf(null) ?? document, INPUTS);
}

/** Only the way from each toolbar up to the root is watched, so text that streams into a conversation wakes nothing. */
export function watchAncestors(observer, elements) {
  observer.disconnect();
  for (const start of elements) {
    for (let element = start; element; element = element.parentElement) observer.observe(element, WATCHED);
  }
}

/** Add to what the user has typed, and send nothing. */
export async function putInComposer(input, text) {
  input.focus();
  getSelection().selectAllChildren(input.lastElementChild ?? input);
  getSelection().collapseToEnd();
  // Lexical learns of the caret from an event that comes later.
  await new Promise((resolve) => setTimeout(resolve, 50));
  const addition = input.textContent.trim() ? `\n${text}` : text;
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", addition);
  // Lexical scrambles several lines given to insertText, but takes a paste whole. A plain editor ignores this paste.
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
  if (input.dispatchEvent(paste)) document.execCommand("insertText", false, addition);
}
