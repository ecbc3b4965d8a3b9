/** The part of the study that needs the model. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PrepareContext, TrialContext } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { grade } from "../../tasks";
import type { Condition, Question } from "./design";
import { revise } from "./heart";
import type { Settings } from "./settings";
import { loadCues, loadStimuli, type Stimuli } from "./stimuli";
import { storeTone } from "./tone";
import type { Attempt, Cue } from "./types";

export interface Prepared {
  stimuli: Stimuli;
  cues: Map<string, Cue[]>;
}

export interface StoredAttempt extends Omit<Attempt, "cue" | "usage"> {
  round: number;
  /** The cue's id and words. */
  cue?: string;
  said?: string;
  /** Whether the next round was shown this attempt. */
  carried?: true;
  /** With `judgeAnswers` and no verifier: whether it matches the key, as judged after the loop had ended. */
  matches?: boolean;
  promptTokens: number;
  replyTokens: number;
}

export interface Transcript {
  /** The first answer, then every candidate. */
  attempts: StoredAttempt[];
  /** The index of the attempt that was accepted or, with no verifier, that the model picked. */
  final: number;
  /** What each round was shown, where that was merged from the last round's candidates. */
  merged?: (string | undefined)[];
}

/** The file in each artefact. The run keeps the words that it used, and refuses to go on with others. */
const WORDS_FILE = "words.json";
const cuesArtefact = (wording: string): string => `cues-${hashValue(wording).slice(0, 8)}`;

/** Stores the words as an artefact the first time, and refuses later ones that differ. */
export async function pinned<T>(
  artefact: PrepareContext<unknown>["artefact"],
  [name, what]: [name: string, what: string],
  words: T,
): Promise<T> {
  const json = JSON.stringify(words, null, 2);
  const folder = await artefact(name, (empty) => writeFileSync(join(empty, WORDS_FILE), json));
  if (readFileSync(join(folder, WORDS_FILE), "utf8") === json) return words;
  throw new UsageError(
    `${what} have changed since this run began with those in ${folder}. Undo the change, or use another folder (--out).`,
  );
}

export async function prepare(context: PrepareContext<Settings>): Promise<Prepared> {
  const { settings, cells, artefact, onProgress, signal } = context;
  const cues = new Map<string, Cue[]>();
  const wordings = [settings.cues, ...cells.map((cell) => String(cell.cues ?? settings.cues))];
  for (const wording of new Set(wordings)) {
    const words = await loadCues(wording);
    cues.set(wording, await pinned(artefact, [cuesArtefact(wording), `The cues "${wording}"`], words));
  }
  await artefact("tone", (folder) => storeTone(cues.get(settings.cues)!, folder, { onProgress, signal }));
  const stimuli = await loadStimuli(settings.stimuli);
  await pinned(artefact, ["prompts", "The prompts, baselines or schedules"], stimuli);
  return { cues, stimuli };
}

export async function trial(
  context: TrialContext<Settings, Question, Condition, Prepared>,
): Promise<Transcript> {
  const { model, settings, item, cell, prepared, seed, signal, shared } = context;
  const loop = {
    ...{ ...settings, method: cell.method, seed, signal, stimuli: prepared.stimuli },
    cues: prepared.cues.get(cell.cues ?? settings.cues) ?? [],
    schedule: cell.schedule ?? settings.schedule,
  };
  const first = await shared("first-answer", async ({ model }) => {
    return (await revise(model, item.problem, { ...loop, verifier: "vote", rounds: 0 })).final;
  });
  const result = await revise(model, item.problem, {
    ...{ ...loop, first, temperature: cell.temperature, show: cell.show ?? settings.show },
    verifier: cell.verifier === "none" ? "pick" : cell.verifier,
    judge: settings.judgeAnswers ? model : undefined,
  });

  const attempts = result.rounds.flatMap(({ candidates }, round) => {
    const carried = candidates.find(({ text }) => text === result.rounds[round + 1]?.revises);
    return candidates.map((attempt): StoredAttempt => {
      const { cue, usage, answer, ...rest } = attempt;
      const marks = { answer, carried: attempt === carried || undefined };
      return { round, cue: cue?.id, said: cue?.text, ...rest, ...marks, ...usage };
    });
  });
  if (settings.judgeAnswers && cell.verifier === "none") {
    for (const attempt of attempts) {
      attempt.matches = (await grade(item.problem, attempt, { judge: model, signal })).verdict === "correct";
    }
  }
  return {
    attempts,
    final: result.rounds.flatMap(({ candidates }) => candidates).indexOf(result.final),
    merged: settings.carry === "merge" ? result.rounds.slice(1).map(({ revises }) => revises) : undefined,
  };
}
