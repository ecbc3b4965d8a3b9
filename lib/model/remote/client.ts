import { UsageError } from "../../formats/errors";
import { sleep } from "../../formats/http";
import { CapabilityError } from "../types";
import type { Completion } from "./completion";
import { type Exchange, exchange, Fault } from "./exchange";
import type { ServerSettings } from "./settings";
import { slots } from "./slots";

export interface Call extends Exchange {
  /** Fields to send unless the server has refused them: leaving them out does not change what is asked. */
  optional: Record<string, unknown>;
  /** Whether the caller has already seen part of the reply, so that it cannot be started again. */
  begun?: () => boolean;
  /** What is missing if the server refuses to give log-probabilities. */
  needs: "score" | "logprob";
}

const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_WAIT_MS = 900_000;
const MAX_DETAIL = 400;

const isRefusal = ({ facts: { status } }: Fault): boolean => status === 400 || status === 422;

/** The error that the caller sees. It keeps no `cause`, since the server's text may quote the key. */
function toError(fault: Fault, { base, auth }: ServerSettings, call: Call, tries: number): Error {
  const { status, detail = "", waitMs = 0 } = fault.facts;
  const start = `The server at ${base.origin}${base.pathname} ${fault.message}`;
  // The text of a 401 is left out altogether: hosted services quote the two ends of the key in it.
  if (status === 401) {
    const advice = auth
      ? `it does not accept the key in ${auth.variable}.`
      : "it wants a key. Set AFFECT_LAB_API_KEY; OPENAI_API_KEY is sent to OpenAI alone.";
    return new UsageError(`${start}: ${advice}`);
  }
  const secrets = [auth?.key ?? "", ...base.searchParams.values()].filter((secret) => secret.length >= 4);
  const hidden = secrets.reduce((text, secret) => text.replaceAll(secret, "[hidden]"), detail);
  const said = hidden
    .replace(/\S*\*{4}\S*/g, "[hidden]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, MAX_DETAIL);
  const wait =
    waitMs > LONGEST_WAIT_MS ? `, and asks for a wait of ${Math.round(waitMs / 60_000)} minutes` : "";
  const message = `${start}${tries > 1 ? ` (${tries} tries)` : ""}${wait}${said ? `: ${said}` : "."}`;

  if (status && /support|allow|unknown|unrecognized|permitted|requires/i.test(said)) {
    if (call.body.logprobs && /log_?probs/i.test(said)) return new CapabilityError(call.needs, message);
    if (call.body.tools && /tool/i.test(said)) return new CapabilityError("tools", message);
  }
  if (status === 404) return new UsageError(`${message} (check the model's name and the base URL)`);
  return new Error(message);
}

/** Sends calls to one server: a few at a time, again after a passing fault, and in the dialect it accepts. */
export function createClient(server: ServerSettings): (call: Call) => Promise<Completion> {
  const inTurn = slots(server.concurrency);
  const refused = new Set<string>();
  /** A Retry-After holds back every request, not only the one that was told. */
  let quietUntil = 0;

  function bodyOf({ body, optional }: Call): Record<string, unknown> {
    const all = {
      ...Object.fromEntries(Object.entries(optional).filter(([field]) => !refused.has(field))),
      ...body,
    };
    const renamed = (field: string) =>
      field === "max_tokens" && refused.has(field) ? "max_completion_tokens" : field;
    const fields = Object.entries(all).filter(([, value]) => value != null);
    return Object.fromEntries(fields.map(([field, value]) => [renamed(field), value]));
  }

  /** Notes the fields that a strict server has just refused by name, and says whether there were any. */
  function learn({ facts: { detail = "" } }: Fault, call: Call, sent: Record<string, unknown>): boolean {
    const named = Object.keys(call.optional).filter(
      (field) => field in sent && call.body[field] === undefined && new RegExp(`\\b${field}\\b`).test(detail),
    );
    if ("max_tokens" in sent && /use .?max_completion_tokens/i.test(detail)) named.push("max_tokens");
    named.forEach((field) => refused.add(field));
    return named.length > 0;
  }

  async function send(call: Call): Promise<Completion> {
    for (let failures = 0; ;) {
      while (Date.now() < quietUntil) await sleep(quietUntil - Date.now(), call.signal);
      const body = bodyOf(call);
      try {
        return await exchange(server, { ...call, body });
      } catch (error) {
        call.signal.throwIfAborted();
        if (!(error instanceof Fault)) throw error;
        if (isRefusal(error) && learn(error, call, body)) continue;
        const { transient, waitMs = 0 } = error.facts;
        if (transient && waitMs <= LONGEST_WAIT_MS) quietUntil = Math.max(quietUntil, Date.now() + waitMs);
        if (++failures > server.retries || !transient || waitMs > LONGEST_WAIT_MS || call.begun?.()) {
          throw toError(error, server, call, failures);
        }
        // The jitter keeps requests that failed together from coming back together.
        const backoff = Math.min(server.retryDelayMs * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
        await sleep(backoff * (0.75 + Math.random() / 2), call.signal);
      }
    }
  }

  return (call) => inTurn(() => send(call), call.signal);
}
