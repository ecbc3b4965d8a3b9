/** The plan that a run commits to at its first trial, and how a study has since departed from it. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { valueAt } from "../filter";
import { FILES } from "../folder";
import { describeDifferences, differences, plain } from "../plain";
import { codeHash } from "../source";
import type {
  Claim,
  Commitment,
  Comparison,
  Contrast,
  Hypothesis,
  LockedPlan,
  Manifest,
  Study,
} from "../types";
import { claimsIn, type Stated } from "./rows";
import { branchesOf, compares, termsOf } from "./terms";

const promised = ({ direction, smallestEffect, primary }: Hypothesis) => ({
  direction,
  smallestEffect,
  primary,
});

/** What a verdict depends on, apart from the data and the claim's size. What is unset is null. */
function declarationOf(study: Study, claim: Stated): Commitment {
  const shown = (value: unknown) => (typeof value === "function" ? codeHash(study, value) : (value ?? null));
  const termsIn = (node: Comparison): unknown => {
    const branches = branchesOf(node)?.map(termsIn);
    if (branches) return { [node.least ? "least" : "greatest"]: branches };
    return termsOf(node).map(([weight, where]) => [Number(weight.toPrecision(9)), where]);
  };
  const keys = [
    "measure",
    "statistic",
    "missing",
    "bounds",
    "clip",
    "only",
    "cluster",
    "needs",
    "compute",
    "provided",
    "ownControl",
  ] as const;
  const fields = Object.fromEntries(keys.map((key) => [key, shown(claim[key])]));
  const terms = claim.compute && !compares(claim) ? null : termsIn(claim);
  return plain({ ...promised(claim), terms, ...fields }, `The contrast ${claim.id}`);
}

function commitmentOf(
  study: Study,
  claim: Stated,
  { settings, sizes }: Pick<Manifest, "settings" | "sizes">,
): Commitment {
  const grading = (study.gradingSettings ?? []).map((path) => [
    `setting ${path}`,
    valueAt(settings, path) ?? null,
  ]);
  const grader = codeHash(study, study.grade ?? study.grader);
  return { ...declarationOf(study, claim), ...sizes?.[claim.id], grader, ...Object.fromEntries(grading) };
}

const sealed = (plan: Omit<LockedPlan, "hash">): LockedPlan => ({
  ...plan,
  hash: hashValue([plan.claims, plan.analyse]),
});

/** A folder's plan. Release 0.1.0 kept its contrasts as first declared, and any other claim only with its verdict. */
export function storedPlan(study: Study, folder: string, manifest: Manifest): LockedPlan {
  if (manifest.plan) return manifest.plan;
  const path = join(folder, FILES.claims);
  const judged = (existsSync(path) ? readJson(path) : []) as Claim[];
  const timely = judged.filter(({ reason }) => !reason?.includes("added or changed after trials"));
  const { contrasts = [] } = manifest as { contrasts?: Contrast[] };
  return sealed({
    claims: Object.fromEntries([
      ...timely.map((claim) => [claim.id, promised(claim)]),
      ...contrasts.flatMap(claimsIn).map((claim) => [claim.id, declarationOf(study, claim)]),
    ]),
  });
}

/** The plan after a start. A claim is locked as it stands until the first of its trials has given a result. */
export function lockedPlan(
  study: Study,
  unseen: readonly Stated[],
  manifest: Pick<Manifest, "settings" | "sizes">,
  before?: LockedPlan,
): LockedPlan {
  if (before && !unseen.length) return before;
  const fresh = Object.fromEntries(unseen.map((claim) => [claim.id, commitmentOf(study, claim, manifest)]));
  return sealed({
    claims: { ...before?.claims, ...fresh },
    analyse: before ? before.analyse : codeHash(study, study.analyse),
  });
}

const amendmentsSchema = z.array(
  z.strictObject({ claims: z.array(z.string()).optional(), text: z.string().min(1) }),
);

/** What the owner of a run has disclosed by hand. */
function amendmentsIn(folder: string): z.output<typeof amendmentsSchema> {
  const path = join(folder, FILES.amendments);
  const { data, error } = amendmentsSchema.safeParse(existsSync(path) ? readJson(path) : []);
  if (data) return data;
  throw new UsageError(
    `${path} must be a list such as [{ "claims": ["id"], "text": "…" }]: ${error.issues[0].message}`,
  );
}

/** What an older plan did not record cannot be compared. */
function changesFrom(locked: Commitment, now: Commitment): string[] {
  const common = Object.keys(locked).filter((key) => key in now);
  return common.flatMap((key) => {
    if (!differences(locked[key], now[key]).length) return [];
    if (key === "terms") return "it compares other conditions.";
    if (key === "provided")
      return `the claim that must hold with it was ${locked[key] ? "changed" : "added"}.`;
    if (key === "trials")
      return locked.items === now.items ? `its planned trials were ${locked[key]}, and are ${now[key]}.` : [];
    if (key === "items") return `its planned size was ${locked[key]} items, and is ${now[key]}.`;
    if ([locked[key], now[key]].some((value) => String(value).startsWith("code ")))
      return `the code of its ${key} differs.`;
    return `${describeDifferences([{ path: key, before: locked[key] ?? undefined, after: now[key] ?? undefined }])}.`;
  });
}

/** The claims with their changes of plan, and notes on those that bear on the whole study. */
export function disclosed(
  { study, folder, manifest }: { study: Study; folder: string; manifest: Manifest },
  declared: readonly Stated[],
  claims: readonly Claim[],
): { claims: Claim[]; notes: string[] } {
  const plan = storedPlan(study, folder, manifest);
  const amendments = amendmentsIn(folder);
  const changesOf = (claim: Claim): string[] => {
    const locked = Object.hasOwn(plan.claims, claim.id) ? plan.claims[claim.id] : undefined;
    const stated = declared.find(({ id }) => id === claim.id);
    if (stated)
      return locked ? changesFrom(locked, commitmentOf(study, stated, manifest)) : ["the claim was added."];
    const isRewritten = plan.analyse !== undefined && plan.analyse !== codeHash(study, study.analyse);
    return [
      ...changesFrom(locked ?? {}, promised(claim)),
      ...(isRewritten ? ["the code of its analysis differs."] : []),
    ];
  };
  const present = new Set([...declared, ...claims].map(({ id }) => id).concat(manifest.skipped));
  const dropped = Object.keys(plan.claims).filter((id) => !present.has(id));
  const apart = amendments.filter(
    (one) => !one.claims?.some((id) => claims.some((claim) => claim.id === id)),
  );
  return {
    claims: claims.map((claim) => {
      const told = amendments.flatMap(({ claims: ids, text }) => (ids?.includes(claim.id) ? text : []));
      const changes = [...told, ...changesOf(claim)];
      return changes.length ? { ...claim, changes } : claim;
    }),
    notes: [
      ...(sealed(plan).hash === plan.hash
        ? []
        : ["The stored plan does not match its hash: it was edited by hand."]),
      ...(dropped.length
        ? [`Claims dropped from the plan after the first trial: ${dropped.join(", ")}.`]
        : []),
      ...apart.map(({ text }) => `Changed after the first trial: ${text}`),
    ],
  };
}
