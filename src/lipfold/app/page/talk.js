// Talk: shows and speaks each phrase, offers choices when unsure, and learns from corrections.

import { book, change, labels } from "./book.js";
import { now } from "./camera.js";
import { answer, ask } from "./dialog.js";
import { $, button, display, element, fill, quoted, setText } from "./dom.js";
import { on } from "./events.js";
import { notify } from "./notices.js";
import { go } from "./router.js";
import { hush, speak } from "./speech.js";

const HISTORY_LENGTH = 50;
const TIME_TO_CORRECT = 10; // Seconds in which a stray movement does not change the choices under a finger.

let lastSaid = null;
let correctingUntil = 0;
let mouthed = null; // The reading on show, with its line in the history if it was spoken.

function show(text, { note = "", hint = false, guesses = null } = {}) {
  if (!guesses) correctingUntil = 0;
  const hadFocus = document.activeElement.closest("#choices, #wrong");
  display($("#phrase"), text, hint);
  setText($("#phrase-note"), note);
  $("#choices").hidden = !guesses;
  $("#other-phrase").hidden = $("#no-phrase").hidden = book.read_only;
  $("#wrong").hidden = !mouthed?.line || Boolean(guesses);
  fill($("#guesses"), guesses ?? [], (label) => button(label, () => correct(mouthed, label)));
  if (hadFocus) ($("#guesses button") ?? $("#talk-title")).focus();
}

function say(text, reading = null) {
  const time = new Date().toLocaleTimeString([], { timeStyle: "short" });
  const line = element("li", {}, element("bdi", {}, text), element("time", {}, time));
  $("#history").prepend(line);
  $("#history").children[HISTORY_LENGTH]?.remove();
  [lastSaid, mouthed] = [text, reading && { ...reading, line }];
  $("#repeat").hidden = $("#history-group").hidden = false;
  show(text);
  speak(text);
}

function offer(question, note) {
  const worthOffering = (label) => labels().includes(label) && label !== mouthed.label;
  show(question, { note, hint: true, guesses: mouthed.candidates.map(({ label }) => label).filter(worthOffering).slice(0, 3) });
}

// A null label teaches the movement as one to ignore.
async function correct(reading, label) {
  reading.line?.remove();
  lastSaid = $("#history bdi")?.textContent;
  $("#repeat").hidden = $("#history-group").hidden = !lastSaid;
  if (label === null) invite();
  else say(label);
  if (book.read_only) return;
  const { undo } = await change("keep", { ticket: reading.ticket, label });
  notify(label === null ? "Learned as a movement to stay silent for." : `Learned as a take of ${quoted(label)}.`, { undo, lasting: false });
}

function invite() {
  mouthed = null;
  if (book.readable.length || !book.loaded) show("Mouth a phrase", { hint: true });
  else show("Welcome", { note: "Mouth a phrase three times, and from then on lipfold says it for you." });
}

on("mouthed", (reading) => {
  if (labels().includes(reading.label)) return say(reading.label, reading);
  if (now() < correctingUntil) return;
  mouthed = reading;
  if (reading.candidates.length) offer("Not sure", "Was it one of these?");
  else show("The lips did not move", { hint: true });
});

on("book", () => {
  fill($("#board"), labels(), (label) => button(label, () => say(label)), "Phrases that you add appear here.");
  $("#first-phrase").hidden = book.readable.length > 0;
  if (!lastSaid && !mouthed) invite();
});

$("#first-phrase").onclick = () => go("teach");
$("#repeat").onclick = () => {
  if (!mouthed?.line) mouthed = null;
  show(lastSaid);
  speak(lastSaid);
};
$("#wrong").onclick = () => {
  hush();
  correctingUntil = now() + TIME_TO_CORRECT;
  offer("Which was it?", `It was read as ${quoted(mouthed.label)}.`);
};
$("#no-phrase").onclick = () => correct(mouthed, null);
$("#other-phrase").onclick = async () => {
  const reading = mouthed;
  const all = element("div", { className: "chips" }, ...labels().map((label) => answer(label, label)));
  const label = await ask("Which phrase was it?", all);
  if (label) await correct(reading, label);
};
$("#typing").onsubmit = (event) => {
  event.preventDefault();
  if ($("#typed").value.trim()) say($("#typed").value.trim());
  event.target.reset();
};

invite();
