// The camera's picture with the lip outline, and plain advice on what it sees.

import { camera, now, restartCamera } from "./camera.js";
import { $, setText } from "./dom.js";
import { on, tell } from "./events.js";
import { link } from "./link.js";
import { prefer, preference } from "./preferences.js";

const SETTLING = 0.6; // Seconds that advice must hold before it is shown, so that it does not flicker.

const CAMERA_STATES = {
  off: ["The camera is off.", ""],
  starting: ["Starting the camera. Allow it if the browser asks.", ""],
  refused: ["The camera is blocked. Allow it from the icon in the address bar, then try again.", "warn"],
  missing: ["No camera was found. Plug one in.", "warn"],
  failed: ["The camera gives no picture. Another program may be using it.", "warn"],
};
const SIGHTS = {
  looking: ["Looking for a face…", ""],
  good: ["Lips in view", "good"],
  dark: ["Too dark. Turn on a light.", "warn"],
  "no-face": ["No face in view. Point the camera at the whole face.", "warn"],
  edge: ["The mouth is at the edge. Tilt the camera toward it.", "warn"],
  far: ["Too far away. Bring the camera closer.", "warn"],
  turned: ["Turned away. Put the camera in front of the face.", "warn"],
};

export const view = { sight: "looking", seesLips: false };
let [candidate, candidateSince] = [null, 0];

const [video, canvas] = [$("video"), $(".picture canvas")];

function draw(lips, speaking) {
  [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
  if (!lips) return;
  const pen = Object.assign(canvas.getContext("2d"), {
    lineWidth: canvas.width / (speaking ? 150 : 240),
    lineJoin: "round",
    strokeStyle: speaking ? "#7ff0dc" : "#ffffffd0",
  });
  for (const contour of [lips.slice(0, 20), lips.slice(20)]) {
    pen.beginPath();
    for (const [x, y] of contour) pen.lineTo(x * canvas.width, y * canvas.height);
    pen.closePath();
    pen.stroke();
  }
}

function render() {
  const seeing = link.state === "open" ? SIGHTS[view.sight] : ["Not connected.", ""];
  const [text, tone] = CAMERA_STATES[camera.state] ?? seeing;
  setText($("#sight"), text, tone);
  $(".viewfinder").classList.toggle("off", camera.state !== "on");
  $("#retry-camera").hidden = !(camera.state in CAMERA_STATES && tone === "warn");
  $("#light-face").hidden = view.sight !== "dark" || preference("look") === "lamp";
  tell("view");
}

on("sight", ({ lips, hindrance, speaking }) => {
  if (camera.state !== "on") return;
  draw(lips, speaking);
  const sight = `${hindrance ?? "good"} ${Boolean(lips)}`;
  if (sight !== candidate) [candidate, candidateSince] = [sight, now()];
  if (now() - candidateSince < SETTLING) return;
  Object.assign(view, { sight: hindrance ?? "good", seesLips: Boolean(lips) });
  render();
});

on("camera link", () => {
  Object.assign(view, { sight: "looking", seesLips: false });
  candidate = null;
  draw(null);
  render();
});

$("#retry-camera").onclick = restartCamera;
$("#light-face").onclick = () => prefer("look", "lamp");
