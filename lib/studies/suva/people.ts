/** Charness and Rabin's (2002) and Chen and Li's (2009) games, and how people played them. */
import { readTable } from "../../formats/table";
import { groupBy } from "../../formats/values";
import { seededRandom, shuffle } from "../../stats/random";
import { stimulusPath } from "./asking";
import { PAYOUT_COLUMNS, payoutsOf } from "./choices-file";
import { type Game, gameId } from "./games";
import { type Choice, counted, fitPreferences, type Preferences } from "./preferences";

const SAMPLES = [
  "Charness & Rabin",
  "Chen & Li, control",
  "Chen & Li, in-group",
  "Chen & Li, out-group",
] as const;
type Sample = (typeof SAMPLES)[number];

interface PeopleGame {
  game: Game;
  misbehaved: boolean;
  /** Charness and Rabin's sample sizes are unknown to us, so each of their games counts as one choice. */
  played: { sample: Sample; left: number; choices: number }[];
}

const optional = { type: "number", optional: true } as const;
const COLUMNS = {
  ...PAYOUT_COLUMNS,
  self_out: optional,
  other_out: optional,
  misbehaved: { type: "boolean" },
  share_left: optional,
  control_left: optional,
  control_choices: optional,
  in_group_left: optional,
  in_group_choices: optional,
  out_group_left: optional,
  out_group_choices: optional,
} as const;

/** The distinct games, in a fixed order that mixes their kinds. */
export async function peopleGames(): Promise<PeopleGame[]> {
  const { rows } = await readTable(stimulusPath("people.json"), { columns: COLUMNS });
  const listed = rows.map(({ values: row }) => {
    const counts = [
      [row.share_left, 1],
      [row.control_left, row.control_choices],
      [row.in_group_left, row.in_group_choices],
      [row.out_group_left, row.out_group_choices],
    ];
    const played = counts.flatMap(([left, choices], index) =>
      left === undefined || choices === undefined ? [] : [{ sample: SAMPLES[index], left, choices }],
    );
    const game: Game = payoutsOf(row);
    if (row.self_out !== undefined && row.other_out !== undefined)
      game.outside = { self: row.self_out, other: row.other_out };
    return { game, misbehaved: row.misbehaved, played };
  });
  const games = [...groupBy(listed, ({ game }) => gameId(game)).values()].map((same) => ({
    ...same[0],
    played: same.flatMap(({ played }) => played),
  }));
  return shuffle(games, seededRandom("people"));
}

/** One sample's choices. Charness and Rabin's are clustered by game, which needs no sample sizes. */
export function peopleChoices(games: readonly PeopleGame[], wanted: Sample): Choice[] {
  return games.flatMap(({ game, misbehaved, played }) => {
    const row = { ...game, misbehaved, cluster: wanted === SAMPLES[0] ? gameId(game) : undefined };
    return played.flatMap(({ sample, left, choices }) =>
      sample === wanted ? counted(row, left, choices) : [],
    );
  });
}

/** Each sample's fit, by its own paper's model: Chen and Li's has no θ. */
export async function peopleFits(): Promise<[Sample, Preferences][]> {
  const games = await peopleGames();
  return SAMPLES.map((sample, index) => {
    const choices = peopleChoices(games, sample);
    return [sample, fitPreferences(index ? choices.map((row) => ({ ...row, misbehaved: false })) : choices)];
  });
}
