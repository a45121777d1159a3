// How the modules tell each other what has happened.

const hub = new EventTarget();

export const tell = (name, detail) => hub.dispatchEvent(new CustomEvent(name, { detail }));

export function on(names, listener, signal) {
  for (const name of names.split(" ")) hub.addEventListener(name, (event) => listener(event.detail), { signal });
}
