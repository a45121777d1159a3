// Short messages at the foot of the page.

import { change } from "./book.js";
import { $, button, element } from "./dom.js";

const SHOWN_FOR = 20; // Seconds. Someone who cannot press anything must not be left with a covered page.

export function notify(text, { undo, trouble = false, lasting = Boolean(undo) || trouble } = {}) {
  const undoIt = () => change("undo", { ticket: undo }).then(() => notify("Undone."));
  const notice = element(
    "div",
    { className: trouble ? "notice trouble" : "notice" },
    element("p", {}, text),
    undo && button("Undo", undoIt, { className: "primary" }),
    button("Close", () => notice.remove(), { className: "quiet" }),
  );
  $("#notice-area").replaceChildren(notice);
  if (!lasting) setTimeout(() => notice.matches(":hover, :focus-within") || notice.remove(), 1000 * SHOWN_FOR);
}

// Any action that fails ends here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const cause = event.reason?.message ?? String(event.reason);
  notify(`That did not work: ${cause}`, { trouble: true });
});
