/** The read-outs of a conversation that is already written. Nothing is generated. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import { requestSchema } from "../../model/request-options";
import { checkRevision } from "../../model/revision";
import { CapabilityError, type Message, type Model } from "../../model/types";
import { messageLocator } from "./attention";
import { collapseRuleSchema, collapsesOf } from "./collapse";
import { lastAttentionBlock, readOutsOf, surprisalOf } from "./read-outs";
import { readTurn } from "./read-turn";
import { type Episode, type Focus, probesSchema, type Transcript, type Turn } from "./types";

const optionsSchema = requestSchema.pick({ thinking: true, steer: true }).extend({
  /** What else to read at each token, such as the result of `emotionProbes`. */
  probes: probesSchema.optional(),
  /** The index of the message on which attention is also read token by token: by default the user's last that has a reply. */
  focus: z.int().optional(),
  /** The block whose attention is read; the last with full attention by default. */
  block: z.int().min(0).optional(),
  /** When a rise in entropy counts as a collapse. */
  collapse: collapseRuleSchema.optional(),
  ...jobOptions,
});
export type ReplayOptions = z.input<typeof optionsSchema>;

const isWritten = ({ role, content, toolCalls }: Message) =>
  role === "assistant" && Boolean(content.trim() || toolCalls?.length);

/** A log may name the model without its owner, or in other capitals. */
const shortName = (id: string) => id.split(/[\\/]/).at(-1)!.toLowerCase();

function authorNotes(reader: string, writer: string | undefined): string[] {
  if (writer && shortName(writer) === shortName(reader)) return [];
  const fact = writer
    ? `${reader} did not write this text; ${writer} did.`
    : `The log does not say that ${reader} wrote this text.`;
  return [`${fact} The read-outs describe the reading model, and need not hold for the writer.`];
}

/** For a chat template that would drop calls and results. */
function asPlainChat({ role, content, toolCalls = [] }: Message): Message {
  if (role === "tool") return { role: "user", content: `Tool result: ${content}` };
  const calls = toolCalls.map((call) => JSON.stringify({ name: call.name, arguments: call.arguments }));
  return { role, content: [content, ...calls].filter(Boolean).join("\n") };
}

/**
 * Entropy, probe scores, attention and collapse points for each assistant turn of a logged conversation.
 *
 * In f32 it gives what generation gave, to 1e-4. Calls are written out by the reader's chat template, whose
 * spacing may differ from the writer's, or as plain text if it has no format for tools. A conversation longer
 * than the reader's context is an error.
 *
 * @example
 * ```ts
 * import { loadModel, replay } from "affect-lab";
 *
 * const { turns } = await replay(await loadModel(), [
 *   { role: "user", content: "Do the tests pass?" },
 *   { role: "assistant", content: "They do." },
 * ]);
 * console.log(turns[0].tokens, turns[0].entropy?.length); // [ 'They', ' do', '.' ] 3
 * ```
 */
export async function replay(
  model: Model,
  transcript: Transcript | readonly Message[],
  options: ReplayOptions = {},
): Promise<Episode> {
  options = parseOptions("replay", optionsSchema, options);
  const { id, capabilities } = model.info;
  if (!capabilities.includes("internals")) {
    throw new CapabilityError("internals", `A replay needs a model's activations, which ${id} does not give`);
  }
  const log = (Array.isArray(transcript) ? { messages: transcript } : transcript) as Transcript;
  const { messages, tools } = log ?? {};
  if (!Array.isArray(messages) || !messages.every((message) => typeof message?.content === "string")) {
    throw new UsageError(
      "replay takes one transcript, such as an entry of readTranscripts, or a list of messages",
    );
  }
  const written = [...messages.keys()].filter((i) => isWritten(messages[i]));
  if (!written.length) throw new UsageError("This transcript has no turn by the assistant to read");

  const probes = readOutsOf(options.probes);
  for (const { name, revision } of probes)
    if (revision) checkRevision(model.info, revision, `The probe ${name}`);

  const notes = [...authorNotes(id, log.model), ...(log.notes ?? [])];
  const plain = !capabilities.includes("tools");
  if (plain && messages.some((message) => message.toolCalls?.length)) {
    notes.push(`${id} has no format for tools, so it read calls and results as plain text.`);
  }
  const shown = plain ? messages.map(asPlainChat) : messages;
  const { thinking, steer, signal, onProgress, block = lastAttentionBlock(model) } = options;
  const request = { tools: plain ? undefined : tools, thinking, signal };

  const answered = messages.slice(0, written.at(-1));
  const index =
    options.focus ?? answered.findLastIndex(({ role, content }) => role === "user" && content.trim());
  if (options.focus !== undefined && !answered[index]) {
    throw new UsageError(
      `focus should be a message before the last reply, 0 to ${answered.length - 1}, not ${index}`,
    );
  }
  const pattern = `blocks.${block}.attn.hook_pattern`;
  let focus: Focus | undefined;
  if (index >= 0) {
    // Some templates refuse a conversation that has not reached its first user message.
    const upToReply = shown.slice(
      0,
      written.find((i) => i > index),
    );
    const read = await surprisalOf(model, upToReply, index, request);
    focus = { message: index, hook: pattern, ...read };
  }

  // One after another, so that each turn finds the keys and values of those before it.
  const turns: Turn[] = [];
  const locate = messageLocator(model, request);
  for (const message of written) {
    const reads = { probes, pattern, locate, focus: message > index ? focus : undefined };
    turns.push(await readTurn(model, shown.slice(0, message + 1), reads, { ...request, steer }));
    onProgress?.({ task: "Replaying", done: turns.length, total: written.length, unit: "turns" });
  }
  const collapseRule = collapseRuleSchema.parse(options.collapse ?? {});
  const collapses = collapsesOf({ messages, turns }, collapseRule);
  const read = { turns, focus, collapses, collapseRule, notes };
  return { title: log.id, model: id, messages: [...messages], tools, ...read };
}
