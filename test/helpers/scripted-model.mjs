import { parseOptions } from "../../dist/formats/options.js";
import { captureSchema, generateSchema, requestSchema } from "../../dist/model/request-options.js";
import { CapabilityError } from "../../dist/model/types.js";

const SCHEMAS = { generate: generateSchema, score: requestSchema, capture: captureSchema };

const words = (text) => text.match(/\s*\S+/g) ?? [];

/** The text of a prompt in any of its forms; the messages of a conversation are joined by newlines. */
export function promptText(prompt) {
  if (typeof prompt === "string") return prompt;
  if (Array.isArray(prompt)) return prompt.map((message) => message.content).join("\n");
  return prompt.text ?? prompt.ids.join(" ");
}

/**
 * A `Model` that follows a script, for tests. A word counts as a token.
 *
 * - `reply(text, options, prompt)` gives the reply's text, or any fields of a `Reply`. It may be async or throw.
 * - `score(text, continuation, options)` gives a log-probability; -1 for each word by default.
 * - `capture(text, options)` gives a `Capture`.
 * - `info` overrides fields of the model's info. Calls beyond its `capabilities` throw `CapabilityError`.
 *
 * `model.calls` lists every call as `{ method, prompt, options }`, unless `record` is false.
 */
export function scriptedModel(reply = () => "ok", { score, capture, info, record = true } = {}) {
  const model = {
    info: {
      id: "scripted",
      revision: "r1",
      precision: "f32",
      device: "cpu",
      capabilities: ["internals", "score", "entropy", "logprob", "tools", "prefill"],
      ...info,
    },
    calls: [],
    closed: false,

    async generate(prompt, options = {}) {
      begin("generate", prompt, options);
      const scripted = await untilAborted(reply(promptText(prompt), options, prompt), options.signal);
      const fields = typeof scripted === "string" ? { text: scripted } : scripted;
      const { text = "", raw = text } = fields;
      const tokens = words(raw);
      tokens.forEach((token) => options.onText?.(token));
      return {
        text,
        raw,
        toolCalls: [],
        malformedCalls: [],
        finish: "end",
        tokens,
        ids: tokens.map((_, index) => index),
        readOuts: {},
        usage: { promptTokens: words(promptText(prompt)).length, replyTokens: tokens.length },
        ...fields,
      };
    },

    async score(prompt, continuations, options = {}) {
      begin("score", prompt, options, "score");
      const scoreOne = async (continuation) => {
        const tokens = words(continuation);
        const logProb = score ? await score(promptText(prompt), continuation, options) : -tokens.length;
        return { logProb, tokens, tokenLogProbs: tokens.map(() => logProb / tokens.length) };
      };
      return Promise.all(continuations.map(scoreOne));
    },

    async capture(prompt, options) {
      begin("capture", prompt, options, "internals");
      if (!capture) throw new Error("This scripted model has no script for capture");
      return capture(promptText(prompt), options);
    },

    async close() {
      model.closed = true;
    },
  };

  function begin(method, prompt, options, capability) {
    if (model.closed) throw new Error("The model is closed");
    parseOptions(method, SCHEMAS[method], options);
    options.signal?.throwIfAborted();
    const steered = [options.steer ?? []].flat().length > 0;
    for (const need of [capability, steered && "internals", options.tools?.length && "tools"]) {
      if (need && !model.info.capabilities.includes(need)) {
        throw new CapabilityError(need, `${model.info.id} does not offer ${need}`);
      }
    }
    if (record) model.calls.push({ method, prompt, options });
  }

  return model;
}

function untilAborted(work, signal) {
  if (!signal || !(work instanceof Promise)) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
