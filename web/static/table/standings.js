// The standings and each evening's ranking. Python writes their markup, which the saved page has too.

import { api } from "../common/api.js";
import { complain, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { share } from "./share.js";
import { POLL_PATIENCE } from "./table.js";
import { betweenTaps } from "./taps.js";

export function standingsScreen() {
  let [drawn, games] = [null, null];
  const body = h("div", {
    onclick: ({ target: { dataset: { evening } } }) => evening && share(pathOf(evening), `Kunugi ${evening}`),
  });
  // The address names the games, so that the site fetches their photos from its storage.
  const pathOf = (evening) => `standings/poster?evening=${evening}&games=${games[evening]}`;

  async function follow() {
    const answer = await api("GET", "standings", null, drawn && POLL_PATIENCE).catch((error) => void (drawn || error.undelivered || complain(error)));
    if (!answer || answer.html === drawn) return;
    ({ html: drawn, pictured: games } = answer);
    betweenTaps(() => (body.innerHTML = drawn));
  }

  follow();
  return { element: h("main", { class: "home league stack" }, h("a", { class: "button plain", href: "#" }, icon("back"), "All games"), body), follow };
}
