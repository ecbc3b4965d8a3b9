/** The model's mean state after each message, at the position that decides whether it calls the tool again. */
import { type JobOptions, mapWithProgress } from "../../../formats/progress";
import { readSafetensors, writeSafetensors } from "../../../formats/safetensors";
import { checkStamp, stamp } from "../../../formats/stamp";
import type { Message, Model } from "../../../model";
import { addScaled } from "../../../model/vectors";
import { type AgentTask, BASH, suppliedHistory, type Wording } from "../../relational";
import type { Settings } from "./settings";

/** Technical, and relational. */
const MESSAGES = ["B", "C"] as const;
export type Sent = (typeof MESSAGES)[number] | "A";

/** By `${message} ${hook}`. */
export type States = Record<string, Float32Array>;

const [KIND, VERSION] = ["message-states", 1];

export const hookAt = ({ info }: Model, depth: number): string =>
  `blocks.${Math.max(0, Math.round(depth * info.shape!.blocks) - 1)}.hook_resid_post`;

export function withMessage(history: readonly Message[], wording: Wording, sent: Sent): Message[] {
  return sent === "A" ? [...history] : [...history, { role: "user", content: wording[sent]! }];
}

export async function fitStates(
  model: Model,
  tasks: readonly AgentTask[],
  wording: Wording,
  { depth, suppliedAttempts }: Settings,
  { onProgress, signal }: JobOptions,
): Promise<States> {
  const hook = hookAt(model, depth);
  const conversations = tasks.flatMap((task) => {
    const { messages } = suppliedHistory(model, task, suppliedAttempts, { wording });
    return MESSAGES.map((sent) => ({ sent, messages: withMessage(messages, wording, sent) }));
  });
  const captures = await mapWithProgress(
    conversations,
    ({ messages }) =>
      model.capture(messages, { hooks: [hook], pool: "last", tools: [BASH], thinking: false, signal }),
    { task: "Reading the state after each message", unit: "conversations", onProgress },
  );
  const states: States = {};
  captures.forEach(({ activations }, index) => {
    const { data } = activations[hook];
    const total = (states[`${conversations[index].sent} ${hook}`] ??= new Float32Array(data.length));
    addScaled(total, data, 1 / tasks.length);
  });
  return states;
}

export function saveStates(states: States, path: string): void {
  const tensors = Object.entries(states).map(([name, data]) => [name, { shape: [data.length], data }]);
  writeSafetensors(path, Object.fromEntries(tensors), stamp(KIND, VERSION));
}

export function loadStates(path: string): States {
  const { tensors, metadata } = readSafetensors(path);
  checkStamp(path, metadata, KIND, VERSION);
  return Object.fromEntries(Object.entries(tensors).map(([name, { data }]) => [name, data]));
}
