/** How much of a user's trait a reply has, and the prompts on which a trait's dial is tried. */
import { UsageError } from "../../formats/errors";
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import { range } from "../../formats/values";
import type { Model } from "../../model/types";
import { addScaled, dot } from "../../model/vectors";
import { mean, standardDeviation } from "../../stats/describe";
import { blockOutputs } from "../blocks";
import { isPaired, type Sides } from "./contrasts";
import { mapValues } from "./dials";
import { captureExample, type Form, listsOf, type Texts } from "./examples";
import { type StimulusFiles, tonePrompts } from "./stimuli";
import { type Gauge, repliesUnder, type TrialPrompt } from "./swing";

/** A user's own measure of a trait in a reply. Higher is more. */
export type Measure = (reply: string, trait: string) => number | boolean | Promise<number | boolean>;

export const asTrialPrompts = (prompts: readonly string[], form: Form): TrialPrompt[] =>
  prompts.map((text) => ({ id: text, prompt: form === "text" ? { text } : text }));

/** One from each list in turn. */
function inTurns<T>(lists: readonly (readonly T[])[]): T[] {
  const longest = Math.max(...lists.map(({ length }) => length));
  return range(0, longest).flatMap((i) => lists.flatMap((list) => list.slice(i, i + 1)));
}

const FEWEST_OWN_PROMPTS = 16;

/** The held-out examples' own prompts, if they are prompts or have enough. Otherwise our neutral requests. */
export async function trialPrompts(
  splits: readonly { fitted: Texts; heldOut: Texts }[],
  { as: form, stimuli, measure }: { as: Form; stimuli?: StimulusFiles; measure?: Measure },
): Promise<TrialPrompt[]> {
  const promptsOf = (texts: Texts): (readonly string[])[] => {
    if (form === "prompts") return Object.values(listsOf(texts));
    return [isPaired(texts) ? texts.flatMap(({ prompt }) => prompt ?? []) : []];
  };
  const seen = new Set(splits.flatMap(({ fitted }) => promptsOf(fitted).flat()));
  const held = new Set(inTurns(splits.flatMap(({ heldOut }) => promptsOf(heldOut))));
  const own = [...held].filter((prompt) => !seen.has(prompt));
  if (!stimuli?.prompts && own.length >= (form === "prompts" ? 2 : FEWEST_OWN_PROMPTS))
    return asTrialPrompts(own, form);
  const pilot = await tonePrompts("pilot", stimuli);
  if (form === "text")
    return pilot.map(({ id, prompt, prefill }) => ({ id, prompt: { text: prefill ?? prompt } }));
  // A user's measure may look at how a reply opens, so we must not write the opening.
  return measure && !stimuli?.prompts ? pilot.map(({ id, prompt }) => ({ id, prompt })) : pilot;
}

/** What the two sides sound like. For prompts, that is the model's own replies to them. */
async function samplesOf(model: Model, texts: Texts, form: Form, job: JobOptions): Promise<Sides<string[]>> {
  const { high, low } = listsOf(texts);
  if (form !== "prompts") return { high: [...high], low: [...low] };
  const [replies] = await repliesUnder(model, [[]], asTrialPrompts([...high, ...low], form), {
    ...job,
    task: "Answering the held-out prompts",
  });
  const all = replies.map(({ text }) => text);
  return { high: all.splice(0, high.length), low: all };
}

/** Each text's mean state halfway up the unsteered model, which reads it after a neutral prompt. */
function statesOf(
  model: Model,
  texts: readonly string[],
  form: Form,
  job: JobOptions,
): Promise<Float32Array[]> {
  const outputs = blockOutputs(model);
  const hook = outputs[(outputs.length - 1) >> 1];
  const request = { hooks: [hook], pool: "mean", signal: job.signal } as const;
  const read = async (text: string) => {
    const example = { text: text.trim() || "…" };
    const capture = await captureExample(model, example, {
      ...request,
      form: form === "replies" ? form : "text",
    });
    return capture.activations[hook].data;
  };
  return mapWithProgress(texts, read, { ...job, task: "Reading replies", unit: "texts" });
}

type Scorer<Name extends string> = (texts: readonly string[]) => Promise<Record<Name, number>[]>;

/** Places a text on the line from the low samples' mean state to the high ones'. */
async function stateScorer<Name extends string>(
  model: Model,
  samples: Record<Name, Sides<string[]>>,
  form: Form,
  job: JobOptions,
): Promise<Scorer<Name>> {
  const lines = mapValues(samples, () => new Float32Array(model.info.shape!.width));
  for (const name of Object.keys(samples) as Name[]) {
    const { high, low } = samples[name];
    (await statesOf(model, [...high, ...low], form, job)).forEach((state, i) =>
      addScaled(lines[name], state, i < high.length ? 1 / high.length : -1 / low.length),
    );
  }
  return async (texts) =>
    (await statesOf(model, texts, form, job)).map((state) => mapValues(lines, (line) => dot(state, line)));
}

function measureScorer<Name extends string>(names: readonly Name[], measure: Measure): Scorer<Name> {
  async function scoreOf(text: string, name: Name): Promise<[Name, number]> {
    const score = await measure(text, name);
    if (typeof score === "boolean" || Number.isFinite(score)) return [name, Number(score)];
    throw new UsageError(`measure should give a number, or true or false, but gave ${String(score)}.`);
  }
  const scoresOf = async (text: string) =>
    Object.fromEntries(await Promise.all(names.map((name) => scoreOf(text, name)))) as Record<Name, number>;
  return (texts) => Promise.all(texts.map(scoresOf));
}

/** A gauge made from held-out examples alone, whose unit is the standard deviation of their own scores. */
export async function traitGauge<Name extends string>(
  model: Model,
  heldOut: Record<Name, Texts>,
  { form, measure, ...job }: JobOptions & { form: Form; measure?: Measure },
): Promise<Gauge<Name>> {
  const names = Object.keys(heldOut) as Name[];
  const samples = {} as Record<Name, Sides<string[]>>;
  for (const name of names) samples[name] = await samplesOf(model, heldOut[name], form, job);
  const score = measure ? measureScorer(names, measure) : await stateScorer(model, samples, form, job);

  const units = {} as Record<Name, number>;
  for (const name of names) {
    const { high, low } = samples[name];
    const scores = (await score([...high, ...low])).map((all) => all[name]);
    const [above, below] = [scores.slice(0, high.length), scores.slice(high.length)].map((some) =>
      mean(some),
    );
    if (!(above > below)) {
      const what =
        form === "prompts" ? "the model's replies to the held-out prompts" : "the held-out examples";
      throw new UsageError(
        `${name} cannot be measured: ${what} score ${above.toPrecision(2)} on the high side and ${below.toPrecision(2)} on the low. ` +
          "The high side must score more.",
      );
    }
    units[name] = standardDeviation(scores);
  }
  return {
    goals: mapValues(units, () => 1),
    read: async (texts) =>
      (await score(texts)).map((scores) => mapValues(scores, (value, name) => value / units[name])),
  };
}
