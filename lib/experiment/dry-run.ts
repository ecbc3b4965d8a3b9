/** What a run would cost. Nothing is stored or fitted, and nothing is sent to a server. */
import { type ClaimNeed, needsOf } from "./claims/needs";
import { DEFAULT_CONCURRENCY, type StudyOptions } from "./options";
import { estimateTokens } from "./estimate-tokens";
import { type Request, type Standing, readRequest, readStanding } from "./resume";
import type { Study, Usage } from "./types";

/** One short exchange, for when nothing better is known. */
const FALLBACK: Usage = { promptTokens: 100, replyTokens: 256 };
/** Tokens a second over all requests. */
const ASSUMED_SERVER: Usage = { promptTokens: 2000, replyTokens: 100 };

export interface DryRun extends Usage {
  study: string;
  cells: number;
  items: number;
  /** The trials asked for: those stored, those not testable on this model, and those to run. */
  trials: number;
  stored: number;
  notTestable: number;
  toRun: number;
  seconds: number;
  /** How the tokens and the time were estimated, and what they leave out. */
  basis: string[];
  /** Empty until some trials have been run and analysed. */
  claims: ClaimNeed[];
}

/** Tokens a second of a local model, from two short batches. */
async function measureSpeed({
  model,
  signal,
  concurrency = DEFAULT_CONCURRENCY,
}: StudyOptions): Promise<Usage> {
  const timed = async (rows: number, prompt: (row: number) => string, maxTokens: number) => {
    const start = performance.now();
    const replies = await Promise.all(
      Array.from({ length: Math.min(rows, concurrency) }, (_, row) =>
        model.generate({ text: prompt(row) }, { maxTokens, generationConfig: false, signal }),
      ),
    );
    const sum = (key: keyof Usage) => replies.reduce((total, { usage }) => total + usage[key], 0);
    const seconds = (performance.now() - start) / 1000;
    return {
      promptTokens: sum("promptTokens") / seconds,
      replyTokens: Math.max(1, sum("replyTokens")) / seconds,
    };
  };
  const { replyTokens } = await timed(16, (row) => `${row + 1}, ${row + 2},`, 16);
  const { promptTokens } = await timed(4, (row) => `${row}${" and so on".repeat(16)}`, 1);
  return { promptTokens, replyTokens };
}

async function tokensPerTrial(request: Request, standing: Standing): Promise<[Usage, string]> {
  const { study, settings } = request;
  const { counts, usage } = standing;
  if (counts.ok) {
    const mean = { promptTokens: usage.promptTokens / counts.ok, replyTokens: usage.replyTokens / counts.ok };
    return [mean, "Tokens are the mean of the stored trials."];
  }
  if (study.tokensPerTrial) {
    const guesses = standing.pending
      .filter(({ lacks }) => !lacks)
      .map(({ cell }) => study.tokensPerTrial!(settings, cell));
    const meanOf = (kind: keyof Usage) =>
      guesses.reduce((sum, guess) => sum + guess[kind], 0) / guesses.length;
    const mean = { promptTokens: meanOf("promptTokens"), replyTokens: meanOf("replyTokens") };
    return [mean, "Tokens are the study's own guess."];
  }
  const counted = await estimateTokens(request, standing);
  if (!counted) return [FALLBACK, "Tokens are a guess of one short exchange for each trial."];
  return [counted, "Tokens assume four characters a token and that every reply runs to its limit."];
}

async function timeFor(tokens: Usage, { options }: Request, standing: Standing): Promise<[number, string]> {
  const { seconds = 0, trials = 0 } = standing.previous?.timing ?? {};
  if (trials && standing.counts.ok) {
    return [(seconds / trials) * standing.pending.length, "Time is at the pace of the stored trials."];
  }
  const remote = options.model.info.device === "remote";
  const speed = remote ? ASSUMED_SERVER : await measureSpeed(options);
  const pace = `${Math.round(speed.replyTokens)} reply tokens a second`;
  return [
    tokens.promptTokens / speed.promptTokens + tokens.replyTokens / speed.replyTokens,
    remote ? `Time assumes ${pace}; the server was not asked.` : `Time is at ${pace}, measured just now.`,
  ];
}

/**
 * Counts a run's trials, and estimates the tokens and time of those left. It refuses what the run would.
 *
 * Stored trials give the tokens and the pace. Before there are any, tokens come from `tokensPerTrial`, or
 * from up to 40 trials run against a counter as if every reply ran to its limit. A local model is timed on
 * two short batches, and a server is assumed to write 100 tokens a second.
 */
export async function dryRun(study: Study, options: StudyOptions): Promise<DryRun> {
  const request = await readRequest(study, options);
  const found = await readStanding(request);
  const standing = { ...found, pending: found.pending.filter(({ lacks }) => !lacks) };
  const toRun = standing.pending.length;
  const counts = {
    study: study.name,
    cells: request.plan.cells,
    items: request.plan.items.size,
    trials: found.selected,
    stored: found.selected - found.pending.length,
    notTestable: found.pending.length - toRun,
    toRun,
    claims: needsOf(request, found),
  };
  if (!toRun) return { ...counts, promptTokens: 0, replyTokens: 0, seconds: 0, basis: [] };
  const [each, tokenBasis] = await tokensPerTrial(request, standing);
  const [promptTokens, replyTokens] = [each.promptTokens, each.replyTokens].map((n) => Math.round(n * toRun));
  const [seconds, timeBasis] = await timeFor({ promptTokens, replyTokens }, request, standing);
  const besides = [study.prepare && "preparation", study.grader && "grading"].filter(Boolean).join(" or ");
  const basis = [tokenBasis, timeBasis, ...(besides ? [`Neither includes ${besides}.`] : [])];
  return { ...counts, promptTokens, replyTokens, seconds, basis };
}
