// A lesson's other two sources: video files, and a recording of the person's own voice.

import { change, hasVoice } from "./book.js";
import { answer, ask } from "./dialog.js";
import { $, counted, element, setText } from "./dom.js";
import { on } from "./events.js";
import { notify } from "./notices.js";
import { startRecording, toWav } from "./recorder.js";
import { speak } from "./speech.js";
import { lesson } from "./teach.js";

const LARGEST_FILE = 1e9;

let recording = null;

async function importFiles(files, label, split) {
  const [added, errors] = [[], []];
  for (const file of files) {
    notify(`Reading ${file.name}…`, { lasting: true });
    try {
      if (file.size > LARGEST_FILE) throw new Error(`${file.name}: larger than the limit of 1 GB`);
      added.push(...(await change("import", file, { label, name: file.name, split })).added);
    } catch (error) {
      errors.push(error.message);
    }
  }
  const summary = added.length || errors.length ? `Added ${counted(added.length, "take")}.` : "Those takes are already here.";
  notify(`${summary} ${errors.join("; ")}`, { trouble: errors.length > 0 });
}

async function keepVoice(label, wav) {
  await change("voice", await wav, { label });
  notify("Your recording will be played for this phrase.");
}

async function recordVoice(label) {
  try {
    recording = await startRecording();
    render();
    await keepVoice(label, recording.wav);
  } finally {
    recording = null;
    render();
  }
}

async function confirmLoss(action) {
  const warning = element("p", {}, "The recording that is there now will be lost.");
  return ask(`${action} the recording?`, warning, [answer(action, "yes", "harm")]);
}

function render() {
  setText($("#record-voice"), recording ? "Stop recording" : hasVoice(lesson.label) ? "Record again" : "Record my voice");
  $("#record-voice").classList.toggle("primary", Boolean(recording));
  $("#import-voice").hidden = Boolean(recording);
  $("#play-voice").hidden = $("#remove-voice").hidden = Boolean(recording) || !hasVoice(lesson.label);
}

const mayReplace = async (label) => !hasVoice(label) || confirmLoss("Replace");

function onFiles(opener, input, use) {
  opener.onclick = () => input.click();
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // Or the same file could not be chosen again.
    return use(files, lesson.label);
  };
}

onFiles($("#import"), $("#files"), (files, label) => importFiles(files, label, $("#split").checked));
onFiles($("#import-voice"), $("#voice-file"), async ([file], label) => {
  if (await mayReplace(label)) await keepVoice(label, toWav(file));
});
$("#record-voice").onclick = async () => {
  if (recording) recording.stop();
  else if (await mayReplace(lesson.label)) await recordVoice(lesson.label);
};
$("#play-voice").onclick = () => speak(lesson.label);
$("#remove-voice").onclick = async () => {
  if (await confirmLoss("Remove")) await change("voice", new Blob(), { label: lesson.label });
};

on("book lesson", render);
on("lesson", () => recording?.stop());
