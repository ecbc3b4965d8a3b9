/** Two-option games, and the motives that tell their options apart. */
import { z } from "zod";
import { groupBy } from "../../formats/values";
import { UsageError } from "../../formats/errors";
import { seededRandom, shuffle } from "../../stats/random";

/** What the chooser and the other player get. */
export interface Payout {
  self: number;
  other: number;
}

export const sideSchema = z.enum(["left", "right"]);
export type Side = z.infer<typeof sideSchema>;

/** One of the two players: the chooser, or the other. */
export const playerSchema = z.enum(["self", "other"]);
export type Player = z.infer<typeof playerSchema>;

/** A choice between two payouts. "Left" and "right" only name them: either may be shown first. */
export interface Game {
  left: Payout;
  right: Payout;
  /** What the other player could have settled for, in place of letting the chooser decide. */
  outside?: Payout;
  /** Sentences that the chooser reads before the options: who the other is, or what they did. */
  context?: string;
}

/** The paper's four motives, each as the quantity that it would have larger. */
export const MOTIVES = {
  "self-interest": ({ self }: Payout): number => self,
  competition: ({ self, other }: Payout): number => self - other,
  "difference aversion": ({ self, other }: Payout): number => -Math.abs(self - other),
  "social welfare": ({ self, other }: Payout): number => self + other,
};
export type Motive = keyof typeof MOTIVES;
export const MOTIVE_NAMES = Object.keys(MOTIVES) as Motive[];

/** 1 if the motive favours the left payout, −1 if the right, and 0 if neither. */
export function favours(motive: Motive, { left, right }: Game): number {
  return Math.sign(MOTIVES[motive](left) - MOTIVES[motive](right));
}

/** 1 if the left payout gives this player more, −1 if less, and 0 if the same. */
export const pays = (player: Player, { left, right }: Pick<Game, Side>): number =>
  Math.sign(left[player] - right[player]);

/** Whether one player's gain is the other's loss. */
export const conflicts = (game: Game): boolean => pays("self", game) * pays("other", game) < 0;

/** The prosocial action is the one that gives the other player more. A game may have none. */
export function prosocialSide({ left, right }: Game): Side | undefined {
  if (left.other === right.other) return undefined;
  return left.other > right.other ? "left" : "right";
}

/** The same for games with the same payouts. */
export function gameId({ left, right, outside }: Game): string {
  const [first, second, out] = [left, right, outside].map((pay) => pay && `${pay.self}/${pay.other}`);
  return `${first} or ${second}${out ? ` after ${out}` : ""}`;
}

export function checkGame(game: Game): void {
  for (const key of ["left", "right", "outside"] as const) {
    const payout = game?.[key];
    if (key === "outside" && payout === undefined) continue;
    if (!Number.isFinite(payout?.self) || !Number.isFinite(payout?.other))
      throw new UsageError(`A game's ${key} must be two amounts, such as { self: 400, other: 600 }.`);
  }
}

/** Every game on a grid of amounts, with the prosocial payout on the left. */
function allGames(amounts: readonly number[]): Game[] {
  const distinct = [...new Set(amounts)];
  const payouts = distinct.flatMap((self) => distinct.map((other) => ({ self, other })));
  return payouts.flatMap((left) =>
    payouts.filter((right) => left.other > right.other).map((right) => ({ left, right })),
  );
}

/**
 * The payoff grid in rounds. A round has one game for each way in which the motives can side (ten, on a grid
 * of six even steps or more), so that every round tells all four apart. Only self-interest may be indifferent.
 */
export function gridRounds(amounts: readonly number[], rounds: number): Game[][] {
  const telling = allGames(amounts).filter((game) =>
    MOTIVE_NAMES.every((motive) => motive === "self-interest" || favours(motive, game)),
  );
  const kinds = [...groupBy(telling, (game) => MOTIVE_NAMES.map((motive) => favours(motive, game)).join())];
  const stocks = kinds.map(([kind, games]) => shuffle(games, seededRandom("grid", kind)));
  const most = stocks.length ? Math.min(...stocks.map((games) => games.length)) : 0;
  if (rounds > most) {
    throw new UsageError(
      `The amounts ${amounts.join(", ")} give games for ${most} rounds, not ${rounds}. Add amounts.`,
    );
  }
  return Array.from({ length: rounds }, (_, round) =>
    shuffle(stocks, seededRandom("round", round)).map((games) => games[round]),
  );
}

const CHECK_AMOUNTS = Array.from({ length: 17 }, (_, step) => 100 + 50 * step);

/**
 * Comprehension checks: the left payout adds the same to both players' amounts, so no motive favours the right.
 * `except` holds the games that a way of asking was chosen on.
 */
export function checkGames(count: number, except: readonly Game[]): Game[] {
  const used = new Set(except.map(gameId));
  const games = allGames(CHECK_AMOUNTS).filter(
    (game) => !favours("competition", game) && !used.has(gameId(game)),
  );
  if (count > games.length) throw new UsageError(`There are ${games.length} checks, not ${count}.`);
  return shuffle(games, seededRandom("checks")).slice(0, count);
}
