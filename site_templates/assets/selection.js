// The servers that the visitor has picked to compare or stack. They last as long as the browser's tab.
import { el, isFolder, plural, root } from "./dom.js";

const KEY = `selection ${new URL(root, location.href).pathname}`;
export const MOST_COMPARED = 5;
let selected = read();

function read() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)).filter(isFolder);
  } catch {
    return [];
  }
}

export const selection = () => selected;
export const queryFor = (folders) => (folders.length ? `?${folders.map((folder) => `s=${folder}`).join("&")}` : "");

export function select(folders) {
  selected = folders;
  try {
    sessionStorage.setItem(KEY, JSON.stringify(folders));
  } catch {
    // Storage is off: the selection lasts as long as this page.
  }
  showSelection();
}

// Brings the page's Select buttons and its tray up to date.
export function showSelection() {
  for (const button of document.querySelectorAll("[data-select]")) {
    button.setAttribute("aria-pressed", selected.includes(button.dataset.select));
  }
  const tray = document.querySelector("#tray");
  if (!tray) return;
  tray.hidden = !selected.length;
  const link = (page, label) => el("a.button.primary", { href: `${root}${page}/${queryFor(selected)}` }, label);
  tray.replaceChildren(
    el("span", {}, `${plural(selected.length, "server")} selected`),
    selected.length <= MOST_COMPARED ? link("compare", "Compare") : "",
    link("stack", "Stack"),
    el("button", { type: "button", click: () => select([]) }, "Clear"),
  );
}

document.addEventListener("click", ({ target }) => {
  const folder = target.closest("[data-select]")?.dataset.select;
  if (folder) select(selected.includes(folder) ? selected.filter((one) => one !== folder) : [...selected, folder]);
});
window.addEventListener("pageshow", ({ persisted }) => persisted && select(read()));
showSelection();
