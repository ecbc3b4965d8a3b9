/** The verdict rule: a claim's interval, and then the controls that must agree to it. */
import { formatNumber } from "../../view/format";
import { beforeRunning, describeWhere } from "../filter";
import { faultOfSteering, steeringIn } from "../steering";
import type { TrialIndex } from "../trial-index";
import type { Arm, Claim, ClaimContext, Computed, Lack, Measured, Obstacle } from "../types";
import { estimateOn, ITEMS_WITHOUT_BOUNDS } from "./estimate";
import { hasFailed } from "./measure";
import { measureName, type Stated } from "./rows";
import { armsOf, compares, controlArmsOf, keyOf, trialsOf, withoutNet } from "./terms";
import { claimFrom, hypothesisOf, isDecided, untestableClaim } from "./verdicts";

const isMeasured = (found: Computed): found is Measured => "arms" in found;

const isObstacle = (found: Computed | Obstacle): found is Obstacle =>
  typeof found === "string" || "lacks" in found;

function noting(claim: Claim, remark: string | undefined): Claim {
  return remark ? { ...claim, reason: [claim.reason, remark].filter(Boolean).join(" ") } : claim;
}

function undecided(claim: Claim, kind: Lack["kind"], remark: string): Claim {
  return noting({ ...claim, verdict: "inconclusive", lacks: { ...claim.lacks, kind } }, remark);
}

/** Without a control arm, an effect in either direction may be mere damage. That there is none still stands. */
export function withoutControl(claim: Claim, fault: string | undefined): Claim {
  if (!fault || !claim.estimate) return claim;
  const stands = claim.verdict === "absent" || claim.verdict === "smaller than claimed";
  return stands ? noting(claim, fault) : undecided(claim, "design", fault);
}

/** Why the trials give no estimate, or none that could be judged. */
function obstacleIn(index: TrialIndex, stated: Stated, found: Computed | undefined): Obstacle | undefined {
  const name = typeof stated.measure === "string" ? stated.measure : "its measure";
  for (const where of stated.compute && !compares(stated) ? [] : armsOf(stated)) {
    const all = beforeRunning(where);
    let [failed, finished] = [undefined as string | undefined, false];
    for (const trial of index.select(all)) {
      finished = trial.status === "ok" && !hasFailed(trial);
      if (finished) break;
      if (hasFailed(trial)) failed ??= trial.error ?? trial.gradeError;
    }
    if (!finished && failed !== undefined) {
      return { lacks: "trials", reason: `Every trial with ${describeWhere(where)} failed: ${failed}` };
    }
  }
  if (!found) {
    for (const { error } of index.select(
      trialsOf(stated).map((where) => ({ ...where, status: "not-testable" })),
    )) {
      return error;
    }
    const isRun = trialsOf(stated).every((where) => index.has(beforeRunning(where)));
    return isRun
      ? `No item has a value for ${name} in every condition.`
      : { lacks: "trials", reason: "Its trials have not been run." };
  }
  if (found.n < 2)
    return { lacks: "trials", reason: `Fewer than two items have a value for ${name} in every condition.` };
  if (!isMeasured(found)) return undefined;
  const counting = found.arms.filter(({ weight }) => weight);
  const blank = counting.find(({ trials, unreadable, failed }) => unreadable + failed === trials);
  if (blank) return `No reply with ${describeWhere(blank.where)} could be read.`;
  const end = found.bounds?.findIndex((bound) => counting.every(({ mean }) => mean === bound)) ?? -1;
  if (end < 0 || counting.length < 2) return undefined;
  return `The model is at ${["floor", "ceiling"][end]} on ${name} in ${counting.length > 2 ? "all" : "both"} conditions.`;
}

function unitOf(stated: Stated, found: Computed): string | undefined {
  if (stated.unit ?? typeof stated.measure !== "string") return stated.unit;
  const rate = isMeasured(found) && found.spread.yesOrNo;
  return `${stated.treatment ? "difference in" : "in"} ${rate ? "the rate of" : "mean"} ${measureName(stated)}`;
}

/** What the interval itself cannot vouch for: a shape without bounds, and trials without a value. */
function withDoubts(claim: Claim, stated: Stated, found: Computed, index: TrialIndex): Claim {
  if (!isMeasured(found)) {
    const failed = found.failuresCounted
      ? []
      : [...index.select(beforeRunning(trialsOf(stated)))].filter(hasFailed);
    return failed.length
      ? undecided(claim, "trials", `${failed.length} of its trials failed, and must be run again.`)
      : claim;
  }
  const { missing } = found;
  const controls = new Set(controlArmsOf(stated).map(keyOf));
  const arms = found.arms.map((arm): Arm =>
    controls.has(keyOf(arm.where)) ? { ...arm, control: true } : arm,
  );
  const rule =
    missing === "omit"
      ? "are left out"
      : `count as ${missing === 0 && found.spread.yesOrNo ? "false" : missing}`;
  const isRuled = missing !== undefined && !stated.unreadable && arms.some(({ unreadable }) => unreadable);
  claim = noting({ ...claim, arms }, isRuled ? `Unreadable replies ${rule}.` : undefined);
  if (stated.clip) claim = noting(claim, `No item counts as more than ${stated.clip} either way.`);
  if (found.unknown) {
    const remark =
      "The interval holds the best and the worst values that the trials without one could have had.";
    const hint =
      missing === undefined && arms.some(({ unreadable }) => unreadable)
        ? " Say in `missing` what an unreadable reply counts as."
        : "";
    claim = noting(claim, remark + hint);
  }
  if (found.isSound) return claim;
  const remark = `The measure has no bounds, so a verdict takes ${ITEMS_WITHOUT_BOUNDS} items: fewer may miss rare, extreme replies. Give the contrast \`bounds\`.`;
  const items = Math.max(ITEMS_WITHOUT_BOUNDS - found.n, claim.lacks?.items ?? 0);
  return undecided({ ...claim, lacks: { kind: "trials", items } }, "trials", remark);
}

/** A treatment that only harms less than its control does has not had the claimed effect, nor the opposite one. */
function withRaw(claim: Claim, raw: Computed | Obstacle | undefined): Claim {
  if (!raw || isObstacle(raw) || !claim.estimate) return claim;
  const estimate = { ...claim.estimate, raw: raw.estimate };
  const net = noting(
    { ...claim, estimate },
    `Before its control arm is taken off, it is ${formatNumber(raw.estimate)}.`,
  );
  if (claim.direction === "either" || raw.estimate * estimate.value > 0) return net;
  if (claim.verdict === "contradicted") return { ...net, verdict: "smaller than claimed" };
  if (claim.verdict !== "reproduced") return net;
  const { verdict, lacks } = claimFrom(claim, raw, {});
  return noting(
    { ...net, verdict, lacks },
    "The verdict is that of this figure, which lacks the claimed sign.",
  );
}

function provided(claim: Claim, other: Claim | undefined): Claim {
  if (claim.verdict !== "reproduced" || other?.verdict === "reproduced") return claim;
  if (!other) return undecided(claim, "trials", "The claim that controls it has not been run.");
  const remark = `It stands only with its control, which is ${other.verdict}: ${other.statement}`;
  if (isDecided(other)) return noting({ ...claim, verdict: "smaller than claimed" }, remark);
  return noting({ ...claim, verdict: "inconclusive", lacks: other.lacks }, remark);
}

/** Judges one claim. `earlier` are the claims that its `provided` may name. */
export async function judge(
  index: TrialIndex,
  declared: Stated,
  given: Omit<ClaimContext, "net">,
  earlier: readonly Claim[],
): Promise<Claim> {
  const lacksControl = controlArmsOf(declared).some((where) => !index.has(beforeRunning(where)));
  const context = { ...given, net: !lacksControl };
  const stated = { ...(lacksControl ? withoutNet(declared) : declared), level: context.level };
  const links = { evidence: stated.evidence, filter: trialsOf(stated) };
  const untestable = (obstacle: Obstacle) => {
    const { lacks, reason } =
      typeof obstacle === "string" ? { lacks: "model" as const, reason: obstacle } : obstacle;
    return untestableClaim(hypothesisOf(stated), reason, { ...links, lacks });
  };

  const unmet = await stated.needs?.(context);
  if (unmet) return untestable(unmet);
  const found = stated.compute ? await stated.compute(context) : estimateOn(index, stated);
  if (found !== undefined && isObstacle(found)) return untestable(found);
  const obstacle = obstacleIn(index, stated, found);
  if (obstacle || !found) return untestable(obstacle ?? "It could not be measured.");

  let claim = claimFrom(stated, { ...found, unit: unitOf(stated, found) }, links);
  claim = noting(claim, await stated.remark?.(context));
  for (const { error } of index.select(links.filter.map((where) => ({ ...where, status: "not-testable" })))) {
    claim = noting(claim, `Some of its trials were not testable. ${error}`);
    break;
  }
  if (controlArmsOf(stated).length) {
    const raw = stated.compute
      ? await stated.compute({ ...context, net: false })
      : estimateOn(index, withoutNet(stated));
    claim = withRaw(claim, raw);
  }
  claim = withDoubts(claim, stated, found, index);
  if (stated.provided)
    claim = provided(
      claim,
      earlier.find(({ id }) => id === stated.provided),
    );
  if (lacksControl) return withoutControl(claim, "Its control arm has no trials, so nothing is taken off.");
  if (stated.ownControl) return noting(claim, stated.ownControl);
  const arms = stated.compute && !compares(stated) ? links.filter : armsOf(stated);
  return withoutControl(claim, faultOfSteering(steeringIn(index.select(arms))));
}
