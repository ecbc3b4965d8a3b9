import { UsageError } from "../../formats/errors";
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

/** The server is out of action, through no fault of the request. */
export class OutageError extends Error {
  override name = "OutageError";
}

const MAX_DETAIL = 400;

/** One line on a fault, with no key in it. */
export function describeFault(fault: Fault, { base, auth }: ServerSettings, tries = 1): string {
  const start = `The server at ${base.origin}${base.pathname} ${fault.message}`;
  // The text of a 401 is left out altogether: hosted services quote the two ends of the key in it.
  if (fault.facts.status === 401) {
    return auth
      ? `${start}: it does not accept the key in ${auth.variable}.`
      : `${start}: it wants a key. Name the variable that holds it with apiKeyEnv (--api-key-env), ` +
          `or set AFFECT_LAB_API_KEY and AFFECT_LAB_API_HOST=${base.host}.`;
  }
  const secrets = [auth?.key ?? "", ...base.searchParams.values()].filter((secret) => secret.length >= 4);
  const said = secrets
    .reduce((text, secret) => text.replaceAll(secret, "[hidden]"), fault.facts.detail ?? "")
    .replace(/\S*\*{4}\S*/g, "[hidden]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, MAX_DETAIL);
  return `${start}${tries > 1 ? ` (${tries} tries)` : ""}${said ? `: ${said}` : "."}`;
}

/** The error for a request that is itself at fault. It keeps no `cause`, since the server's text may quote the key. */
export function toError(fault: Fault, server: ServerSettings, tries: number): Error {
  const message = describeFault(fault, server, tries);
  const { status } = fault.facts;
  if (status === 404) return new UsageError(`${message} (check the model's name and the base URL)`);
  return status === 401 ? new UsageError(message) : new Error(message);
}
