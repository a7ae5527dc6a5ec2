// The list of games, straight from the browser's storage, so that it shows before Python has started.
// `web/site/engine.py` keeps a summary beside each game.

import { oneAtATime } from "../common/api.js";
import { site } from "./site.js";
import { GAME_FILE, transact } from "./storage.js";

const SUMMARY_FILE = "summary.json";

const refreshed = new Set();
const inTurn = oneAtATime(); // so that the player's own requests get in between

/** `refresh(id)` has Python write the summary of a game that another release stored. */
export async function storedGames(refresh) {
  const keys = (await transact("readonly", (store) => store.getAllKeys())).result;
  const named = (wanted) => keys.filter(([, name]) => name === wanted);
  const requests = new Map(await transact("readonly", (store) => named(SUMMARY_FILE).map((key) => [key[0], store.get(key)])));
  const games = named(GAME_FILE).map(([id]) => {
    const content = requests.get(id)?.result;
    const { release, summary } = content ? JSON.parse(new TextDecoder().decode(content)) : {};
    if (release !== site.release && !refreshed.has(id)) refreshed.add(id) && inTurn(() => refresh(id));
    return summary ?? { id, name: "Stored game", step: "score", problem: "Opening…" };
  });
  return games.sort((a, b) => (b.created ?? "").localeCompare(a.created ?? "") || b.name.localeCompare(a.name));
}
