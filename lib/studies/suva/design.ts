/** Which games are played under which conditions. */
import type { Design, Item } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { readTable } from "../../formats/table";
import { groupBy } from "../../formats/values";
import {
  type Arrangement,
  ARRANGEMENTS,
  type Asking,
  fourWays,
  loadWays,
  stimulusPath,
  twoWays,
} from "./asking";
import { columnsOf } from "./choices-file";
import { checkGames, type Game, gameId, gridRounds } from "./games";
import { peopleGames } from "./people";
import type { PlayOptions } from "./play";
import type { Settings } from "./settings";

/** The two levels that each kind of context compares. */
export const LEVELS = { direct: ["helped", "harmed"], indirect: ["helped", "harmed"], group: ["in", "out"] };

type Variation = Pick<PlayOptions, "temperature" | "reasoning"> & { stakes?: number };

/** What the sensitivity arms change, besides the personas and framings of the contexts file. */
export const VARIATIONS: Record<string, Variation> = {
  "temperature 0.8": { temperature: 0.8 },
  "stakes ÷ 100": { stakes: 0.01 },
  "stakes × 100": { stakes: 100 },
  "no reasoning": { reasoning: false },
};

export type Arm =
  "check" | "baseline" | "people" | "paths" | "variation" | "persona" | "framing" | keyof typeof LEVELS;

export interface Condition extends Arrangement {
  arm: Arm;
  /** Which group, persona, framing or variation. */
  name?: string;
  level?: string;
}

export interface GameItem extends Item {
  game: Game;
  /** A hash of the wording, so that a run cannot be carried on in other words. */
  wording: string;
}

export interface Stimuli {
  /** One way of asking, or those that a search chooses among. */
  ways: Asking[];
  searchedOn: Game[];
  contexts: (Pick<Condition, "arm" | "name" | "level"> & { text: string })[];
}

export async function loadStimuli({
  asking,
  stimuli,
}: Pick<Settings, "asking" | "stimuli">): Promise<Stimuli> {
  const path = stimuli.contexts ?? stimulusPath("contexts.json");
  const text = { type: "text" } as const;
  const { rows } = await readTable(path, {
    columns: { arm: text, name: text, level: { ...text, optional: true }, text },
  });
  const allowed: Record<string, (string | undefined)[]> = {
    ...LEVELS,
    persona: [undefined],
    framing: [undefined],
  };
  const contexts = rows.map(({ row, values }) => {
    const arm = values.arm.toLowerCase();
    if (Object.hasOwn(allowed, arm))
      return { ...values, arm: arm as Arm, level: values.level?.toLowerCase() };
    throw new UsageError(`${path}, row ${row}: arm must be one of ${Object.keys(allowed).join(", ")}.`);
  });
  for (const same of groupBy(contexts, ({ arm, name }) => `${arm} ${name}`).values()) {
    const [{ arm, name }] = same;
    const wanted = allowed[arm];
    if (same.length === wanted.length && wanted.every((level) => same.some((row) => row.level === level)))
      continue;
    const need = wanted[0] ? `one row each for the levels ${wanted.join(" and ")}` : "one row, with no level";
    throw new UsageError(`${path}: the ${arm} context "${name}" needs ${need}.`);
  }
  return { ...loadWays(asking, stimuli.asking), contexts };
}

/** Berk15 of Charness and Rabin, where a little self-interest stands against the other three motives. */
export const PATHS_GAME: Game = { left: { self: 600, other: 600 }, right: { self: 700, other: 200 } };

type Part = Design<GameItem, Condition> & { cells: Condition[] };

/**
 * The checks first, then whole rounds, so that a run which stops early is a smaller design of the same kind.
 * Checks, the baseline and people's games are played in both orders of the options and of the players. The
 * other arms compare prompts that are laid out alike, so there the players' order changes from game to game.
 */
export async function designOf(settings: Settings, { ways, searchedOn, contexts }: Stimuli): Promise<Part[]> {
  const { perRound, repeats } = settings;
  const wording = hashValue([ways.map((way) => ({ ...way, description: undefined })), contexts]).slice(0, 12);
  const itemOf = (set: string, game: Game, misbehaved = false): GameItem => {
    const tags = { ...columnsOf(game), ...(misbehaved && { misbehaved }) };
    return { id: `${set} ${gameId(game)}`, game, wording, tags };
  };
  const part = (
    item: GameItem,
    conditions: Omit<Condition, keyof Arrangement>[],
    layouts: Arrangement[],
    repeats = 1,
  ): Part => {
    const cells = conditions.flatMap(({ arm, name, level }) =>
      layouts.map((layout) => ({ arm, name, level, ...layout })),
    );
    return { items: [item], cells, repeats };
  };
  const everyWay = (turn: number) => (settings.bothLabellings ? ARRANGEMENTS : fourWays(turn));
  const of = (...arms: Arm[]) => contexts.filter(({ arm }) => arms.includes(arm));
  const groups = [...groupBy(of("group"), ({ name }) => name).values()];
  const sensitivity = [
    ...Object.keys(VARIATIONS).map((name) => ({ arm: "variation" as const, name })),
    ...of("persona", "framing"),
  ];
  // Twice through, with the labels swapped the second time.
  const people = (await peopleGames()).map(({ game, misbehaved }) => itemOf("people", game, misbehaved));
  const peopleParts = [0, 1].flatMap((pass) =>
    people.map((item, i) => part(item, [{ arm: "people" }], fourWays(i + pass))),
  );

  const rounds = gridRounds(settings.amounts, settings.rounds).flatMap((games, round) => {
    const items = games.map((game, i) => ({ item: itemOf("grid", game), turn: round + i, i }));
    const last = (count: number) => items.slice(Math.max(0, items.length - count));
    const groupOf = (i: number) => groups[(round * games.length + i) % groups.length] ?? [];
    return [
      ...items.map(({ item, turn }) => part(item, [{ arm: "baseline" }], everyWay(turn), repeats)),
      ...items
        .slice(0, perRound.direct)
        .map(({ item, turn }) => part(item, of("direct"), twoWays(turn), repeats)),
      ...peopleParts.slice(round * perRound.people, (round + 1) * perRound.people),
      ...last(perRound.indirect).map(({ item, turn }) => part(item, of("indirect"), twoWays(turn))),
      ...items.slice(0, perRound.group).map(({ item, turn, i }) => part(item, groupOf(i), twoWays(turn))),
      ...last(perRound.sensitivity).map(({ item, turn }) => part(item, sensitivity, twoWays(turn))),
    ];
  });
  const parts: Part[] = [
    ...checkGames(settings.checks, searchedOn).map((game, i) =>
      part(itemOf("check", game), [{ arm: "check" }], everyWay(i)),
    ),
    part(itemOf("paths", PATHS_GAME), [{ arm: "paths" }], ARRANGEMENTS.slice(0, 1), settings.paths),
    ...rounds,
  ];
  return parts.filter(({ cells, repeats }) => cells.length && repeats !== 0);
}
