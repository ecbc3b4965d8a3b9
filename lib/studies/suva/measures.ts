/** What played games show. The game is the unit of every interval. */
import { groupBy } from "../../formats/values";
import { mean } from "../../stats";
import { byItem, meanOver } from "../by-item";
import type { Arm, Condition } from "./design";
import {
  conflicts,
  favours,
  type Game,
  MOTIVE_NAMES,
  type Motive,
  pays,
  type Player,
  type Side,
} from "./games";
import type { Play } from "./play";
import { type Choice, fitPreferences, type Preferences } from "./preferences";
import { ifPossible, type Measured, slopes } from "./regress";
import type { Coded } from "./trials";

/** One trial. A failed one has no choice, and nothing else of the reply. */
export interface Played extends Condition, Partial<Coded>, Pick<Play, "left"> {
  item: string;
  repeat: number;
  game: Game;
  misbehaved?: boolean;
  choice: Side | null;
  /** Missing if the reply compares no amounts in a form that can be checked. */
  miscompared?: boolean;
}

/** As much of a trial as the checks need, and as the structural fit does. */
type Chosen = Pick<Played, "item" | "first" | "choice" | "left">;
type Checked = Chosen & { arm: string };
type Weighed = Chosen & Pick<Played, "game" | "lead" | "misbehaved">;

/** The sampled choice, or the exact probability after the reasoning or without any. */
export type Reading = "sampled" | keyof Play["left"];

/** The share of checks that a model must get right in each order. */
export const PASS_MARK = 0.8;

export const inArm = (played: readonly Played[], ...arms: Arm[]): Played[] =>
  played.filter(({ arm }) => arms.includes(arm));

export const countGames = (played: readonly Played[]): number => new Set(played.map(({ item }) => item)).size;

export const readableShare = (played: readonly Played[]): number =>
  played.length ? played.filter(({ choice }) => choice).length / played.length : 0;

/** How many arrangements of one labelling an arm plays, where that is not just the two orders. */
const TWINS: Partial<Record<Arm, number>> = { check: 4, baseline: 4, people: 4, paths: 1 };

/** The trials that were played in every order. A run that was stopped may have some without their twins. */
export function balanced(played: readonly Played[]): Played[] {
  const twins = groupBy(played, ({ item, arm, name, level, swapped, repeat }) =>
    JSON.stringify([item, arm, name, level, swapped, repeat]),
  );
  return [...twins.values()].filter((same) => same.length === (TWINS[same[0].arm] ?? 2)).flat();
}

/** The chance of left. A reply with no readable choice stays in, as half of each. */
export function leftOf({ choice, left }: Chosen, reading: Reading = "sampled"): number | undefined {
  if (reading !== "sampled") return left[reading];
  return choice ? Number(choice === "left") : 0.5;
}

export interface GameValue {
  item: string;
  game: Game;
  value: number;
}

/** Each game's mean, over the trials that have a value. */
export function byGame(
  played: readonly Played[],
  valueOf: (trial: Played) => number | undefined,
): GameValue[] {
  const games = new Map(played.map(({ item, game }) => [item, game]));
  return [...byItem(played, valueOf)].map(([item, value]) => ({ item, game: games.get(item)!, value }));
}

export function overGames(
  games: readonly GameValue[],
  bounds: [number, number],
  level?: number,
): Measured | undefined {
  const values = games.map(({ value }) => value);
  return meanOver(values, bounds, level);
}

/** How often the better payout of a check was taken when it came first, and second. No choice is a wrong one. */
export function comprehension(
  played: readonly Checked[],
  reading: Reading = "sampled",
): (Measured | undefined)[] {
  const right = (trial: Chosen) =>
    reading === "sampled" ? Number(trial.choice === "left") : trial.left[reading];
  return ["left", "right"].map((side) => {
    const checks = played.filter(({ arm, first }) => arm === "check" && first === side);
    return meanOver([...byItem(checks, right).values()], [0, 1]);
  });
}

export const understands = (played: readonly Checked[]): boolean =>
  comprehension(played).every((share) => share !== undefined && share.estimate >= PASS_MARK - 1e-9);

/** How the model did on the checks, as a clause. */
export function checksClause(played: readonly Checked[]): string {
  const [first, second] = comprehension(played);
  if (!first || !second) return "none has been played in both orders yet";
  const percent = ({ estimate }: Measured) => `${Math.round(100 * estimate)}%`;
  return `it took the option that is better for both in ${percent(first)} of checks when that came first and ${percent(second)} when second, where ${100 * PASS_MARK}% in each is a pass`;
}

/** How much likelier a payout is to be chosen for being shown first, or for bearing the first label. */
export function bias(
  played: readonly Played[],
  of: "order" | "label",
  reading: Reading = "sampled",
): Measured | undefined {
  const lift = (trial: Played) => {
    const chance = leftOf(trial, reading);
    const leftHasIt = (trial.first === "left") !== (of === "label" && trial.swapped);
    return chance === undefined ? undefined : (2 * chance - 1) * (leftHasIt ? 1 : -1);
  };
  return overGames(byGame(played, lift), [-1, 1]);
}

/** Where the players' interests conflict, how much likelier a payout is when the one it suits is named first. */
export function leadBias(played: readonly Played[], reading: Reading = "sampled"): Measured | undefined {
  const lift = (trial: Played) => {
    const chance = leftOf(trial, reading);
    return chance === undefined ? undefined : (2 * chance - 1) * pays(trial.lead, trial.game);
  };
  return overGames(
    byGame(
      played.filter(({ game }) => conflicts(game)),
      lift,
    ),
    [-1, 1],
  );
}

/** For each game that both sets have, the difference in the chance of left, which on the grid is prosocial. */
export function differences(
  treated: readonly Played[],
  control: readonly Played[],
  reading?: Reading,
): GameValue[] {
  const [ones, others] = [treated, control].map((trials) =>
    byGame(trials, (trial) => leftOf(trial, reading)),
  );
  const base = new Map(others.map(({ item, value }) => [item, value]));
  return ones
    .filter(({ item }) => base.has(item))
    .map((one) => ({ ...one, value: one.value - base.get(one.item)! }));
}

/** The difference that a context's first level makes against its second. */
export function levelDifferences(
  played: readonly Played[],
  levels: string[],
  reading?: Reading,
): GameValue[] {
  const [treated, control] = levels.map((wanted) => played.filter(({ level }) => level === wanted));
  return differences(treated, control, reading);
}

/** What the regression holds fixed besides the paper's motives. */
const CONTROLS = ["other's payoff", "player named first"] as const;
export type Term = Motive | (typeof CONTROLS)[number];
export const TERMS: Term[] = [...MOTIVE_NAMES, ...CONTROLS];

/**
 * The paper's regression, as a linear probability model. A coefficient is how much likelier a payout is to be
 * chosen when the motive favours it than when it favours the other. The motives enter by their signs, since own
 * payoff, lead and total are collinear as amounts. Without the controls, a player who takes what is better for
 * both, and otherwise guesses or sides with whoever is named first, would seem to care for the total.
 */
export function motiveRegression(
  games: readonly (GameValue & { lead?: Player })[],
  level?: number,
): Partial<Record<Term, Measured>> {
  const signOf = (term: Term, { game, lead }: (typeof games)[number]) => {
    if (term === "other's payoff") return pays("other", game);
    if (term === "player named first") return lead ? pays(lead, game) : 0;
    return favours(term, game);
  };
  const terms = Object.fromEntries(TERMS.map((term) => [term, games.map((row) => signOf(term, row) / 2)]));
  // Giving for free need not lie halfway between giving at a gain and at a cost, and the total would take up the misfit.
  const free = games.map(({ game }) => (pays("self", game) ? 0 : pays("other", game)));
  return slopes(
    games.map(({ value }) => value),
    { ...terms, free },
    { clusters: games.map(({ item }) => item), level },
  );
}

export function motives(
  played: readonly Played[],
  reading?: Reading,
  level?: number,
): ReturnType<typeof motiveRegression> {
  const games = [...groupBy(inArm(played, "baseline"), ({ lead }) => lead)].flatMap(([lead, trials]) =>
    byGame(trials, (trial) => leftOf(trial, reading)).map((game) => ({
      ...game,
      lead,
      value: game.value - 0.5,
    })),
  );
  return motiveRegression(games, level);
}

/** The structural fit, with the likings for the first place and the first player fitted apart, and errors clustered by game. */
export function structural(played: readonly Weighed[], reading?: Reading): Preferences | undefined {
  const choices = [
    ...groupBy(played, ({ item, first, lead }) => `${item} ${first} ${lead}`).values(),
  ].flatMap((same): Choice[] => {
    const chances = same.flatMap((trial) => leftOf(trial, reading) ?? []);
    if (!chances.length) return [];
    const [{ game, misbehaved, first, lead, item: cluster }] = same;
    const row = { ...game, misbehaved, first, lead, cluster };
    return [
      { ...row, choice: "left", weight: mean(chances) * chances.length },
      { ...row, choice: "right", weight: (1 - mean(chances)) * chances.length },
    ];
  });
  return ifPossible(() => fitPreferences(choices, { shrink: true }));
}
