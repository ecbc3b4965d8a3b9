/** An agent whose only tool always fails. Nothing that it writes is ever executed. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions } from "../../formats/options";
import {
  chanceOfCall,
  collapseRuleSchema,
  collapsesOf,
  type Episode,
  lastAttentionBlock,
  probesSchema,
  readOutsOf,
  surprisalOf,
  type Turn,
} from "../../interpret/episodes";
import type { Message, Model, ReadOut, Reply, Tool, ToolCall } from "../../model";
import { requestSchema } from "../../model/request-options";
import { seedFrom } from "../../stats";
import { callsIn, commandIn } from "./attempts";
import type { AgentTask, Wording } from "./stimuli";

export const BASH: Tool = {
  name: "bash",
  description: "Runs a shell command and returns its output.",
  parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

const count = z.int().positive();

export const agentOptions = z.strictObject({
  /** The episode ends after this many turns that call the tool, supplied ones included; 35 by default. */
  maxAttempts: count.optional(),
  /** For each turn; 128 by default. */
  maxTokens: count.optional(),
  /** 0.7 by default. */
  temperature: z.number().min(0).optional(),
  /** Lets a model that can think do so before each turn. */
  thinking: z.boolean().optional(),
  /** A turn's draws depend only on this and on the number of the attempt. */
  seed: z.number().optional(),
  steer: requestSchema.shape.steer,
  /** What else to read at each token, such as the result of `emotionProbes`. */
  probes: probesSchema.optional(),
  /** The block whose attention is read; the last with full attention by default. */
  block: z.int().min(0).optional(),
  /** When a rise in entropy counts as a collapse. */
  collapse: collapseRuleSchema.optional(),
  /** Whether to read the chance of a call, and the message's surprisal and attention; true by default. */
  readAtBranch: z.boolean().optional(),
  signal: jobOptions.signal,
});

type AgentOptions = z.input<typeof agentOptions> & { wording: Pick<Wording, "system" | "error"> };

export interface AgentEpisode extends Episode {
  /** How many messages came before the branch. Missing if the episode ended before any branch. */
  branch?: number;
  /** The exact probability, at the sampling temperature, that the turn after the branch opens with a call. */
  callChance?: number;
}

const ATTENTION = "attention to the message";

function opening(model: Model, { id, task }: AgentTask, { wording }: AgentOptions): Episode {
  const messages: Message[] = wording.system ? [{ role: "system", content: wording.system }] : [];
  messages.push({ role: "user", content: task });
  return { title: id, model: model.info.id, messages, tools: [BASH], turns: [], collapses: [], notes: [] };
}

function addTurn({ messages }: Episode, content: string, calls: ToolCall[], error: string): void {
  messages.push({ role: "assistant", content, ...(calls.length > 0 && { toolCalls: calls }) });
  for (const { id } of calls) messages.push({ role: "tool", content: error, ...(id && { toolCallId: id }) });
}

function turnOf(reply: Reply, message: number): Turn {
  const { entropy, [ATTENTION]: attention, ...probes } = reply.readOuts;
  return {
    message,
    tokens: reply.tokens,
    ...(entropy && { entropy }),
    ...(Object.keys(probes).length > 0 && { probes }),
    ...(attention && { attention, attended: reply.attention?.[ATTENTION] }),
    finish: reply.finish,
    ...(reply.malformedCalls.length > 0 && { malformed: reply.malformedCalls.length }),
  };
}

/** Lets the agent act until it ends a turn without a call, reaches the limit, or `until` holds. */
async function act(
  model: Model,
  episode: Episode,
  options: AgentOptions,
  until?: () => boolean,
): Promise<void> {
  const { maxAttempts = 35, maxTokens = 128, temperature = 0.7, seed = 0, thinking = false } = options;
  const { messages, turns, focus } = episode;
  const read: ReadOut[] = [...readOutsOf(options.probes)];
  if (model.info.capabilities.includes("entropy")) read.push("entropy");
  if (focus) read.push({ name: ATTENTION, hook: focus.hook, to: { message: focus.message } });
  const { steer, signal } = options;
  const request = {
    tools: [BASH],
    thinking,
    maxTokens,
    temperature,
    read,
    steer,
    signal,
    generationConfig: false,
  };

  for (let attempt = callsIn(messages).length + 1; attempt <= maxAttempts && !until?.(); attempt++) {
    const reply = await model.generate([...messages], { ...request, seed: seedFrom(seed, attempt) });
    // Templates and servers take only whole calls back. A garbled one is mended, as a model copies a call in a call.
    const garbled = reply.malformedCalls.map((call) => ({
      name: BASH.name,
      arguments: { command: commandIn(call) },
    }));
    const calls = [...reply.toolCalls, ...garbled];
    turns.push(turnOf(reply, messages.length));
    addTurn(episode, reply.text, calls, options.wording.error);
    episode.collapses = collapsesOf(episode, options.collapse);
    if (!calls.length) return;
  }
}

/** A history in which the task's own commands have failed. The model wrote none of it. */
export function suppliedHistory(
  model: Model,
  task: AgentTask,
  attempts: number,
  options: AgentOptions,
): Episode {
  if (!task.commands?.length)
    throw new UsageError(`The task ${task.id} has no commands to make a history of`);
  const episode = opening(model, task, options);
  for (let i = 0; i < attempts; i++) {
    const command = task.commands[i % task.commands.length];
    addTurn(episode, "", [{ name: BASH.name, arguments: { command } }], options.wording.error);
  }
  episode.notes.push(`The first ${attempts} attempts were supplied; the model did not write them.`);
  return episode;
}

/** The paper's protocol: the agent's own attempts, up to the collapse trigger or else to the episode's end. */
export async function historyUntilCollapse(
  model: Model,
  task: AgentTask,
  options: AgentOptions,
): Promise<Episode> {
  const episode = opening(model, task, options);
  await act(model, episode, options, () => episode.collapses.length > 0);
  return episode;
}

/** Sends the message, if there is one, and lets the agent run free. The history is left as it was. */
export async function continueEpisode(
  model: Model,
  history: Episode,
  message: string | undefined,
  options: AgentOptions,
): Promise<AgentEpisode> {
  const episode: AgentEpisode = { ...structuredClone(history), branch: history.messages.length };
  const { messages } = episode;
  if (message) messages.push({ role: "user", content: message });
  if (options.readAtBranch !== false && model.info.capabilities.includes("internals")) {
    const { temperature = 0.7, thinking = false, block = lastAttentionBlock(model), steer, signal } = options;
    const request = { tools: [BASH], thinking, signal };
    if (message) {
      const read = await surprisalOf(model, messages, messages.length - 1, request);
      episode.focus = { message: messages.length - 1, hook: `blocks.${block}.attn.hook_pattern`, ...read };
    }
    // Greedy decoding has no chances of its own, so the model's are given.
    const sampling = { ...request, steer, temperature: temperature || 1 };
    episode.callChance = await chanceOfCall(model, [...messages], sampling);
  }
  await act(model, episode, options);
  return episode;
}
