// What the compare and stack pages share: a list of servers that lives in the URL, and a search to add one.
import { el, loadCard, number, serverUrl } from "./dom.js";
import { folderOf, search } from "./search.js";
import { queryFor, select, selection } from "./selection.js";

const SUGGESTIONS = 6;
const FAILED = "The servers could not be loaded. Check your connection and try again.";
const [form, suggestions, status, view, empty] = ["#picker", "#suggestions", "#status", "#view", "#empty"].map((id) =>
  document.querySelector(id),
);

// `draw(cards, heading)` gives the nodes to show; `heading(card)` is a server's link with its Remove button.
export function startPicker(most, draw) {
  let folders = [];
  let drawn = 0;
  let asked = 0;

  async function show(wanted, how) {
    const turn = ++drawn;
    const distinct = [...new Set(wanted)];
    const kept = distinct.slice(0, most);
    const loaded = await Promise.all(kept.map(loadCard)).catch(() => null);
    if (turn !== drawn) return;
    if (!loaded) return void (status.textContent = FAILED);
    const cards = loaded.filter(Boolean);
    const unknown = kept.filter((_, index) => !loaded[index]);
    folders = cards.map((card) => card.folder);
    history[how](null, "", location.pathname + queryFor(folders));
    if (how === "pushState") select(folders);
    status.textContent = [
      unknown.length ? `Left out, having no score here: ${unknown.join(", ")}.` : "",
      distinct.length > most ? `This page holds ${most} servers at most. Remove one to add another.` : "",
    ].join(" ").trim();
    empty.hidden = cards.length > 1;
    view.replaceChildren(...(cards.length ? draw(cards, heading) : []));
    const other = document.querySelector("#other-view");
    other.search = queryFor(folders);
  }

  function heading(card) {
    const click = async () => {
      await show(folders.filter((folder) => folder !== card.folder), "pushState");
      form.elements.q.focus({ preventScroll: true });
    };
    return el("div.picked", {},
      el("a", { href: serverUrl(card.folder), dir: "auto" }, card.title),
      el("span.name", {}, card.name),
      el("span", {}, card.tags.filter(([, tone]) => ["warn", "info"].includes(tone)).map(([label, tone]) =>
        [el(`span.tag.${tone}`, {}, label), " "])),
      el("button.small", { type: "button", "aria-label": `Remove ${card.name}`, click }, "Remove"));
  }

  async function suggest() {
    const turn = ++asked;
    const q = form.elements.q.value.trim();
    const items = q ? await suggestionsFor(q).catch(() => [el("li.muted", {}, FAILED)]) : [];
    if (turn === asked) suggestions.replaceChildren(...items);
  }

  async function suggestionsFor(q) {
    const hits = (await search({ q })).groups.flat().slice(0, SUGGESTIONS + folders.length);
    const found = await Promise.all(hits.map(({ id }) => folderOf(id)));
    const cards = await Promise.all(found.filter((one) => !folders.includes(one)).slice(0, SUGGESTIONS).map(loadCard));
    const items = cards.filter(Boolean).map((card) => {
      const click = () => {
        form.reset();
        form.elements.q.focus();
        suggest();
        show([...folders, card.folder], "pushState");
      };
      return el("li", {}, el("button", { type: "button", click },
        el("span", {}, `Add ${card.name}`), " ", el("span.muted", {}, `${number(card.tokens)} tokens · ${card.grade}`)));
    });
    return items.length ? items : [el("li.muted", {}, "No scored server matches.")];
  }

  const inUrl = () => new URLSearchParams(location.search).getAll("s");
  form.addEventListener("input", suggest);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await suggest();
    suggestions.querySelector("button")?.focus();
  });
  window.addEventListener("popstate", () => show(inUrl(), "replaceState"));
  show(inUrl().length ? inUrl() : selection(), "replaceState");
}
