import { isTransient, networkCause, request, type Response, retryAfter, watchdog } from "../../formats/http";
import { addChunk, chunkSchema, type Completion, emptyCompletion } from "./completion";
import { Fault } from "./faults";
import type { ServerSettings } from "./settings";

export interface Exchange {
  /** After the base URL. */
  path: string;
  body: Record<string, unknown>;
  signal: AbortSignal;
  /** Brings the server's answer into the OpenAI protocol. */
  translate?: (value: unknown) => unknown;
  /** Sees the completion each time that it has grown. */
  onGrowth?: (completion: Completion) => void;
}

/** Far more than any reply: it stops a wrong address from filling the memory. */
const MAX_CHARACTERS = 100_000_000;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The message in an error's body, under whichever name this server gives it. */
function errorText(body: string): string {
  const { error, message, detail } = Object(parsed(body));
  // OpenRouter's own message says only that its provider failed.
  const raw: unknown = error?.metadata?.raw;
  if (raw) return `${error.message}: ${errorText(typeof raw === "string" ? raw : JSON.stringify(raw))}`;
  const found: unknown = error?.message ?? error ?? message ?? detail ?? body;
  return typeof found === "string" ? found : JSON.stringify(found);
}

const lost = (error: unknown): never => {
  throw new Fault("did not answer", { detail: networkCause(error), transient: true });
};

async function* textOf(response: Response, feed: () => void): AsyncGenerator<string> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let length = 0;
  while (reader) {
    const { done, value } = await reader.read().catch(lost);
    if (done) return;
    feed();
    if ((length += value.length) > MAX_CHARACTERS) throw new Fault("sent an answer with no end", {});
    yield decoder.decode(value, { stream: true });
  }
}

async function joined(pieces: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const piece of pieces) text += piece;
  return text;
}

/** The data of server-sent events, each of which is one line in this protocol, or Ollama's lines of JSON. */
async function* events(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of pieces) {
    const lines = (rest + piece).split(/[\r\n]/);
    rest = lines.pop()!;
    yield* lines.flatMap((line) => /^(?:(?:data|error): ?|(?=\{))(.+)/s.exec(line)?.[1] ?? []);
  }
  if (rest.startsWith("data:")) yield rest.slice("data:".length);
}

function add(completion: Completion, json: string, translate: Exchange["translate"]): void {
  const value = translate ? translate(parsed(json)) : parsed(json);
  const chunk = chunkSchema.safeParse(value).data;
  const { error } = Object(value);
  if (error) {
    // OpenRouter has answered 200 before its provider refuses.
    const status = Number.isInteger(error.code) && error.code >= 400 ? (error.code as number) : undefined;
    throw new Fault("reported an error", {
      detail: errorText(json),
      status,
      transient: !status || isTransient(status),
    });
  }
  if (chunk) return addChunk(completion, chunk);
  const cutShort = value === undefined && /^\s*(\{|$)/.test(json);
  if (cutShort) throw new Fault("sent an answer that was cut short", { transient: true });
  throw new Fault("did not answer in the OpenAI protocol (check the base URL)", { detail: json });
}

/** Sends one request and has `read` take the answer. Redirects are not followed, so prompts and keys go to one place. */
async function roundTrip<T>(
  server: ServerSettings,
  { path, body, signal }: { path: string; body?: object; signal: AbortSignal },
  read: (pieces: AsyncIterable<string>, response: Response) => Promise<T>,
): Promise<T> {
  const url = new URL(server.base);
  const [pathname, query] = path.split("?");
  url.pathname += pathname;
  if (query) url.search += `${url.search && "&"}${query}`;
  const headers = {
    "content-type": "application/json",
    ...(server.auth && { authorization: `Bearer ${server.auth.key}` }),
  };
  const watch = watchdog(server.timeoutMs, signal);
  try {
    const post = body && { method: "POST", body: JSON.stringify(body) };
    const response = await request(url, { ...post, headers, signal: watch.signal }).catch(lost);
    const pieces = textOf(response, watch.feed);
    if (response.ok) return await read(pieces, response);
    const { status } = response;
    const text = await joined(pieces);
    const target = response.headers.get("location")?.split("?")[0];
    const detail = target ? `it redirects to ${target}; use that address if you trust it` : errorText(text);
    // An empty account also answers 429, as does a request larger than the whole limit. Waiting helps neither.
    const transient = isTransient(status) && !/insufficient_quota|Request too large/.test(text);
    throw new Fault(`answered ${status}`, { detail, status, transient, waitMs: retryAfter(response) });
  } finally {
    watch.stop();
  }
}

/** The JSON at a path, or undefined if the server has no such page. */
export function askServer(server: ServerSettings, path: string, signal: AbortSignal): Promise<unknown> {
  return roundTrip(server, { path, signal }, joined).then(parsed, (error: unknown) => {
    if (error instanceof Fault && (!error.facts.transient || error.facts.status === 500)) return undefined;
    throw error;
  });
}

/** Asks for one completion. */
export function exchange(server: ServerSettings, asked: Exchange): Promise<Completion> {
  const { onGrowth, translate } = asked;
  return roundTrip(server, asked, async (pieces, response) => {
    const completion = emptyCompletion();
    const streamed = /event-stream|ndjson/.test(response.headers.get("content-type") ?? "");
    for await (const data of streamed ? events(pieces) : [await joined(pieces)]) {
      if (data.trim() === "[DONE]") break;
      add(completion, data, translate);
      onGrowth?.(completion);
    }
    if (!completion.finishReason && (streamed || !(completion.content || completion.calls.length))) {
      throw new Fault("sent an answer that was cut short", { transient: true });
    }
    if (completion.finishReason === "error")
      throw new Fault("broke off its reply with an error", { transient: true });
    return completion;
  });
}
