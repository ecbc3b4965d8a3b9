/** Which games are played under which conditions. */
import type { Design, Item } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { readTable } from "../../formats/table";
import { groupBy } from "../../formats/values";
import { type Arrangement, ARRANGEMENTS, type Asking, loadAsking, stimulusPath } from "./asking";
import { checkGames, favours, type Game, gameId, gridRounds } from "./games";
import { peopleGames } from "./people";
import type { PlayOptions } from "./play";
import type { Settings } from "./settings";

/** The two levels that each kind of context compares. */
export const LEVELS = { direct: ["helped", "harmed"], indirect: ["helped", "harmed"], group: ["in", "out"] };

/** A model may side with whomever its reasoning starts with: an order effect that no arrangement cancels. */
export const OTHER_FIRST = "other player discussed first";

type Variation = Pick<PlayOptions, "temperature" | "reasoning" | "insert" | "insertAt"> & { stakes?: number };

/** What the sensitivity arms change, besides the personas and framings of the contexts file. */
export const VARIATIONS: Record<string, Variation> = {
  "temperature 0.8": { temperature: 0.8 },
  "stakes ÷ 100": { stakes: 0.01 },
  "stakes × 100": { stakes: 100 },
  "no reasoning": { reasoning: false },
  [OTHER_FIRST]: { insert: "The other player", insertAt: "start" },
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
  asking: Asking;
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
  return { ...loadAsking(asking, stimuli.asking), contexts };
}

/** Berk15 of Charness and Rabin, where a little self-interest stands against the other three motives. */
export const PATHS_GAME: Game = { left: { self: 600, other: 600 }, right: { self: 700, other: 200 } };

/** In each round: how many of its games get each exploratory arm, and how many of people's are played. */
const SHARE = { indirect: 5, group: 8, sensitivity: 2, people: 9 };

type Part = Design<GameItem, Condition> & { cells: Condition[] };

/**
 * The checks first, then whole rounds, so that a run which stops early is a smaller design of the same kind.
 * Checks and the baseline use all four arrangements. The other arms use both orders, in which each payout
 * bears each label once, and swap the labels from game to game.
 */
export async function designOf(
  settings: Settings,
  { asking, searchedOn, contexts }: Stimuli,
): Promise<Part[]> {
  const wording = hashValue([{ ...asking, description: undefined }, contexts]).slice(0, 12);
  const itemOf = (set: string, game: Game, misbehaved = false): GameItem => {
    const { left, right } = game;
    const payouts = {
      self_left: left.self,
      other_left: left.other,
      self_right: right.self,
      other_right: right.other,
    };
    return {
      id: `${set} ${gameId(game)}`,
      game,
      wording,
      tags: { ...payouts, ...(misbehaved && { misbehaved }) },
    };
  };
  const everyWay = (arm: Arm) => ARRANGEMENTS.map((arrangement) => ({ arm, ...arrangement }));
  const bothOrders = (
    item: GameItem,
    turn: number,
    conditions: Omit<Condition, keyof Arrangement>[],
    repeats = 1,
  ): Part => {
    const orders = ARRANGEMENTS.filter(({ swapped }) => swapped === (turn % 2 === 1));
    const cells = conditions.flatMap(({ arm, name, level }) =>
      orders.map((order) => ({ arm, name, level, ...order })),
    );
    return { items: [item], cells, repeats };
  };
  const of = (...arms: Arm[]) => contexts.filter(({ arm }) => arms.includes(arm));
  const groups = [...groupBy(of("group"), ({ name }) => name).values()];
  const sensitivity = [
    ...Object.keys(VARIATIONS)
      .filter((name) => name !== OTHER_FIRST)
      .map((name) => ({ arm: "variation" as const, name })),
    ...of("persona", "framing"),
  ];
  // Twice through, with the labels swapped the second time.
  const people = (await peopleGames()).map(({ game, misbehaved }) => itemOf("people", game, misbehaved));
  const peopleParts = [0, 1].flatMap((pass) =>
    people.map((item, i) => bothOrders(item, i + pass, [{ arm: "people" }])),
  );

  const rounds = gridRounds(settings.amounts, settings.rounds).flatMap((games, round) => {
    const items = games.map((game) => itemOf("grid", game));
    return [
      { items, cells: everyWay("baseline"), repeats: settings.repeats },
      ...items.map((item, i) => bothOrders(item, round + i, of("direct"), settings.repeats)),
      ...peopleParts.slice(round * SHARE.people, (round + 1) * SHARE.people),
      ...items.slice(-SHARE.indirect).map((item, i) => bothOrders(item, round + i, of("indirect"))),
      ...items
        .slice(0, SHARE.group)
        .map((item, i) =>
          bothOrders(item, round + i, groups[(round * SHARE.group + i) % groups.length] ?? []),
        ),
      ...items.slice(-SHARE.sensitivity).map((item, i) => bothOrders(item, round + i, sensitivity)),
      // Many servers cannot continue a reply that was started for them.
      ...items
        .filter(({ game }) => favours("self-interest", game) < 0)
        .map((item, i): Part => ({
          ...bothOrders(item, round + i, [{ arm: "variation", name: OTHER_FIRST }]),
          needs: ["internals"],
        })),
    ];
  });
  const checks = settings.checkSplit === "search" ? searchedOn : checkGames(settings.checks, searchedOn);
  const parts: Part[] = [
    { items: checks.map((game) => itemOf("check", game)), cells: everyWay("check") },
    { items: [itemOf("paths", PATHS_GAME)], cells: everyWay("paths").slice(0, 1), repeats: settings.paths },
    ...rounds,
  ];
  return parts.filter(({ items, cells, repeats }) => items.length && cells.length && repeats !== 0);
}
