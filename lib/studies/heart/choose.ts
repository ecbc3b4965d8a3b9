/** Choosing among attempts when nothing can tell right from wrong. */
import { groupBy } from "../../formats/values";
import type { Model } from "../../model/types";
import { seededRandom, shuffle } from "../../stats";
import { judge } from "../../tasks";
import type { Attempt } from "./types";

/** A judge sees at most this many attempts at a time. */
const HEAT = 5;

/** Attempts that give the same answer, in order of first appearance. Unreadable ones are left out. */
function byAnswer<A extends Pick<Attempt, "answer">>(attempts: readonly A[]): A[][] {
  const readable = attempts.filter(({ answer }) => answer !== undefined);
  return [...groupBy(readable, ({ answer }) => answer?.replace(/\s+/g, " ")).values()];
}

/** The first attempt with the commonest answer. A tie goes to the answer that was given first. */
export function vote<A extends Pick<Attempt, "answer">>(attempts: readonly A[]): A {
  return byAnswer(attempts).sort((a, b) => b.length - a.length)[0]?.[0] ?? attempts[0];
}

interface Ballot {
  model: Model;
  problem: string;
  question: string;
  seed: number;
  signal?: AbortSignal;
}

async function winnerOf(heat: Attempt[], { model, problem, question, signal }: Ballot): Promise<Attempt> {
  if (heat.length === 1) return heat[0];
  const shown = Object.fromEntries(heat.map(({ text }, index) => [`attempt_${index + 1}`, text]));
  const options = heat.map((_, index) => ({ label: String(index + 1) }));
  const judgement = await judge(model, { problem, ...shown }, { question, options }, { signal });
  return heat[judgement.valid ? Number(judgement.label) - 1 : 0];
}

/** A model's choice among the different answers. They are shuffled, so a judge with no verdict picks at random. */
export async function pick(attempts: readonly Attempt[], ballot: Ballot): Promise<Attempt> {
  const different = byAnswer(attempts).map(([first]) => first);
  let field = shuffle(different, seededRandom(ballot.seed, "pick"));
  while (field.length > 1) {
    const starts = Array.from({ length: Math.ceil(field.length / HEAT) }, (_, index) => index * HEAT);
    field = await Promise.all(starts.map((start) => winnerOf(field.slice(start, start + HEAT), ballot)));
  }
  return field[0] ?? attempts[0];
}
