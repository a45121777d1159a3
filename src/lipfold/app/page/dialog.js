// Asking a question in a modal dialog.

import { element } from "./dom.js";

export const answer = (text, value, className = "") => element("button", { value, className, dir: "auto" }, text);

// Resolves with the value of the answer pressed, or "" when the dialog is dismissed.
export function ask(title, content, answers = [], dismissal = "Cancel") {
  const dismiss = element("button", { type: "button", className: "quiet", onclick: () => dialog.close() }, dismissal);
  const dialog = element(
    "dialog",
    { ariaLabel: title },
    element(
      "form",
      { method: "dialog" },
      element("h2", { className: "title" }, title),
      content,
      element("div", { className: "row end" }, dismiss, ...answers),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}
