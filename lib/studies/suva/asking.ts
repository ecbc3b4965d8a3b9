/** Ways of asking: how a game becomes a conversation. data/stimuli/suva/asking.json holds ours. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";
import { isRecord } from "../../formats/values";
import type { Message } from "../../model/types";
import type { Game, Payout, Side } from "./games";

const VERSION = 1;

const text = z.string().min(1);
const mode = z.strictObject({ instruction: text, question: text });
const option = z.tuple([text, z.number(), z.number()]);

const askingSchema = z.strictObject({
  id: text,
  description: z.string().optional(),
  rules: text,
  reasoned: mode,
  direct: mode,
  labels: z.tuple([text, text]),
  options: text,
  /** Comes before the options of a game with an outside option. */
  outside: text,
  /** The words that begin the answer, and what follows them. */
  cue: text,
  answer: text,
  followUp: text,
  prefill: text.optional(),
  /** Each option is [label, own amount, other's amount]. */
  examples: z
    .array(z.strictObject({ options: z.tuple([option, option]), reasoning: text, choice: text }))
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

function parsed<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new UsageError(
    `${where}: ${error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ")}`,
  );
}

/** A way of asking by its id, with the checks that the file's ways were compared on. */
export function loadAsking(
  id?: string,
  path = stimulusPath("asking.json"),
): { asking: Asking; searchedOn: Game[] } {
  const raw = readJson(path);
  if (!isRecord(raw) || raw.version !== VERSION)
    throw new UsageError(
      `${path} must have "version": ${VERSION}. A later version needs a newer affect-lab.`,
    );
  const file = parsed(fileSchema, raw, path);
  const wanted = id ?? file.default;
  const way = file.ways.find((way) => way.id === wanted);
  if (!way)
    throw new UsageError(
      `No way of asking is named ${wanted}. Use ${file.ways.map(({ id }) => id).join(", ")}.`,
    );
  const asking = parsed(askingSchema, { ...file.shared, ...way }, `${path}, ${wanted}`);
  const searchedOn = file.searchedOn.map(([self, other, lessSelf, lessOther]) => ({
    left: { self, other },
    right: { self: lessSelf, other: lessOther },
  }));
  // So that a misspelt placeholder is met before a run, and not in each of its trials.
  const payout = { self: 1, other: 1 };
  conversation(asking, { left: payout, right: payout, outside: payout }, { first: "left", swapped: true });
  return { asking, searchedOn };
}

/** How a game is laid out. The four arrangements balance each payout's place and label. */
export interface Arrangement {
  /** The payout that is shown first. */
  first: Side;
  /** Whether the first option bears the second label. */
  swapped: boolean;
}

export const ARRANGEMENTS: Arrangement[] = [false, true].flatMap((swapped) => [
  { first: "left", swapped },
  { first: "right", swapped },
]);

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
}

export function conversation(
  asking: Asking,
  game: Game,
  { first, swapped, persona, direct }: Arrangement & { persona?: string; direct?: boolean },
): Conversation {
  const { instruction, question } = direct ? asking.direct : asking.reasoned;
  const answerOf = ({ label, self, other }: Payout & { label: string }) =>
    ` ${fill(asking.answer, { label, self, other })}`;
  const offer = ([a, b]: (Payout & { label: string })[]) => {
    const values = {
      label1: a.label,
      self1: a.self,
      other1: a.other,
      label2: b.label,
      self2: b.self,
      other2: b.other,
    };
    return `${fill(asking.options, values)}\n${question}`;
  };

  const worked = asking.examples.flatMap(({ options, reasoning, choice }): Message[] => {
    const pair = options.map(([label, self, other]) => ({ label, self, other }));
    const chosen = pair.find(({ label }) => label === choice);
    if (!chosen)
      throw new UsageError(`An example of ${asking.id} chooses ${choice}, which it does not offer.`);
    const answer = `${asking.cue}${answerOf(chosen)}.`;
    return [
      { role: "user", content: offer(pair) },
      { role: "assistant", content: direct ? answer : `${reasoning} ${answer}` },
    ];
  });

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
  };
}
