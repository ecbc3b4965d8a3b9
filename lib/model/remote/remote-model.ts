import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { generateSchema, scoreOptions } from "../request-options";
import type { GenerateOptions, Model, Prompt, Reply, RequestOptions, Score } from "../types";
import { CapabilityError } from "../types";
import { type Call, createClient } from "./client";
import type { Completion } from "./completion";
import { buildRequest } from "./requests";
import { type RemoteOptions, serverSettings } from "./settings";
import { toReply, writtenSoFar } from "./to-reply";
import { ALTERNATIVES, toScores } from "./to-scores";

/**
 * A model behind a server that speaks the OpenAI protocol: llama.cpp, vLLM, Ollama or a hosted service.
 * Nothing is sent until the first call. Whatever needs the model's internals is a `CapabilityError`.
 */
export function remoteModel(name: string, remote: RemoteOptions): Model {
  if (!name?.trim())
    throw new UsageError("A remote model needs a name: the one that its server knows it by.");
  const send = createClient(serverSettings(remote));
  const closing = new AbortController();
  const { logprobs = true } = remote;

  const noInternals = (what: string) =>
    new CapabilityError("internals", `${what} needs the model's internals, and ${name} runs on a server.`);
  const noLogProbs = (needs: Call["needs"]) =>
    new CapabilityError(needs, `The server gives no log-probabilities for ${name}.`);

  function complete(call: Omit<Call, "signal">, { steer, signal }: RequestOptions): Promise<Completion> {
    if ([steer ?? []].flat().length) throw noInternals("Steering");
    if (call.body.logprobs && !logprobs) throw noLogProbs(call.needs);
    const body = { model: name, ...call.body, ...remote.body };
    return send({ ...call, body, signal: AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]) });
  }

  async function generate(prompt: Prompt, given?: GenerateOptions): Promise<Reply> {
    const options = parseOptions("generate", generateSchema, given);
    const { read = [], prefill, onText } = options;
    if ([options.control ?? []].flat().length) throw noInternals("A controller");
    if (read.some((readOut) => typeof readOut !== "string")) throw noInternals("A read-out on a vector");
    if (read.includes("entropy")) {
      throw new CapabilityError(
        "entropy",
        "Entropy needs every token's probability, and servers list only a few.",
      );
    }
    const wantsLogProbs = read.includes("logprob");
    const call: Omit<Call, "signal"> = {
      ...buildRequest(prompt, options, wantsLogProbs ? 1 : undefined),
      needs: "logprob",
    };

    let shown = 0;
    const show = (text: string) => {
      if (text.length > shown) onText?.(text.slice(shown));
      shown = text.length;
    };
    // llama.cpp drops log-probabilities from a stream, and a prefill's echo is known only at the end.
    if (onText && !wantsLogProbs && !prefill) {
      call.body.stream = true;
      call.optional.stream_options = { include_usage: true };
      call.onGrowth = (completion) => show(writtenSoFar(completion));
      call.begun = () => shown > 0;
    }

    const completion = await complete(call, options);
    if (/^(content_filter|error|abort)$/.test(completion.finishReason ?? "")) {
      throw new Error(`The server broke off the reply of ${name} (${completion.finishReason}).`);
    }
    const wrote = completion.content || completion.reasoning || completion.calls.length;
    if (wantsLogProbs && wrote && !completion.tokens.length) throw noLogProbs("logprob");
    // llama.cpp returns the prefill with the reply; vLLM does not.
    if (prefill && call.body.messages && completion.content.startsWith(prefill)) {
      completion.content = completion.content.slice(prefill.length);
    }
    const reply = toReply(completion, options);
    show(reply.raw);
    return reply;
  }

  async function score(
    prompt: Prompt,
    continuations: readonly string[],
    given?: RequestOptions,
  ): Promise<Score[]> {
    const options = scoreOptions(continuations, given);
    if (continuations.includes("")) throw new UsageError("A continuation to score cannot be empty.");
    if (!continuations.length) return [];
    // Some servers report probabilities after the temperature, which at 1 changes nothing.
    const request = buildRequest(prompt, { ...options, maxTokens: 1, temperature: 1 }, ALTERNATIVES);
    const [first] = (await complete({ ...request, needs: "score" }, options)).tokens;
    if (!first?.top.length) throw noLogProbs("score");
    return toScores(first.top, continuations);
  }

  return {
    info: {
      id: name,
      revision: "unknown",
      precision: "unknown",
      device: "remote",
      capabilities: logprobs ? ["score", "logprob", "tools"] : ["tools"],
    },
    generate,
    score,
    capture: () => Promise.reject(noInternals("Capturing activations")),
    close: async () => closing.abort(new Error(`${name} has been closed.`)),
  };
}
