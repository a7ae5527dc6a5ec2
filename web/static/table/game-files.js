// Games as files: one game, or all of them in a zip. It also remembers which are saved, for a browser that may delete them.

import { api, fileAt } from "../common/api.js";
import { complain, notify, plural } from "../common/dom.js";
import { saveFile } from "../common/saving.js";
import { checksum, membersOf, zipOf } from "../common/zip.js";
import { answered, newId, queue } from "./outbox.js";

const SAVED = "kunugi-saved ";
const MEMBER = /^[^.].*?(?:-([0-9a-f]{12}))?\.kunugi$/i; // the name ends on the game's id

export const holdsGames = ({ name }) => /\.(kunugi|zip)$/i.test(name);

/** Whether a file has the game as it stands. */
export function isSaved({ id, revision }) {
  try {
    return localStorage[SAVED + id] === String(revision);
  } catch {
    return false;
  }
}

function noteSaved({ id, revision }) {
  try {
    localStorage[SAVED + id] = revision;
  } catch {
    // The player is asked to save it again.
  }
}

const notSaved = (error) => complain(new Error(`The file was not saved. ${error.message}`));

/** `part` is "file" for the whole game, "sheet" or "tree". */
export async function saveGame(table, part) {
  await table.sent(); // a name that was just typed belongs in the file
  try {
    const revision = await api("GET", `${table.path}/revision`);
    if ((await saveFile(await fileAt(`${table.path}/${part}`))) && part === "file") noteSaved({ id: table.game.id, revision });
  } catch (error) {
    notSaved(error);
  }
  table.accept();
}

async function zipOfGames(games) {
  const [files, saved, faults] = [[], [], []];
  for (const game of games) {
    notify(`Packing game ${files.length + 1} of ${games.length}…`);
    try {
      const file = await fileAt(`games/${game.id}/file`);
      files.push(new File([file], file.name.replace(/\.kunugi$/, `-${game.id}$&`)));
      saved.push(game);
    } catch (error) {
      if (error.undelivered) throw error;
      faults.push(`“${game.name}” is left out. ${error.message}`);
    }
  }
  if (!files.length) throw new Error(faults.join("\n"));
  notify(faults.join("\n"), { error: true });
  const day = new Date().toLocaleDateString("sv"); // year, month, day
  return [new File([await zipOf(files)], `Kunugi-games-${day}.zip`, { type: "application/zip" }), saved];
}

export async function saveAllGames() {
  try {
    await answered(queue);
    const [zip, saved] = await zipOfGames((await api("GET", "games")).filter(({ empty }) => !empty));
    if (await saveFile(zip)) saved.forEach(noteSaved);
  } catch (error) {
    notSaved(error);
  }
}

function checkSize({ name, size }, { max_saved_bytes: most }) {
  if (size > most) throw new Error(`${name} is larger than ${most / 1e6} MB, the limit for a saved game.`);
}

async function store(id, name, content) {
  const game = await api("PUT", `games/${id}?${new URLSearchParams({ name: name.slice(-255) })}`, content);
  noteSaved(game);
  return game;
}

/** A game that is here already is passed over. Where the two differ, both are kept. Resolves to what it did. */
async function openMember(member, here) {
  const own = member.name.match(MEMBER)[1]?.toLowerCase();
  const ofContent = member.sum.toString(16).padStart(8, "0") + (member.size & 0xffff).toString(16).padStart(4, "0");
  if (here.has(ofContent)) return "known";
  if (here.has(own) && (await fileAt(`games/${own}/file`).then(checksum, () => null)) === member.sum) return "known";
  const content = await member.content().catch(() => Promise.reject(new Error("It is damaged.")));
  const isOther = here.has(own);
  here.add((await store(own && !isOther ? own : ofContent, member.name, content)).id);
  return isOther ? "other" : "new";
}

async function openZip(zip, setup) {
  const all = await membersOf(zip).catch(() => Promise.reject(new Error(`${zip.name} is no zip, or it is cut short. Copy it again.`)));
  const members = all.map((member) => ({ ...member, name: member.name.split("/").at(-1) })).filter(({ name }) => MEMBER.test(name));
  if (!members.length) throw new Error(`${zip.name} holds no saved game.`);
  const here = new Set((await api("GET", "games")).map(({ id }) => id));
  const [counts, faults] = [{ new: 0, other: 0, known: 0 }, []];
  for (const [index, member] of members.entries()) {
    notify(`Opening game ${index + 1} of ${members.length}…`);
    try {
      checkSize(member, setup);
      counts[await openMember(member, here)] += 1;
    } catch (error) {
      faults.push(`${member.name} was not opened. ${error.message}`);
    }
  }
  const outcome = [
    `Opened ${plural(counts.new + counts.other, "game")}.`,
    counts.known && `Here already: ${counts.known}.`,
    counts.other && `Changed since, and now here in both versions: ${counts.other}.`,
  ];
  notify([outcome.filter(Boolean).join(" "), ...faults.slice(0, 3), faults.length > 3 && `Not opened either: ${faults.length - 3} more.`].filter(Boolean).join("\n"), { error: faults.length > 0 });
  location.hash = "";
}

/** Opens a saved game, or a zip of them. */
export async function openSaved(file, setup) {
  try {
    if (/\.zip$/i.test(file.name) || (await file.slice(0, 2).text()) === "PK") return await openZip(file, setup);
    checkSize(file, setup);
    notify(`Opening ${file.name}…`);
    const game = await store(newId(), file.name, file);
    notify(`Opened “${game.name}”.`);
    location.hash = `#${game.id}/score`;
  } catch (error) {
    complain(error);
  }
}
