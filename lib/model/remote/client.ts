import { CapabilityError } from "../types";
import { type Completion, emptyCompletion } from "./completion";
import type { Fields } from "./dialects";
import { type Exchange, exchange } from "./exchange";
import { describeFault, Fault, OutageError } from "./faults";
import { type Identity, identify } from "./identify";
import { fromOllama, toOllama } from "./ollama";
import { Refusals, type Request } from "./refusals";
import { retrying } from "./retry";
import type { ServerSettings } from "./settings";
import { slots } from "./slots";

export interface Call extends Request, Pick<Exchange, "path" | "signal" | "onGrowth"> {
  thinking: boolean;
  /** The tokens that are added to `max_tokens` if the model thinks. */
  thinkingTokens: number;
  /** Whether the caller has already seen part of the reply, so that it cannot be started again. */
  begun?: () => boolean;
  /** What is missing if the server refuses to give log-probabilities. */
  needs: "score" | "logprob";
}

export interface Answer {
  completion: Completion;
  /** The fields that the server accepted. */
  sent: Fields;
}

export interface Client {
  /** What the server is. It is asked once. */
  identity(signal: AbortSignal): Promise<Identity>;
  send(call: Call): Promise<Answer>;
}

/** How OpenAI says that a reply ran out of tokens while thinking. */
const SPENT_THINKING = /max_tokens or model output limit was reached/;

const showsThinking = ({ reasoning, thoughtTokens, content }: Completion): boolean =>
  !!reasoning.trim() || thoughtTokens > 0 || /^\s*<think>\s*(?!<\/think>)\S/.test(content);

function lacking(fault: Fault, call: Call, server: ServerSettings): CapabilityError | undefined {
  const { status, transient, detail = "" } = fault.facts;
  if (!status || status === 401 || (transient && status !== 500)) return undefined;
  if (!/support|allow|unknown|unrecognized|permitted|requires|incompatible/i.test(detail)) return undefined;
  const lacks = (capability: CapabilityError["capability"]) =>
    new CapabilityError(capability, describeFault(fault, server));
  if (call.body.logprobs && /log_?probs/i.test(detail)) return lacks(call.needs);
  if (call.body.tools && /tool/i.test(detail)) return lacks("tools");
  if (call.body.continue_final_message && /continue_final_message|prefill/i.test(detail))
    return lacks("prefill");
  return undefined;
}

/** Sends calls for one model: a few at a time, again after a passing fault, and with the fields that it accepts. */
export function createClient(server: ServerSettings, name: string, closing: AbortSignal): Client {
  const inTurn = slots(server.concurrency);
  const persist = retrying(server);
  // What a model accepts depends on whether it thinks.
  const refusals = { off: new Refusals(), on: new Refusals() };
  let known: Identity | undefined;
  let asking: Promise<Identity> | undefined;

  async function identity(signal: AbortSignal): Promise<Identity> {
    signal.throwIfAborted();
    if (known) return known;
    // Callers share the question, so none of them may cancel it.
    asking ??= persist({ send: () => identify(server, name, closing), signal: closing }).finally(
      () => (asking = undefined),
    );
    const answer = asking;
    return (known = await new Promise<Identity>((resolve, reject) => {
      const leave = () => reject(signal.reason);
      signal.addEventListener("abort", leave);
      answer.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
    }));
  }

  /** A server may come back from an outage with other weights. */
  async function checkUnchanged(signal: AbortSignal): Promise<void> {
    if (!known?.served) return;
    const { served = known.served } = await identify(server, name, signal);
    if (served !== known.served)
      throw new OutageError(
        `The server now has ${served} under the name ${name}, in place of ${known.served}.`,
      );
  }

  function exchangeOf({ path, signal, onGrowth }: Call, body: Fields): Promise<Completion> {
    const own = known?.software === "ollama" && { ...toOllama(body), translate: fromOllama };
    return exchange(server, { path, body, signal, onGrowth, ...own }).catch((error: unknown) => {
      if (!(error instanceof Fault && SPENT_THINKING.test(error.facts.detail ?? ""))) throw error;
      return { ...emptyCompletion(), finishReason: "length", thoughtTokens: 1 };
    });
  }

  /** Asks until the server has no more to teach about the fields, or about a model that thinks unasked. */
  async function negotiate(call: Call): Promise<Answer> {
    const learnt = refusals[call.thinking ? "on" : "off"];
    for (;;) {
      const budgeted = call.thinking || learnt.alwaysThinks;
      const most = (call.body.max_tokens as number) + (budgeted ? call.thinkingTokens : 0);
      const request = {
        ...call,
        body: { ...call.body, max_tokens: call.body.max_tokens && most < Infinity ? most : null },
      };
      const sent = learnt.fieldsOf(request);
      try {
        const completion = await exchangeOf(call, sent);
        const unasked = !budgeted && showsThinking(completion);
        learnt.alwaysThinks ||= unasked;
        if (!unasked || completion.finishReason !== "length" || call.begun?.()) return { completion, sent };
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        const { status, detail = "" } = error.facts;
        if ((status === 400 || status === 422) && learnt.learn(detail, request, sent)) continue;
        throw lacking(error, call, server) ?? error;
      }
    }
  }

  function send(call: Call): Promise<Answer> {
    const { path, signal, begun } = call;
    const hello = call.body.messages
      ? { messages: [{ role: "user", content: "Hello" }] }
      : { prompt: "Hello" };
    const small = {
      body: { model: name, ...hello, max_tokens: 16 },
      optional: {},
      thinking: false,
      thinkingTokens: 0,
    };
    const probe = () => negotiate({ ...small, path, signal, needs: call.needs });
    let tries = 0;
    const attempt = async () => {
      if (tries++) await checkUnchanged(signal);
      return negotiate(call);
    };
    return inTurn(() => persist({ send: attempt, probe, begun, signal }), signal);
  }

  return { identity, send };
}
