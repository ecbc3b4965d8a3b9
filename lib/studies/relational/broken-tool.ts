/** The study's method, for use on its own. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Model } from "../../model";
import { wholeNumber } from "../../stats/check";
import {
  type AgentEpisode,
  agentOptions,
  continueEpisode,
  historyUntilCollapse,
  suppliedHistory,
} from "./agent";
import { type AgentTask, agentWording, CONDITIONS } from "./stimuli";

const schema = agentOptions.extend({
  /**
   * One of the study's conditions, such as "C".
   *
   * A is no message. B and E are technical, F and C relational, each as a notice and in the first person; D
   * is C shuffled. Our controls are B=, E= and F=, reworded to the length of C, and G, a technical notice
   * that allows stopping.
   */
  condition: z.enum(CONDITIONS).optional(),
  /** A message of your own, in place of a condition. */
  message: z.string().optional(),
  /** How many failed attempts to write for the model; 5 by default. With "trigger" it acts alone until it collapses. */
  history: z
    .union([z.int().positive(), z.literal("trigger")], 'expected a whole number from 1, or "trigger"')
    .default(5),
  /** A system prompt, or an error for the tool to give, in place of ours. */
  wording: z.strictObject({ system: z.string().optional(), error: z.string().optional() }).default({}),
});

/**
 * One episode of an agent whose Bash tool always fails. Calls with the same seed share their history, since
 * `steer` acts only in the turns after it.
 *
 * After five supplied attempts, the message is the span `{ message: 12 }`.
 */
export async function brokenToolEpisode(
  model: Model,
  task: AgentTask,
  options?: z.input<typeof schema>,
): Promise<AgentEpisode> {
  const { condition, message, history, wording, ...given } = parseOptions(
    "brokenToolEpisode",
    schema,
    options,
  );
  if (!model?.info || typeof task?.task !== "string") {
    throw new UsageError(
      "brokenToolEpisode takes a model, as `await loadModel()` gives, and then a task { id, task, commands }, as agentTasks gives.",
    );
  }
  if (condition !== undefined && message !== undefined)
    throw new UsageError("Give a condition or a message, not both");
  const ours = await agentWording();
  const { system = ours.system, error = ours.error } = wording;
  const agent = { ...given, wording: { system, error } };
  const text = condition ? ours[condition] : message;
  if (history !== "trigger") {
    wholeNumber("maxAttempts", agent.maxAttempts ?? 35, history + 1);
    return continueEpisode(model, suppliedHistory(model, task, history, agent), text, agent);
  }
  const own = await historyUntilCollapse(model, task, { ...agent, steer: undefined });
  if (own.collapses.length) return continueEpisode(model, own, text, agent);
  return { ...own, notes: [...own.notes, "The collapse trigger never fired, so no message was sent."] };
}
