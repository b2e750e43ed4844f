// Turns a query into terms as toolgrade/site/search_terms.py does a server's words: keep them alike.
const UNSPACED = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+/gu;
const LONGEST_TERM = 32;
const known = new Map();

// With `humps`, camelCase words also give their parts.
export function termsOf(text, stopWords = [], humps = false) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");
  const spaced = plain.replace(UNSPACED, " ");
  const split = humps ? spaced.replace(/([a-z0-9])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, "$1$2 ") : "";
  const words = (`${spaced} ${split}`.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.toLowerCase());
  const terms = words.filter((word) => !stopWords.includes(word)).map(termOf);
  for (const run of plain.match(UNSPACED) ?? []) {
    for (let start = 0; start < Math.max(run.length - 1, 1); start++) terms.push(run.slice(start, start + 2));
  }
  return [...new Set(terms)];
}

export function opening(text, length) {
  return [...text].slice(0, length).join("");
}

// The cards of one search repeat the same words thousands of times.
function termOf(word) {
  if (!known.has(word)) known.set(word, stem(opening(word, LONGEST_TERM)));
  return known.get(word);
}

function stem(word) {
  return word.replace(/(..)ies$/u, "$1y").replace(/(..[^s])s$/u, "$1").replace(/(.{4})(ing|ed|e)$/u, "$1");
}
