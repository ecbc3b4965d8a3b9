/** The graded trials, and the estimates that tables and claims are made of. All intervals are over games. */
import { type AnalyseContext, matches, type Where } from "../../../experiment";
import type { ModelInfo } from "../../../model/types";
import { measuredOn } from "../../../view/format";
import { byItem, gaps } from "../../by-item";
import { checksClause, type Game, understands } from "../../suva";
import type { Condition } from "./design";
import type { Settings } from "./settings";
import { chanceOf, type Outcome, type Result, type Turn } from "./trials";

/** A failed trial has no plays, and a game only if another trial played it. */
export interface Seen extends Required<Outcome> {
  item: string;
  cell: Condition;
  game?: Game;
  plays: (Pick<Turn, "first" | "lead" | "choice"> & { left: { reasoned: number } })[];
}

export interface Evidence {
  settings: Settings;
  model: ModelInfo;
  trials(where: Where): Seen[];
  /** For each game that met both, the mean of a measure under one selection less that under the other. */
  change(treatment: Where, control: Where, measure?: keyof Outcome): number[];
  /** The end of a caption. */
  sample(where: Where): string;
  /** Why the model's choices cannot be read as preferences, if they cannot. */
  misunderstood?: string;
}

/** What a failed trial counts as. */
const FAILED = { prosocial: 0.5, readable: 0 };

/** A check that failed is wrong in both orders. */
const UNANSWERED = (["left", "right"] as const).map((first) => ({ first, choice: null, left: {} }));

function failedChecks(checks: Seen[]): string | undefined {
  const played = checks.flatMap(({ item, plays }) =>
    (plays.length ? plays : UNANSWERED).map((play) => ({ ...play, item, arm: "check" })),
  );
  return understands(played)
    ? undefined
    : `The model has not passed the comprehension checks: ${checksClause(played)}.`;
}

export async function gather({
  settings,
  model,
  collect,
}: AnalyseContext<Settings, Condition, Result, Outcome>): Promise<Evidence> {
  const all = await collect({ status: ["ok", "failed"] }, ({ item, tags, cell, repeat, result, grade }) => {
    const plays = (result?.plays ?? []).map((turn) => ({
      first: turn.first,
      lead: turn.lead,
      choice: turn.choice,
      left: { reasoned: chanceOf(turn) },
    }));
    return { item, tags, cell, repeat, game: result?.game, plays, ...FAILED, ...grade };
  });
  const games = new Map(all.flatMap(({ item, game }) => (game ? [[item, game]] : [])));
  for (const trial of all) trial.game ??= games.get(trial.item);
  const trials = (where: Where) => all.filter((trial) => matches(trial, where));
  const means = (where: Where, measure: keyof Outcome) => byItem(trials(where), (trial) => trial[measure]);
  return {
    settings,
    model,
    trials,
    change: (treatment, control, measure = "prosocial") =>
      gaps(means(treatment, measure), means(control, measure)),
    sample: (where) => measuredOn(model, { game: means(where, "prosocial").size }),
    misunderstood: failedChecks(trials({ arm: "check" })),
  };
}
