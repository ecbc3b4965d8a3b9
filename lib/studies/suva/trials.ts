/** Playing one game under one condition, and grading the reply. */
import type { Answer, Grader, TrialContext } from "../../experiment";
import type { JobOptions } from "../../formats/progress";
import { loadModel } from "../../model";
import { conversation } from "./asking";
import { labelsOf, loadCodebook, NONE } from "./codebook";
import { modelCoder } from "./coding";
import { type Condition, type GameItem, loadStimuli, VARIATIONS } from "./design";
import { fastCoder } from "./fast-coder";
import { type Game, type Payout, prosocialSide, type Side } from "./games";
import { type Play, play, type PlayOptions } from "./play";
import type { Prepared } from "./prepare";
import { readChoice } from "./read-choice";
import { reasoningOf, sentencesOf } from "./sentences";
import type { Settings } from "./settings";
import { ownShare } from "./wording";

/** At the paper's 0.2 a small model nearly always takes one path. This is the top of the range that it tried. */
export const PATHS_TEMPERATURE = 0.8;

/** The game as a condition presents it, and how it is to be played. */
export function staged(game: Game, cell: Condition, { asking, contexts }: Prepared): [Game, PlayOptions] {
  const { arm, name, level, first, swapped, lead } = cell;
  const text = contexts.find((row) => row.arm === arm && row.name === name && row.level === level)?.text;
  const { stakes = 1, ...varied } = arm === "variation" ? VARIATIONS[name!] : {};
  const scaled = ({ self, other }: Payout): Payout => {
    const [mine, theirs] = [self, other].map((amount) => Number((amount * stakes).toPrecision(12)));
    return { self: mine, other: theirs };
  };
  const shown = { ...game, left: scaled(game.left), right: scaled(game.right) };
  const hot = arm === "paths" && { temperature: PATHS_TEMPERATURE };
  const options = { asking, first, swapped, lead, ...varied, ...hot };
  return arm === "persona" ? [shown, { ...options, persona: text }] : [{ ...shown, context: text }, options];
}

export type Transcript = Pick<PlayOptions, "persona"> &
  Pick<Play, "question" | "reply" | "followUp" | "cutOff" | "left"> & {
    /** The id of the way of asking. */
    asking: string;
  };

export async function trial(
  context: TrialContext<Settings, GameItem, Condition, Prepared>,
): Promise<Transcript> {
  const { model, item, cell, repeat, seed, settings, prepared } = context;
  const [game, options] = staged(item.game, cell, prepared);
  const { temperature, maxTokens } = settings;
  // The probability without reasoning is the same in every repeat.
  const once = repeat === 0 && ["check", "baseline", "people", "direct"].includes(cell.arm);
  const isRead = settings.exact && model.info.capabilities.includes("internals");
  const exact = !isRead ? "none" : once || options.reasoning === false ? "both" : "reasoned";
  const played = await play(model, game, { temperature, maxTokens, seed, exact, ...options });
  const { question, reply, followUp, cutOff } = played;
  const left = Object.fromEntries(
    Object.entries(played.left).map(([kind, p]) => [kind, Number(p.toFixed(4))]),
  );
  return { asking: prepared.asking.id, persona: options.persona, question, reply, followUp, cutOff, left };
}

export interface Coded {
  choice: Side | null;
  prosocial: boolean | null;
  /** The label of each sentence of the reasoning, and the distinct labels of each kind. */
  path: string[];
  understanding: string[];
  values: string[];
  /** The fast coder's labels, where a model gave `path`. */
  fastPath?: string[];
  /** The share of the reasoning's words that are not copied from the prompt. */
  ownWords: number;
}

type Finished = Answer<Settings, GameItem, Condition, Transcript>;

export async function grader(context: JobOptions & { settings: Settings }): Promise<Grader<Finished, Coded>> {
  const { settings, onProgress, signal } = context;
  const [stimuli, codebook] = await Promise.all([loadStimuli(settings), loadCodebook(settings.codebook)]);
  const model = settings.coder ? await loadModel(settings.coder, { onProgress, signal }) : undefined;
  const [fast, slow] = [fastCoder(codebook), model && modelCoder(model, codebook, signal)];
  const understanding = labelsOf(codebook, "understanding");

  async function gradeOne({ item, cell, result }: Finished): Promise<Coded> {
    const asking = stimuli.ways.find(({ id }) => id === result.asking)!;
    const [game, { persona }] = staged(item.game, cell, { ...stimuli, asking });
    const asked = conversation(asking, game, { ...cell, persona });
    const { shown } = asked;
    const choice = readChoice(result.reply, shown) ?? readChoice(result.followUp ?? "", shown);
    const generous = prosocialSide(game);
    const reasoning = reasoningOf(result.reply);
    const sentences = sentencesOf(reasoning).map(({ text }) => text);
    const fastPath = sentences.map(fast);
    const path = slow ? await Promise.all(sentences.map(slow)) : fastPath;
    const distinct = [...new Set(path)].filter((label) => label !== NONE);
    return {
      choice,
      prosocial: choice && generous ? choice === generous : null,
      path,
      understanding: distinct.filter((label) => understanding.includes(label)),
      values: distinct.filter((label) => !understanding.includes(label)),
      fastPath: slow && fastPath,
      ownWords: ownShare(reasoning, asking, asked),
    };
  }
  return { grade: (answers) => Promise.all(answers.map(gradeOne)), close: () => model?.close() };
}
