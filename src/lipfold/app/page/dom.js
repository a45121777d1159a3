// Building the page. Strings only ever become text nodes, so no phrase is taken for markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", dir: "auto", onclick, ...properties }, text);

// Isolated, so that a right-to-left phrase does not reorder the sentence around it.
export const quoted = (phrase) => `“\u2068${phrase}\u2069”`;

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const when = (date) => new Date(date).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// Rewriting the same text would make a screen reader say it again.
export function setText(node, text, tone) {
  if (node.textContent !== text) node.textContent = text;
  if (tone !== undefined) node.dataset.tone = tone;
}

export function display(node, text, hint = false) {
  setText(node, text);
  node.className = `display ${hint ? "hint" : text.length > 32 ? "long" : ""}`;
}

const shown = new WeakMap();

// Rebuilds a list only when its items have changed, and keeps the keyboard's place in it.
export function fill(list, items, build, whenEmpty) {
  const signature = JSON.stringify(items);
  if (shown.get(list) === signature) return;
  shown.set(list, signature);
  const controls = () => [...list.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  list.replaceChildren(...items.map(build));
  if (!items.length && whenEmpty) {
    list.append(element(list.matches("ul") ? "li" : "p", { className: "note" }, whenEmpty));
  }
  if (place >= 0) controls().slice(0, place + 1).at(-1)?.focus();
}
