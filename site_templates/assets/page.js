// Small comforts for every page. Each page is complete without them.
// This runs before the first paint, so that controls which need a script do not shift the layout.
document.documentElement.classList.add("js");

document.addEventListener("DOMContentLoaded", () => {
  if (navigator.clipboard) document.querySelectorAll(".snippet").forEach(addCopyButton);
  openTarget();
});
window.addEventListener("hashchange", openTarget);

function addCopyButton(snippet) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    const text = snippet.querySelector("pre").textContent;
    button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  snippet.append(button);
}

// A link to something folded, such as one tool of a server, unfolds it.
function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.closest("details")) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}
