import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { parseOptions } from "../../formats/options";
import { checkPrompt } from "../conversation";
import { generateSchema, scoreOptions } from "../request-options";
import type {
  Capability,
  GenerateOptions,
  Model,
  ModelInfo,
  Prompt,
  Reply,
  RequestOptions,
  Score,
} from "../types";
import { CapabilityError } from "../types";
import { type Answer, type Call, createClient } from "./client";
import { type Dialect, DIALECTS } from "./dialects";
import type { Identity } from "./identify";
import { buildRequest, samplingSent } from "./requests";
import { type RemoteOptions, type ServerSettings, serverSettings } from "./settings";
import { checkFinished, toReply, writtenSoFar } from "./to-reply";
import { ALTERNATIVES, toScores } from "./to-scores";

/** What is known of the model: at first from the options alone, then from the server too. */
function infoOf(
  name: string,
  { base, body, logprobs, prefill }: ServerSettings,
  identity?: Identity,
): ModelInfo {
  const { software = "other", served, parameters, drops } = identity ?? {};
  const has: Partial<Record<Capability, boolean | undefined>> = {
    score: logprobs && (parameters?.includes("top_logprobs") ?? true),
    logprob: logprobs && (parameters?.includes("logprobs") ?? true),
    tools: drops !== "tools",
    thinking: true,
    prefill: prefill ?? (DIALECTS[software] as Dialect).prefills,
  };
  return {
    id: name,
    revision: "unknown",
    precision: "unknown",
    device: "remote",
    capabilities: (Object.keys(has) as Capability[]).filter((capability) => has[capability]),
    fingerprint: {
      server: base.origin + base.pathname,
      ...(served && { serverModel: served }),
      ...(body && { body: hashValue(body).slice(0, 12) }),
    },
  };
}

/** Takes what `end` matches off the prefill or the plain text, since the model's next token would hold it. */
function withoutEnd(
  end: RegExp,
  prompt: Prompt,
  prefill = "",
): { prompt: Prompt; prefill: string; gap: string } {
  const isText = typeof prompt === "object" && "text" in prompt;
  const whole = isText ? prompt.text + prefill : prefill;
  const rest = whole.replace(end, "");
  const gap = whole.slice(rest.length);
  return isText ? { prompt: { text: rest }, prefill: "", gap } : { prompt, prefill: rest, gap };
}

/**
 * A model behind a server that speaks the OpenAI protocol: llama.cpp, vLLM, Ollama or a hosted service.
 * Nothing is sent until the first call. Whatever needs the model's internals is a `CapabilityError`.
 *
 * Plain text and token ids need the server's `/completions`, and Ollama takes no ids. OpenAI's reasoning
 * models take no temperature, top-p or stop string: the first two are left to them, and the reply is cut
 * here. A model that thinks whatever it is told gets the least effort that it accepts. A seed repeats a
 * sample only as far as the server makes it.
 *
 * After six failed tries a small request is sent: if that fails too, the outage is waited out, and if it
 * works, the error is the request's own. A server that has never worked gives an `OutageError` instead. An
 * empty account or a content filter is an error at once, and a stream is not started again once text has been
 * shown.
 *
 * @example
 * ```ts
 * import { remoteModel } from "affect-lab";
 *
 * const model = remoteModel("granite", { baseUrl: "http://localhost:8080/v1" });
 * const reply = await model.generate("What is the capital of France?");
 * console.log(reply.text); // The capital of France is Paris.
 * ```
 */
export function remoteModel(name: string, remote: RemoteOptions): Model {
  if (typeof name !== "string" || !name.trim())
    throw new UsageError(
      "remoteModel takes the name that the server knows the model by, and then options with its baseUrl.",
    );
  const server = serverSettings(remote);
  const closing = new AbortController();
  const client = createClient(server, name, closing.signal);
  const info = infoOf(name, server);
  let identity: Identity | undefined;

  const withClosing = (signal?: AbortSignal) =>
    AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]);
  const noInternals = (what: string) =>
    new CapabilityError("internals", `${what} needs the model's internals, and ${name} runs on a server.`);
  const noLogProbs = (needs: Call["needs"]) =>
    new CapabilityError(needs, `The server gives no log-probabilities for ${name}.`);

  async function connect(signal?: AbortSignal): Promise<Identity> {
    const found = await client.identity(withClosing(signal));
    if (!identity) Object.assign(info, infoOf(name, server, found));
    return (identity = found);
  }

  /** Refuses what the server would answer as though it had not been asked. */
  function checkServed({ body, needs }: Pick<Call, "body" | "needs">, { drops }: Identity): void {
    if (body.logprobs && !info.capabilities.includes(needs)) throw noLogProbs(needs);
    if (body.continue_final_message && !info.capabilities.includes("prefill")) {
      throw new CapabilityError(
        "prefill",
        `The server of ${name} is not known to continue a prefill. If it does, pass prefill: true to remoteModel.`,
      );
    }
    const hasCalls = (body.messages as object[] | undefined)?.some((message) => "tool_calls" in message);
    if (drops && (hasCalls || (body.tools && drops === "tools"))) {
      throw new CapabilityError(
        "tools",
        `The server's chat template for ${name} would leave out the ${drops}. Start it with one that writes them.`,
      );
    }
  }

  async function complete(
    prompt: Prompt,
    options: GenerateOptions,
    { alternatives, ...more }: Pick<Call, "needs" | "onGrowth" | "begun"> & { alternatives?: number },
  ): Promise<Answer & { identity: Identity }> {
    if ([options.steer ?? []].flat().length) throw noInternals("Steering");
    if (alternatives && !server.logprobs) throw noLogProbs(more.needs);
    const identity = await connect(options.signal);
    const call = { ...buildRequest(identity, prompt, options, alternatives), ...more };
    checkServed(call, identity);
    if (call.onGrowth) {
      call.body.stream = true;
      call.optional.stream_options = { include_usage: true };
    }
    // The caller's own word on reasoning must not meet ours under another name.
    if (server.body?.reasoning_effort || server.body?.reasoning)
      for (const field of Object.keys(DIALECTS.other.thinking(false))) delete call.optional[field];
    const body = { model: name, ...call.body, ...server.body };
    return { ...(await client.send({ ...call, body, signal: withClosing(options.signal) })), identity };
  }

  async function generate(givenPrompt: Prompt, given?: GenerateOptions): Promise<Reply> {
    const asked = parseOptions("generate", generateSchema, given);
    checkPrompt(givenPrompt);
    const { read = [], onText } = asked;
    if ([asked.control ?? []].flat().length) throw noInternals("A controller");
    if (read.some((readOut) => typeof readOut !== "string")) throw noInternals("A read-out on a vector");
    if (read.includes("entropy")) {
      throw new CapabilityError(
        "entropy",
        "Entropy needs every token's probability, and servers list only a few.",
      );
    }
    const wantsLogProbs = read.includes("logprob");
    const { prompt, prefill, gap } = withoutEnd(/ $/, givenPrompt, asked.prefill);
    const options = { ...asked, prefill };

    let shown = 0;
    const show = (text: string) => {
      if (text.length > shown) onText?.(text.slice(shown));
      shown = text.length;
    };
    // llama.cpp drops log-probabilities from a stream, and a prefill's echo is known only at the end.
    const streams = onText && !wantsLogProbs && !prefill && !gap;
    const { completion, sent, identity } = await complete(prompt, options, {
      needs: "logprob",
      alternatives: wantsLogProbs ? 1 : undefined,
      ...(streams && { onGrowth: (grown) => show(writtenSoFar(grown)), begun: () => shown > 0 }),
    });
    checkFinished({ completion, sent }, identity, name, options);
    const wrote = completion.content || completion.reasoning || completion.calls.length;
    if (wantsLogProbs && wrote && !completion.tokens.length) throw noLogProbs("logprob");
    // llama.cpp returns the prefill with the reply; vLLM does not.
    for (const start of [identity.software === "vllm" ? "" : prefill, gap]) {
      if (completion.content.startsWith(start)) completion.content = completion.content.slice(start.length);
    }
    const reply = toReply(completion, { ...options, stop: sent.stop ? [] : options.stop });
    show(reply.raw);
    return { ...reply, sampling: samplingSent(identity, sent) };
  }

  async function score(
    givenPrompt: Prompt,
    continuations: readonly string[],
    given?: RequestOptions,
  ): Promise<Score[]> {
    const options = scoreOptions(continuations, given);
    checkPrompt(givenPrompt);
    if (continuations.includes("")) throw new UsageError("A continuation to score cannot be empty.");
    if (!continuations.length) return [];
    const { prompt, prefill, gap } = withoutEnd(/\s+$/, givenPrompt, options.prefill);
    // Some servers report probabilities after the temperature, which at 1 changes nothing.
    const request = { ...options, prefill, maxTokens: 1, thinkingTokens: 0, temperature: 1 };
    const { completion, sent } = await complete(prompt, request, {
      needs: "score",
      alternatives: ALTERNATIVES,
    });
    const [first] = completion.tokens;
    if (!first?.top.length) throw noLogProbs("score");
    // Under Mistral's templates a reply starts with a space.
    const lead = sent.messages && !prefill && /^ \S/.test(first.top[0].token) ? " " : "";
    return toScores(
      first.top,
      continuations.map((text) => (gap + text).replace(/^(?=\S)/, lead)),
    );
  }

  return {
    info,
    connect: async (signal) => void (await connect(signal)),
    generate,
    score,
    capture: () => Promise.reject(noInternals("Capturing activations")),
    close: async () => closing.abort(new Error(`${name} has been closed.`)),
  };
}
