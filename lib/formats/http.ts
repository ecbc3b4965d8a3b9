import { setTimeout as delay } from "node:timers/promises";
import type { Dispatcher, RequestInit, Response } from "undici";
import { codeOf, messageOf } from "./errors";

export type { Response };

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_REDIRECTS = 10;
const dispatchers: { direct?: Dispatcher; proxied?: Dispatcher } = {};

/** Whether an address is on this computer. */
export function isLoopback(url: string | URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** Whether others cannot read what is sent to an address, so that a key may be. */
export function isPrivate(url: URL): boolean {
  return url.protocol === "https:" || isLoopback(url);
}

/**
 * `fetch` that leaves redirects and time limits to the caller, and honours `HTTPS_PROXY`, `HTTP_PROXY` and
 * `NO_PROXY`. Node's own ignores proxies and gives up on any answer that takes five minutes.
 */
export async function request(url: string | URL, init: RequestInit): Promise<Response> {
  const { fetch, Agent, EnvHttpProxyAgent } = await import("undici");
  const limits = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = isLoopback(url)
    ? (dispatchers.direct ??= new Agent(limits))
    : (dispatchers.proxied ??= new EnvHttpProxyAgent(limits));
  return fetch(url, { ...init, dispatcher, redirect: "manual" });
}

interface FileRequest {
  method?: "GET" | "HEAD";
  headers?: Record<string, string>;
  /** Headers, such as a token, that only the first address's own scheme, host and port may see, and never in the clear. */
  privateHeaders?: Record<string, string>;
  /** Accepts a redirect as the answer, in place of following it. */
  stopAt?: (response: Response) => boolean;
  signal: AbortSignal;
}

/** Asks for a file's bytes as they are stored, following redirects. */
export async function requestFile(url: string, options: FileRequest): Promise<Response> {
  const { method, headers, privateHeaders, stopAt, signal } = options;
  const { origin } = new URL(url);
  let target = new URL(url);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const sent = {
      "accept-encoding": "identity",
      ...headers,
      ...(target.origin === origin && isPrivate(target) && privateHeaders),
    };
    const response = await request(target, { method, headers: sent, signal });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location || stopAt?.(response)) return response;
    await response.body?.cancel();
    target = new URL(location, target);
  }
  throw new Error("too many redirects");
}

/** Aborts its signal when `signal` does, or when `ms` pass with no call of `feed`. */
export interface Watchdog {
  signal: AbortSignal;
  feed(): void;
  /** Also ends any request that still holds the signal. */
  stop(): void;
}

/** Starts a time limit on silence. */
export function watchdog(ms: number, signal?: AbortSignal): Watchdog {
  const controller = new AbortController();
  const expire = () => controller.abort(new Error(`no answer for ${ms / 1000} s`));
  // A longer delay overflows, and the timer would fire at once.
  const timer = setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS));
  const forward = () => controller.abort(signal?.reason);
  if (signal?.aborted) forward();
  signal?.addEventListener("abort", forward);
  return {
    signal: controller.signal,
    feed: () => void timer.refresh(),
    stop() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", forward);
      controller.abort();
    },
  };
}

/** Whether the same request may well succeed a little later. */
export function isTransient(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

/** The wait that a response asks for, in milliseconds. */
export function retryAfter({ headers, status }: Response): number | undefined {
  const exact = parseFloat(headers.get("retry-after-ms") ?? "");
  if (exact >= 0) return exact;
  // The hub's form: `"resolvers";r=0;t=20` has no requests remaining for 20 seconds.
  const reset =
    status === 429 ? /\br\s*=\s*0\s*;\s*t\s*=\s*(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] : undefined;
  const value = headers.get("retry-after") ?? (reset ? String(Number(reset) + 1) : "");
  const ms = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

/** Waits, or throws the signal's reason. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  try {
    await delay(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal });
  } catch (error) {
    throw signal?.reason ?? error;
  }
}

/** Why a request failed: `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function networkCause(error: unknown): string {
  const inner = error instanceof Error && error.cause ? error.cause : error;
  return messageOf(inner).trim() || codeOf(inner) || messageOf(error);
}
