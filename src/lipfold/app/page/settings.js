// The settings dialog. Strictness and the wake phrase are the book's; the rest are this browser's.

import { book, change } from "./book.js";
import { $, fill } from "./dom.js";
import { on } from "./events.js";
import { prefer, preference } from "./preferences.js";
import { localVoices } from "./speech.js";

const choices = document.querySelectorAll("[data-preference]");

const offer = (select, none, options) => fill(select, [[none, ""], ...options], ([text, value]) => new Option(text, value));

async function render() {
  document.documentElement.dataset.look = preference("look");
  if (!$("#settings").open) return;
  const devices = await navigator.mediaDevices.enumerateDevices();
  const cameras = devices.filter(({ kind, deviceId }) => kind === "videoinput" && deviceId);
  offer($("#cameras"), "Automatic", cameras.map(({ label, deviceId }) => [label, deviceId]));
  offer($("#voice"), "Automatic", localVoices().map(({ name, lang, voiceURI }) => [`${name} (${lang})`, voiceURI]));
  offer($("#wake"), "None: always listen", book.readable.map((label) => [label, label]));
  for (const select of choices) select.value = preference(select.dataset.preference);
  $("#wake").value = book.settings.wake ?? "";
  if (document.activeElement !== $("#strictness")) $("#strictness").value = book.settings.strictness;
  $("#wake").disabled = $("#strictness").disabled = book.read_only;
}

for (const select of choices) select.onchange = () => prefer(select.dataset.preference, select.value);
$("#strictness").onchange = ({ target }) => change("strictness", { value: target.valueAsNumber });
$("#wake").onchange = ({ target }) => change("wake", { label: target.value || null });
$("#open-settings").onclick = () => {
  $("#settings").showModal();
  render();
};

on("book voices preferences", render);
render();
