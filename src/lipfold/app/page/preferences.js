// Choices that belong to this browser, not to the book.

import { tell } from "./events.js";

const DEFAULTS = { start: "hands-free", voice: "", camera: "", look: "auto" };

export const preference = (name) => localStorage.getItem(name) ?? DEFAULTS[name];

export function prefer(name, value) {
  localStorage.setItem(name, value);
  tell("preferences");
}
