// One guided take: waits for the lips, counts down, and catches the phrase.

import { now } from "./camera.js";
import { $, setText, sleep } from "./dom.js";
import { on } from "./events.js";
import { preference } from "./preferences.js";
import { begin, end } from "./trigger.js";
import { view } from "./viewfinder.js";

const BEAT = 0.7; // Seconds.
const EARLY = 0.7; // Seconds before the cue at which a phrase may start.
const PATIENCE = 7; // Seconds of stillness before giving up.

export function cue(text, loud = false) {
  setText($("#cue"), text);
  $("#cue").classList.toggle("loud", loud);
}

// Resolves with the server's reading of the phrase, or null if none came. Throws once `signal` is aborted.
export async function promptTake(signal) {
  const wait = (seconds) => sleep(seconds).then(() => signal.throwIfAborted());
  while (!view.seesLips) {
    cue("Waiting to see the lips…");
    await wait(0.1);
  }
  for (const count of ["3", "2", "1"]) {
    cue(count, true);
    await wait(BEAT);
  }
  cue("Mouth it now", true);

  const [cuedAt, listening] = [now(), new AbortController()];
  let [caught, deadline] = [null, cuedAt + PATIENCE];
  on("phrase", (phrase) => phrase.start > cuedAt - EARLY && (caught ??= phrase), listening.signal);
  on("sight", ({ speaking }) => speaking && (deadline = Math.max(deadline, now() + 1)), listening.signal);
  if (preference("start") === "by-key") begin();
  try {
    while (!caught && now() < deadline) await wait(0.05);
  } finally {
    listening.abort();
    end();
  }
  return caught;
}
