// Recording the person's voice. The microphone is open for nothing else.

const RATE = 24000;
const [LONGEST, LONGEST_FILE] = [20, 60]; // Seconds.

// Gives `stop`, and `wav`, a promise of the recording.
export async function startRecording() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    throw new Error("the microphone is blocked or missing. Allow it from the icon in the address bar.");
  });
  const recorder = new MediaRecorder(stream);
  const stop = () => recorder.stop();
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.onstop = () => stream.getTracks().forEach((track) => track.stop());
  recorder.start();
  setTimeout(stop, 1000 * LONGEST);
  return { stop, wav: recorded.then(toWav) };
}

// Each browser records in its own format; WAV plays in all of them. A video gives its sound.
export async function toWav(recording) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await recording.arrayBuffer()).catch(() => {
    throw new Error(recording.name ? `${recording.name} holds no sound that this browser can play.` : "nothing was recorded. Try again, a little longer.");
  });
  if (sound.duration > LONGEST_FILE) throw new Error(`a recording can be at most ${LONGEST_FILE} seconds long.`);
  const samples = Int16Array.from(sound.getChannelData(0), (value) => 32767 * Math.max(-1, Math.min(1, value)));
  const [words, halves] = [(...values) => Uint32Array.of(...values), (...values) => Uint16Array.of(...values)];
  const format = [words(16), halves(1, 1), words(RATE, 2 * RATE), halves(2, 16)];
  return new Blob(["RIFF", words(36 + samples.byteLength), "WAVEfmt ", ...format, "data", words(samples.byteLength), samples]);
}
