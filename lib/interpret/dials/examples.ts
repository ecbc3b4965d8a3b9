/** A user's own examples of a concept: reading them, holding some out, and showing them to a model. */
import { z } from "zod";
import { messageOf, UsageError } from "../../formats/errors";
import { type JobOptions, mapWithProgress, warn } from "../../formats/progress";
import { readTable } from "../../formats/table";
import { isRecord } from "../../formats/values";
import type { Capture, CaptureOptions, Model } from "../../model/types";
import { seededRandom, shuffle } from "../../stats/random";
import { awaitSides, bothSides, type Contrast, isPaired, replyTo, type Sides } from "./contrasts";
import { mapValues } from "./dials";
import { type ContrastPair, PAIR_COLUMNS } from "./stimuli";

/** Pairs; the path of a table with the columns `high` and `low`; or two lists, each of texts or in a file. */
export type Examples = readonly ContrastPair[] | string | Sides<readonly string[] | string>;

/** Examples once they are read. */
export type Texts = readonly ContrastPair[] | Sides<readonly string[]>;

/** How the model meets an example: as its own reply, as a user's prompt, or as plain text with no chat template. */
export const FORMS = ["replies", "prompts", "text"] as const;
export const formSchema = z.enum(FORMS).default("replies");
export type Form = z.output<typeof formSchema>;

const SIDES = { high: "high", low: "low" } as const;

const isText = (text: unknown): text is string => typeof text === "string" && text.trim() !== "";

const TEXT_COLUMNS = {
  text: { type: "text", aliases: ["sentence"] },
  prompt: { type: "text" },
  reply: { type: "text", aliases: ["response", "completion", "output"] },
} as const;
type TextColumn = keyof typeof TEXT_COLUMNS;

/** The form's own column, or else `text`. Plain text may also be a table's prompts or its replies, if it has not both. */
async function columnFor(path: string, form: Form): Promise<TextColumn> {
  const columns = mapValues(TEXT_COLUMNS, (column) => ({ ...column, optional: true as const }));
  const { found } = await readTable(path, { columns });
  const own = ({ replies: "reply", prompts: "prompt", text: "text" } as const)[form];
  if (found[own]) return own;
  if (found.text) return "text";
  if (found.prompt && found.reply) {
    throw new UsageError(
      `${path} has both "${found.prompt}" and "${found.reply}". Give { as: "prompts" } or { as: "replies" }, or rename one to "text".`,
    );
  }
  const [other, theirs] = found.prompt ? (["prompt", "prompts"] as const) : (["reply", "replies"] as const);
  if (form === "text") return other;
  throw new UsageError(
    `${path} has a column "${found[other]}", but none of ${form}. Give { as: "${theirs}" }, or name the column to read "${own}".`,
  );
}

/** A list of texts, or those of a file that has one on each line or in a column. */
export async function readTexts(
  what: string,
  given: readonly string[] | string,
  form: Form,
  job: JobOptions,
): Promise<readonly string[]> {
  if (typeof given !== "string") {
    const bad = given.findIndex((text) => !isText(text));
    if (!given.length) throw new UsageError(`There are no ${what}.`);
    if (bad >= 0) throw new UsageError(`Entry ${bad} of the ${what} is empty, or not text.`);
    return given;
  }
  const column = await columnFor(given, form);
  const { rows, notes } = await readTable(given, { columns: { [column]: TEXT_COLUMNS[column] } });
  for (const note of notes) warn(job, `${given}: ${note}`);
  return rows.map(({ values }) => values[column]);
}

/** Two columns of unequal length are two lists. */
async function readColumns(path: string, job: JobOptions): Promise<Texts> {
  const columns = {
    ...PAIR_COLUMNS,
    ...bothSides(SIDES, (side) => ({ ...PAIR_COLUMNS[side], optional: true as const })),
  };
  const { rows, found, notes } = await readTable(path, { columns });
  for (const note of notes) warn(job, `${path}: ${note}`);
  const sides = bothSides(SIDES, (side) => rows.map(({ values }) => values[side]));
  const lists = bothSides(sides, (texts) => texts.filter(isText));
  const endsEarly = (side: keyof typeof SIDES) =>
    lists[side].length > 0 && sides[side].slice(0, lists[side].length).every(isText);
  if (!found.prompt && lists.high.length !== lists.low.length && endsEarly("high") && endsEarly("low"))
    return lists;
  return (await readTable(path, { columns: PAIR_COLUMNS })).rows.map(({ values }) => values);
}

function checkedPairs(name: string, pairs: readonly ContrastPair[], form: Form): ContrastPair[] {
  if (!pairs.length) throw new UsageError(`There are no pairs for ${name}`);
  for (const pair of pairs) {
    if (!isText(pair?.high) || !isText(pair.low) || pair.high === pair.low)
      throw new UsageError(`A pair needs two different texts, "high" and "low": ${JSON.stringify(pair)}`);
    if (pair.prompt && form !== "replies")
      throw new UsageError(`The pairs for ${name} have a prompt, so they are replies, and not ${form}.`);
  }
  return pairs.map(({ prompt, high, low }) => ({ prompt, high, low }));
}

export async function readExamples(
  name: string,
  given: Examples,
  form: Form,
  job: JobOptions,
): Promise<Texts> {
  const read = typeof given === "string" ? await readColumns(given, job) : given;
  if (Array.isArray(read)) return checkedPairs(name, read, form);
  const isList = (side: unknown) => Array.isArray(side) || typeof side === "string";
  if (!isRecord(read) || Object.keys(read).length !== 2 || !isList(read.high) || !isList(read.low)) {
    throw new UsageError(
      `Give ${name} as two lists, { high: […], low: […] }, as a list of { high, low } pairs, or as a table's path.`,
    );
  }
  const lists = read as Sides<string[] | string>;
  return awaitSides(
    bothSides(SIDES, (side) => readTexts(`${side} texts for ${name}`, lists[side], form, job)),
  );
}

export const listsOf = (texts: Texts): Sides<readonly string[]> =>
  isPaired(texts) ? bothSides(SIDES, (side) => texts.map((pair) => pair[side])) : texts;

/** With fewer different examples on a side, none is held out. */
export const FEWEST_EXAMPLES = 6;
const MOST_HELD_OUT = 24;

/** Sets a third of the examples aside. Copies of one example stay together. */
export function holdOut(texts: Texts): { fitted: Texts; heldOut: Texts } | undefined {
  function split<T>(all: readonly T[]) {
    const distinct = new Map(all.map((one) => [JSON.stringify(one), one]));
    if (distinct.size < FEWEST_EXAMPLES) return undefined;
    const count = Math.min(MOST_HELD_OUT, Math.floor(distinct.size / 3));
    const keys = shuffle([...distinct.keys()], seededRandom("held out")).slice(0, count);
    const fitted = all.filter((one) => !keys.includes(JSON.stringify(one)));
    return { fitted, heldOut: keys.map((key) => distinct.get(key)!) };
  }
  if (isPaired(texts)) return split(texts);
  const { high, low } = bothSides(texts, split);
  if (!high || !low) return undefined;
  return {
    fitted: { high: high.fitted, low: low.fitted },
    heldOut: { high: high.heldOut, low: low.heldOut },
  };
}

type Request = Pick<CaptureOptions, "hooks" | "pool" | "signal">;

/** The token that a reply to the prompt starts from, after the prompt's own tokens if those are wanted. */
async function capturePrompt(
  model: Model,
  text: string,
  request: Request,
  everyToken = false,
): Promise<Capture> {
  const own = everyToken ? [await model.capture(text, { ...request, span: { message: 0 } })] : [];
  // It is often a control token of the template, and is to be read all the same.
  const parts = [...own, { ...(await model.capture(text, { ...request, pool: "last" })), special: [false] }];
  const ids = parts.flatMap(({ ids }) => ids);
  return {
    from: parts[0].from,
    ids,
    tokens: parts.flatMap(({ tokens }) => tokens),
    special: parts.flatMap(({ special }) => special),
    activations: mapValues(parts[0].activations, (_, hook) => {
      const data = Float32Array.from(parts.flatMap(({ activations }) => [...activations[hook].data]));
      return { shape: [ids.length, data.length / ids.length], data };
    }),
  };
}

/** An example's activations: those of its own tokens, or for a prompt, of the token that the reply starts from. */
export async function captureExample(
  model: Model,
  { text, prompt }: { text: string; prompt?: string },
  { form, everyToken, ...request }: Request & { form: Form; everyToken?: boolean },
): Promise<Capture> {
  try {
    if (form === "text") return await model.capture({ text }, request);
    if (form === "prompts") return await capturePrompt(model, text, request, everyToken);
    return await model.capture(replyTo(prompt, text), { ...request, span: { message: 1 } });
  } catch (error) {
    const message = messageOf(error);
    if (/^The prompt has \d+ tokens/.test(message)) {
      const opening = JSON.stringify(text.slice(0, 60));
      throw new UsageError(`The text that begins ${opening} is too long. ${message}.`);
    }
    if (!/no chat template/.test(message)) throw error;
    throw new UsageError(`${model.info.id} has no chat template, and so no ${form}. Give { as: "text" }.`);
  }
}

export async function captureExamples(
  model: Model,
  texts: Texts,
  { form, hooks, ...job }: JobOptions & { form: Form; hooks: readonly string[]; task: string },
): Promise<Contrast<Capture>> {
  const { high, low } = listsOf(texts);
  const shown = [high, low].flatMap((side) =>
    side.map((text, i) => ({ text, prompt: isPaired(texts) ? texts[i].prompt : undefined })),
  );
  const capture = (example: (typeof shown)[number]) =>
    captureExample(model, example, { form, hooks, signal: job.signal });
  const all = await mapWithProgress(shown, capture, { ...job, unit: "texts" });
  const lists = { high: all.splice(0, high.length), low: all };
  return isPaired(texts) ? lists.high.map((high, i) => ({ high, low: lists.low[i] })) : lists;
}
