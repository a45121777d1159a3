// Starts the page, and looks after what belongs to no one view.

import { book } from "./book.js";
import { wantCamera } from "./camera.js";
import { $, setText } from "./dom.js";
import { on } from "./events.js";
import { connect, link } from "./link.js";
import { listener } from "./listener.js";
import { route, showView } from "./router.js";
import "./extras.js";
import "./phrasebook.js";
import "./settings.js";
import "./talk.js";

const LINK_TROUBLES = {
  gone: "lipfold has stopped, so lips cannot be read. Start it again and this page will reconnect. The phrase buttons and typing still work.",
  locked: "This page is locked. Run “lipfold app” and use the page or the link that it gives you.",
  elsewhere: "lipfold is now open in another tab or window.",
};

const [linkText, takeOver] = $("#link-trouble").children;

on("link", () => {
  $("#link-trouble").hidden = !(link.state in LINK_TROUBLES);
  setText(linkText, LINK_TROUBLES[link.state] ?? "");
  takeOver.hidden = link.state !== "elsewhere";
});
takeOver.onclick = () => {
  takeOver.hidden = true;
  connect();
};

on("book", () => {
  $("#book-trouble").hidden = !book.problems.length;
  setText($("#book-trouble"), book.problems.join(" "));
  $('nav [href="#teach"]').hidden = book.read_only;
});

on("link route paused preferences", () => {
  const needed = route.view === "teach" || (route.view === "talk" && !listener.paused);
  wantCamera(needed && link.state === "open");
});

// The browser lets go of the lock whenever the page is hidden, and may refuse it on a low battery.
const keepAwake = () => document.hidden || navigator.wakeLock?.request("screen").catch(() => {});
document.addEventListener("visibilitychange", keepAwake);
addEventListener("click", keepAwake, { once: true }); // Safari grants it only after a press.

showView();
keepAwake();
connect();
