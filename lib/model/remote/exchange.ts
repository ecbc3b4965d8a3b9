import { isTransient, networkCause, request, type Response, retryAfter, watchdog } from "../../formats/http";
import { addChunk, chunkSchema, type Completion, emptyCompletion } from "./completion";
import type { ServerSettings } from "./settings";

/** Why one request failed. `detail` is the server's own text, and may quote the key. */
export class Fault extends Error {
  constructor(
    summary: string,
    readonly facts: { detail?: string; status?: number; transient?: boolean; waitMs?: number },
  ) {
    super(summary);
  }
}

export interface Exchange {
  /** After the base URL. */
  path: string;
  body: Record<string, unknown>;
  signal: AbortSignal;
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

/** The data of server-sent events. In this protocol each is one line. */
async function* events(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of pieces) {
    const lines = (rest + piece).split(/[\r\n]/);
    rest = lines.pop()!;
    yield* lines.flatMap((line) => /^(?:data|error): ?(.+)/s.exec(line)?.[1] ?? []);
  }
  if (rest.startsWith("data:")) yield rest.slice("data:".length);
}

function add(completion: Completion, json: string): void {
  const value = parsed(json);
  const chunk = chunkSchema.safeParse(value).data;
  if (Object(value).error) throw new Fault("reported an error", { detail: errorText(json), transient: true });
  if (chunk) return addChunk(completion, chunk);
  const cutShort = value === undefined && /^\s*(\{|$)/.test(json);
  if (cutShort) throw new Fault("sent an answer that was cut short", { transient: true });
  throw new Fault("did not answer in the OpenAI protocol (check the base URL)", { detail: json });
}

/** Sends one request and reads the answer. Redirects are not followed, so prompts and keys go to one place. */
export async function exchange(
  server: ServerSettings,
  { path, body, signal, onGrowth }: Exchange,
): Promise<Completion> {
  const url = new URL(server.base);
  url.pathname += path;
  const headers = {
    "content-type": "application/json",
    ...(server.auth && { authorization: `Bearer ${server.auth.key}` }),
  };
  const watch = watchdog(server.timeoutMs, signal);
  try {
    const response = await request(url, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal: watch.signal,
    }).catch(lost);
    const pieces = textOf(response, watch.feed);
    if (!response.ok) {
      const { status } = response;
      const text = await joined(pieces);
      const target = response.headers.get("location")?.split("?")[0];
      const detail = target ? `it redirects to ${target}; use that address if you trust it` : errorText(text);
      // An empty account also answers 429, and waiting will not fill it.
      const transient = isTransient(status) && !text.includes("insufficient_quota");
      throw new Fault(`answered ${status}`, { detail, status, transient, waitMs: retryAfter(response) });
    }
    const completion = emptyCompletion();
    const streamed = response.headers.get("content-type")?.includes("text/event-stream");
    for await (const data of streamed ? events(pieces) : [await joined(pieces)]) {
      if (data.trim() === "[DONE]") break;
      add(completion, data);
      onGrowth?.(completion);
    }
    if (!completion.finishReason && (streamed || !(completion.content || completion.calls.length))) {
      throw new Fault("sent an answer that was cut short", { transient: true });
    }
    return completion;
  } finally {
    watch.stop();
  }
}
