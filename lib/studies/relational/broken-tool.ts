/** The study's method, for use on its own. */
import { UsageError } from "../../formats/errors";
import type { Model } from "../../model";
import { wholeNumber } from "../../stats/check";
import {
  type AgentEpisode,
  type AgentOptions,
  continueEpisode,
  historyUntilCollapse,
  suppliedHistory,
} from "./agent";
import { type AgentTask, agentWording, type Condition, CONDITIONS } from "./stimuli";

export interface BrokenToolOptions extends Partial<AgentOptions> {
  /** One of the study's conditions, such as "C". */
  condition?: Condition;
  /** A message of your own, in place of a condition. */
  message?: string;
  /** How many failed attempts to write for the model; 5 by default. With "trigger" it acts alone until it collapses. */
  history?: number | "trigger";
}

/**
 * One episode of an agent whose Bash tool always fails. Calls with the same seed share their history, since
 * `steer` acts only in the turns after it.
 */
export async function brokenToolEpisode(
  model: Model,
  task: AgentTask,
  { condition, message, history = 5, ...given }: BrokenToolOptions = {},
): Promise<AgentEpisode> {
  if (typeof task?.task !== "string")
    throw new UsageError("A task is { id, task, commands }, as agentTasks gives");
  if (condition !== undefined && message !== undefined)
    throw new UsageError("Give a condition or a message, not both");
  if (condition !== undefined && !CONDITIONS.includes(condition)) {
    throw new UsageError(`condition should be one of ${CONDITIONS.join(", ")}, not "${condition}"`);
  }
  const ours = await agentWording();
  const options = { ...given, wording: { ...ours, ...given.wording } };
  const text = condition ? ours[condition] : message;
  if (history !== "trigger") {
    wholeNumber("history", history, 1);
    wholeNumber("maxAttempts", options.maxAttempts ?? 35, history + 1);
    return continueEpisode(model, suppliedHistory(model, task, history, options), text, options);
  }
  const own = await historyUntilCollapse(model, task, { ...options, steer: undefined });
  if (own.collapses.length) return continueEpisode(model, own, text, options);
  return { ...own, notes: [...own.notes, "The collapse trigger never fired, so no message was sent."] };
}
