/** Checks the options of public functions, since a misspelt one would silently change a result. */
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { withinJob } from "./current-job";
import { UsageError } from "./errors";
import type { JobOptions } from "./progress";

/** An option that is a function. It is handed on as it is, where `z.function` would wrap it. */
export function callback<F extends (...args: never[]) => unknown>(): z.ZodType<F, F> {
  return z.custom<F>((value) => typeof value === "function", "expected a function");
}

/** The fields of `JobOptions`, to spread into a long job's schema. */
export const jobOptions = {
  onProgress: callback<NonNullable<JobOptions["onProgress"]>>().optional(),
  onWarning: callback<NonNullable<JobOptions["onWarning"]>>().optional(),
  signal: z.instanceof(AbortSignal).optional(),
};

/** ` Did you mean "count"?`, or nothing if no known name is near. */
export function suggestion(name: string, known: readonly string[]): string {
  const plain = (text: string) => text.toLowerCase().replace(/[_-]/g, "");
  const names = known.map(plain);
  const typed = plain(name);
  const nearest = closest(typed, names) as string | undefined;
  const near =
    nearest !== undefined && distance(typed, nearest) <= Math.max(1, Math.ceil(typed.length * 0.4));
  const completed = names.findIndex((known) => typed.length > 2 && known.startsWith(typed));
  const index =
    completed >= 0
      ? completed
      : near
        ? names.indexOf(nearest)
        : names.findIndex((n) => n.length > 2 && typed.startsWith(n));
  return index < 0 ? "" : ` Did you mean "${known[index]}"?`;
}

/** Only here is the object's schema at hand, to say which names it does have. */
const hints: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== "unrecognized_keys") return undefined;
  const known = Object.keys((issue.inst as z.ZodObject).shape);
  return `${suggestion(issue.keys[0], known)} It has ${known.join(", ") || "none"}.`;
};

/** The most telling issue: an unknown name before the missing one that it was meant as, and inside a union, the nearest form's. */
function mainIssue(issues: readonly z.core.$ZodIssue[]): z.core.$ZodIssue {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (issue.code !== "invalid_union") return issue;
  const isInside = ({ code, path }: z.core.$ZodIssue) =>
    path.length > 0 || !["invalid_type", "invalid_value", "invalid_union"].includes(code);
  // A form that refuses the value whole, as a function does a list, is further than one that refuses a part.
  const isWhole = (form: z.core.$ZodIssue[]) =>
    Number(form.every(({ code, path }) => code === "custom" && !path.length));
  const [nearest] = issue.errors
    .filter((form) => isInside(mainIssue(form)))
    .sort((a, b) => isWhole(a) - isWhole(b) || a.length - b.length);
  if (!nearest) return issue;
  const inner = mainIssue(nearest);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

function describe(caller: string, issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys")
    return `${caller} has no option "${z.core.toDotPath([...issue.path, issue.keys[0]])}".${issue.message}`;
  const what = issue.path.length
    ? `The option ${z.core.toDotPath(issue.path)} of ${caller} is`
    : `The options of ${caller} are`;
  const { input } = issue;
  const given = typeof input === "string" ? ` ("${input}")` : typeof input === "number" ? ` (${input})` : "";
  const reason = issue.message.replace(/^(Invalid input|Invalid option|Too small|Too big)(: |$)/, "");
  return `${what} not valid${given}${reason ? `: ${reason}` : ""}.`;
}

/**
 * The options of `caller`, checked and with their defaults. Build the schema from `z.strictObject` at every
 * depth, and take the options' type from it with `z.input`. Absent options count as `{}`. In a notebook, a
 * `signal` and an `onProgress` among them are tied to the cell.
 */
export function parseOptions<Schema extends z.ZodType>(
  caller: string,
  schema: Schema,
  options: unknown,
): z.output<Schema> {
  const result = schema.safeParse(options === undefined ? {} : options, { error: hints, reportInput: true });
  if (!result.success) throw new UsageError(describe(caller, mainIssue(result.error.issues)));
  const given = schema instanceof z.ZodPipe ? schema.in : schema;
  if (!(given instanceof z.ZodObject)) return result.data;
  return withinJob(result.data as JobOptions, given.shape) as z.output<Schema>;
}
