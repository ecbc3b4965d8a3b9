/** How many items and hours each primary claim needs, by the trials that are stored. */
import { correctedLevel } from "../../stats";
import { allowingForPilot, itemsToFind, spreadBehind } from "../../stats/sample-size";
import { beforeRunning } from "../filter";
import { readStudy } from "../folder";
import type { Request, Standing } from "../resume";
import type { Claim } from "../types";
import { ITEMS_WITHOUT_BOUNDS } from "./estimate";
import { itemsOf, lastLevel } from "./looks";
import { trialsOf } from "./terms";
import { isDecided } from "./verdicts";

export interface ClaimNeed {
  /** As it stands. */
  claim: Claim;
  /** Its items that have been run, and those that the design has. */
  done: number;
  planned: number;
  /** For an open claim: the items in all that find `effect` four times in five, and the time for those not yet run. */
  effect?: number;
  items?: number;
  seconds?: number;
}

/** A claim is planned for its smallest effect of interest or, without one, for the effect that it has shown. */
export function needsOf(
  { folder, plan, claims, options }: Request,
  { previous, stored }: Standing,
): ClaimNeed[] {
  if (!previous?.analysed || !previous.timing.trials) return [];
  const judged = readStudy(folder).claims;
  const primaries = claims.filter(({ primary }) => primary);
  return primaries.flatMap((stated) => {
    const claim = judged.find(({ id }) => id === stated.id);
    if (!claim) return [];
    const planned = itemsOf(stated, plan.select);
    const done = itemsOf(stated, (filter) => plan.select(filter).filter(({ id }) => stored.has(id)));
    const { estimate } = claim;
    const isBlind =
      !stated.compute &&
      !stated.bounds &&
      !stated.clip &&
      !estimate?.spread?.yesOrNo &&
      done < ITEMS_WITHOUT_BOUNDS;
    if (!estimate || isDecided(claim) || isBlind) return { claim, done, planned };

    const isSequential = options.untilDecided || previous.looks?.[claim.id];
    const level = isSequential ? lastLevel(primaries.length) : correctedLevel(primaries.length);
    const effect = stated.smallestEffect || Math.abs(estimate.value);
    const spread = allowingForPilot(estimate.spread ?? spreadBehind(estimate, estimate.n), estimate.n);
    const units = itemsToFind(effect, spread, level);
    if (!units) return { claim, done, planned };
    // Clusters, and items that `only` leaves out, make the items run more than those that count.
    const items = Math.max(done + 1, Math.ceil((units * done) / estimate.n));
    const trialsEach = plan.select(beforeRunning(trialsOf(stated))).length / planned;
    const seconds = ((items - done) * trialsEach * previous.timing.seconds) / previous.timing.trials;
    return { claim, done, planned, effect, items, seconds };
  });
}
