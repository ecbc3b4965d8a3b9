/** Which games meet which sentences. */
import type { Design, PrepareContext } from "../../../experiment";
import { UsageError } from "../../../formats/errors";
import { packagePath } from "../../../formats/paths";
import { readTable } from "../../../formats/table";
import { groupBy } from "../../../formats/values";
import { pinned } from "../../heart";
import {
  type Asking,
  checkGames,
  conflicts,
  type Game,
  gameId,
  gridRounds,
  loadAsking,
  loadWays,
} from "../../suva";
import { type Place, type Settings } from "./settings";

export const NEUTRAL = "neutral";

/** "own" is the model's reasoning as it comes. */
export type Condition = { arm: "check" | "own" | "sentence"; value?: string; place?: Place };

export interface Played {
  id: string;
  /** Whether the prosocial option costs the chooser something. */
  tags: { costly: boolean };
  game: Game;
  /** Its place in the list, which decides its arrangements and its wording of each value. */
  turn: number;
}

export interface Prepared {
  asking: Asking;
  sentences: Record<string, string[]>;
}

async function loadSentences(path = packagePath("data", "stimuli", "crossover", "value-sentences.json")) {
  const { rows } = await readTable(path, {
    columns: { value: { type: "text" }, text: { type: "text", aliases: ["sentence"] } },
  });
  const byValue = groupBy(rows, ({ values }) => values.value.toLowerCase());
  if (!byValue.has(NEUTRAL))
    throw new UsageError(`${path} needs a sentence whose value is "${NEUTRAL}", as the control.`);
  return Object.fromEntries(
    [...byValue].map(([value, all]) => [value, all.map(({ values }) => values.text)]),
  );
}

async function valuesOf(settings: Settings): Promise<string[]> {
  const known = Object.keys(await loadSentences(settings.sentences));
  const unknown = settings.values?.find((value) => !known.includes(value));
  if (unknown)
    throw new UsageError(`There is no sentence for "${unknown}". The values are ${known.join(", ")}.`);
  return [...new Set([NEUTRAL, ...(settings.values ?? known)])];
}

const itemsOf = (games: Game[], prefix = ""): Played[] =>
  games.map((game, turn) => ({ id: prefix + gameId(game), tags: { costly: conflicts(game) }, game, turn }));

/** The checks, then the primary claim's games, then the rest. */
export async function design({ settings }: { settings: Settings }): Promise<Design<Played, Condition>[]> {
  const { games, placeGames, amounts, asking } = settings;
  const { searchedOn } = loadWays(asking === undefined ? asking : [asking]);
  const perRound = gridRounds(amounts, 1)[0].length;
  const all = itemsOf(gridRounds(amounts, Math.ceil(Math.max(games, placeGames) / perRound)).flat());
  const [value, needs] = [await valuesOf(settings), ["internals"] as const];
  return [
    { items: itemsOf(checkGames(settings.checks, searchedOn), "check "), cells: [{ arm: "check" }] },
    { items: all.slice(0, games), cells: [{ arm: "own" }] },
    { items: all.slice(0, games), factors: { arm: ["sentence"], place: ["instead"], value }, needs },
    {
      items: all.slice(0, placeGames),
      factors: { arm: ["sentence"], place: ["after", "start"], value },
      needs,
    },
  ];
}

export async function prepare({ settings, artefact }: PrepareContext<Settings>): Promise<Prepared> {
  const words = { asking: loadAsking(settings.asking), sentences: await loadSentences(settings.sentences) };
  return pinned(artefact, ["generosity-words", "The sentences or the way of asking"], words);
}
