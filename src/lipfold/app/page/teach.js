// Teach: choosing a phrase, and its lesson.

import { change, labels, lookalikesOf, takesOf } from "./book.js";
import { $, button, counted, display, fill, quoted, setText } from "./dom.js";
import { on, tell } from "./events.js";
import { cue } from "./prompter.js";
import { inSession, recordTakes, runSession, stopSession } from "./session.js";
import { showTakes } from "./takes.js";

const ENOUGH_TAKES = 3;

// They differ in length and in where the lips close, which makes them easier to tell apart.
const STARTERS = [
  "Yes, please", "No, thank you", "I am in pain", "Some water, please", "I need the toilet", "I feel too hot",
  "I am cold", "Please move my pillow", "Help me sit up", "I need suction", "It is hard to breathe", "I feel sick",
  "Call my family", "Turn off the light", "I want to sleep", "What is happening?", "Stay with me", "I love you",
];

export const lesson = { label: null, progress: null };

const inUse = () => takesOf(lesson.label).filter((take) => take.active).length;
const takesWanted = () => Math.max(1, ENOUGH_TAKES - inUse());

// With `progress`, the stage shows only the phrase and that text, as a check-up needs.
export function showLesson(label, progress = null) {
  Object.assign(lesson, { label, progress });
  render();
  tell("lesson");
}

export function openLesson(label) {
  stopSession();
  showLesson(label);
  cue("Keep still, wait for the cue, then mouth it as you would say it.");
  (label === null ? $("#new-label") : $("#lesson-phrase")).focus();
}

function render() {
  if (!labels().includes(lesson.label)) lesson.label = null;
  const { label, progress } = lesson;
  [$("#choosing").hidden, $("#lesson").hidden] = [label !== null, label === null];
  const starters = STARTERS.filter((starter) => !labels().includes(starter));
  fill($("#own"), labels(), (own) => button(own, () => openLesson(own)));
  fill($("#starters"), starters, (starter) => button(starter, () => add(starter)));
  [$("#own-group").hidden, $("#starter-group").hidden] = [!labels().length, !starters.length];
  if (label === null) return;

  const enough = inUse() >= ENOUGH_TAKES;
  display($("#lesson-phrase"), label);
  setText($("#lesson-progress"), progress ?? (enough ? counted(inUse(), "take") : `${inUse()} of ${ENOUGH_TAKES} takes`), enough ? "good" : "");
  setText($("#record"), inSession() ? "Stop" : enough ? "Add a take" : `Record ${counted(takesWanted(), "take")}`);
  $("#record").classList.toggle("primary", !enough && !inSession());
  $("#leave-lesson").classList.toggle("primary", enough && !inSession());
  $("#lesson-details").hidden = progress !== null;
  const alike = lookalikesOf(label).map(quoted).join(" and ");
  $("#lookalike").hidden = !alike;
  setText($("#lookalike"), `On the lips this looks like ${alike}. Reword one of them, or give both more takes.`);
  showTakes($("#lesson-takes"), takesOf(label));
}

async function add(text) {
  openLesson((await change("add-phrase", { label: text })).label);
}

$("#new-phrase").onsubmit = async (event) => {
  event.preventDefault();
  await add($("#new-label").value);
  event.target.reset();
};
$("#record").onclick = () => {
  if (inSession()) return stopSession();
  return runSession(async (signal) => {
    if (await recordTakes(lesson.label, takesWanted(), signal)) cue("That phrase is ready to use.");
  });
};
$("#leave-lesson").onclick = () => openLesson(null);

on("book session", render);
on("route", () => showLesson(null));
