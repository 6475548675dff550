// What a search matches. Case, accents, kinds of quotation mark and spacing make no difference.
"use strict";

function plain(text) {
  const spaced = text.toLowerCase().replace(/\s{2,}|[^\S ]/g, " ");
  if (!/[^ -~]/.test(spaced)) return spaced;
  return spaced
    .replace(/[‘’ʼ`´]/g, "'")
    .replace(/[“”„]/g, '"')
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
}

// A term is a quoted phrase or a word. Initials belong to the word after them, so "I Sharma" is one term.
const TERM = /"([^"]*)"?|((?:[a-z]\.? )*[^ "]+)/g;
// Outside quotes, these are words and not initials, as in "a bike".
const SHORT_WORD = /(["“][^"”]*["”]?)|(?<!\S)[aAiI] +(?=\p{Ll})/gu;
const PUNCTUATION = /^[('[]+(?=\w)|(?<=[\p{L}\p{N}])[.,;:!?)'\]]+$/gu;

// The text to search. A name with initials, such as "JJ Bumrah", is added in the form in which a first name finds it.
function indexed(text) {
  const names = [...text.matchAll(/\b([A-Z])[A-Z.]{0,5} (\p{Lu}\S*)/gu)].map(([, first, last]) => `\x01${first}\x01${last}`);
  return plain([text, ...names].join("\0"));
}

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function edge(character, look) {
  return /\d/.test(character) ? `(?${look}!\\d)` : /[a-z]/.test(character) ? `(?${look}![a-z])` : "";
}

// A pattern for each term. A word matches the start of a word, unless a quote or punctuation ends it.
function patterns(search) {
  const terms = [...plain(search.replace(SHORT_WORD, "$1")).matchAll(TERM)];
  const words = terms.map(([, , word]) => word?.replace(PUNCTUATION, ""));
  return terms.flatMap(([whole, phrase], index) => {
    const term = (phrase ?? words[index]).trim();
    if (!term) return [];
    const end = /[".,;:!?)]$/.test(whole) ? edge(term.at(-1), "") : "";
    const next = words[index] && words[index + 1];
    const asFirstName = next ? `|\x01${literal(term[0])}\x01${literal(next)}` : "";
    return new RegExp(edge(term[0], "<") + literal(term) + end + asFirstName);
  });
}
