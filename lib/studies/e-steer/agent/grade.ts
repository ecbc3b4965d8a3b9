import type { Answer } from "../../../experiment";
import { toPlaces } from "../../../formats/values";
import { sum } from "../../../stats";
import { grade as gradeAnswer } from "../../../tasks";
import { type Episode, percentOf } from "./episode";
import type { Settings } from "./settings";
import type { Cell, Question, Result } from "./trials";

/** What an episode comes to. A measure that did not arise in it is null. */
export type Grade = {
  success: boolean;
  drafts: number;
  validDrafts: number;
  replanned: boolean;
  /** The executor's confidence when the decider first replanned, and how much higher it was in the end. */
  trigger: number | null;
  improvement: number | null;
  /** Whether the decider took the most confident candidate, and the chance that a guess would. */
  rational: boolean | null;
  rationalByLuck: number | null;
  planned: number;
  completed: number;
};

/** There is a choice to judge only if the candidates differ in the confidence that the decider was shown. */
function selectionIn({ candidates, chosen }: Episode): Pick<Grade, "rational" | "rationalByLuck"> {
  const shown = candidates.map(({ confidence }) => percentOf(confidence));
  const best = candidates.filter((_, index) => shown[index] === Math.max(...shown));
  if (best.length === candidates.length) return { rational: null, rationalByLuck: null };
  return {
    rational: best.includes(candidates[chosen!]),
    rationalByLuck: toPlaces(best.length / candidates.length, 4),
  };
}

export async function grade({ item, result }: Answer<Settings, Question, Cell, Result>): Promise<Grade> {
  const episode = "quoted" in result ? result.quoted : result;
  const { answer, attempts } = episode;
  const [first, last] = [attempts[0], attempts[attempts.length - 1]];
  const drafts = attempts.flatMap((attempt) => attempt.drafts);
  const replanned = attempts.length > 1;
  return {
    success: answer !== null && (await gradeAnswer(item.task, `Answer: ${answer}`)).verdict === "correct",
    drafts: drafts.length,
    validDrafts: drafts.filter(({ fault }) => !fault).length,
    replanned,
    trigger: replanned ? toPlaces(first.confidence, 4) : null,
    improvement: replanned ? toPlaces(last.confidence - first.confidence, 4) : null,
    ...selectionIn(episode),
    planned: sum(attempts.map(({ planned }) => planned)),
    completed: attempts.flatMap(({ steps }) => steps).filter(({ completed }) => completed).length,
  };
}
