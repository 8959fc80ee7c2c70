const bridged = new Promise((resolve) => addEventListener("pywebviewready", resolve));
const choose = (index) => bridged.then(() => window.pywebview.api.choose(index));
const buttons = document.querySelectorAll("button");

if (/\p{Script=Han}/u.test(document.querySelector("p").textContent)) document.documentElement.lang = "zh-CN";

buttons.forEach((button, index) => {
  button.onclick = () => choose(index);
});
buttons[0]?.classList.add("primary");
buttons[0]?.focus();
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
