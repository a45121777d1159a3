// Turns the camera on and off, and sends its frames, dropping them rather than falling behind.

import { $, sleep } from "./dom.js";
import { on, tell } from "./events.js";
import { link, send } from "./link.js";
import { preference } from "./preferences.js";

const LONGEST_SIDE = 640;
const HEADER_BYTES = 12;
const MOST_IN_FLIGHT = 3;
const STALLED_AFTER = 3; // Seconds without a frame.
const FAILURES = { NotAllowedError: "refused", SecurityError: "refused", NotFoundError: "missing" };

// `state` is off, starting, on, refused, missing or failed.
export const camera = { state: "off" };

const video = $("video");
const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
let [wanted, device, attempt] = [false, null, 0];
let [inFlight, lastTime, lastFrame] = [0, 0, 0];

export const now = () => performance.now() / 1000;

export function wantCamera(want) {
  if (wanted === want && device === preference("camera")) return;
  [wanted, device] = [want, preference("camera")];
  restartCamera();
}

export async function restartCamera() {
  const mine = ++attempt;
  stop(video.srcObject);
  video.srcObject = null;
  restartStream(); // Or half a phrase from before would be read when the frames come back.
  if (!wanted) return setState("off");
  if (camera.state === "off") setState("starting");
  try {
    const stream = await navigator.mediaDevices.getUserMedia({
      video: { width: 640, height: 480, frameRate: 30, facingMode: "user", deviceId: device || undefined },
    });
    if (mine !== attempt) return stop(stream);
    stream.getTracks()[0].onended = restartCamera;
    video.srcObject = stream;
    await video.play();
    lastFrame = now();
    setState("on");
  } catch (error) {
    if (mine !== attempt) return;
    setState(FAILURES[error.name] ?? "failed");
    await sleep(5); // It may be plugged in, or let go by another program.
    if (mine === attempt && camera.state !== "refused") restartCamera();
  }
}

const restartStream = () => send(preference("start"));
const stop = (stream) => stream?.getTracks().forEach((track) => track.stop());

function setState(state) {
  camera.state = state;
  tell("camera");
}

function sendFrame(time) {
  lastFrame = now();
  if (link.state !== "open" || inFlight >= MOST_IN_FLIGHT || time <= lastTime || !video.videoWidth) return;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(scale * side));
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  context.drawImage(video, 0, 0, width, height);
  const message = new Uint8Array(HEADER_BYTES + 4 * width * height);
  const header = new DataView(message.buffer);
  header.setFloat64(0, time, true);
  header.setUint16(8, width, true);
  header.setUint16(10, height, true);
  message.set(context.getImageData(0, 0, width, height).data, HEADER_BYTES);
  send(message);
  [inFlight, lastTime] = [inFlight + 1, time];
}

video.requestVideoFrameCallback(function next(shownAt, { captureTime }) {
  video.requestVideoFrameCallback(next);
  sendFrame((captureTime ?? shownAt) / 1000);
});

// A hidden page gets no frame callbacks and slow timers, but a worker's timer keeps time.
new Worker("ticker.js").onmessage = () => {
  if (camera.state !== "on") return;
  if (document.hidden) sendFrame(now());
  else if (now() - lastFrame > STALLED_AFTER) {
    setState("failed");
    restartCamera();
  }
};

on("sight", () => (inFlight -= 1));
on("link", () => (inFlight = 0));
on("link preferences", restartStream);
