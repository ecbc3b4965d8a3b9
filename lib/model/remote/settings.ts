import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { isPrivate } from "../../formats/http";
import { jobOptions, parseOptions } from "../../formats/options";

const schema = z.strictObject({
  /** Such as `http://localhost:8080/v1`. An address with no path gets `/v1`. */
  baseUrl: z.string(),
  /** The name of the environment variable that holds this server's key. */
  apiKeyEnv: z.string().optional(),
  /** Requests under way at once; 4 by default. */
  concurrency: z.int().min(1).default(4),
  /** How long the server may stay silent; ten minutes by default. */
  timeoutMs: z.int().min(1).default(600_000),
  /** Further tries after a fault that may pass. By default an outage is waited out, however long. */
  retries: z.int().min(0).optional(),
  /** The first wait between tries, which then doubles; 500 by default. */
  retryDelayMs: z.int().min(0).default(500),
  /** False declares that the server gives no log-probabilities, so that nothing asks for them. */
  logprobs: z.boolean().default(true),
  /** Declares whether the server continues a last assistant message. llama.cpp and vLLM are known to. */
  prefill: z.boolean().optional(),
  /** Fields added to every request, such as `{ reasoning_effort: "low" }`; null takes one of ours out. */
  body: z.record(z.string(), z.unknown()).optional(),
  /** Hears of an outage that is being waited out; `console.warn` by default. */
  onWarning: jobOptions.onWarning,
});
/** Where `remoteModel` finds its server, and how it talks to it. */
export type RemoteOptions = z.input<typeof schema>;

export interface ServerSettings extends Omit<z.output<typeof schema>, "baseUrl" | "apiKeyEnv"> {
  base: URL;
  /** The variable that the key came from, and the key. */
  auth?: { variable: string; key: string };
  onWarning(message: string): void;
}

/** The variables in which these services' own clients keep their keys. */
const OWN_VARIABLES: Record<string, string> = {
  "api.openai.com": "OPENAI_API_KEY",
  "openrouter.ai": "OPENROUTER_API_KEY",
};

/** Messages never repeat the address as given: a key may have been pasted into it. */
function parseBase(baseUrl: string): URL {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new UsageError("The base URL must start with http:// or https://, as in http://localhost:8080/v1");
  }
  const base = new URL(baseUrl);
  if (base.username || base.password) {
    throw new UsageError(
      "The base URL must not hold a name or password. Name the key's variable with apiKeyEnv (--api-key-env).",
    );
  }
  base.pathname = base.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1";
  return base;
}

function readKey(base: URL, named: string | undefined): ServerSettings["auth"] {
  const givenFor = process.env.AFFECT_LAB_API_HOST?.trim()
    .replace(/^https?:\/\/|\/.*/g, "")
    .toLowerCase();
  const defaults = [
    OWN_VARIABLES[base.host] ?? [],
    givenFor === base.host ? "AFFECT_LAB_API_KEY" : [],
  ].flat();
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
  const {
    baseUrl,
    apiKeyEnv,
    onWarning = console.warn,
    ...rest
  } = parseOptions("remoteModel", schema, options);
  const base = parseBase(baseUrl);
  const auth = readKey(base, apiKeyEnv);
  if (!isPrivate(base) && (auth || [...base.searchParams.keys()].some((name) => /key|token/i.test(name)))) {
    throw new UsageError(
      `A key is not sent to ${base.host} over plain HTTP, where others could read it. Use https://, or an SSH tunnel to localhost.`,
    );
  }
  return { base, auth, onWarning, ...rest };
}
