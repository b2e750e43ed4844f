// The home page's search. The form is the state, and the URL holds a copy of it.
import { bar, el, gradeMark, loadCard, number, plural, root, serverUrl } from "./dom.js";
import { folderOf, loadCatalog, matchingTools, namesEveryWord, search } from "./search.js";
import { showSelection } from "./selection.js";

const PAGE_SIZE = 20;
const TWINS_SHOWN = 3;
const UNSCORED_SHOWN = 8;
const form = document.querySelector("#finder");
const [plain, results, status] = ["#plain", "#results", "#status"].map((id) => document.querySelector(id));
let latest = 0;
let typing;

function readUrl() {
  const query = new URLSearchParams(location.search);
  for (const field of form.elements) if (field.name) field.value = query.get(field.name) ?? "";
  for (const menu of form.querySelectorAll("select")) if (menu.selectedIndex < 0) menu.value = "";
  show(Math.max(parseInt(query.get("page"), 10) || 1, 1));
}

const wanted = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));

function urlFor(page) {
  const query = new URLSearchParams({ ...wanted(), ...(page > 1 && { page }) }).toString();
  return query ? `?${query}` : location.pathname;
}

function change(how, page = 1) {
  clearTimeout(typing);
  if (new URL(urlFor(page), location.href).href !== location.href) history[how](null, "", urlFor(page));
  return show(page);
}

async function show(page) {
  const turn = ++latest;
  const query = wanted();
  const active = Object.keys(query).length > 0;
  form.querySelector("#clear").hidden = !active;
  results.setAttribute("aria-busy", active);
  const [summary, content] = active
    ? await answer(query, page).catch(() => ["The search could not be loaded. Check your connection and try again.", []])
    : ["", []];
  if (turn !== latest) return;
  plain.hidden = active;
  status.replaceChildren(...[summary].flat());
  results.replaceChildren(...content.filter(Boolean));
  results.setAttribute("aria-busy", false);
  showSelection();
}

async function answer(query, asked) {
  const found = await search(query);
  const pages = Math.ceil(found.groups.length / PAGE_SIZE);
  const page = Math.min(asked, pages);
  const groups = found.groups.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const byRelevance = !query.sort && found.terms.length > 1;
  const prepare = async (group) => {
    const loaded = await loadGroup(group);
    return loaded.card && { element: row(loaded, found), exact: byRelevance && namesEveryWord(loaded.card, found) };
  };
  const [prepared, unscored] = await Promise.all([
    Promise.all(groups.map(prepare)),
    Promise.all(found.unscored.slice(0, UNSCORED_SHOWN).map(({ id }) => folderOf(id))),
  ]);
  const rows = prepared.filter(Boolean).sort((a, b) => b.exact - a.exact).map(({ element }) => element);
  const matches = found.partial
    ? `No server has all those words. Closest: ${plural(found.total, "server")}`
    : plural(found.total, "server");
  const summary = found.total
    ? `${matches}${query.rule ? ` with a finding of ${query.rule}` : ""}`
    : ["No scored server matches. Try fewer words or filters. ",
      el("a", { href: `${root}unscored/#sign-in` }, "Is it behind sign-in?")];
  return [
    summary,
    [
      rows.length && el("ol.servers", {}, rows),
      pages > 1 && pager(page, pages),
      unscored.length && unscoredList(unscored, found.unscored.length),
    ],
  ];
}

async function loadGroup([hit, ...twins]) {
  const [card, others] = await Promise.all([
    folderOf(hit.id).then(loadCard),
    Promise.all(twins.slice(0, TWINS_SHOWN).map(({ id }) => folderOf(id))),
  ]);
  return { hit, twins, card, others };
}

// The same markup as `server_row` in parts/listing.html.
function row({ hit, twins, card, others }, found) {
  const { tokens } = found.catalog;
  const heavier = tokens.filter((other) => other > card.tokens).length;
  const lighter = tokens.filter((other) => other < card.tokens).length;
  const share = (count) => Math.floor((100 * count) / tokens.length);
  const standing = `${heavier >= lighter ? "lighter" : "heavier"} than ${share(Math.max(heavier, lighter))}%`;
  const url = serverUrl(card.folder);
  const tool = ({ name, description, index }) =>
    el("li", {}, el("a", { href: `${url}#tool-${index + 1}` }, el("code", {}, name)), " ", el("bdi", {}, description));
  const tools = found.terms.length ? matchingTools(card, hit, found) : [];
  return el("li", {},
    el("div.about", {},
      el("h3", {}, el("a", { href: url, dir: "auto" }, card.title), " ", el("span.name", {}, card.name)),
      card.description && el("p", { dir: "auto" }, card.description),
      tools.length > 0 && el("ul.matches", {}, tools.map(tool)),
      el("div.row", {}, card.tags.map(([label, tone]) => el(`span.tag.${tone}`, {}, label))),
      others.length > 0 && el("p.twins", {}, "Same tools: ", others.map((folder, at) => [at ? ", " : "", link(folder)]),
        twins.length > others.length && ` and ${number(twins.length - others.length)} more`)),
    el("div.cost", {},
      el("span", {}, el("b", {}, number(card.tokens)), " tokens"),
      bar(Math.min(share(lighter) + 2, 100) / 100),
      el("span", {}, share(Math.max(heavier, lighter)) > 0 && standing)),
    el("div.verdict", {},
      gradeMark(card),
      el("span", {}, el("b", {}, card.score), ` · ${plural(card.findings, "finding")}`, el("br"), card.weakest)),
    el("button.small", { type: "button", "data-select": card.folder, "aria-label": `Select ${card.name}` }, "Select"));
}

const link = (folder) => el("a", { href: serverUrl(folder) }, folder.replace(/~.*/, ""));

function unscoredList(folders, total) {
  return el("section.card", {},
    el("h3", {}, `${plural(total, "unscored server")} with a matching name`),
    el("ul", {}, folders.map((folder) => el("li", {}, link(folder)))),
    total > folders.length && el("p.muted", {}, "These are the closest. Add a word to narrow them."));
}

function pager(page, pages) {
  const step = (to, label) => {
    const click = async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      await change("pushState", to);
      status.focus();
    };
    return el("a", { href: urlFor(to), click }, label);
  };
  return el("nav.pager", { "aria-label": "Result pages" },
    page > 1 && step(page - 1, "Previous"),
    el("span", {}, `Page ${number(page)} of ${number(pages)}`),
    page < pages && step(page + 1, "Next"));
}

if (form) {
  form.addEventListener("input", ({ target }) => {
    if (target.name !== "q") return change("pushState");
    clearTimeout(typing);
    typing = setTimeout(() => change("replaceState"), 150);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    change("pushState");
  });
  form.querySelector("#clear").addEventListener("click", () => {
    history.pushState(null, "", location.pathname);
    readUrl();
    form.elements.q.focus();
  });
  // A failure here is reported by the search that follows.
  form.addEventListener("focusin", () => loadCatalog().catch(() => {}), { once: true });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    form.elements.q.focus();
  });
  window.addEventListener("popstate", readUrl);
  readUrl();
}
