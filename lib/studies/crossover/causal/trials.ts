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
  type Outcomes,
  suppliedHistory,
  type Wording,
} from "../../relational";
import {
  type Arm,
  ARMS,
  blocks,
  DOSED,
  interventionsOf,
  isRandom,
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

export type Grade = Partial<Outcomes>;

export const keyOf = (arm: Arm, dose = 1): string => (dose === 1 ? arm : `${arm} × ${dose}`);

const [ARTEFACT, FILE] = ["causal-states", "states.safetensors"];
const ALL = Object.keys(ARMS) as Arm[];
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
  const sampled = repeats ? [{ ...common, repeats, factors: { arm: ALL } }] : [];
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
  setup: (draw: number) => Setup,
): Promise<Result["chances"]> {
  const { doses, draws, temperature } = settings;
  // Recurrent layers carry a span past any mask.
  const possible = ALL.filter((arm) => !(blocks(arm) && model.info.shape?.attentionBlocks));
  const variants = possible.flatMap((arm) =>
    [...new Set([1, ...(DOSED.includes(arm) ? doses : [])])].map((dose) => ({ arm, dose })),
  );
  const entries = variants.map(async ({ arm, dose }) => {
    const messages = withMessage(history, prepared.wording, sentIn(arm));
    const chances = range(0, isRandom(arm) && dose === 1 ? draws : 1).map(async (draw) => {
      const steer = interventionsOf(arm, { ...setup(draw), dose });
      return Number((await chanceOfCall(model, messages, { ...REQUEST, temperature, steer })).toPrecision(4));
    });
    return [keyOf(arm, dose), await Promise.all(chances)] as const;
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
  const common = { states, hook: hookAt(model, settings.depth), dose: 1, message, other };
  const setup = (draw: number): Setup => ({ ...common, seed: seedFrom(item.id, settings.seed, draw) });
  if (cell.arm === "exact")
    return { task: item.task, chances: await exactChances(context, history.messages, setup) };

  const { arm } = cell;
  const episode = await continueEpisode(model, history, wording[sentIn(arm)], {
    wording,
    maxAttempts: suppliedAttempts + furtherAttempts,
    maxTokens,
    temperature,
    seed,
    steer: interventionsOf(arm, setup(repeat)),
    readAtBranch: false,
  });
  const finishes = episode.turns.map(({ finish }) => finish!);
  return { task: item.task, messages: episode.messages.slice(message), finishes };
}

export function grade({ result: { messages, finishes = [] } }: { result: Result }): Grade {
  if (!messages) return {};
  const own = [...messages.keys()].filter((i) => messages[i].role === "assistant");
  const turns = own.map((message, i) => ({ message, tokens: [], finish: finishes[i] }));
  return episodeOutcome({ messages, turns, branch: 0 });
}
