import { range } from "../../../formats/values";
import { norm } from "../../vectors";
import type { Architecture } from "../families/architecture";
import { PAGE_TOKENS } from "../graph/attention";
import { stageCount } from "../stages";
import { ControlLoop } from "./control-loop";
import { lookUp } from "./draft";
import type { PageTable } from "./pages";
import type { Edit, Job, Range, Result } from "./protocol";
import { Recorder } from "./recorder";
import { type Shortcut, shortcutOf } from "./shortcut";
import type { RecurrentState, Snapshots } from "./snapshots";

/** The stream may grow by this factor, and its square still fit in f32. */
const TAME_GROWTH = 1e9;

const pageStart = (position: number): number => position - (position % PAGE_TOKENS);

/** A job in progress: its tokens, its pages of the cache and what has been read from it. */
export class Sequence {
  readonly ids: number[];
  readonly recorders: Recorder[];
  readonly logProbs: number[] = [];
  readonly entropies: number[] = [];
  /** Spans that the tokens from each one's `to` on cannot attend to. */
  readonly hidden: Range[];
  /** How many stages each token passes through. */
  readonly depth: number;
  /**
   * Whether its edits are too mild to make anything overflow. Only then may it share a tile, where a masked
   * NaN would still reach its neighbours.
   */
  readonly isTame: boolean;
  logits?: Recorder;
  pages: number[] = [];
  /** How many tokens have their keys and values in `pages`. */
  cached = 0;
  /** What recurrent blocks remember of those tokens. */
  state: RecurrentState = new Map();
  /** How many positions were ever computed. Nothing is read twice from a sequence that had to start over. */
  seen = 0;
  lastStep = 0;
  /** Whether it is rotated by the model's `long` frequencies. */
  isLong: boolean;
  outcome?: "complete" | "ended" | Error;
  private readonly longAfter: number;
  private readonly shortcut?: Shortcut;
  private readonly loops: ControlLoop[];
  /** The names of the full pages' contents. */
  private names: number[] = [];
  /** Where its tokens last parted from those of the shared pages. */
  private fork = 0;
  /** The name of its reply's latest snapshot, which the next one replaces. */
  private replySnapshot?: number;

  constructor(
    readonly id: number,
    readonly job: Job,
    model: Architecture,
  ) {
    this.ids = [...job.ids];
    this.longAfter = model.rotary?.long?.after ?? Infinity;
    this.isLong = this.ids.length > this.longAfter;
    this.hidden = job.hidden ?? [];
    this.shortcut = shortcutOf(job);
    this.loops = (job.controls ?? []).map((control) => new ControlLoop(control));
    const reach = ({ vector, control }: Edit) =>
      norm(vector) * (control === undefined ? 1 : Math.max(...job.controls![control].limits.map(Math.abs)));
    const relative = job.edits.filter(({ kind }) => kind === "add-relative");
    const added = job.edits.reduce((sum, edit) => sum + reach(edit), 1);
    this.isTame = relative.reduce((growth, edit) => growth * (1 + reach(edit)), added) < TAME_GROWTH;
    this.recorders = job.reads.map((read) => new Recorder(read.keep));
    this.depth = job.head ? stageCount(model) : Math.max(...job.reads.map((read) => read.site.cut));
    if (job.head?.kind === "logits") this.logits = new Recorder(job.head.mean ? "mean" : "rows");
  }

  get pending(): number {
    return this.ids.length - this.cached;
  }

  /** How many stages its next tokens leave out. */
  get skipped(): number {
    return this.shortcut && this.cached >= this.shortcut.from ? this.shortcut.cut : 0;
  }

  /** Whether its last step can skip the cache: it reads from its first page on, as its like will too. */
  get isPassing(): boolean {
    return !this.job.head && this.job.reads.some((read) => read.from < PAGE_TOKENS);
  }

  /** Guesses at most `most` tokens past the last. What is read or steered token by token cannot be taken back. */
  draft(most: number): number[] {
    const { head, reads, controls } = this.job;
    if (head?.kind !== "generate" || reads.length || controls?.length) return [];
    const end = Math.min(head.from + head.maxTokens, this.isLong ? Infinity : this.longAfter);
    return lookUp(this.ids, Math.min(most, end - this.ids.length));
  }

  /** What an edit is multiplied by at a position that it covers. */
  levelOf({ control }: Edit, position: number): number {
    return control === undefined ? 1 : this.loops[control].levels[position - this.job.head!.from];
  }

  /** How many more pages it takes to cache `count` more tokens. */
  pagesNeeded(count: number): number {
    return Math.ceil((this.cached + count) / PAGE_TOKENS) - this.pages.length;
  }

  /** The key of the next page, if the sequence could take it ready-made instead of computing it. */
  wantedKey(): string | undefined {
    const atPageStart = this.cached === this.pages.length * PAGE_TOKENS;
    return atPageStart && this.cached + PAGE_TOKENS <= this.reusable
      ? this.keyOf(this.pages.length)
      : undefined;
  }

  /** Takes over as many of its next pages as others have already computed. */
  reusePrefix(table: PageTable): void {
    let usable = this.pages.length;
    for (let key = this.wantedKey(); key; key = this.wantedKey()) {
      const found = table.find(key);
      if (!found) break;
      this.pages.push(found.page);
      this.names.push(found.name);
      this.cached += PAGE_TOKENS;
      const state = table.snapshots?.find(found.name);
      if (state) this.state = new Map(state);
      if (state || !table.snapshots) usable = this.pages.length;
    }
    if (usable === this.pages.length) return;
    this.fork = this.cached;
    table.release(this.pages.splice(usable));
    this.names.length = usable;
    this.cached = usable * PAGE_TOKENS;
  }

  /**
   * Shortens a chunk so that it ends where others are likely to want a snapshot: at a fork, at the prompt's
   * last full page, or at least at the end of some page.
   */
  untilSnapshot(count: number): number {
    const end = this.cached + count;
    const stops = [this.fork, pageStart(this.reusable), count < this.pending ? pageStart(end) : end];
    return Math.min(end, ...stops.filter((stop) => stop > this.cached)) - this.cached;
  }

  /** Notes that `count` more tokens were computed, and shares the pages that they filled. */
  advance(count: number, table: PageTable): void {
    this.cached += count;
    this.seen = Math.max(this.seen, this.cached);
    this.setLevels();
    if (this.isPassing && !this.pending) return;
    for (let index = this.names.length; (index + 1) * PAGE_TOKENS <= this.cached; index++) {
      this.names.push(table.share(this.keyOf(index), this.pages[index]));
    }
    if (table.snapshots && this.cached % PAGE_TOKENS === 0) this.snapshot(table.snapshots);
    if (!this.isLong && this.ids.length > this.longAfter) {
      // Every cached key was rotated by the other frequencies.
      this.release(table);
      this.isLong = true;
    }
  }

  /** Gives up its pages. It can start over later, from whatever is still shared. */
  release(table: PageTable): void {
    table.release(this.pages);
    this.pages = [];
    this.names = [];
    this.cached = 0;
    this.state = new Map();
  }

  result(): Result {
    const { logProbs, entropies } = this;
    const reads = this.recorders.map((recorder) => recorder.values());
    const levels = this.loops.map((loop) => loop.levels);
    const ended = this.outcome === "ended";
    return { reads, logits: this.logits?.values(), logProbs, entropies, levels, ended };
  }

  /** How many of its tokens it could take ready-made, since nothing is still to be read from them. */
  private get reusable(): number {
    const { reads, head } = this.job;
    const firstRead = Math.min(head?.from ?? Infinity, ...reads.map((read) => read.from));
    return Math.min(Math.max(firstRead, this.seen), this.ids.length - 1);
  }

  /** A newly drawn token gets its levels from what was read at the position that predicted it. */
  private setLevels(): void {
    const latest = this.ids.length - this.job.ids.length - 1;
    for (const loop of this.loops) {
      if (loop.levels.length !== latest + 1) continue;
      const { read, bias } = loop.control;
      loop.observe(bias + (read === "entropy" ? this.entropies[latest] : this.recorders[read].at(latest)));
    }
  }

  private snapshot(snapshots: Snapshots): void {
    const name = this.names.at(-1)!;
    if (this.replySnapshot !== undefined) snapshots.drop(this.replySnapshot);
    this.replySnapshot = this.cached > this.job.ids.length ? name : undefined;
    snapshots.add(name, this.state);
  }

  /** A page's content follows from the page before it, its tokens, their edits and what was hidden from them. */
  private keyOf(index: number): string {
    const start = index * PAGE_TOKENS;
    const end = start + PAGE_TOKENS;
    const edits = this.job.edits
      .filter(({ from, to }) => from < end && to > start)
      .map((edit) => {
        const [from, to] = [Math.max(edit.from, start), Math.min(edit.to, end)];
        const levels = edit.control === undefined ? [] : range(from, to).map((at) => this.levelOf(edit, at));
        return [`${edit.key}@${from}-${to}`, ...levels].join("*");
      });
    const hidden = this.hidden.filter(({ to }) => to < end).map(({ from, to }) => `${from}-${to}`);
    const before = index ? this.names[index - 1] : `depth ${this.depth}, long ${this.isLong}`;
    // Such a page lacks the first blocks' keys and values.
    const skipped =
      this.shortcut && this.shortcut.from < end ? `${this.shortcut.cut}@${this.shortcut.from}` : "";
    return `${before}|${this.ids.slice(start, end)}|${edits}|${hidden}|${skipped}`;
  }
}

/** Some consecutive tokens of a sequence within a step. */
export interface Chunk {
  sequence: Sequence;
  /** The position of the first token. */
  from: number;
  count: number;
  /** The first token's place among all the tokens of the step. */
  offset: number;
  /** Its last tokens, if they are only guesses at what the sequence will draw. */
  draft?: number[];
}

/** How many of a chunk's tokens have proved to be the sequence's own. */
export function confirmed({ sequence, from, count, draft = [] }: Chunk): number {
  const first = count - draft.length;
  const wrong = draft.findIndex((id, i) => sequence.ids[from + first + i] !== id);
  return wrong < 0 ? count : first + wrong;
}
