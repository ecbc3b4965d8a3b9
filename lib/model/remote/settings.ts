import { UsageError } from "../../formats/errors";

export interface RemoteOptions {
  /** Such as `http://localhost:8080/v1`. An address with no path gets `/v1`. */
  baseUrl: string;
  /**
   * The name of the environment variable that holds the key. By default `AFFECT_LAB_API_KEY`, and for
   * OpenAI's own address `OPENAI_API_KEY`.
   */
  apiKeyEnv?: string;
  /** Requests under way at once; 4 by default. */
  concurrency?: number;
  /** How long the server may stay silent; ten minutes by default. */
  timeoutMs?: number;
  /** Further tries after a fault that may pass; 5 by default. */
  retries?: number;
  /** The first wait between tries, which then doubles; 500 by default. */
  retryDelayMs?: number;
  /** False declares that the server gives no log-probabilities, so that nothing asks for them. */
  logprobs?: boolean;
  /** Fields added to every request, such as `{ reasoning_effort: "low" }`; null takes one of ours out. */
  body?: Record<string, unknown>;
}

export interface ServerSettings {
  base: URL;
  /** The variable that the key came from, and the key. */
  auth?: { variable: string; key: string };
  concurrency: number;
  timeoutMs: number;
  retries: number;
  retryDelayMs: number;
}

/** Messages never repeat the address as given: a key may have been pasted into it. */
function parseBase(baseUrl: string): URL {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new UsageError("The base URL must start with http:// or https://, as in http://localhost:8080/v1");
  }
  const base = new URL(baseUrl);
  if (base.username || base.password) {
    throw new UsageError("The base URL must not hold a name or password. Put the key in AFFECT_LAB_API_KEY.");
  }
  base.pathname = base.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1";
  return base;
}

function readKey(base: URL, named: string | undefined): ServerSettings["auth"] {
  const defaults = [
    ...(base.origin === "https://api.openai.com" ? ["OPENAI_API_KEY"] : []),
    "AFFECT_LAB_API_KEY",
  ];
  const variable = (named ? [named] : defaults).find((name) => process.env[name]?.trim());
  if (!variable) {
    if (!named) return undefined;
    // What does not look like a variable's name may be the key itself.
    throw new UsageError(
      /^[A-Z]+\d?(_[A-Z\d]+)*$/.test(named)
        ? `The environment variable ${named} is not set.`
        : "No environment variable has the name given for the key. Give its name, not the key.",
    );
  }
  const key = process.env[variable]!.trim();
  if (/[^!-~]/.test(key))
    throw new UsageError(`The key in ${variable} has a space or an odd character in it.`);
  return { variable, key };
}

/** Checks the options, and fills in the defaults and the key. */
export function serverSettings(options: RemoteOptions): ServerSettings {
  const { concurrency = 4, timeoutMs = 600_000, retries = 5, retryDelayMs = 500 } = options;
  const limits = { concurrency, timeoutMs, retries, retryDelayMs };
  for (const [name, value] of Object.entries(limits)) {
    const least = name === "concurrency" || name === "timeoutMs" ? 1 : 0;
    if (!Number.isInteger(value) || value < least) {
      throw new UsageError(`${name} must be a whole number of at least ${least}, not ${value}.`);
    }
  }
  const base = parseBase(options.baseUrl);
  return { base, auth: readKey(base, options.apiKeyEnv), ...limits };
}
