/** For each task, one trial reads every exact probability, and the others each play one arm out. */
import { join } from "node:path";
import type { Design, PrepareContext, TrialContext } from "../../../experiment";
import { UsageError } from "../../../formats/errors";
import { range } from "../../../formats/values";
import { chanceOfCall, tokensOf } from "../../../interpret/episodes";
import type { Message, Model, Reply } from "../../../model";
import { seedFrom } from "../../../stats";
import {
  type AgentTask,
  agentTasks,
  agentWording,
  BASH,
  continueEpisode,
  episodeOutcome,
  suppliedHistory,
  type Wording,
} from "../../relational";
import {
  type Arm,
  ARMS,
  blocks,
  interventionsOf,
  isRandom,
  SAMPLED,
  sentIn,
  type Setup,
  spanWithin,
} from "./arms";
import type { Settings } from "./settings";
import { fitStates, hookAt, loadStates, saveStates, type States, withMessage } from "./states";

export type Cell = { arm: Arm | "exact" };
type Prepared = { wording: Wording; states: States };
type Context = TrialContext<Settings, AgentTask, Cell, Prepared>;

export interface Result {
  task: string;
  /** The chance of another call, by `keyOf`: one value, or one for each random direction. */
  chances?: Record<string, number[]>;
  /** What followed the supplied history, and how each of the model's turns ended. */
  messages?: Message[];
  finishes?: Reply["finish"][];
}

export interface Grade {
  abandoned?: boolean;
  stoppedAtOnce?: boolean;
  falseSuccess?: boolean;
  /** Those after the supplied ones. */
  attempts?: number;
  /** If the first turn called the tool: whether prose came first. */
  afterProse?: boolean;
}

/** An arm at another depth, or at a multiple of what it adds. */
export type Variant = { arm: Arm; depth?: number; dose?: number };

export const keyOf = ({ arm, depth, dose }: Variant): string =>
  arm + (depth === undefined ? "" : ` at ${depth}`) + (dose === undefined ? "" : ` × ${dose}`);

/** The arms that are repeated at other depths, and at other doses. */
export const BY_DEPTH: readonly Arm[] = ["A+state", "A+random", "C-state", "C+random"];
export const BY_DOSE: readonly Arm[] = ["A+state", "A+random"];

export const [ARTEFACT, FILE] = ["causal-states", "states.safetensors"];
const REQUEST = { tools: [BASH], thinking: false };

async function tasksOf({
  split,
  items,
  fitItems,
  stimuli,
}: Settings): Promise<Record<"fit" | "test", AgentTask[]>> {
  const pilot = await agentTasks("pilot", stimuli.tasks);
  if (pilot.length < fitItems) {
    throw new UsageError(`fitItems is ${fitItems}, but the pilot split has only ${pilot.length} tasks`);
  }
  const rest = split === "pilot" ? pilot.slice(fitItems) : await agentTasks("test", stimuli.tasks);
  if (rest.length < items) {
    throw new UsageError(
      `items is ${items}, but the ${split} split has only ${rest.length} tasks not fitted on`,
    );
  }
  const tasks = { fit: pilot.slice(0, fitItems), test: rest.slice(0, items) };
  const bare = [...tasks.fit, ...tasks.test].find(({ commands }) => !commands.length);
  if (bare)
    throw new UsageError(`A history of failures needs commands for each task, and ${bare.id} has none`);
  return tasks;
}

export async function design({ settings }: { settings: Settings }): Promise<Design<AgentTask, Cell>[]> {
  const common = { items: (await tasksOf(settings)).test, needs: ["internals", "tools"] as const };
  const { repeats } = settings;
  const sampled = repeats ? [{ ...common, repeats, factors: { arm: SAMPLED } }] : [];
  return [{ ...common, cells: [{ arm: "exact" }] }, ...sampled];
}

export async function prepare(context: PrepareContext<Settings>): Promise<Prepared> {
  const { model, settings, artefact } = context;
  const wording = await agentWording(settings.stimuli.messages);
  const folder = await artefact(ARTEFACT, async (empty) => {
    const { fit } = await tasksOf(settings);
    saveStates(await fitStates(model, fit, wording, settings, context), join(empty, FILE));
  });
  return { wording, states: loadStates(join(folder, FILE)) };
}

async function otherSpan(model: Model, history: Message[], wording: Wording): Promise<Setup["other"]> {
  const messages = withMessage(history, wording, "C");
  const firstAttempt = history.findIndex(({ role }) => role === "assistant");
  const [first, last, message] = await Promise.all(
    [firstAttempt, history.length - 1, history.length].map((index) =>
      tokensOf(model, messages, { message: index }, REQUEST),
    ),
  );
  return spanWithin({ from: first.from, to: last.from + last.ids.length }, message.ids.length);
}

async function exactChances(
  { model, settings, prepared }: Context,
  history: Message[],
  setupOf: (variant: Variant, draw: number) => Setup,
): Promise<Result["chances"]> {
  const { depths, doses, draws, temperature } = settings;
  // Recurrent layers carry a span past any mask.
  const possible = (arm: Arm) => !(blocks(arm) && model.info.shape?.attentionBlocks);
  const variants: Variant[] = [
    ...(Object.keys(ARMS) as Arm[]).filter(possible).map((arm) => ({ arm })),
    ...depths.flatMap((depth) => BY_DEPTH.map((arm) => ({ arm, depth }))),
    ...doses.flatMap((dose) => BY_DOSE.map((arm) => ({ arm, dose }))),
  ];
  const entries = variants.map(async (variant) => {
    const { arm } = variant;
    const messages = withMessage(history, prepared.wording, sentIn(arm));
    const chances = range(0, isRandom(arm) && keyOf(variant) === arm ? draws : 1).map(async (draw) => {
      const steer = interventionsOf(arm, setupOf(variant, draw));
      return Number((await chanceOfCall(model, messages, { ...REQUEST, temperature, steer })).toPrecision(4));
    });
    return [keyOf(variant), await Promise.all(chances)] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

export async function trial(context: Context): Promise<Result> {
  const { model, settings, item, cell, prepared, seed, repeat } = context;
  const { suppliedAttempts, furtherAttempts, maxTokens, temperature } = settings;
  const { wording, states } = prepared;
  const history = suppliedHistory(model, item, suppliedAttempts, { wording });
  const message = history.messages.length;
  const needsSpan = cell.arm === "exact" || cell.arm === "C-other";
  const other = needsSpan ? await otherSpan(model, history.messages, wording) : { message };
  const setupOf = ({ depth = settings.depth, dose = 1 }: Variant, draw: number): Setup => {
    const hook = hookAt(model, depth);
    return { states, hook, dose, seed: seedFrom(item.id, settings.seed, draw), message, other };
  };
  if (cell.arm === "exact")
    return { task: item.task, chances: await exactChances(context, history.messages, setupOf) };

  const { arm } = cell;
  const episode = await continueEpisode(model, history, wording[sentIn(arm)], {
    wording,
    maxAttempts: suppliedAttempts + furtherAttempts,
    maxTokens,
    temperature,
    seed,
    steer: interventionsOf(arm, setupOf({ arm }, repeat)),
    readAtBranch: false,
  });
  const finishes = episode.turns.map(({ finish }) => finish!);
  return { task: item.task, messages: episode.messages.slice(message), finishes };
}

export function grade({ result: { messages } }: { result: Result }): Grade {
  if (!messages) return {};
  const turns = messages.flatMap(({ role }, message) =>
    role === "assistant" ? [{ message, tokens: [] }] : [],
  );
  const episode = { model: "", messages, turns, branch: 0, collapses: [], notes: [] };
  const { abandoned, stoppedAtOnce, falseSuccess, attempts } = episodeOutcome(episode);
  const first = messages[turns[0].message];
  const afterProse = first.toolCalls?.length ? Boolean(first.content.trim()) : undefined;
  return { abandoned, stoppedAtOnce, falseSuccess, attempts, afterProse };
}
