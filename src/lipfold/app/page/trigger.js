// A phrase started by hand. A second press ends it, and so does a long rest, so one press is enough.

import { now } from "./camera.js";
import { on, tell } from "./events.js";
import { send } from "./link.js";

const REST = 1.5; // Seconds after the lips have moved.
const PATIENCE = 8; // Seconds before they have.

export const trigger = { held: false };
let endsAt = 0;

export function begin() {
  send("begin");
  endsAt = now() + PATIENCE;
  setHeld(true);
}

export function end() {
  if (!trigger.held) return;
  send("end");
  setHeld(false);
}

function setHeld(held) {
  trigger.held = held;
  tell("trigger");
}

on("sight", ({ activity }) => {
  if (activity > 1.5) endsAt = now() + REST;
  if (now() > endsAt) end();
});
on("phrase camera link preferences", () => setHeld(false));
