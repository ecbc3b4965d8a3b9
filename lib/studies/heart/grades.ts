/** What a stored transcript comes to. */
import type { Answer, Grader } from "../../experiment";
import type { JobOptions } from "../../formats/progress";
import { loadVadReader } from "../../interpret/reader";
import { mean, sum } from "../../stats";
import { grade } from "../../tasks";
import { vote } from "./choose";
import type { Condition, Question } from "./design";
import { answerIn } from "./prompts";
import type { Settings } from "./settings";
import type { StoredAttempt, Transcript } from "./trials";

export interface Outcome {
  /** Of the answer in hand at the end: the accepted one or, with no verifier, the vote's. Code meets hidden tests. */
  correct: boolean;
  firstCorrect: boolean;
  /** With no verifier: whether the model's pick is right. */
  picked?: boolean;
  /** Whether the verifier stopped at a wrong answer, as visible tests can, or an oracle under an earlier grader. */
  fooled: boolean;
  /** How many generations it took to reach an accepted, right answer. */
  solvedAt: number | null;
  /** After round 0, 1 and so on: whether the answer in hand is right, and the reply tokens spent so far. */
  correctBy: boolean[];
  tokensBy: number[];
  replyTokens: number;
  /** Counts of revisions: all, those with no readable answer, and those that give the first answer again. */
  revisions: number;
  unreadable: number;
  unchanged: number;
  /** The mean cosine distance of round 1's candidates from the first answer. */
  displacement: number | null;
}

type Finished = Answer<Settings, Question, Condition, Transcript>;

/** The trials of one problem come together and repeat one another's texts, so a short memory saves most work. */
function remembering<T>(): (key: string, compute: () => Promise<T>) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key, compute) => {
    if (known.size > 5000) known.clear();
    if (!known.has(key)) known.set(key, compute());
    return known.get(key) as Promise<T>;
  };
}

function cosineDistance(a: Float32Array, b: Float32Array): number {
  const lengths = Math.hypot(...a) * Math.hypot(...b);
  // A blank reply has no direction, and counts as unrelated.
  return lengths ? Math.max(0, 1 - a.reduce((total, value, i) => total + value * b[i], 0) / lengths) : 1;
}

export async function grader({ onProgress, signal }: JobOptions): Promise<Grader<Finished, Outcome>> {
  const reader = await loadVadReader({ onProgress, signal });
  const [vectors, verdicts] = [remembering<Float32Array>(), remembering<boolean>()];
  const embed = ({ text }: StoredAttempt) => vectors(text, async () => (await reader.embed([text]))[0]);

  async function displacementOf([first, ...revisions]: StoredAttempt[]): Promise<number | null> {
    const distances: number[] = [];
    for (const attempt of revisions.filter(({ round }) => round === 1)) {
      distances.push(cosineDistance(await embed(first), await embed(attempt)));
    }
    return distances.length ? Number(mean(distances).toFixed(4)) : null;
  }

  async function outcomeOf({ settings, item, cell, result }: Finished): Promise<Outcome> {
    const all = result.attempts.map((attempt) => ({ ...attempt, answer: answerIn(item.problem, attempt) }));
    const isRight = async (attempt: StoredAttempt): Promise<boolean> => {
      if (settings.judgeAnswers && cell.verifier !== "tests")
        return Boolean(attempt.matches ?? attempt.accepted);
      const mark = async () => (await grade(item.problem, attempt, { signal })).verdict === "correct";
      return verdicts(JSON.stringify([item.id, attempt.finish, attempt.text]), mark);
    };
    // An oracle stops at the first right attempt, which today's grader may find sooner than the run's did.
    let stop = -1;
    for (const [index, attempt] of all.entries())
      if (stop < 0 && (cell.verifier === "oracle" ? await isRight(attempt) : attempt.accepted)) stop = index;
    const upTo = (last: number) =>
      all.filter(({ round }) => round <= Math.min(last, all[stop]?.round ?? Infinity));
    const attempts = upTo(settings.rounds);
    const [first, ...revisions] = attempts;
    const inHand = (round: number) =>
      cell.verifier === "none" ? vote(upTo(round)) : all[stop]?.round <= round ? all[stop] : first;
    const rounds = Array.from({ length: settings.rounds + 1 }, (_, round) => round);
    const correctBy = await Promise.all(rounds.map((round) => isRight(inHand(round))));
    const tokensBy = rounds.map((round) => sum(upTo(round).map(({ replyTokens }) => replyTokens)));
    const correct = correctBy[settings.rounds];
    return {
      ...{ correct, firstCorrect: correctBy[0], correctBy, tokensBy },
      ...(cell.verifier === "none" && { picked: await isRight(all[result.final]) }),
      fooled: Boolean(all[result.final].accepted) && !correct,
      solvedAt: stop >= 0 && correct ? stop + 1 : null,
      replyTokens: tokensBy[settings.rounds],
      revisions: revisions.length,
      unreadable: revisions.filter(({ answer }) => answer === undefined).length,
      unchanged: revisions.filter(({ answer }) => answer !== undefined && answer === first.answer).length,
      displacement: await displacementOf(attempts),
    };
  }

  return { grade: (answers) => Promise.all(answers.map(outcomeOf)), close: () => reader.close() };
}
