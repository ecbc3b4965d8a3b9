/** The variables of Python's client, read as in huggingface_hub's `constants.py`. */
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { UsageError } from "../../formats/errors";

export interface HubSettings {
  endpoint: string;
  cache: string;
  offline: boolean;
  symlinks: boolean;
  token?: string;
  headTimeoutMs: number;
  stallMs: number;
}

const isOn = (value = ""): boolean => ["1", "ON", "YES", "TRUE"].includes(value.toUpperCase());
const milliseconds = (seconds: string | undefined, fallback: number): number =>
  1000 * (Number(seconds) > 0 ? Number(seconds) : fallback);

/** Expands a leading `~`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}

function expand(path: string): string {
  const variable = process.platform === "win32" ? /\$(\w+)|\$\{(\w+)\}|%(\w+)%/g : /\$(\w+)|\$\{(\w+)\}/g;
  return resolve(
    expandHome(path).replace(variable, (whole) => process.env[whole.replace(/\W/g, "")] ?? whole),
  );
}

function readToken(home: string): string | undefined {
  const { env } = process;
  if (isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)) return undefined;
  let token = (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN)?.trim();
  try {
    token ||= readFileSync(expand(env.HF_TOKEN_PATH || join(home, "token")), "utf8").trim();
  } catch {
    return undefined;
  }
  // Left to `fetch`, the complaint would quote the token.
  if (/[^!-~]/.test(token)) {
    throw new UsageError("The Hugging Face token has a space or an odd character in it. Check HF_TOKEN.");
  }
  return token || undefined;
}

/** The hub's settings, from the environment as it is now. */
export function hubSettings(): HubSettings {
  const { env } = process;
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  const endpoint = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    throw new UsageError("HF_ENDPOINT must be an address that starts with https:// or http://");
  }
  return {
    endpoint,
    cache: expand(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home, "hub")),
    offline: isOn(env.HF_HUB_OFFLINE || env.TRANSFORMERS_OFFLINE),
    symlinks: !isOn(env.HF_HUB_DISABLE_SYMLINKS),
    token: readToken(home),
    headTimeoutMs: milliseconds(env.HF_HUB_ETAG_TIMEOUT, 10),
    stallMs: milliseconds(env.HF_HUB_DOWNLOAD_TIMEOUT, 30),
  };
}
