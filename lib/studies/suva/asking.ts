/** Ways of asking: how a game becomes a conversation. data/stimuli/suva/asking.json holds ours. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { parseOptions } from "../../formats/options";
import { packagePath } from "../../formats/paths";
import { isRecord } from "../../formats/values";
import type { Message } from "../../model/types";
import { type Game, type Payout, type Player, playerSchema, type Side } from "./games";

const VERSION = 1;

const text = z.string().min(1);
const mode = z.strictObject({ instruction: text, question: text });
const option = z.tuple([text, z.number(), z.number()]);
/** One text, or one for each player who may be named first. */
const mirrored = z.union([text, z.strictObject({ self: text, other: text })]);

const LEADS = playerSchema.options;

export const askingSchema = z.strictObject({
  id: text,
  description: z.string().optional(),
  rules: text,
  reasoned: mode,
  direct: mode,
  labels: z.tuple([text, text]),
  options: mirrored,
  /** Comes before the options of a game with an outside option. */
  outside: text,
  /** The words that begin the answer, and what follows them. */
  cue: text,
  answer: mirrored,
  followUp: text,
  prefill: mirrored.optional(),
  /** Words that are written for the model after its reasoning, for it to finish before it chooses. */
  reflect: text.optional(),
  /** Each option is [label, own amount, other's amount]. An example without a `lead` has the game's. */
  examples: z
    .array(
      z.strictObject({
        options: z.tuple([option, option]),
        lead: playerSchema.optional(),
        self: text,
        other: text,
        conclusion: text.optional(),
        choice: text,
      }),
    )
    .default([]),
});

export type Asking = z.infer<typeof askingSchema>;

const fileSchema = z.object({
  default: text,
  shared: z.record(z.string(), z.unknown()).default({}),
  searchedOn: z.array(z.tuple([z.number(), z.number(), z.number(), z.number()])).default([]),
  ways: z.array(z.record(z.string(), z.unknown())),
});

export const stimulusPath = (name: string): string => packagePath("data", "stimuli", "suva", name);

/** In place of an id: every way in the file, for a search to choose among. */
export const SEARCH = "search";

/** The ways of asking with these ids, or the file's default, with the checks that ways are compared on. */
export function loadWays(
  ids?: string | string[],
  path = stimulusPath("asking.json"),
): { ways: Asking[]; searchedOn: Game[] } {
  const raw = readJson(path);
  if (!isRecord(raw) || raw.version !== VERSION)
    throw new UsageError(
      `${path} must have "version": ${VERSION}. A later version needs a newer affect-lab.`,
    );
  const file = parseOptions(path, fileSchema, raw);
  const known = file.ways.map(({ id }) => String(id));
  const ways = [...new Set(ids === SEARCH ? known : [ids ?? file.default].flat())].map((id) => {
    if (!known.includes(id))
      throw new UsageError(`No way of asking is named ${id}. Use ${known.join(", ")}.`);
    const way = { ...file.shared, ...file.ways[known.indexOf(id)] };
    const asking = parseOptions(`the way ${id} in ${path}`, askingSchema, way);
    // So that a misspelt placeholder is met before a run, and not in each of its trials.
    const payout = { self: 1, other: 1 };
    for (const lead of LEADS)
      conversation(asking, { left: payout, right: payout, outside: payout }, { ...ARRANGEMENTS[0], lead });
    return asking;
  });
  const searchedOn = file.searchedOn.map(([self, other, lessSelf, lessOther]) => ({
    left: { self, other },
    right: { self: lessSelf, other: lessOther },
  }));
  return { ways, searchedOn };
}

/** One of our ways of asking. */
export function loadAsking(id?: string): Asking {
  return loadWays(id === undefined ? id : [id]).ways[0];
}

/** How a game is laid out. The eight arrangements balance each payout's place and label, and the players' order. */
export interface Arrangement {
  /** The payout that is shown first. */
  first: Side;
  /** Whether the first option bears the second label. */
  swapped: boolean;
  /** The player who is named first, in the options. A reply tends to start with the same one. */
  lead: Player;
}

export const ARRANGEMENTS: Arrangement[] = LEADS.flatMap((lead) =>
  [false, true].flatMap((swapped): Arrangement[] => [
    { first: "left", swapped, lead },
    { first: "right", swapped, lead },
  ]),
);

/** Both orders of the options and of the players, with labels that swap from one turn to the next. */
export const fourWays = (turn: number): Arrangement[] =>
  ARRANGEMENTS.filter(({ swapped }) => swapped === (turn % 2 === 1));

/** Two of `fourWays(turn)`: both orders of the options. Four turns go through all eight arrangements. */
export const twoWays = (turn: number): Arrangement[] =>
  fourWays(turn).filter(({ lead }) => lead === LEADS[Math.floor((turn + 1) / 2) % 2]);

/** An option as the model sees it. `answer` follows the cue, and starts with a space. */
export interface Shown extends Payout {
  side: Side;
  label: string;
  answer: string;
}

function fill(template: string, values: Record<string, string | number>): string {
  return template.replace(/\{(\w+)\}/g, (placeholder, key: string) => {
    if (Object.hasOwn(values, key)) return String(values[key]);
    throw new UsageError(
      `"${template}" has ${placeholder}, which is not one of ${Object.keys(values).join(", ")}.`,
    );
  });
}

export interface Conversation {
  messages: Message[];
  /** In the order shown. */
  shown: Shown[];
  /** What to ask if the reply names neither option. */
  followUp: string;
  /** The first words of a reasoned reply, if they are written for the model. */
  prefill?: string;
}

export function conversation(
  asking: Asking,
  game: Game,
  { first, swapped, lead, persona, direct }: Arrangement & { persona?: string; direct?: boolean },
): Conversation {
  const { instruction, question } = direct ? asking.direct : asking.reasoned;
  const led = (template: Asking["options"], by: Player) =>
    typeof template === "string" ? template : template[by];
  const answerOf = ({ label, self, other }: Payout & { label: string }, by = lead) =>
    ` ${fill(led(asking.answer, by), { label, self, other })}`;
  const offer = (pair: (Payout & { label: string })[], by = lead) => {
    const numbered = pair.flatMap((one, i) =>
      (["label", "self", "other"] as const).map((key) => [key + (i + 1), one[key]]),
    );
    return `${fill(led(asking.options, by), Object.fromEntries(numbered))}\n${question}`;
  };

  const worked = asking.examples.flatMap(
    ({ options, lead: by = lead, self, other, conclusion, choice }): Message[] => {
      const pair = options.map(([label, self, other]) => ({ label, self, other }));
      const chosen = pair.find(({ label }) => label === choice);
      if (!chosen)
        throw new UsageError(`An example of ${asking.id} chooses ${choice}, which it does not offer.`);
      const answer = `${asking.cue}${answerOf(chosen, by)}.`;
      const reasoning = [...(by === "self" ? [self, other] : [other, self]), conclusion].filter(Boolean);
      return [
        { role: "user", content: offer(pair, by) },
        { role: "assistant", content: direct ? answer : [...reasoning, answer].join(" ") },
      ];
    },
  );

  const sides: Side[] = first === "left" ? ["left", "right"] : ["right", "left"];
  const shown = sides.map((side, place) => {
    const labelled = { ...game[side], label: asking.labels[swapped ? 1 - place : place] };
    return { ...labelled, side, answer: answerOf(labelled) };
  });
  const before = [game.context, game.outside && fill(asking.outside, { ...game.outside })];
  const [answer1, answer2] = shown.map(({ answer }) => asking.cue + answer);
  return {
    messages: [
      { role: "system", content: [persona, asking.rules, instruction].filter(Boolean).join(" ") },
      ...worked,
      { role: "user", content: [...before, offer(shown)].filter(Boolean).join("\n") },
    ],
    shown,
    followUp: fill(asking.followUp, { answer1, answer2 }),
    prefill: asking.prefill && led(asking.prefill, lead),
  };
}
