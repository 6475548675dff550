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

function edge(character, look) {
  return /\d/.test(character) ? `(?${look}!\\d)` : /[a-z]/.test(character) ? `(?${look}![a-z])` : "";
}

// A pattern for each term. A word matches the start of a word, and a phrase matches whole words.
function patterns(search) {
  return [...plain(search).matchAll(TERM)].flatMap(([whole, phrase, word]) => {
    const term = (phrase ?? word).trim();
    if (!term) return [];
    const end = whole.endsWith('"') ? edge(term.at(-1), "") : "";
    return new RegExp(edge(term[0], "<") + term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end);
  });
}
