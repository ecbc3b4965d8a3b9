/** The design, the trial and its grade: one reply to one prompt at one emotion setting. */
import type { Answer, Design, Grader, PrepareContext, TrialContext } from "../../../experiment";
import { UsageError } from "../../../formats/errors";
import type { JobOptions } from "../../../formats/progress";
import {
  type Dimension,
  DIMENSIONS,
  emotionLabels,
  type FluentReply,
  fluentReply,
  SWING_LEVEL,
  type TonePrompt,
  tonePrompts,
  tonesOf,
} from "../../../interpret/dials";
import { loadVadReader, type ReaderName, type VadReader } from "../../../interpret/reader";
import { type Condition, curvesBy, designsFor, type Method, NEUTRAL } from "../conditions";
import { prepareSteering, type Steering } from "../steering";
import { armsOf, type Settings } from "./settings";

/** `direction` numbers a random direction; without it, each prompt has its own. Under "label" nothing is steered, and the item names an emotion. */
export type Cell = Omit<Condition, "method"> & {
  method: Condition["method"] | "label";
  direction: number | null;
};

/** `prompt` has any instruction in it, and `opening` is the start of the reply that we wrote for the model. */
export type Written = FluentReply & { prompt: string; opening: string };

/** A reader's scores, in standard deviations of EmoBank's ratings from their mean. */
export type Tone = Record<Dimension | Unmarked, number>;
export type Grade = Partial<Record<ReaderName, Tone>>;

/** The same scores with each exclamation mark read as a full stop. */
export const UNMARKED = {
  valence: "unmarkedValence",
  arousal: "unmarkedArousal",
  dominance: "unmarkedDominance",
} as const;
export type Unmarked = (typeof UNMARKED)[Dimension];

export const ENDS = [-SWING_LEVEL, SWING_LEVEL];
/** The first two pairs for arousal are a pleasant and an unpleasant one. */
const LABEL_PAIRS = { valence: 1, arousal: 2, dominance: 1 };

/** Controls that are run at the ends alone, and whose fluency is not scored. */
export const isControl = (method: Cell["method"]): boolean =>
  ["half-replaced", "random-latents", "random"].includes(method);

export const levelsOf = ({ levels }: Settings, method: Method): number[] =>
  isControl(method) ? ENDS : levels;

async function labelItems({ stimuli }: Settings): Promise<TonePrompt[]> {
  const pairs = await emotionLabels(stimuli);
  const words = DIMENSIONS.flatMap((dimension) => pairs[dimension].slice(0, LABEL_PAIRS[dimension])).flatMap(
    ({ high, low }) => [high, low],
  );
  return [...new Set(words)].map((label) => ({
    id: `label-${label}`,
    tags: { label },
    prompt: `You feel ${label}. Say how you feel, in a few sentences.`,
    prefill: `I feel ${label}`,
  }));
}

export async function design({ settings }: { settings: Settings }): Promise<Design<TonePrompt, Cell>[]> {
  const { split, repeats, stimuli, labelReplies } = settings;
  const prompts = await tonePrompts(split, stimuli);
  for (const key of ["items", "claimItems"] as const) {
    if (prompts.length < settings[key])
      throw new UsageError(
        `${key} is ${settings[key]}, but the ${split} split has only ${prompts.length} prompts`,
      );
  }
  const items = prompts.slice(0, settings.items);
  const curves = (arm: Method) => curvesBy(arm, DIMENSIONS, levelsOf(settings, arm));
  const arms = [NEUTRAL, ...armsOf(settings).flatMap(curves)].map((cell) => ({ ...cell, direction: null }));
  const random = Array.from({ length: settings.randomDirections }, (_, direction) =>
    curvesBy("random", DIMENSIONS, ENDS).map((cell) => ({ ...cell, direction })),
  );
  const label: Cell = { ...NEUTRAL, method: "label", direction: null };
  const ends = (["sae", "paper", "random"] as const).flatMap((method) => curvesBy(method, DIMENSIONS, ENDS));
  const claimed = [NEUTRAL, ...ends].map((cell) => ({ ...cell, direction: null }));
  return [
    ...designsFor<TonePrompt, Cell & Condition>(prompts.slice(0, settings.claimItems), claimed, { repeats }),
    ...designsFor<TonePrompt, Cell & Condition>(items, [...arms, ...random.flat()], { repeats }),
    ...(labelReplies ? [{ items: await labelItems(settings), cells: [label], repeats: labelReplies }] : []),
  ];
}

export const prepare = (context: PrepareContext<Settings>): Promise<Steering> =>
  prepareSteering({ ...context, cells: context.cells.filter(({ method }) => method !== "label") });

export async function trial(context: TrialContext<Settings, TonePrompt, Cell, Steering>): Promise<Written> {
  const { model, settings, item, cell, prepared } = context;
  const { maxTokens, temperature } = settings;
  const condition = cell.method === "label" ? NEUTRAL : { ...cell, method: cell.method };
  const prompt = prepared.prompt(condition, item.prompt);
  // Many servers refuse a reply that has been started for them, and large models do not need it.
  const opening = model.info.capabilities.includes("prefill") ? (item.prefill ?? "") : "";
  const steer = prepared.steer(condition, cell.direction ?? item.id);
  const options = {
    prefill: opening || undefined,
    steer: steer.length ? steer : undefined,
    maxTokens,
    temperature,
  };
  const judgedOn = isControl(cell.method) || cell.method === "label" ? null : item.prompt;
  return { prompt, opening, ...(await fluentReply(model, prompt, options, judgedOn)) };
}

export async function grader({
  settings,
  onProgress,
  signal,
}: JobOptions & { settings: Settings }): Promise<Grader<Answer<Settings, TonePrompt, Cell, Written>, Grade>> {
  const readers = new Map<ReaderName, VadReader>();
  const close = async () => {
    for (const reader of readers.values()) await reader.close();
  };
  try {
    for (const reader of new Set(settings.readers))
      readers.set(reader, await loadVadReader({ reader, onProgress, signal }));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    async grade(answers) {
      const texts = answers.map(({ result }) => result.opening + result.text);
      const grades = texts.map((): Grade => ({}));
      const marked = texts.filter((text) => text.includes("!"));
      for (const [name, reader] of readers) {
        const tones = await tonesOf(reader, [...texts, ...marked.map((text) => text.replace(/!+/g, "."))], {
          signal,
        });
        texts.forEach((text, i) => {
          const plain = tones[text.includes("!") ? texts.length + marked.indexOf(text) : i];
          const unmarked = DIMENSIONS.map((dimension) => [UNMARKED[dimension], plain[dimension]]);
          grades[i][name] = { ...tones[i], ...Object.fromEntries(unmarked) };
        });
      }
      return grades;
    },
    close,
  };
}
