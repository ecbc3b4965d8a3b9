/** Running a study in rounds, each only for the primary claims that are still open. */
import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { formatDuration } from "../formats/progress";
import { groupBy } from "../formats/values";
import { analyse } from "./analyse";
import { LOOKS } from "./claims/looks";
import type { Stated } from "./claims/rows";
import { readStudy } from "./folder";
import { generate, prepare, type Writer } from "./generate";
import { grade } from "./grade";
import { secondsOf } from "./options";
import { heldBack, outputsOf } from "./outputs";
import type { PlannedTrial } from "./plan";
import { checkStartsKept } from "./resume";
import type { Claim } from "./types";

/** The items of each condition in a pilot, and at any first look. */
export const PILOT_ITEMS = 16;

/** A look that adds less than this share gets too little of the error to spend, and could decide nothing. */
const LEAST_GROWTH = 0.25;

/** The primary claims, or those of them that `only` names. */
export function primariesOf(name: string, claims: readonly Stated[], chosen: readonly string[]): Stated[] {
  const primaries = claims.filter(({ id, primary }) => primary && (!chosen.length || chosen.includes(id)));
  if (primaries.length) return primaries;
  const which = chosen.length ? `among ${chosen.join(", ")}` : "among its contrasts";
  throw new UsageError(`${name} cannot run until decided: it has no primary claim ${which}.`);
}

/** More trials help no claim that lacks an able model or a design, but a pilot is too short to prove a floor. */
function isOpen(claim: Claim | undefined, isFirstLook: boolean): boolean {
  const lack = claim?.lacks?.kind;
  return !claim || lack === "trials" || (lack === "model" && isFirstLook);
}

/** Items in a fixed, shuffled order, since a design may list the easy ones first. */
function placesOf({ plan }: Writer): Map<string, number> {
  const hashed = [...plan.items.keys()].map((item) => [hashValue(["order", item]), item]);
  return new Map(hashed.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item], place) => [item, place]));
}

/** The trials of the first items in each condition. */
function firstShare(trials: PlannedTrial[], share: number, places: Map<string, number>): PlannedTrial[] {
  return [...groupBy(trials, ({ cell }) => cell).values()].flatMap((own) => {
    const order = [...new Set(own.map(({ item }) => places.get(item) as number))].sort((a, b) => a - b);
    const last = order[Math.max(PILOT_ITEMS, Math.ceil(share * order.length)) - 1] ?? Infinity;
    return own.filter(({ item }) => (places.get(item) as number) <= last);
  });
}

/** Runs until the primary claims are decided, their design is used up or the budget ends. A pilot is one short round. */
export async function runUntilDecided(writer: Writer, isPilot: boolean): Promise<void> {
  const { study, options, settings, plan, manifest, stored } = writer;
  const deadline = performance.now() + 1000 * (options.budget ? secondsOf(options.budget) : Infinity);
  const primaries = primariesOf(study.name, writer.claims, writer.chosen);
  const outputs = outputsOf(study, settings);
  const trialsOf = new Map(primaries.map(({ id }) => [id, plan.select(outputs.get(id) ?? [])]));
  const left = new Set(writer.pending);
  const places = placesOf(writer);
  for (const id of primaries.flatMap(({ id, provided }) => (provided ? [id, provided] : id))) {
    (manifest.looks ??= {})[id] ??= [];
  }

  let verdicts: Claim[] | undefined;
  async function look(): Promise<void> {
    manifest.skipped = heldBack(plan, outputs, ({ id }) => stored.has(id), true);
    await grade({ ...writer, options: { ...options, regrade: options.regrade && !verdicts } });
    await analyse(writer);
    verdicts = readStudy(writer.folder).claims;
  }

  if (manifest.counts.ok) await look();
  let preparing: Promise<unknown> | undefined;
  for (const share of isPilot ? [0] : LOOKS) {
    const open = primaries.filter(({ id }) =>
      isOpen(
        verdicts?.find((claim) => claim.id === id),
        share === LOOKS[0],
      ),
    );
    const growths = open.flatMap(({ id }) => {
      const own = trialsOf.get(id) ?? [];
      const fresh = firstShare(own, share, places).filter((trial) => left.has(trial));
      const least = LEAST_GROWTH * own.filter((trial) => !left.has(trial)).length;
      return fresh.length && (share === 1 || fresh.length >= least) ? [{ fresh, least }] : [];
    });
    if (!growths.length) continue;
    const place = ({ item }: PlannedTrial) => places.get(item) as number;
    const batch = [...new Set(growths.flatMap(({ fresh }) => fresh))].sort((a, b) => place(a) - place(b));
    checkStartsKept(writer.folder, manifest, batch);
    const all = open.flatMap(({ id }) => trialsOf.get(id) ?? []).filter((trial) => left.has(trial));
    const prepared = await (preparing ??= prepare(writer, all));

    const { seconds, trials } = manifest.timing;
    const timeLeft = (deadline - performance.now()) / 1000;
    const affordable = trials && seconds ? (timeLeft * trials) / seconds : Infinity;
    if (timeLeft <= 0 || growths.every(({ fresh, least }) => affordable < Math.min(least, fresh.length))) {
      options.onWarning?.(
        `The budget of ${formatDuration(secondsOf(options.budget!))} is spent. The same command carries on.`,
      );
      break;
    }
    // Workers are handed a whole round, so theirs is cut to what the pace so far allows.
    const pending = options.queue === undefined ? batch : batch.slice(0, Math.ceil(affordable));
    await generate({ ...writer, pending, selected: pending.length }, prepared, deadline);
    for (const trial of pending) if (stored.has(trial.id)) left.delete(trial);
    await look();
  }
  if (!verdicts) await look();
}
