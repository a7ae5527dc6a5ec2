// Step 2: take or pick the photos, and see which sides are still missing.

import { button, classes, fill, h, svg } from "../common/dom.js";
import { icon, iconPath } from "../common/icons.js";
import { transport } from "../common/transport.js";
import { holdsGames, openSaved } from "./game-files.js";
import { dismiss, retry } from "./outbox.js";
import { photoGrid, strayPhotos } from "./photo-tiles.js";
import { webcam } from "./webcam.js";

/** The tree from above, with a sector for each side. The last photo's side is at the bottom, as the player stands. */
export function ring(sides) {
  const at = (radius, turn) => [radius * Math.sin(turn * 2 * Math.PI), radius * Math.cos(turn * 2 * Math.PI)];
  const sectors = sides.map((seen, side) => {
    const [from, to] = [-0.46, 0.46].map((half) => (side + half) / sides.length);
    const [x, y] = at(39, side / sides.length);
    return svg("g", { class: classes("side", seen && "seen") },
      svg("path", { d: `M${at(50, from)}A50 50 0 0 0 ${at(50, to)}L${at(28, to)}A28 28 0 0 1 ${at(28, from)}Z` }),
      seen && svg("path", { class: "tick", d: iconPath("yes"), transform: `translate(${x - 7} ${y - 7}) scale(.6)` }));
  });
  const label = `${sides.filter(Boolean).length} of ${sides.length} sides photographed`;
  return svg("svg", { class: "ring", viewBox: "-52 -52 104 104", role: "img", "aria-label": label }, sectors,
    svg("path", { class: "middle", d: iconPath("trunk"), transform: "translate(-18 -19) scale(1.5)" }));
}

/** What the player must know about the reading: shown with the photos and, more briefly, with the score. */
export function readingNotes(table, isBrief) {
  const { game } = table;
  return [
    game.problem && !game.unread && !table.busy && h("p", { class: "advice error", role: "alert" }, game.problem),
    game.outdated && !table.busy && !table.paused && !table.queue.length && (game.reading || !isBrief) && h("div", { class: "advice stack" },
      game.own_tree
        ? "This tree was not read from these photos. Reading them replaces it; Undo brings it back."
        : "This tree was not read from the latest photos.",
      button({ "data-key": "read", onclick: () => table.read(true) }, "Read the photos again")),
    table.uploads.filter((upload) => upload.error).map((upload) =>
      h("div", { class: "advice error row", role: "alert" },
        h("span", { class: "grow" }, upload.error.includes(upload.name) ? upload.error : `${upload.name}: ${upload.error}`),
        upload.canRetry && button({ onclick: () => retry(upload) }, "Retry"),
        button({ class: "plain", "aria-label": "Dismiss", onclick: () => dismiss(upload) }, icon("no")))),
  ];
}

export const progress = (table) =>
  h("p", { class: "row working", role: "status" }, h("span", { class: "spinner" }), table.sending ? "Looking at the photos…" : "Reading the tree…");

export function photosScreen(table) {
  function take(files) {
    const isStill = ({ type }) => !type.startsWith("video/");
    for (const file of [...files].filter(holdsGames)) openSaved(file, table.setup);
    // Stills go first, so that the clip of a Live Photo is known for one.
    table.upload([...files].filter((file) => !holdsGames(file)).sort((a, b) => isStill(b) - isStill(a)));
  }

  // These inputs are never redrawn: a phone hands its photo to the very element that opened the camera.
  const picker = (id, attributes) => h("input", {
    id, type: "file", hidden: true, ...attributes,
    onchange: ({ target }) => (take(target.files), (target.value = "")),
  });
  const camera = picker("camera", { accept: "image/*", capture: "environment" });
  const gallery = picker("gallery", { accept: "image/*,video/*,.heic,.heif", multiple: true });
  const treeFile = picker("tree-file", { accept: ".json,application/json" });
  const onPhone = matchMedia("(pointer: coarse)").matches;
  const live = (transport.camera ?? webcam)(table, () => update());
  const [tiles, strays] = [photoGrid(table), strayPhotos(table)];
  const [coverage, notes, actions] = [h("section", { class: "panel row coverage" }), h("div", { class: "stack" }), h("div", { class: "actions wrap" })];

  const pad = h("a", { class: "button whole", href: table.link("score") }, icon("score"), "No photos? Use the score pad");

  function update() {
    const { game } = table;
    const enough = game.pieces.length > 0 && game.coverage.enough;
    fill(coverage, ring(game.coverage.sides), h("div", { class: "grow stack" },
      h("p", { role: "status" }, game.coverage.advice), table.busy && progress(table)));
    fill(notes, readingNotes(table));
    pad.hidden = game.photos.length > 0 || game.pieces.length > 0;
    tiles.update();
    strays.update();
    const shoot = (label, onclick) => button({ class: classes("grow", !enough && "primary"), "data-key": "shoot", onclick }, icon("camera"), label);
    const isLive = live.available && (transport.camera || !onPhone);
    fill(actions,
      (game.tally || game.pieces.length > 0 || game.photos.length > 0 || table.sending) &&
        h("a", { class: classes("button whole", enough && "primary"), href: table.link("score"), "data-key": "next" }, "See the score", icon("next")),
      live.on ? [shoot("Take a photo", live.shoot), button({ "data-key": "stop", onclick: live.stop }, "Stop the camera")] : [
        isLive && shoot(live.label, live.start),
        onPhone && (isLive
          ? button({ "data-key": "single", "aria-label": "Take a photo", onclick: () => camera.click() }, icon("camera"))
          : shoot("Take a photo", () => camera.click())),
        button({ class: !onPhone && "grow", "data-key": "pick", onclick: () => gallery.click() }, icon("gallery"), onPhone ? "Gallery" : "Choose photos or a video"),
      ]);
  }

  const element = h("div", {
    class: "stack",
    ondragover: (event) => event.preventDefault(),
    ondrop: (event) => (event.preventDefault(), take(event.dataTransfer.files)),
  },
  h("h1", {}, "Walk around the tree"), live.element, coverage, notes, tiles.element, strays.element,
  h("p", { class: "soft" }, table.setup.limits),
  h("div", { class: "row wrap" },
    pad,
    button({ class: "grow", onclick: () => table.enterByHand() }, "Enter it by hand"),
    button({ class: "grow", onclick: () => treeFile.click() }, "Open a tree file")),
  camera, gallery, treeFile, actions);

  return { element, update, leave: live.stop };
}
