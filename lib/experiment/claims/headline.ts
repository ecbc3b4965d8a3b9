/** A study's result in one sentence. It is made of the claims alone, so it can say no more than they do. */
import { groupBy } from "../../formats/values";
import type { Claim, Figure, StoredStudy } from "../types";
import { isDecided, verdictWord } from "./verdicts";

/** The primary claim that a summary leads with: one decided either way, if possible as planned, or else one measured. */
export function leadClaim(claims: readonly Claim[]): Claim | undefined {
  const primary = claims.filter((claim) => claim.primary);
  const decided = primary.filter(isDecided);
  return (
    decided.find(({ changes }) => !changes) ??
    decided[0] ??
    primary.find(({ estimate }) => estimate) ??
    primary[0]
  );
}

/** The first figure among a claim's evidence. */
export function figureOfClaim(claim: Claim | undefined, figures: readonly Figure[]): Figure | undefined {
  return claim?.evidence?.flatMap((id) => figures.find((figure) => figure.id === id) ?? [])[0];
}

const spelt = (count: number) => ["no", "one", "two", "three", "four", "five"][count] ?? String(count);

/** How the sentence goes on after the verdict `lead`. */
function tally(verdicts: string[], lead: string): string {
  const groups = [...groupBy(verdicts, (verdict) => verdict)];
  const [others, are] =
    verdicts.length === 1
      ? ["the other primary claim", "is"]
      : [`the other ${spelt(verdicts.length)} primary claims`, "are"];
  if (groups.length === 1)
    return verdicts[0] === lead ? `, as ${are} ${others}` : `; ${others} ${are} ${verdicts[0]}`;
  const parts = groups.map(
    ([verdict, { length }]) => `${spelt(length)} ${length > 1 ? "are" : "is"} ${verdict}`,
  );
  return `; of ${others}, ${new Intl.ListFormat("en-GB").format(parts)}`;
}

/** A model's id without its publisher or folder. */
export const shortName = (id: string): string => id.split(/[\\/]/).findLast(Boolean) ?? id;

/** One sentence with the model, the lead claim, the primary claims' verdicts and whether their plan changed. */
export function headline({ claims, manifest }: Pick<StoredStudy, "claims" | "manifest">): string {
  const on = `On ${shortName(manifest.model.id)}`;
  if (!manifest.analysed) return `${on}, the run has not been analysed yet.`;
  const lead = leadClaim(claims);
  if (!lead) return `${on}, no primary claim was tested.`;
  const others = [
    ...claims.filter((claim) => claim.primary && claim !== lead).map(verdictWord),
    ...manifest.skipped.filter((id) => manifest.plan?.claims[id]?.primary).map(() => "not run"),
  ];
  const ofEffect = lead.verdict === "absent" || lead.verdict === "smaller than claimed";
  const subject = `${ofEffect ? "the effect in" : "the claim"} “${lead.statement.replace(/\.$/, "")}”`;
  const rest = others.length ? tally(others, verdictWord(lead)) : "";
  const changed = claims.filter(({ primary, changes }) => primary && changes?.length).length;
  const caveat = changed
    ? ` (the plan of ${spelt(changed)} ${changed > 1 ? "claims" : "claim"} changed during the study)`
    : "";
  return `${on}, ${subject} is ${verdictWord(lead)}${rest}${caveat}.`;
}
