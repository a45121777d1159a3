// Takes as tiles, to replay and delete.

import { book, change } from "./book.js";
import { ask } from "./dialog.js";
import { button, element, fill, quoted, sleep, when } from "./dom.js";
import { request } from "./link.js";
import { notify } from "./notices.js";

export function showTakes(list, takes) {
  const tiles = takes.map((take) => ({ ...take, likelier: book.suspects[take.id] }));
  fill(list, tiles, tile, "No takes yet.");
}

function tile({ id, date, active, likelier }, index) {
  const still = element("img", { alt: "" });
  request("still", { query: { take: id } }).then(({ picture }) => (still.src = picture), () => still.remove());
  return element(
    "li",
    { className: active ? "take" : "take off" },
    button(still, () => replay(id, index + 1), { className: "replay", ariaLabel: `Replay take ${index + 1}` }),
    element("p", { className: "note" }, active ? when(date) : "Switched off"),
    likelier && element("p", { className: "warn" }, `Looks more like ${quoted(likelier)}`),
    button("Delete", () => remove(id), { className: "quiet harm", ariaLabel: `Delete take ${index + 1}` }),
  );
}

// One slip must not reach the backups too: some takes can never be made again.
async function remove(id) {
  const { undo } = await change("remove", { labels: [], takes: [id], keep_backups: true });
  const erase = () => change("erase", { ticket: undo }).then(() => notify("The take is in no backup now.", { undo }));
  notify("The take was deleted.", { undo, also: ["Erase from backups too", erase] });
}

async function replay(id, number) {
  const { times, pictures } = await request("film", { query: { take: id } });
  const images = pictures.map((src) => element("img", { src }));
  await images[0].decode();
  const screen = element("canvas", { width: images[0].width, height: images[0].height, role: "img", ariaLabel: "The take, playing" });
  ask(`Take ${number}`, screen, [], "Close");
  for (let frame = 0; screen.isConnected; frame = (frame + 1) % images.length) {
    screen.getContext("2d").drawImage(images[frame], 0, 0);
    await sleep(frame + 1 < times.length ? times[frame + 1] - times[frame] : 0.6);
  }
}
