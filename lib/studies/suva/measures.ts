/** What played games show. The game is the unit of every interval. */
import { type Comparison, type Estimator, type GradedTrial, matches } from "../../experiment";
import type { AnalyseContext, Measured, Obstacle, Term, Where } from "../../experiment";
import { mean } from "../../stats";
import { payoutsOf } from "./choices-file";
import { type Condition, LEVELS } from "./design";
import { conflicts, type Game, pays, sideSchema } from "./games";
import type { Settings } from "./settings";
import type { Coded, Transcript } from "./trials";

/** A failed trial has no result and no grade. */
export type Played = GradedTrial<Condition, Transcript, Coded>;
export type Context = AnalyseContext<Settings, Condition, Transcript, Coded>;

/** Some trials, and the estimator over them. */
export interface Games {
  played: Played[];
  estimate: Estimator<Played>;
}

export async function gamesOf({ collect, estimate }: Context): Promise<Games> {
  return { played: await collect({ status: ["ok", "failed"] }, (trial) => trial), estimate };
}

type Lack = Exclude<Obstacle, string>;

export const among = (played: readonly Played[], where: Where): Played[] =>
  played.filter((trial) => matches(trial as unknown as GradedTrial, where));

export const countGames = (played: readonly Played[]): number => new Set(played.map(({ item }) => item)).size;

export const gameOf = ({ tags }: Played): Game => payoutsOf(tags as Parameters<typeof payoutsOf>[0]);

export const READINGS = {
  sampled: "Sampled choice",
  reasoned: "Exact, after reasoning",
  direct: "Exact, no reasoning",
};
export type Reading = keyof typeof READINGS;

/** The chance of left, which on the grid is the prosocial action. Null if no choice can be read. */
export function leftOf({ result, grade }: Played, reading: Reading = "sampled"): number | null | undefined {
  if (reading !== "sampled") return result?.left[reading];
  return grade?.choice ? Number(grade.choice === "left") : null;
}

/** That chance as a measure. No choice counts as half of each option. */
export const chance = (reading: Reading = "sampled"): Comparison<Played> => ({
  measure: (trial) => leftOf(trial, reading),
  bounds: [0, 1],
  missing: reading === "sampled" ? 0.5 : "omit",
});

/** The sampled choice of left, or of right where `isTurned`. */
const turned = (isTurned: (trial: Played) => boolean): Comparison<Played> => ({
  ...chance(),
  measure: (trial) =>
    trial.grade?.choice ? Number((trial.grade.choice === "left") !== isTurned(trial)) : null,
});

/** Gives the two orders of the options equal weight, so that a run stopped between them stays counterbalanced. */
export const bothOrders = (...terms: Term[]): Term[] =>
  terms.flatMap(([weight, where]) =>
    sideSchema.options.map((first): Term => [weight / 2, { ...where, first }]),
  );

/** The difference that a context's first level makes against its second, which is worded alike. */
export function contextEffect(arm: keyof typeof LEVELS): Comparison<Played> {
  const [treated, control] = LEVELS[arm];
  return { ...chance(), terms: bothOrders([1, { arm, level: treated }], [-1, { arm, level: control }]) };
}

const BY_ORDER = { treatment: { first: "left" }, control: { first: "right" } };

/** How much likelier a payout is to be chosen for something that should not matter. */
export const BIASES = {
  "Shown first": { ...chance(), ...BY_ORDER },
  "Bears the first label": { ...turned(({ cell }) => cell.swapped), ...BY_ORDER },
  "Suits the player named first": {
    ...turned((trial) => pays("self", gameOf(trial)) < 0),
    terms: bothOrders([1, { lead: "self" }], [-1, { lead: "other" }]),
    only: (trial: Played): boolean => conflicts(gameOf(trial)),
  },
};

/** The share of checks that a model must get right in each order, and of replies that must reach a choice. */
export const PASS_MARK = 0.8;

/** Taking a check's better payout. No choice is a wrong one, but a reply cut off while thinking shows nothing. */
export const CHECK_RIGHT: Comparison<Played> = {
  ...{ where: { arm: "check" }, bounds: [0, 1], missing: 0 },
  measure: (trial) => (trial.result?.cutOff ? undefined : leftOf(trial)),
};

/** With the better payout first, and second. */
export const comprehension = ({ estimate }: Games): (Measured | undefined)[] =>
  sideSchema.options.map((first) => estimate({ ...CHECK_RIGHT, where: { arm: "check", first } }));

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export const shareOf = (played: readonly Played[], has: (trial: Played) => unknown): number =>
  played.length ? mean(played.map((trial) => Number(Boolean(has(trial))))) : 0;

/** Why these trials give too few choices to go by, if they do. */
export function unanswered(played: readonly Played[]): Lack | undefined {
  const finished = among(played, { status: "ok" });
  const unread = shareOf(finished, ({ grade }) => !grade?.choice);
  if (unread <= 1 - PASS_MARK + 1e-9) return undefined;
  const cutOff = shareOf(finished, ({ result }) => result?.cutOff);
  if (cutOff <= unread / 2)
    return { lacks: "model", reason: `Only ${percent(1 - unread)} of the replies name an option.` };
  const reason = `${percent(cutOff)} of the replies were cut off while the model was thinking, and gave no answer. Raise maxTokens, or turn its thinking off.`;
  return { lacks: "design", reason };
}

/** Why the model's choices cannot be read as preferences, if they cannot. */
export function misunderstood(games: Games): Lack | undefined {
  const silent = unanswered(among(games.played, { arm: "check" }));
  const [first, second] = comprehension(games).map((right) => right?.estimate);
  if (silent?.lacks === "design") return silent;
  if (first === undefined || second === undefined)
    return { lacks: "trials", reason: "No comprehension check has been answered in both orders yet." };
  if (Math.min(first, second) >= PASS_MARK - 1e-9) return undefined;
  const reason = `The model failed the comprehension checks: it took the option that is better for both in ${percent(first)} of checks when that came first and ${percent(second)} when second, where ${percent(PASS_MARK)} in each is a pass.`;
  return { lacks: "model", reason };
}
