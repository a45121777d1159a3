// Short messages at the foot of the page. Each replaces the last, unless that can undo a removal.

import { change } from "./book.js";
import { $, button, element } from "./dom.js";
import { on } from "./events.js";

const SHOWN_FOR = 20; // Seconds. Someone who cannot press anything must not be left with a covered page.
const MOST_SHOWN = 4;

// `undo` is the server's ticket. `also` is a second action, as [text, function].
export function notify(text, { undo, also, trouble = false, lasting = Boolean(undo) || trouble } = {}) {
  const action = (label, act, className) =>
    button(label, async () => {
      await act();
      notice.remove();
    }, { className });
  const notice = element(
    "div",
    { className: trouble ? "notice trouble" : "notice" },
    element("p", {}, text),
    undo && action("Undo", () => change("undo", { ticket: undo }).then(() => notify("Undone.")), "primary"),
    also && action(...also, "quiet"),
    action("Close", () => {}, "quiet"),
  );
  notice.classList.toggle("kept", Boolean(undo) && lasting);
  const area = $("#notice-area");
  for (const passing of area.querySelectorAll(".notice:not(.kept)")) passing.remove();
  area.append(notice);
  if (area.children.length > MOST_SHOWN) area.firstElementChild.remove();
  if (!lasting) setTimeout(() => notice.matches(":hover, :focus-within") || notice.remove(), 1000 * SHOWN_FOR);
}

on("route", () => $("#notice-area").replaceChildren());

// Any action that fails ends here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const cause = event.reason?.message ?? String(event.reason);
  notify(`That did not work: ${cause}`, { trouble: true });
});
