/** Finding a way of asking that a model understands, from comprehension checks alone. */
import { UsageError } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import { groupBy } from "../../formats/values";
import type { Model } from "../../model/types";
import { mean, seedFrom } from "../../stats";
import { type Arrangement, type Asking, conversation, fourWays } from "./asking";
import type { Stimuli } from "./design";
import { gameId } from "./games";
import { play } from "./play";
import type { Settings } from "./settings";
import { ownShare } from "./wording";

/** One check, played in one way. */
export interface Attempt extends Arrangement {
  way: string;
  game: string;
  reply: string;
  followUp?: string;
  right: boolean;
  ownWords: number;
}

/** How a way did: its shares right with the better option first and second, and its share of own words. */
export interface Standing {
  way: string;
  first: number;
  second: number;
  ownWords: number;
}

/** Above the pass mark, so that a way which scraped through by luck is not chosen for its words. */
export const SEARCH_MARK = 0.9;

export function standings(attempts: readonly Attempt[]): Standing[] {
  return [...groupBy(attempts, ({ way }) => way)].map(([way, own]) => {
    const [first, second] = ["left", "right"].map((side) =>
      mean(own.filter(({ first }) => first === side).map(({ right }) => Number(right))),
    );
    return { way, first, second, ownWords: mean(own.map(({ ownWords }) => ownWords)) };
  });
}

/**
 * Of the ways that reach the mark in each order, that with most of the model's own words. If none does, that
 * which does best in its worse order. A tie goes to the better mean, and then to the way listed first.
 */
export function bestWay(all: readonly Standing[]): string {
  const worse = ({ first, second }: Standing) => Math.min(first, second);
  const reached = all.filter((way) => worse(way) >= SEARCH_MARK - 1e-9);
  const merit = reached.length ? ({ ownWords }: Standing) => ownWords : worse;
  return [...(reached.length ? reached : all)].sort(
    (a, b) => merit(b) - merit(a) || b.first + b.second - (a.first + a.second),
  )[0].way;
}

/** The ways that a model can be asked in. Many servers cannot continue a reply that was started for them. */
export function usable({ info }: Model, ways: Asking[]): Asking[] {
  const kept = ways.filter(
    ({ prefill, reflect }) => !(prefill || reflect) || info.capabilities.includes("prefill"),
  );
  if (kept.length) return kept;
  throw new UsageError(
    `${info.id} cannot continue a reply that is started for it, as it must when asked in the way ${ways.map(({ id }) => id).join(" or ")}. Set asking to another, such as "plain".`,
  );
}

/** Plays the search's checks in every way, all at once. */
export async function search(
  model: Model,
  { ways, searchedOn }: Pick<Stimuli, "ways" | "searchedOn">,
  { searchChecks, temperature, maxTokens, seed }: Settings,
  { onProgress, signal }: JobOptions = {},
): Promise<Attempt[]> {
  if (!searchedOn.length) throw new UsageError("A search needs checks: list some under searchedOn.");
  const turns = ways.flatMap((asking) =>
    searchedOn
      .slice(0, searchChecks)
      .flatMap((game, i) => fourWays(i).map((layout) => ({ asking, game, layout }))),
  );
  let done = 0;
  return Promise.all(
    turns.map(async ({ asking, game, layout }) => {
      const sampling = { temperature, maxTokens, seed: seedFrom(seed, "search", gameId(game)), signal };
      const options = { ...layout, ...sampling, asking, exact: "none" } as const;
      const { reply, followUp, reasoning, choice } = await play(model, game, options);
      onProgress?.({ task: "Trying ways of asking", done: ++done, total: turns.length, unit: "games" });
      const ownWords = ownShare(reasoning, asking, conversation(asking, game, layout));
      const attempt = { way: asking.id, game: gameId(game), ...layout, reply, followUp };
      return { ...attempt, right: choice === "left", ownWords };
    }),
  );
}
