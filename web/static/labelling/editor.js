// What the user is doing to the open photo, and every action that a button or a key can start.

import { notify, spoken } from "../common/dom.js";
import { drawn, gapTo, moved, pointMoved, resized } from "./shapes.js";
import { stage } from "./stage.js";

export class Editor {
  draft = null; // null while the open photo cannot be labelled
  selected = null; // a label's id
  part = null; // the point that the arrow keys move, or null for the whole label
  tool = null; // a label about to be drawn, or { supports: true } while supports are picked
  bare = false; // whether the other labels are hidden

  constructor(rules, onchange) {
    Object.assign(this, { rules, onchange, stage: stage(this) });
  }

  get label() {
    return this.draft?.label(this.selected);
  }

  set(part) {
    Object.assign(this, part);
    this.onchange();
  }

  select = (id) => this.set({ selected: id ?? null, part: null, tool: null });

  canHold = (label, support) => support.id !== label.id && Boolean(this.rules[label.kind]?.on.includes(support.kind));

  mostSupports = (kind) => Math.max(...(this.rules[kind]?.counts ?? [0]));

  /** The pieces that can hold the chosen one: this photo's, the nearest first, and then the other photos'. */
  holders() {
    const { label, draft } = this;
    const here = draft.state.labels.toSorted((a, b) => gapTo(label, a) - gapTo(label, b));
    return [...here, ...[...draft.elsewhere.values()].filter(({ id }) => !draft.label(id))].filter((other) => this.canHold(label, other));
  }

  /** The labels that a click can mean just now. */
  choosable = () => (this.tool?.supports ? this.holders().filter(({ id }) => this.draft.label(id)) : this.draft.state.labels);

  choose(id) {
    if (!this.tool?.supports) return this.select(id);
    if (!id) return;
    const { on, kind } = this.label;
    const most = this.mostSupports(kind);
    const next = on.includes(id) ? on.filter((other) => other !== id) : [...on, id].slice(-most);
    if (most === 1) this.tool = null;
    this.draft.put({ ...this.label, on: next });
  }

  pickSupports() {
    if (this.rules[this.label?.kind]) this.set({ tool: this.tool?.supports ? null : { supports: true }, bare: false });
  }

  /** Arms the pointer to draw a piece: a new one, or one that other photos of the tree have. */
  startAdding(kind, id = this.draft.spareId(kind)) {
    if (this.draft.label(id)) return notify("This photo has its trunk already.");
    const on = this.draft.elsewhere.get(id)?.on ?? [];
    this.set({ selected: null, tool: this.tool?.id === id ? null : { id, kind, on, confidence: 1, source: "user" } });
  }

  add(label) {
    this.draft.put(label);
    this.select(label.id);
  }

  /** For the keyboard: the armed piece goes in the middle of the view. */
  addInMiddle() {
    const [[x, y], [across, down]] = [this.stage.middle(), this.stage.pixel()];
    this.add({ ...this.tool, ...drawn(this.tool.kind, [x, y - 0.03], [x, y + 0.03], down / across) });
  }

  changeKind(kind) {
    const { label, draft } = this;
    if (!label || label.kind === kind) return;
    // A piece keeps its id, which ties it to the other photos. Only the trunk's is fixed.
    const id = [kind, label.kind].includes("trunk") ? draft.spareId(kind) : label.id;
    if (id !== label.id && draft.label(id)) return (notify("This photo has its trunk already."), this.onchange());
    const kindOf = (support) => (draft.label(support) ?? draft.elsewhere.get(support))?.kind;
    const on = label.on.filter((support) => this.canHold({ id, kind }, { id: support, kind: kindOf(support) }));
    this.selected = id;
    draft.put({ ...label, id, kind, on: on.slice(0, this.mostSupports(kind)) }, label.id);
  }

  /** Says that the chosen label is the piece that other photos know as `id`. */
  identify(id) {
    const { label } = this;
    this.selected = id;
    const { on } = this.draft.elsewhere.get(id) ?? label;
    this.draft.put({ ...label, id, on: on.length ? on : label.on }, label.id);
  }

  remove() {
    if (this.label) this.draft.remove(this.selected);
  }

  nudge(direction, resize) {
    const { label, part } = this;
    if (!label) return;
    const shift = this.stage.pixel().map((step, axis) => 2 * step * direction[axis]);
    if (resize) this.draft.put(resized(label, [2, 3], shift));
    else this.draft.put(label.points[part] ? pointMoved(label, part, shift) : moved(label, shift));
  }

  nextPart = () => this.set({ part: this.part === 2 ? null : (this.part ?? -1) + 1 });

  /** Steps through the labels, and brings each close. */
  step(by) {
    const { labels } = this.draft.state;
    if (!labels.length) return;
    const at = labels.findIndex(({ id }) => id === this.selected);
    this.select(labels.at((at < 0 ? Math.min(by, 0) : at + by) % labels.length).id);
    this.stage.fit([this.label, ...labels.filter(({ id }) => id !== "trunk" && this.label.on.includes(id))]);
  }

  /** Resolves to whether the photo is now confirmed. */
  async confirm() {
    const { draft, draft: { number } } = this;
    await draft.settled();
    if (draft !== this.draft || number !== draft.number) return false;
    const [fault] = draft.faults[number];
    if (fault) {
      this.select(fault[0]);
      notify(`This photo cannot be confirmed yet: ${spoken(fault[1])}.`, { error: true });
    } else if (!draft.state.confirmed) draft.change({ confirmed: true });
    return !fault;
  }
}
