// ZCode's panes and composers. `?sessions=a,b` names the sessions shown at first.
const template = document.querySelector("template").content;

window.keysSeen = [];
window.submitted = 0;
document.addEventListener("keydown", (event) => window.keysSeen.push(event.key));
document.addEventListener("submit", (event) => {
  event.preventDefault();
  window.submitted += 1;
});

window.pane = (session) => document.querySelector(`[data-session-id="${session}"]`);

window.addPane = (session) => {
  const main = document.querySelector("main");
  const shell = template.firstElementChild.cloneNode(true);
  const id = main.children.length ? `split-${main.children.length}` : "workspace-main";
  Object.assign(shell.dataset, { testid: `v4-pane-shell-${id}`, focused: !main.children.length });
  Object.assign(shell.firstElementChild.dataset, { testid: `v4-session-pane-${id}`, sessionId: session });
  main.append(shell);
  window.mountEditor?.(shell.querySelector("[contenteditable]"));
};

window.remount = (session) => {
  const composer = template.querySelector("form").cloneNode(true);
  window.pane(session).querySelector("form").replaceWith(composer);
};

window.say = (session, text, role = "agent") => {
  const paragraph = Object.assign(document.createElement("p"), { textContent: text, className: role });
  window.pane(session).firstElementChild.append(paragraph);
  return paragraph;
};

for (const session of (new URLSearchParams(location.search).get("sessions") ?? "draft").split(",")) {
  window.addPane(session);
}
