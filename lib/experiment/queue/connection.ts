import { once } from "node:events";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type ChainableCommander, Redis } from "ioredis";
import { codeOf, messageOf } from "../../formats/errors";
import type { AnalyseOptions } from "../options";
import { type Address, readAddress } from "./address";

const CONNECT_MS = 10_000;
/** A connection that owes an answer for this long is dropped and made again. */
const SILENCE_MS = 30_000;
const RETRY_MS = 250;
const FAREWELL_MS = 2_000;

type Listener = Pick<AnalyseOptions, "signal" | "onWarning">;

/** A connection to the queue's server. While the server is away, commands wait for it. */
export interface Server {
  redis: Redis;
  shown: string;
  /** The client's errors carry their command's arguments, a password among them, so they are not passed on. */
  explain(error: unknown): unknown;
  /** Gives `farewell` a moment, if the server is there, and disconnects. */
  close(farewell?: Promise<unknown>): Promise<void>;
}

function isRefusal(error: unknown): boolean {
  return (error as Error | undefined)?.name === "ReplyError";
}

function cannotConnect({ shown, secure, hide }: Address, error: unknown): Error {
  const cause = hide(messageOf(error) || String(codeOf(error))).replace(/\.$/, "");
  if (isRefusal(error)) return new Error(`The queue at ${shown} refused the login: ${cause}.`);
  const advice = /certificate/i.test(cause)
    ? "It must name this host; NODE_EXTRA_CA_CERTS can name your own authority's certificate."
    : `Is Redis or Valkey running there, ${secure ? "with" : "without"} TLS?`;
  return new Error(`Cannot reach the queue at ${shown}: ${cause}. ${advice}`);
}

async function untilReady(redis: Redis, signal?: AbortSignal): Promise<void> {
  const settled = new AbortController();
  const options = { signal: signal ? AbortSignal.any([signal, settled.signal]) : settled.signal };
  const fail = (why: string) => () => Promise.reject(new Error(why));
  try {
    await Promise.race([
      once(redis, "ready", options),
      once(redis, "close", options).then(fail("it closed the connection")),
      sleep(CONNECT_MS, undefined, options).then(fail(`no answer in ${CONNECT_MS / 1000} s`)),
    ]);
  } finally {
    settled.abort();
  }
}

/** Waits a moment for tidying up. What it leaves undone lapses, or is put right by the next start. */
export async function briefly(redis: Redis, farewell?: Promise<unknown>): Promise<void> {
  const said = farewell?.catch(() => {});
  if (redis.status === "ready") await Promise.race([said, sleep(FAREWELL_MS, undefined, { ref: false })]);
}

/** Connects, or rejects with the cause. An outage after that is waited out, with a warning. */
export async function connect(url: string, { signal, onWarning }: Listener = {}): Promise<Server> {
  const address = readAddress(url);
  const { login, secure, shown, hide } = address;
  const redis = new Redis({
    ...login,
    tls: secure ? { servername: isIP(login.host) ? undefined : login.host } : undefined,
    protocol: 2,
    maxRetriesPerRequest: null,
    retryStrategy: () => RETRY_MS,
    socketTimeout: SILENCE_MS,
    disconnectTimeout: RETRY_MS,
  });
  redis.on("error", () => {});
  try {
    await untilReady(redis, signal);
  } catch (error) {
    redis.disconnect();
    signal?.throwIfAborted();
    throw cannotConnect(address, error);
  }

  let away = false;
  redis.on("reconnecting", () => {
    if (!away) onWarning?.(`The queue at ${shown} is not answering. Waiting for it; stored trials are safe.`);
    away = true;
  });
  redis.on("ready", () => {
    if (away) onWarning?.(`The queue at ${shown} is back.`);
    away = false;
  });
  return {
    redis,
    shown,
    explain(error) {
      if (!isRefusal(error)) return error;
      const advice = "Stored trials are safe: mend the cause, then run the same command again.";
      const cause = hide(messageOf(error)).replace(/\.$/, "");
      return new Error(`The queue at ${shown} refused a command: ${cause}. ${advice}`);
    },
    async close(farewell) {
      await briefly(redis, farewell);
      redis.disconnect();
    },
  };
}

/** A signal that aborts once the server has been away for this long. */
export function awayFor({ redis, shown }: Server, seconds: number): AbortSignal {
  const controller = new AbortController();
  let since: number | undefined;
  redis.on("ready", () => (since = undefined));
  redis.on("reconnecting", () => {
    if (performance.now() - (since ??= performance.now()) < seconds * 1000) return;
    controller.abort(new Error(`The queue at ${shown} has not answered for ${seconds} s.`));
  });
  return controller.signal;
}

/** Refuses a queue that cannot be used, so that a slip is not found only after a download or a fit. */
export async function checkQueue(url: string, signal?: AbortSignal): Promise<void> {
  await (await connect(url, { signal })).close();
}

/** The replies to a pipeline's commands. The client itself resolves even if some were refused. */
export async function replies(commands: ChainableCommander): Promise<unknown[]> {
  return ((await commands.exec()) ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply;
  });
}
