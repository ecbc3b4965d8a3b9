/** The two fits of what a model prefers: the paper's regression on motives, and Charness and Rabin's model. */
import type { Comparison } from "../../experiment";
import { groupBy } from "../../formats/values";
import { sum } from "../../stats";
import { favours, type Game, MOTIVE_NAMES, pays, type Player, playerSchema } from "./games";
import { bothOrders, chance, gameOf, type Games, leftOf, type Played, type Reading } from "./measures";
import { type Choice, counted, fitPreferences, type Preferences } from "./preferences";
import { ifPossible, type Slopes, slopes } from "./regress";

/** The paper's motives, and what the regression holds fixed besides. */
export const TERMS = [...MOTIVE_NAMES, "other's payoff", "player named first"] as const;

interface Observed {
  item: string;
  game: Game;
  value: number;
  lead?: Player;
}

/** Each game's value of a comparison. */
export function byGame({ played, estimate }: Games, comparison: Comparison<Played>): Observed[] {
  const games = new Map(played.map((trial) => [trial.item, gameOf(trial)]));
  return [...(estimate(comparison)?.byItem ?? [])].map(([item, value]) => ({
    item,
    game: games.get(item)!,
    value,
  }));
}

/**
 * The paper's regression, as a linear probability model. A coefficient is how much likelier a payout is to be
 * chosen when the motive favours it than when it favours the other. The motives enter by their signs, since own
 * payoff, lead and total are collinear as amounts. Without the controls, a player who takes what is better for
 * both, and otherwise guesses or sides with whoever is named first, would seem to care for the total.
 */
export function motiveRegression(rows: readonly Observed[], level?: number): Slopes {
  const signOf = (term: (typeof TERMS)[number], { game, lead }: Observed) => {
    if (term === "other's payoff") return pays("other", game);
    if (term === "player named first") return lead ? pays(lead, game) : 0;
    return favours(term, game);
  };
  const terms = Object.fromEntries(TERMS.map((term) => [term, rows.map((row) => signOf(term, row) / 2)]));
  // Giving for free need not lie halfway between giving at a gain and at a cost, and the total would take up the misfit.
  const free = rows.map(({ game }) => (pays("self", game) ? 0 : pays("other", game)));
  const outcome = rows.map(({ value }) => value);
  return slopes(outcome, { ...terms, free }, { clusters: rows.map(({ item }) => item), level });
}

export function motives(games: Games, reading?: Reading, level?: number): Slopes {
  const rows = playerSchema.options.flatMap((lead) => {
    const chances = byGame(games, { ...chance(reading), terms: bothOrders([1, { arm: "baseline", lead }]) });
    return chances.map((row) => ({ ...row, lead, value: row.value - 0.5 }));
  });
  return motiveRegression(rows, level);
}

/** The structural fit, with the likings for the first place and the first player fitted apart, and errors clustered by game. */
export function structural(played: readonly Played[], reading?: Reading): Preferences | undefined {
  const prompts = groupBy(played, ({ item, cell }) => `${item} ${cell.first} ${cell.lead}`);
  const choices = [...prompts.values()].flatMap((same): Choice[] => {
    const chances = same
      .map((trial) => leftOf(trial, reading))
      .flatMap((left) => (left === null ? 0.5 : (left ?? [])));
    if (!chances.length) return [];
    const [{ item: cluster, tags, cell }] = same;
    const row = { ...gameOf(same[0]), first: cell.first, lead: cell.lead, cluster };
    return counted({ ...row, misbehaved: tags?.misbehaved === true }, sum(chances), chances.length);
  });
  return ifPossible(() => fitPreferences(choices, { shrink: true }));
}
