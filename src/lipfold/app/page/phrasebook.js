// Phrasebook: each phrase's strength, renaming and removing, days, and backups.

import { book, change, lookalikesOf, strengthOf, takesOf } from "./book.js";
import { checkUp } from "./checkup.js";
import { answer, ask } from "./dialog.js";
import { $, button, counted, element, fill, quoted, setText, when } from "./dom.js";
import { on } from "./events.js";
import { request } from "./link.js";
import { notify } from "./notices.js";
import { go } from "./router.js";
import { showTakes } from "./takes.js";
import { openLesson } from "./teach.js";

const STRONG = 0.8;

function phraseRow({ label, has_voice, takes, strength, weak, alike, odd }) {
  const verdict = strength === null ? "Button only" : weak ? "Needs takes" : strength >= STRONG ? "Strong" : "Fair";
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--fill", `${100 * (strength ?? 0)}%`);
  const action = (text, act, kind = "") => button(text, () => act(label), { className: `quiet ${kind}`, ariaLabel: `${text} ${label}` });
  return element(
    "li",
    {},
    element(
      "div",
      { className: "about" },
      element("p", { className: "name" }, element("bdi", {}, label)),
      element("p", { className: "note" }, counted(takes, "take"), has_voice && ", your own voice"),
      alike.length && element("p", { className: "warn" }, `Looks like ${alike.map(quoted).join(" and ")}`),
      odd && element("p", { className: "warn" }, `${counted(odd, "take")} may show another phrase. Press Teach to see.`),
    ),
    element("p", { className: weak ? "strength warn" : "strength" }, bar, verdict),
    !book.read_only && element("div", {}, action("Teach", teach), action("Rename", rename), action("Remove", remove, "harm")),
  );
}

function teach(label) {
  go("teach");
  openLesson(label);
}

async function rename(label) {
  const input = element("input", { value: label, dir: "auto", required: true, maxLength: 300, ariaLabel: "New text" });
  const chosen = await ask("Rename", element("div", { className: "entry" }, input), [answer("Rename", "yes", "primary")]);
  if (chosen) await change("rename", { old: label, new: input.value });
}

async function remove(label) {
  const text = `Its ${counted(takesOf(label).length, "take")} will be erased from the phrasebook. Older backups still hold it, unless you erase it there too.`;
  const answers = [answer("Erase everywhere", "everywhere", "harm"), answer("Remove", "book", "primary")];
  const chosen = await ask(`Remove ${quoted(label)}?`, element("p", {}, text), answers);
  if (!chosen) return;
  const { undo } = await change("remove", { labels: [label], takes: [], keep_backups: chosen === "book" });
  notify(`${quoted(label)} was removed.`, { undo });
}

function dayRow([day, takes]) {
  const box = element("input", { type: "checkbox", checked: takes.some((take) => take.active) });
  box.onchange = () =>
    change("switch", { takes: takes.map((take) => take.id), active: box.checked }).catch((error) => {
      box.checked = !box.checked;
      throw error;
    });
  return element("li", {}, element("label", { className: "check" }, box, day), element("span", { className: "note" }, counted(takes.length, "take")));
}

function backupRow({ name, date, n_phrases, n_takes }) {
  const holds = `${counted(n_phrases, "phrase")}, ${counted(n_takes, "take")}`;
  async function restore() {
    const text = `The phrasebook will go back to how it was on ${when(date)}: ${holds}. It is backed up first, so you can return.`;
    if (!(await ask("Restore this backup?", element("p", {}, text), [answer("Restore", "yes", "primary")]))) return;
    await change("restore", { name });
    notify("The backup was restored.");
  }
  return element(
    "li",
    {},
    element("div", {}, element("p", {}, when(date)), element("p", { className: "note" }, holds)),
    button("Restore", restore, { className: "quiet", ariaLabel: `Restore the backup of ${when(date)}` }),
  );
}

async function render() {
  if ($("#phrasebook").hidden) return;
  const rows = book.phrases.map((phrase) => ({
    ...phrase,
    takes: takesOf(phrase.label).length,
    strength: book.readable.includes(phrase.label) ? strengthOf(phrase.label) : null,
    weak: book.weak.includes(phrase.label),
    alike: lookalikesOf(phrase.label),
    odd: takesOf(phrase.label).filter(({ id }) => id in book.suspects).length,
  }));
  const days = Map.groupBy(book.takes, ({ date }) => new Date(date).toLocaleDateString([], { dateStyle: "full" }));
  setText($("#summary"), `${counted(rows.length, "phrase")}, ${counted(book.takes.length, "take")}${book.fitting ? ". Learning…" : ""}`);
  setText($("#book-path"), book.path);
  $("#check-up").disabled = book.read_only || !book.readable.length;
  $("#ignored-group").hidden = !takesOf(null).length;
  showTakes($("#ignored"), takesOf(null));
  fill($("#phrases"), rows, phraseRow, "No phrases yet. Add them in Teach.");
  fill($("#days"), [...days].reverse(), dayRow, "No takes yet.");
  const backups = await request("backups").catch(() => null);
  if (backups) fill($("#backups"), backups, backupRow, "The first is made a minute after you finish teaching.");
}

$("#check-up").onclick = () => {
  go("teach");
  return checkUp();
};

on("book route", render);
