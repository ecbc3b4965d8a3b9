import type { PageTable } from "./pages";
import type { Chunk, Sequence } from "./sequence";

/** Enough tokens for the matrix products to run at full speed, and few enough to answer an abort soon. */
const STEP_TOKENS = 256;
/** A GPU pays much for a step and little for a token, so it takes this many for each row of its batch. */
const GPU_TOKENS_A_ROW = 8;
/** For the same reason, a few new prompts wait up to this many steps of the replies for company. */
const GPU_PATIENCE = 8;
/** Past this context a step takes fewer tokens, since attention's working memory grows with both. */
const FULL_CONTEXT = 2048;
/** Bounds the logits' working memory. */
const STEP_LOGIT_ROWS = 64;
/** A prompt with at most this much left joins the replies' step, instead of taking one of its own. */
const SHORT = 12;
/** A step of this few tokens waits on reading the weights, so guessed tokens cost little. */
const DRAFT_STEP_TOKENS = 6;
/** Bounds the padding of a recurrent model's lanes: their number times the longest. */
const LANE_AREA = 2 * STEP_TOKENS;

/** Tiles are padded to the longest context of a step, so very unlike ones take turns. */
const alike = (a: Sequence, b: Sequence): boolean =>
  a.depth === b.depth &&
  a.skipped === b.skipped &&
  Math.max(a.cached, b.cached) <= 2 * Math.min(a.cached, b.cached) + 256;

/** Decides which tokens run next: continuous batching within the cache's pages. */
export class Scheduler {
  /** In order of arrival. */
  private running: Sequence[] = [];
  private readonly waiting = new Set<Sequence>();
  /** Sequences that gave their pages up. They go back in before any new one. */
  private readonly paused: Sequence[] = [];
  private step = 0;
  private lastPromptStep = 0;
  private readonly stepTokens: number;

  constructor(
    private readonly table: PageTable,
    private readonly batchSize: number,
    private readonly gpu: boolean,
  ) {
    this.stepTokens = Math.max(STEP_TOKENS, batchSize * (gpu ? GPU_TOKENS_A_ROW : 1));
  }

  add(sequence: Sequence): void {
    this.waiting.add(sequence);
  }

  remove(sequence: Sequence): void {
    this.waiting.delete(sequence);
    this.running = this.running.filter((other) => other !== sequence);
    if (this.paused.includes(sequence)) this.paused.splice(this.paused.indexOf(sequence), 1);
    sequence.release(this.table);
  }

  /** The chunks of the next step, with their pages taken. Empty when there is no work. */
  next(): Chunk[] {
    for (const sequence of this.running) sequence.reusePrefix(this.table);
    this.admit();
    while (this.running.length) {
      const chunks = this.plan();
      if (chunks.length) return this.withDrafts(chunks);
      this.pauseYoungest();
    }
    return [];
  }

  /** Fills a small step up with guesses. A recurrent state could not take a wrong one back. */
  private withDrafts(chunks: Chunk[]): Chunk[] {
    const tokens = chunks.reduce((sum, { count }) => sum + count, 0);
    const each = Math.floor((DRAFT_STEP_TOKENS - tokens) / chunks.length);
    if (each < 1 || this.table.snapshots || this.table.available < chunks.length) return chunks;
    let added = 0;
    return chunks.map(({ sequence, from, count, offset }) => {
      const draft = count === sequence.pending ? sequence.draft(each) : [];
      while (sequence.pagesNeeded(count + draft.length) > 0) sequence.pages.push(this.table.take());
      const chunk = { sequence, from, count: count + draft.length, offset: offset + added, draft };
      added += draft.length;
      return chunk;
    });
  }

  private admit(): void {
    let promised = this.running.reduce((sum, sequence) => sum + sequence.pagesNeeded(sequence.pending), 0);
    while (this.running.length < this.batchSize) {
      const sequence = this.paused[0] ?? this.waiting.values().next().value;
      if (!sequence) return;
      sequence.reusePrefix(this.table);
      promised += sequence.pagesNeeded(sequence.pending);
      // Two pages for each running sequence are left for them to grow into.
      if (this.running.length && promised + 2 * this.running.length > this.table.available) {
        return sequence.release(this.table);
      }
      if (!this.waiting.delete(sequence)) this.paused.shift();
      this.running.push(sequence);
    }
  }

  private pauseYoungest(): void {
    const sequence = this.running.pop()!;
    sequence.release(this.table);
    this.paused.unshift(sequence);
  }

  /** Prompts go first, since a fuller batch makes every later step cheaper. */
  private candidates(): Sequence[] {
    const short = this.table.snapshots ? 1 : SHORT;
    const isPrompt = ({ pending, job }: Sequence) => pending > short || job.head?.kind !== "generate";
    const prompts = this.running.filter(isPrompt);
    const replies = this.running.filter((sequence) => !isPrompt(sequence));
    const stalest = replies.reduce((a, b) => (b.lastStep < a.lastStep ? b : a), replies[0]);
    const promptsCanWait =
      this.gpu &&
      prompts.length * GPU_PATIENCE < replies.length &&
      this.step - this.lastPromptStep <= GPU_PATIENCE;
    // A steady stream of prompts must not starve the replies.
    const repliesFirst =
      stalest && (!prompts.length || promptsCanWait || this.step - stalest.lastStep > this.batchSize);
    if (!repliesFirst) this.lastPromptStep = this.step;
    const [group, first] = repliesFirst ? [replies, stalest] : [prompts, prompts[0]];
    return [first, ...group.filter((sequence) => sequence !== first && alike(sequence, first))];
  }

  private plan(): Chunk[] {
    const chunks: Chunk[] = [];
    const underway = new Set<string>();
    let offset = 0;
    let context = 0;
    let logitRows = 0;
    this.step++;
    for (const sequence of this.candidates()) {
      // If another sequence is computing the same page now, this one will find it at the next step.
      const key = sequence.wantedKey();
      if (key && underway.has(key)) continue;

      const { cached: from, job } = sequence;
      context = Math.max(context, from + 1);
      const room = Math.ceil(this.stepTokens * Math.min(1, FULL_CONTEXT / context)) - offset;
      const beforeLogits = Math.max(0, (job.head?.from ?? Infinity) - from, sequence.seen - from);
      const logitRoom = Math.max(STEP_LOGIT_ROWS, this.batchSize) - logitRows;
      let count = Math.min(sequence.pending, room, beforeLogits + logitRoom);
      if (this.table.snapshots && count > 0) {
        count = sequence.untilSnapshot(count);
        const longest = Math.max(count, ...chunks.map((chunk) => chunk.count));
        if (chunks.length && longest > 1 && (chunks.length + 1) * longest > LANE_AREA) continue;
      }
      // A short text waits for the next step rather than be split, so that it never needs the cache.
      if (sequence.isPassing && count < sequence.pending && offset > count) continue;
      if (count <= 0 || sequence.pagesNeeded(count) > this.table.available) continue;

      while (sequence.pagesNeeded(count) > 0) sequence.pages.push(this.table.take());
      if (key) underway.add(key);
      chunks.push({ sequence, from, count, offset });
      sequence.lastStep = this.step;
      offset += count;
      logitRows += Math.max(0, count - beforeLogits);
    }
    return chunks;
  }
}
