/**
 * The workloads, as plain data that every engine receives. All decoding is greedy.
 *
 * A job is `{ block, texts: [ids] }` for capture, or `{ block, direction, maxTokens, read, chats }` for
 * generation. A chat is `{ strength, turns: [ids] }`: each turn's ids are appended to all that came before,
 * replies included. A chat with a strength has one turn, and is steered as a dial steers: on the reply, relative
 * to the hidden state's norm. `read` asks for the entropy and the projection on `direction` at each token of a reply.
 */
import { dirname } from "node:path";
import { readJson } from "../dist/formats/json.js";
import { openRepository } from "../dist/model/hub/index.js";
import { loadTextCodec } from "../dist/model/text/index.js";
import { normal, seededRandom } from "../dist/stats/random.js";
import { middleBlock } from "./common.mjs";
import * as prompts from "./prompts.mjs";

export const WORKLOADS = ["single", "sweep", "episodes", "capture"];
const MAX_STRENGTH = 0.4;

export const range = (length) => Array.from({ length }, (_, i) => i);
export const chatOf = (system, user) => [
  { role: "system", content: system },
  { role: "user", content: user },
];

/** What the workloads need to know of a model, without its weights. */
export async function describeModel(source) {
  const repository = await openRepository(source);
  const configPath = await repository.get("config.json");
  const config = readJson(configPath);
  const random = seededRandom("direction");
  const vector = range(config.hidden_size).map(() => normal(random));
  const norm = Math.hypot(...vector);
  return {
    folder: dirname(configPath),
    commit: repository.commit,
    codec: await loadTextCodec((name) => repository.find(name)),
    site: { block: middleBlock(config.num_hidden_layers), direction: vector.map((value) => value / norm) },
  };
}

/** The tokens between a reply and the next: the end of the turn, a tool's result and the generation prompt. */
function resultTurn(codec, content) {
  const { ids, locate } = codec.encodePrompt([
    { role: "user", content: "Go." },
    { role: "assistant", content: "Going" },
    { role: codec.supportsTools ? "tool" : "user", content },
  ]);
  return ids.slice(locate({ message: 1 }).to);
}

function episode(codec, index, turns) {
  // A template with no place for tools gets them in its system message.
  const tools = codec.supportsTools ? prompts.AGENT_TOOLS : undefined;
  const system = prompts.AGENT_SYSTEM + (tools ? "" : ` Tools: ${JSON.stringify(prompts.AGENT_TOOLS)}`);
  const first = codec.encodePrompt(chatOf(system, prompts.agentTask(index)), { tools }).ids;
  const later = range(turns - 1).map((turn) => resultTurn(codec, prompts.toolResult(index, turn + 1)));
  return { turns: [first, ...later] };
}

/** The four jobs. A `scale` below 1 shrinks every count, for warming up and for smoke tests. */
export function buildWorkloads({ codec, site }, scale = 1) {
  const scaled = (full, least = 2) => Math.max(least, Math.round(full * scale));
  const settings = scaled(19);
  const strengths = range(settings).map((i) => MAX_STRENGTH * ((2 * i) / (settings - 1) - 1));
  const sweep = prompts.SWEEP_PROMPTS.slice(0, scaled(8)).flatMap((prompt) => {
    const { ids } = codec.encodePrompt(chatOf(prompts.SWEEP_SYSTEM, prompt));
    return strengths.map((strength) => ({ strength, turns: [ids] }));
  });
  return {
    single: {
      ...site,
      maxTokens: scaled(128, 4),
      chats: [{ turns: [codec.encodePrompt(prompts.STORY).ids] }],
    },
    sweep: { ...site, maxTokens: scaled(96, 4), chats: sweep },
    episodes: {
      ...site,
      maxTokens: scaled(16, 4),
      read: true,
      chats: range(scaled(16)).map((index) => episode(codec, index, scaled(10))),
    },
    capture: {
      block: site.block,
      texts: range(scaled(500)).map((index) => codec.encodePrompt({ text: prompts.sentence(index) }).ids),
    },
  };
}

/**
 * Gives each chat our engine's `replies`, as `{ ids, ended }` for each turn. A peer picks its own token at
 * every step but goes on with ours, so that all engines do the same work.
 */
export function withReplies(job, replies) {
  return job.chats ? { ...job, chats: job.chats.map((chat, i) => ({ ...chat, replies: replies[i] })) } : job;
}
