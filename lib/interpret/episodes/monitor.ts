/** Watches an agent's attempts, one at a time, for the signs that it has stopped making progress. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { hashValue } from "../../formats/hash";
import type { Reply } from "../../model/types";
import { mean } from "../../stats/describe";
import { collapsePoints, collapseRuleSchema } from "./collapse";

const attemptCount = z.union([z.int().min(2), z.literal(Infinity)], "expected 2 or more");

const optionsSchema = collapseRuleSchema.extend({
  /** Entropy has fallen if it is below this share of the baseline's mean; 0.25 by default, and 0 for never. */
  fall: z.number().min(0).lt(1).default(0.25),
  /** An attempt is a repeat when it has been made this many times; 3 by default, and Infinity for never. */
  repeats: attemptCount.default(3),
  /** Only this many of the latest attempts are searched for repeats; twice `repeats` by default. */
  window: attemptCount.optional(),
});
export type MonitorOptions = z.input<typeof optionsSchema>;

export interface CollapseCheck {
  collapsed: boolean;
  signs: ("entropy rose" | "entropy fell" | "repeated")[];
  /** Counts from 1. */
  attempt: number;
  /** The attempt's mean in nats, and that of the first attempts once they are all in. */
  entropy?: number;
  baseline?: number;
}

type Attempt = Partial<Pick<Reply, "text" | "toolCalls" | "malformedCalls" | "readOuts">>;

export interface CollapseMonitor {
  /** Takes a reply. Unless it was generated with `read: ["entropy"]`, only repeats can be found. */
  observe(reply: Attempt): CollapseCheck;
  /** Forgets all attempts, as for a new task. */
  reset(): void;
}

/** Attempts are the same if their calls are, whatever their ids and the prose around them. */
function identityOf({ text = "", toolCalls = [], malformedCalls = [] }: Attempt): string {
  const calls = [...toolCalls.map(({ name, arguments: args }) => [name, args]), ...malformedCalls];
  return hashValue(calls.length ? calls : text.trim().replace(/\s+/g, " "));
}

/**
 * A monitor for your own agent loop. A rise in entropy is the paper's trigger. Small models collapse the other
 * way: they repeat themselves, ever more surely.
 *
 * The signs are "entropy rose", "entropy fell" and "repeated". The defaults of the last two have not been
 * validated on labelled episodes: an agent that polls a job repeats itself too, and can set `repeats:
 * Infinity`.
 */
export function collapseMonitor(options: MonitorOptions = {}): CollapseMonitor {
  const {
    attempts,
    sd,
    fall,
    repeats,
    window = 2 * repeats,
  } = parseOptions("collapseMonitor", optionsSchema, options);
  const rule = { attempts, sd };
  if (window < repeats) {
    throw new UsageError(`A window of ${window} attempts cannot hold ${repeats} repeats`);
  }

  const fresh = () => ({ attempt: 0, first: [] as number[], latest: [] as string[] });
  let seen = fresh();
  return {
    observe(reply) {
      if (typeof reply?.text !== "string" && !Array.isArray(reply?.toolCalls)) {
        throw new UsageError(
          "observe takes a reply, as model.generate gives it: { text, toolCalls, readOuts }",
        );
      }
      const { first } = seen;
      const entropy = reply.readOuts?.entropy?.length ? mean(reply.readOuts.entropy) : undefined;
      const baseline = first.length === attempts - 1 ? mean(first) : undefined;
      const signs: CollapseCheck["signs"] = [];
      if (entropy !== undefined) {
        if (baseline === undefined) first.push(entropy);
        else if (collapsePoints([...first, entropy], rule).length) signs.push("entropy rose");
        else if (entropy < fall * baseline) signs.push("entropy fell");
      }
      const identity = identityOf(reply);
      seen.latest = [...seen.latest, identity].slice(-window);
      if (seen.latest.filter((other) => other === identity).length >= repeats) signs.push("repeated");
      return { collapsed: signs.length > 0, signs, attempt: ++seen.attempt, entropy, baseline };
    },
    reset() {
      seen = fresh();
    },
  };
}
