import { messageOf, UsageError } from "../formats/errors";
import { suggestion } from "../formats/options";
import { isRecord } from "../formats/values";
import { valueAt } from "./filter";
import { plain } from "./plain";
import type { Profile, Study } from "./types";

const PROFILES: readonly Profile[] = ["quick", "reference", "paper"];

type Settings = Record<string, unknown>;

function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(base) || !isRecord(override)) return override === undefined ? base : override;
  const keys = new Set([...Object.keys(base), ...Object.keys(override)]);
  const own = (record: Settings, key: string) => (Object.hasOwn(record, key) ? record[key] : undefined);
  return Object.fromEntries([...keys].map((key) => [key, merge(own(base, key), own(override, key))]));
}

/** The keys that were given and that the schema dropped, as it does silently with those it does not know. */
function droppedKeys(given: unknown, kept: unknown, path = ""): string[] {
  if (!given || !kept || typeof given !== "object" || typeof kept !== "object") return [];
  return Object.entries(given).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (!Object.hasOwn(kept, key)) return [path + key];
    return droppedKeys(value, (kept as Settings)[key], `${path}${key}.`);
  });
}

function describeRefusal(error: unknown): string {
  const { issues } = error as { issues?: { path: unknown[]; message: string }[] };
  if (!Array.isArray(issues)) return messageOf(error);
  return issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ` : "") + message).join("; ");
}

function freeze<T>(value: T): T {
  if (value && typeof value === "object") Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

/** Stored settings, with the default of each setting that the study has gained since. */
export function withNewDefaults(study: Study, stored: Settings): Settings {
  try {
    return merge(plain(study.settings?.parse(stored) ?? {}, "The settings"), stored) as Settings;
  } catch {
    // The schema has changed in some other way, which those who compare the settings will name.
    return stored;
  }
}

/** A study's settings: the schema's defaults, then the profile, then `config`. They are frozen. */
export function resolveSettings(study: Study, profile: Profile = "quick", config: unknown = {}): Settings {
  const offered = study.profiles ? PROFILES.filter((p) => p === "quick" || study.profiles?.[p]) : PROFILES;
  if (!offered.includes(profile)) {
    throw new UsageError(`The study ${study.name} has no profile ${profile}. It has ${offered.join(", ")}.`);
  }
  if (!isRecord(config)) throw new UsageError('Settings must be an object, such as { "repeats": 3 }.');
  const given = merge(study.profiles?.[profile] ?? {}, config) as Settings;
  const shape = (study.settings as { shape?: Settings } | undefined)?.shape;
  const refuseUnknown = (keys: string[], known: Settings, parsed = known) => {
    if (!keys.length) return;
    const list = Object.keys(known).join(", ") || "none";
    const path = keys[0].split(".");
    const siblings = path.length > 1 ? valueAt(parsed, path.slice(0, -1).join(".")) : known;
    const hint = suggestion(path[path.length - 1], Object.keys(siblings ?? {}));
    throw new UsageError(
      `Unknown settings for ${study.name}: ${keys.join(", ")}. Its settings are: ${list}.${hint}`,
    );
  };
  // Before parsing too, so that a misspelt key is named and not just reported as missing.
  if (shape)
    refuseUnknown(
      Object.keys(given).filter((key) => !Object.hasOwn(shape, key)),
      shape,
    );
  let settings: Settings;
  try {
    settings = study.settings ? study.settings.parse(given) : {};
  } catch (error) {
    throw new UsageError(`Wrong settings for ${study.name}: ${describeRefusal(error)}`, { cause: error });
  }
  refuseUnknown(droppedKeys(given, settings), shape ?? settings, settings);
  return freeze(plain(settings, "The settings"));
}
