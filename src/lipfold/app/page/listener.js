// Decides which of the phrases that the server sees are meant for Talk: pause, the wake phrase, the key.

import { book } from "./book.js";
import { camera, now } from "./camera.js";
import { $, quoted, setText } from "./dom.js";
import { on, tell } from "./events.js";
import { link } from "./link.js";
import { preference } from "./preferences.js";
import { begin, end, trigger } from "./trigger.js";
import { view } from "./viewfinder.js";

const AWAKE_FOR = 20; // Seconds after the wake phrase, or after the last phrase spoken.

export const listener = { paused: false };
let [awakeUntil, speaking] = [0, false];

const byKey = () => preference("start") === "by-key";
const wakePhrase = () => (!byKey() && book.readable.includes(book.settings.wake) ? book.settings.wake : null);
const asleep = () => wakePhrase() !== null && now() > awakeUntil;
const canRead = () => link.state === "open" && camera.state === "on" && book.readable.length > 0;

function status() {
  if (link.state !== "open") return ["Not listening: not connected", "warn"];
  if (listener.paused) return ["Paused", ""];
  if (!book.readable.length) return ["Not listening: no phrase is taught yet", ""];
  if (camera.state === "starting" || (camera.state === "on" && view.sight === "looking")) return ["Getting ready…", ""];
  if (!view.seesLips) return ["Not listening: cannot see the lips", "warn"];
  if (asleep()) return [`Resting. Mouth ${quoted(wakePhrase())} to start`, ""];
  if (byKey()) return trigger.held ? ["Mouth your phrase", "busy"] : ["Press the space bar or your switch to start", "good"];
  return ["Listening", speaking ? "busy" : "good"];
}

function render() {
  setText($("#listening"), ...status());
  setText($("#pause"), listener.paused ? "Resume" : "Pause");
  setText($("#start"), trigger.held ? "Done" : "Start");
  $("#start").hidden = !byKey();
  $("#start").disabled = !canRead();
}

on("phrase", (phrase) => {
  if ($("#talk").hidden || listener.paused || !book.readable.length) return;
  const wakes = phrase.label !== null && phrase.label === wakePhrase();
  if (!wakes && asleep()) return;
  if (phrase.label !== null) awakeUntil = now() + AWAKE_FOR;
  if (!wakes) tell("mouthed", phrase);
});
on("sight", (sight) => (speaking = sight.speaking));
on("view book trigger preferences", render);

$("#pause").onclick = () => {
  listener.paused = !listener.paused;
  tell("paused");
  render();
};
$("#start").onclick = () => (trigger.held ? end() : begin());

// Switches act as the space bar or Enter. Controls that the keyboard was moved to keep their own keys.
let tabbed = false;
addEventListener("pointerdown", () => (tabbed = false));
addEventListener("keydown", (event) => {
  tabbed ||= event.key === "Tab";
  const taken = event.target.closest(tabbed ? "input, dialog, button, a" : "input, dialog");
  if (![" ", "Enter"].includes(event.key) || taken || !byKey() || $("#talk").hidden || !canRead()) return;
  event.preventDefault();
  event.target.blur();
  if (!event.repeat) $("#start").click();
});
