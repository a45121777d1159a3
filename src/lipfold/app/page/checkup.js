// The check-up: tries each phrase, weakest first, for two minutes, then re-teaches only those that failed.

import { book, strengthOf } from "./book.js";
import { now } from "./camera.js";
import { counted } from "./dom.js";
import { notify } from "./notices.js";
import { promptTake } from "./prompter.js";
import { breathe, recordTakes, runSession } from "./session.js";
import { lesson, showLesson } from "./teach.js";

const LONGEST = 120; // Seconds.
const NEW_TAKES = 2;

export async function checkUp() {
  await runSession(async (signal) => {
    const phrases = book.readable.toSorted((first, second) => strengthOf(first) - strengthOf(second));
    const [failed, endsAt] = [[], now() + LONGEST];
    let [tried, retaught] = [0, 0];
    for (const label of phrases) {
      if (now() > endsAt) break;
      showLesson(label, `Check-up: phrase ${++tried} of ${phrases.length}`);
      const passed = (await promptTake(signal))?.label === label;
      if (!passed) failed.push(label);
      await breathe(passed ? "Read correctly." : "That one needs fresh takes.", signal);
    }
    for (const [index, label] of failed.entries()) {
      showLesson(label, `Teaching again: phrase ${index + 1} of ${failed.length}`);
      retaught += await recordTakes(label, NEW_TAKES, signal);
    }
    const again = failed.length ? ` ${retaught} of the other ${failed.length} taught again.` : "";
    notify(`Check-up done: ${tried - failed.length} of ${counted(tried, "phrase")} read correctly.${again}`, { lasting: true });
  });
  if (lesson.progress !== null) showLesson(null);
}
