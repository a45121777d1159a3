// The page's copy of the book, and changes to it.

import { on, tell } from "./events.js";
import { request } from "./link.js";

export const book = {
  loaded: false, path: "", settings: {}, phrases: [], takes: [], readable: [], strengths: {}, weak: [],
  lookalikes: [], suspects: {}, problems: [],
};

export const labels = () => book.phrases.map((phrase) => phrase.label);
export const takesOf = (label) => book.takes.filter((take) => take.label === label);
export const hasVoice = (label) => book.phrases.some((phrase) => phrase.label === label && phrase.has_voice);
export const strengthOf = (label) => (Object.hasOwn(book.strengths, label) ? book.strengths[label] : 0);
export const lookalikesOf = (label) =>
  book.lookalikes.filter((pair) => pair.includes(label)).map((pair) => pair.find((other) => other !== label));

export async function change(path, body, query) {
  const reply = await request(path, { body, query });
  await refresh();
  return reply;
}

let [asked, answered] = [0, 0];

async function refresh() {
  const number = ++asked;
  const state = await request("book").catch(() => null); // The link's banner tells of a lost server.
  if (!state || number < answered) return;
  answered = number;
  Object.assign(book, state, { loaded: true });
  tell("book");
}

on("changed", refresh);
