import { UsageError } from "../../formats/errors";

const PASSWORD_VARIABLE = "AFFECT_LAB_QUEUE_PASSWORD";
const SCHEMES = { "redis:": false, "rediss:": true, "valkey:": false, "valkeys:": true };

/** Where a queue's server is. Only `shown`, and text that has passed through `hide`, may be printed. */
export interface Address {
  /** The URL without its user and password. */
  shown: string;
  login: { host: string; port: number; db: number; username?: string; password?: string };
  secure: boolean;
  hide(text: string): string;
}

/** The URL is never quoted, since in a malformed one the password could be anywhere. */
function malformed(): UsageError {
  return new UsageError(
    "The queue must be a URL such as redis://host:6379, or rediss://user:password@host:6379/0 for TLS. " +
      `Percent-encode any / ? # or % in the password, or give it in ${PASSWORD_VARIABLE}.`,
  );
}

/** Reads a queue's URL. The password comes from the environment if the URL has none. */
export function readAddress(text: string): Address {
  let url: URL, username: string, written: string;
  try {
    url = new URL(text);
    [username, written] = [url.username, url.password].map(decodeURIComponent);
  } catch {
    throw malformed();
  }
  const { protocol, hostname, pathname, search, hash } = url;
  if (!Object.hasOwn(SCHEMES, protocol) || !hostname || !/^(\/\d*)?$/.test(pathname) || search || hash) {
    throw malformed();
  }
  const password = written || process.env[PASSWORD_VARIABLE] || undefined;
  if (username && !password) {
    throw new UsageError(
      `The queue's URL has a user but no password. Write redis://:password@host, or set ${PASSWORD_VARIABLE}.`,
    );
  }
  const [port, db] = [Number(url.port || 6379), Number(pathname.slice(1))];
  return {
    shown: `${protocol}//${hostname}:${port}${db ? `/${db}` : ""}`,
    login: { host: hostname.replace(/^\[|\]$/g, ""), port, db, username: username || undefined, password },
    secure: SCHEMES[protocol as keyof typeof SCHEMES],
    hide: (message) => (password ? message.replaceAll(password, "***") : message),
  };
}
