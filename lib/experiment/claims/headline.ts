/** A study's result in one sentence. It is made of statements and verdicts alone, so it can say no more than they do. */
import { groupBy } from "../../formats/values";
import type { Claim, StoredStudy } from "../types";
import { isDecided, verdictWord } from "./verdicts";

/** The primary claim that a summary leads with: the first that was decided, either way, or else measured. */
export function leadClaim(claims: readonly Claim[]): Claim | undefined {
  const primary = claims.filter((claim) => claim.primary);
  return primary.find(isDecided) ?? primary.find(({ estimate }) => estimate) ?? primary[0];
}

const spelt = (count: number) => ["no", "one", "two", "three", "four", "five"][count] ?? String(count);

function tally(verdicts: string[]): string {
  const groups = [...groupBy(verdicts, (verdict) => verdict)];
  if (verdicts.length === 1) return `the other primary claim is ${verdicts[0]}`;
  const others = `the other ${spelt(verdicts.length)} primary claims`;
  if (groups.length === 1) return `${others} are ${verdicts[0]}`;
  const parts = groups.map(
    ([verdict, { length }]) => `${spelt(length)} ${length > 1 ? "are" : "is"} ${verdict}`,
  );
  return `of ${others}, ${new Intl.ListFormat("en-GB").format(parts)}`;
}

/** One sentence with the model, the lead claim and its verdict, and the verdicts of the other primary claims. */
export function headline({ claims, manifest }: Pick<StoredStudy, "claims" | "manifest">): string {
  const on = `On ${manifest.model.id.split(/[\\/]/).findLast(Boolean)}`;
  if (!manifest.analysed) return `${on}, the run has not been analysed yet.`;
  const lead = leadClaim(claims);
  if (!lead) return `${on}, no primary claim was tested.`;
  const others = [
    ...claims.filter((claim) => claim.primary && claim !== lead).map(verdictWord),
    ...manifest.skipped.filter((id) => manifest.plan?.claims[id]?.primary).map(() => "not run"),
  ];
  const ofEffect = lead.verdict === "absent" || lead.verdict === "smaller than claimed";
  const subject = `${ofEffect ? "the effect in" : "the claim"} “${lead.statement.replace(/\.$/, "")}”`;
  return `${on}, ${subject} is ${verdictWord(lead)}${others.length ? `; ${tally(others)}` : ""}.`;
}
