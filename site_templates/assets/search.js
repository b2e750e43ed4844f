// Searches, filters and sorts the directory. toolgrade/site/search_index.py describes the files.
import { load } from "./dom.js";
import { opening, termsOf } from "./terms.js";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
const MOST_TERMS = 8;
const PARTIAL_WORD = 0.6; // What a match counts for when one word only begins with the other.

export const loadCatalog = () => load("search/catalog.json", { cache: "no-cache" });

export async function folderOf(id) {
  const { namesInAFile, edition } = await loadCatalog();
  return (await load(`search/names/${Math.floor(id / namesInAFile)}.json?${edition}`))[id % namesInAFile];
}

// Gives `groups` (lists of hits that share a surface, in order) and the `unscored` hits.
// `partial` says that no server had every word, so these have the most.
export async function search({ q = "", rule, sort, ...filters }) {
  const catalog = await loadCatalog();
  const count = catalog.score.length;
  const meant = termsOf(q, catalog.stopWords).slice(0, MOST_TERMS);
  const [lists, ruled] = await Promise.all([
    Promise.all(meant.map((term) => postings(catalog, term))),
    rule && postings(catalog, `!${rule}`),
  ]);
  const terms = meant.map((term, place) => ({ term, rarity: Math.log(1.5 + count / (1 + lists[place].size)) }));
  const all = q.trim() ? gather(terms, lists) : catalog.score.map((_, id) => ({ id, relevance: 0, tools: [] }));
  const found = all.filter(({ id }) => id < count && passes(catalog, id, filters) && (!ruled || ruled.has(id)));
  const most = found.reduce((best, hit) => Math.max(best, hit.tools.length), 0);
  const hits = found.filter((hit) => hit.tools.length === most);
  hits.sort(order(catalog, sort));

  const groups = new Map();
  for (const hit of hits) {
    const surface = hit.id - catalog.twin[hit.id];
    groups.get(surface)?.push(hit) ?? groups.set(surface, [hit]);
  }
  const unscored = all.filter((hit) => hit.id >= count && hit.tools.length === terms.length);
  unscored.sort((a, b) => b.relevance - a.relevance || a.id - b.id);
  return { catalog, terms, groups: [...groups.values()], total: hits.length, unscored, partial: most < terms.length };
}

async function postings(catalog, wanted) {
  const isRule = wanted.startsWith("!");
  const key = [...(isRule ? wanted : opening(wanted, catalog.prefixLength))];
  const hash = key.reduce((value, character) => (value * 131 + character.codePointAt(0)) % 1000003, 0);
  const shard = await load(`search/terms/${hash % catalog.shards}.json?${catalog.edition}`);
  const found = new Map();
  for (const [term, packed] of Object.entries(shard)) {
    const closeness = isRule ? Number(term === wanted) : likeness(term, wanted, catalog.prefixLength);
    for (let at = 0; closeness && at < packed.length; at += catalog.width + 2) {
      const digit = (offset) => DIGITS.indexOf(packed[at + offset]);
      let id = 0;
      for (let place = 0; place < catalog.width; place++) id = id * DIGITS.length + digit(place);
      const weight = closeness * digit(catalog.width);
      if (!(found.get(id)?.weight >= weight)) found.set(id, { weight, tool: digit(catalog.width + 1) - 1 });
    }
  }
  return found;
}

// A word that is still being typed may be shorter than the term, or run into the ending that it lost.
function likeness(term, wanted, prefixLength) {
  if (term === wanted) return 1;
  if (Math.min(term.length, wanted.length) < prefixLength) return 0;
  return term.startsWith(wanted) || wanted === `${term}i` || wanted === `${term}in` ? PARTIAL_WORD : 0;
}

function gather(terms, lists) {
  const hits = new Map();
  lists.forEach((list, place) => {
    for (const [id, { weight, tool }] of list) {
      if (!hits.has(id)) hits.set(id, { id, relevance: 0, tools: [] });
      const hit = hits.get(id);
      hit.relevance += terms[place].rarity * Math.sqrt(weight);
      hit.tools.push({ tool, rarity: terms[place].rarity });
    }
  });
  return [...hits.values()];
}

const flag = (catalog, id, name) => (catalog.flags[id] >> catalog.flagNames.indexOf(name)) & 1;

function passes(catalog, id, { grade, tokens, tools, runs, ready }) {
  const within = (value, range) => {
    const [least, most] = range.split("-");
    return value >= Number(least) && (!most || value <= Number(most));
  };
  return (
    (!grade || grade.includes(catalog.grades[id])) &&
    (!tokens || within(catalog.tokens[id], tokens)) &&
    (!tools || within(catalog.tools[id], tools)) &&
    [runs, ready].every((name) => !name || flag(catalog, id, name))
  );
}

// `sort` names a column; a leading minus reverses it. Ties go as in the plain listings.
function order(catalog, sort = "") {
  const keys = {
    grade: ({ id }) => -catalog.score[id],
    tokens: ({ id }) => catalog.tokens[id],
    tools: ({ id }) => catalog.tools[id],
    readiness: ({ id }) => catalog.errors[id],
    remote: ({ id }) => -flag(catalog, id, "remote"),
    local: ({ id }) => -flag(catalog, id, "local"),
    name: ({ id }) => id,
  };
  const key = keys[sort.replace(/^-/, "")] ?? ((hit) => -hit.relevance);
  const sign = sort.startsWith("-") ? -1 : 1;
  const by = (measure, a, b) => measure(a) - measure(b);
  return (a, b) => sign * by(key, a, b) || by(keys.grade, a, b) || by(keys.tools, b, a) || a.id - b.id;
}

// The query's terms that a text has, and how many other words it has.
function termsIn(text, terms, catalog) {
  const words = termsOf(text, catalog.stopWords, true);
  const found = terms.filter(({ term }) => words.some((word) => likeness(word, term, catalog.prefixLength)));
  return { found, spare: words.length - found.length };
}

// The tools of a card that answer the query best. The index also knows of words deep in a description.
export function matchingTools(card, hit, { terms, catalog }) {
  const fit = (text) => {
    const { found, spare } = termsIn(text, terms, catalog);
    return { rarity: found.reduce((sum, { rarity }) => sum + rarity, 0), spare };
  };
  const ranked = card.tools.map(([name, , description], index) => {
    const [inName, anywhere] = [fit(name), fit(`${name} ${description}`)];
    const hinted = hit.tools.filter(({ tool }) => tool === index).reduce((sum, { rarity }) => sum + rarity, 0);
    const worth = Math.max(anywhere.rarity, hinted) * 2 + inName.rarity * (1 + 1 / (1 + inName.spare));
    return { name, description, index, worth };
  });
  ranked.sort((a, b) => b.worth - a.worth || a.index - b.index);
  return ranked.filter(({ worth }) => worth > 0 && worth >= 0.9 * ranked[0].worth).slice(0, 2);
}

// The index does not say whether a query's words stand together, as "merge" and "request" may. A card does.
export function namesEveryWord(card, { terms, catalog }) {
  const inServer = termsIn(`${card.title} ${card.name.replace(/^io\.github\./, "")}`, terms, catalog).found;
  const left = terms.filter((term) => !inServer.includes(term));
  return card.tools.some(([name]) => termsIn(name, left, catalog).found.length === left.length);
}
