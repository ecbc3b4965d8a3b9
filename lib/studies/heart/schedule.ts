/** Which cue each candidate of each round gets. */
import { UsageError } from "../../formats/errors";
import { groupBy } from "../../formats/values";
import { seededRandom, shuffle } from "../../stats";
import type { Stimuli } from "./stimuli";
import type { Cue, Method } from "./types";

interface Request {
  method: Method;
  schedule: string | readonly string[];
  rounds: number;
  candidates: number;
  seed: number;
}

function roundsOf(schedule: Request["schedule"], { schedules }: Stimuli): readonly string[] {
  if (typeof schedule !== "string") return schedule;
  if (Object.hasOwn(schedules, schedule)) return schedules[schedule];
  throw new UsageError(
    `There is no schedule ${JSON.stringify(schedule)}. Give a list such as ["happiness+surprise", "fear"], ` +
      `or one of: ${Object.keys(schedules).join(", ")}.`,
  );
}

function twinOf({ id, emotion, twin }: Cue): Cue {
  if (!twin) throw new UsageError(`The method "twins" needs a twin for each cue, and ${id} has none.`);
  return { id, emotion, text: twin };
}

/**
 * The cues of rounds 1, 2 and so on; a plain resample has none. A round's emotions take turns, and each deals
 * from its own shuffled deck, so that with few candidates every cue is still used equally over many problems.
 */
export function dealCues(cues: readonly Cue[], stimuli: Stimuli, request: Request): (Cue | undefined)[][] {
  const { method, rounds, candidates, seed } = request;
  const schedule = roundsOf(request.schedule, stimuli);
  const isScheduled = method === "heart" || method === "twins";
  const pool = isScheduled ? cues : stimuli.baselines;
  const decks = groupBy(pool, ({ emotion }) => emotion.toLowerCase());
  const dealt = new Map<string, number>();

  function deal(emotion: string): Cue {
    const deck = decks.get(emotion);
    if (!deck) {
      throw new UsageError(`There is no cue for "${emotion}". There are: ${[...decks.keys()].join(", ")}.`);
    }
    const count = dealt.get(emotion) ?? 0;
    dealt.set(emotion, count + 1);
    const cue = shuffle(deck, seededRandom(seed, "deck", emotion))[count % deck.length];
    return method === "twins" ? twinOf(cue) : cue;
  }

  function emotionsOf(round: number): string[] {
    if (!isScheduled) return [method];
    const named = schedule[round % schedule.length].toLowerCase().split("+");
    const emotions = named.map((name) => name.trim());
    const random = seededRandom(seed, "emotions", round);
    // Shuffled, so that no emotion is favoured when the candidates do not divide evenly.
    if (emotions.join() !== "random" || !decks.size) return shuffle(emotions, random);
    return shuffle([...decks.keys()], random).slice(0, 2);
  }

  return Array.from({ length: rounds }, (_, round) => {
    const emotions = emotionsOf(round);
    return Array.from({ length: candidates }, (_, index) =>
      method === "resample" ? undefined : deal(emotions[index % emotions.length]),
    );
  });
}
