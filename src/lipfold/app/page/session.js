// Runs one guided session at a time on the Teach stage: a few takes of a phrase, or a check-up.

import { change } from "./book.js";
import { sleep } from "./dom.js";
import { on, tell } from "./events.js";
import { cue, promptTake } from "./prompter.js";

let running = null;

export const inSession = () => running !== null;

export function stopSession() {
  running?.abort();
  running = null;
  cue("");
  tell("session");
}

export async function runSession(steps) {
  stopSession();
  const mine = (running = new AbortController());
  tell("session");
  try {
    await steps(mine.signal);
  } catch (error) {
    if (mine.signal.aborted) return;
    cue("");
    throw error;
  } finally {
    if (running === mine) running = null;
    tell("session");
  }
}

export async function breathe(text, signal) {
  signal.throwIfAborted();
  cue(text);
  await sleep(1);
  signal.throwIfAborted();
}

// Resolves with whether all of the takes were made.
export async function recordTakes(label, count, signal) {
  for (let left = count; left > 0; left--) {
    const phrase = await promptTake(signal);
    if (!phrase) {
      cue("No phrase was seen. Keep the lips still until the cue, then mouth it clearly.");
      return false;
    }
    await change("keep", { ticket: phrase.ticket, label });
    await breathe(left > 1 ? "Got it. Once more…" : "Got it.", signal);
  }
  return true;
}

on("route", stopSession);
