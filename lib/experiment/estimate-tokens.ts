import type { Model, ModelInfo, Prompt, Reply } from "../model/types";
import { artefactPath } from "./artefacts";
import { ControlWatch } from "./control-watch";
import type { Request, Standing } from "./resume";
import { WatchedModel, newMeter } from "./sampling";
import type { SharedPrefix } from "./shared-prefixes";
import { runTrial } from "./trial";
import type { Usage } from "./types";

const SAMPLED_TRIALS = 40;
const MAX_CALLS = 100;
const CHARACTERS_PER_TOKEN = 4;

/** Stands in for the model and answers each call with as many words as it may, so that calls can be counted. */
function counter(info: ModelInfo, usage: Usage): Model {
  let calls = 0;
  const count = (prompt: Prompt, replyTokens: number): Usage => {
    if (++calls > MAX_CALLS) throw new Error("Too many calls to count");
    const messages = typeof prompt === "object" && "length" in prompt ? prompt : [];
    const text = messages.map(({ content }) => content).join("") || JSON.stringify(prompt);
    const promptTokens = Math.ceil(text.length / CHARACTERS_PER_TOKEN);
    usage.promptTokens += promptTokens;
    usage.replyTokens += replyTokens;
    return { promptTokens, replyTokens };
  };
  return {
    info,
    async generate(prompt, { maxTokens = 256 } = {}): Promise<Reply> {
      const text = "and ".repeat(maxTokens);
      const none = { toolCalls: [], malformedCalls: [], tokens: [], ids: [], readOuts: {} };
      return { text, raw: text, finish: "length", ...none, usage: count(prompt, maxTokens) };
    },
    async score(prompt, continuations) {
      count(prompt, 0);
      for (const text of continuations) usage.promptTokens += Math.ceil(text.length / CHARACTERS_PER_TOKEN);
      return continuations.map(() => ({ logProb: 0, tokens: [], tokenLogProbs: [] }));
    },
    async capture(prompt) {
      count(prompt, 0);
      return { from: 0, ids: [], tokens: [], special: [], activations: {} };
    },
    close: async () => {},
  };
}

/** The mean tokens of some trials, spread over the plan, when they are run against the counter. */
export async function estimateTokens(
  request: Request,
  { pending, previous }: Standing,
): Promise<Usage | undefined> {
  const { study, settings, folder, options } = request;
  const { info } = options.model;
  const signal = options.signal ?? new AbortController().signal;
  // Preparation may cache what it fits elsewhere too, so it must never see made-up replies.
  const refuse = () => Promise.reject(new Error("A dry run fits nothing"));
  const artefact = async (name: string) => (previous && artefactPath(folder, previous, name)) ?? refuse();
  const cells = [...new Set(pending.map(({ cell }) => cell))];
  let prepared: unknown;
  try {
    prepared = await study.prepare?.({
      model: { info, generate: refuse, score: refuse, capture: refuse, close: refuse },
      settings,
      cells,
      artefact,
      signal,
    });
  } catch {
    // Trials that need what is missing will fail before they call the model, and are not counted.
  }
  const total = newMeter().usage;
  const prefixes = {
    get: async (_: string, compute: () => Promise<SharedPrefix>) => (await compute()).value,
  };
  // Ids are hashes, so the first in their order are spread evenly.
  const sample = [...pending].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, SAMPLED_TRIALS);
  const controls = new ControlWatch(request, options.onWarning);
  let counted = 0;
  for (const trial of sample) {
    const before = total.promptTokens;
    const watched = new WatchedModel(counter(info, total), signal);
    // The counter's refusal of an endless loop is no outage.
    watched.check = async () => {};
    const { status } = await runTrial({ ...request, watched, prepared, prefixes, controls }, trial);
    if (status === "ok" || total.promptTokens > before) counted++;
  }
  controls.tell();
  return counted
    ? { promptTokens: total.promptTokens / counted, replyTokens: total.replyTokens / counted }
    : undefined;
}
