// Saying a phrase: in the person's own voice if there is a recording, else in one of this computer's.

import { hasVoice } from "./book.js";
import { $, setText } from "./dom.js";
import { tell } from "./events.js";
import { request } from "./link.js";
import { preference } from "./preferences.js";

const UNICODE_SCRIPTS = { Hans: "Han", Hant: "Han", Jpan: "Hiragana", Kore: "Hangul" };

const synthesis = globalThis.speechSynthesis;
const player = new Audio();
let [pressed, voicesDue, turn] = [false, false, 0];

// Other voices send the text to a server.
export const localVoices = () => synthesis?.getVoices().filter((voice) => voice.localService) ?? [];

export async function speak(text) {
  const mine = ++turn;
  hush();
  const recording = hasVoice(text) && (await request("voice", { query: { label: text } }).catch(() => null));
  if (mine !== turn) return;
  if (!recording) return synthesise(text);
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(recording);
  await player.play().catch(() => mine === turn && synthesise(text));
}

export function hush() {
  synthesis?.cancel();
  player.pause();
}

function synthesise(text) {
  const voice = voiceFor(text);
  if (voice) synthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }));
}

// The chosen voice, unless another is for the text's script and it is not.
function voiceFor(text) {
  const rank = (voice) =>
    8 * readsScript(voice, text) +
    4 * (voice.voiceURI === preference("voice")) +
    2 * voice.lang.startsWith(navigator.language.split("-")[0]) +
    Boolean(voice.default);
  return localVoices().sort((first, second) => rank(second) - rank(first))[0];
}

function readsScript(voice, text) {
  try {
    const { script } = new Intl.Locale(voice.lang.replaceAll("_", "-")).maximize();
    return new RegExp(`\\p{Script=${UNICODE_SCRIPTS[script] ?? script}}`, "u").test(text);
  } catch {
    return false; // Some voices name no real language.
  }
}

function render() {
  const none = voicesDue && !localVoices().length;
  const [text, press] = $("#voice-trouble").children;
  $("#voice-trouble").hidden = pressed && !none;
  press.hidden = pressed;
  setText(
    text,
    none
      ? "This browser has no voice of its own, so phrases are shown but only your recordings are heard. Add a voice in the computer's speech settings."
      : "The browser needs one press before it can speak.",
  );
}

// On release, so that the page does not shift under a finger that is still down.
for (const name of ["click", "keyup"]) {
  addEventListener(name, () => {
    pressed ||= navigator.userActivation?.hasBeenActive ?? true;
    render();
  });
}
synthesis?.addEventListener("voiceschanged", () => {
  render();
  tell("voices");
});
setTimeout(() => ((voicesDue = true), render()), 3000); // Voices load late.
render();
