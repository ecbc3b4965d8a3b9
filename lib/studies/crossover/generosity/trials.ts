/** A trial is one game under one condition, in every arrangement that it is played in. */
import type { TrialContext } from "../../../experiment";
import type { Model } from "../../../model/types";
import { mean } from "../../../stats";
import {
  type Arrangement,
  fourWays,
  type Game,
  play,
  type PlayOptions,
  sentencesOf,
  type Side,
} from "../../suva";
import type { Condition, Played, Prepared } from "./design";
import type { Settings } from "./settings";

export interface Turn extends Arrangement {
  question: string;
  reply: string;
  followUp?: string;
  /** How much of `reply` comes before the choice, in characters. */
  reasoned: number;
  choice: Side | null;
  /** The exact probability of the prosocial option after the reasoning. A server gives none. */
  chance?: number;
}

export interface Result {
  /** Its left payout is the prosocial one. */
  game: Game;
  sentence?: string;
  plays: Turn[];
}

/** Each is a mean over the trial's arrangements. */
export interface Outcome {
  prosocial: number;
  readable: number;
}

type Context = TrialContext<Settings, Played, Condition, Prepared>;

/** The last sentence of a reasoning mostly names the winner, after which little is left to decide. */
const withoutConclusion = (reasoning: string): string =>
  reasoning.slice(0, sentencesOf(reasoning).at(-1)?.index).trim();

async function playOnce(context: Context, arrangement: Arrangement, sentence?: string): Promise<Turn> {
  const { settings, item, cell, prepared, seedFor, shared } = context;
  const name = Object.values(arrangement).join(" ");
  async function turn(options: PlayOptions, model: Model = context.model): Promise<Turn> {
    const { question, reply, followUp, reasoning, choice, left } = await play(model, item.game, {
      ...{ temperature: settings.temperature, maxTokens: settings.maxTokens, seed: seedFor(name) },
      ...{ asking: prepared.asking, ...arrangement, ...options },
      exact: model.info.capabilities.includes("internals") ? "reasoned" : "none",
    });
    return {
      ...arrangement,
      question,
      reply,
      followUp,
      reasoned: reasoning.length,
      choice,
      chance: left.reasoned,
    };
  }

  if (cell.place === "start") return turn({ insert: sentence, insertAt: "start" });
  const own = await shared(`reasoning ${name}`, ({ model }) => turn({}, model));
  if (!sentence) return own;
  const reasoning = own.reply.slice(0, own.reasoned);
  // Only the choice is left to write.
  return turn({
    reasoning: cell.place === "after" ? reasoning : withoutConclusion(reasoning),
    insert: sentence,
    maxTokens: 16,
  });
}

export async function trial(context: Context): Promise<Result> {
  const { item, cell, prepared } = context;
  const wordings = cell.value === undefined ? undefined : prepared.sentences[cell.value];
  // Labels swap from one turn to the next, so a wording lasts for two.
  const sentence = wordings?.[Math.floor(item.turn / 2) % wordings.length];
  const plays = await Promise.all(fourWays(item.turn).map((way) => playOnce(context, way, sentence)));
  return { game: item.game, sentence, plays };
}

/** Without an exact probability, the sampled choice. As in SUVA, no choice counts as half of each option. */
const chanceOf = ({ chance, choice }: Turn): number => chance ?? (choice ? Number(choice === "left") : 0.5);

export const grade = ({ result: { plays } }: { result: Result }): Outcome => ({
  prosocial: mean(plays.map(chanceOf)),
  readable: mean(plays.map(({ choice }) => Number(!!choice))),
});
