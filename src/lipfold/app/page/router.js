// Which view is on show. It is kept in the address, so that Back and reloading work.

import { $ } from "./dom.js";
import { tell } from "./events.js";
import { adoptToken } from "./link.js";

const VIEWS = ["talk", "teach", "phrasebook"];

export const route = { view: null };

export function go(view) {
  history.pushState(null, "", `#${view}`);
  showView();
}

export function showView() {
  adoptToken();
  const view = VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
  if (view === route.view) return;
  for (const name of VIEWS) {
    $(`#${name}`).hidden = name !== view;
    $(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  $("#side").hidden = view === "phrasebook";
  document.title = `${$(`#${view} h1`).textContent} · lipfold`;
  if (route.view) $(`#${view} h1`).focus({ preventScroll: true });
  scrollTo(0, 0);
  route.view = view;
  tell("route");
}

addEventListener("hashchange", showView);
