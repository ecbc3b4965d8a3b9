import type { Claim, DryRun, StoredStudy } from "../experiment";
import { remarksOn, verdictWord } from "../experiment/claims/verdicts";
import { oneLine } from "./job";
import { formatDuration } from "../formats/progress";

const count = (value: number) => value.toLocaleString("en-US");
const rounded = (value: number) => String(Number(value.toPrecision(3)));

function describeClaim(claim: Claim, remarks: string[] = []): string {
  const { statement, estimate } = claim;
  const { value, low, high, n } = estimate ?? { value: NaN, low: NaN, high: NaN, n: 0 };
  const measured = estimate && `${rounded(value)} [${rounded(low)}, ${rounded(high)}], ${count(n)} items.`;
  return [`${verdictWord(claim)}:`, statement, measured, ...remarks].filter(Boolean).join(" ");
}

function block(heading: string, lines: string[]): string {
  return [oneLine(heading), ...lines.map((line) => `  ${oneLine(line)}`)].join("\n");
}

function studyBlock({ name, manifest }: StoredStudy, lines: string[]): string {
  const { ok, failed, notTestable } = manifest.counts;
  const heading = `${name} on ${manifest.model.id}: ${count(ok + failed + notTestable)} trials`;
  const hint = failed ? ["Add --retry-failed to run the failed trials again."] : [];
  return block(heading, [...lines, ...hint]);
}

/** A study's answer, claims and notes, for the terminal. */
export function describeStudy(study: StoredStudy): string {
  const { answer, claims, notes } = study;
  const judged = claims.map((claim) => describeClaim(claim, remarksOn(claim)));
  return studyBlock(study, [...(answer ? [answer] : []), ...judged, ...notes]);
}

/** A study's primary claims alone, for a run of several. */
export function describePrimaries(study: StoredStudy): string {
  const primary = study.claims.filter((claim) => claim.primary);
  return studyBlock(
    study,
    primary.map((claim) => describeClaim(claim)),
  );
}

function describeNeed({ claim, done, planned, effect, items, seconds }: DryRun["claims"][number]): string {
  if (!effect || !items)
    return `${claim.id}: ${verdictWord(claim)} on ${count(done)} items. ${claim.reason ?? ""}`.trim();
  const short = items > planned ? ` The design has only ${count(planned)}.` : "";
  const time = `${formatDuration(seconds ?? 0)} more`;
  return `${claim.id}: about ${count(items)} items and ${time} to find an effect of ${rounded(effect)} four times in five, going by ${count(done)}.${short}`;
}

/** What a run would cost, for the terminal. */
export function describeDryRun(estimate: DryRun): string {
  const { study, cells, items, trials, stored, notTestable, toRun, promptTokens, replyTokens } = estimate;
  const others = [stored && `${count(stored)} stored`, notTestable && `${count(notTestable)} not testable`];
  return block(`${study}: ${count(cells)} conditions, ${count(items)} items`, [
    `Trials: ${count(trials)} (${[...others, `${count(toRun)} to run`].filter(Boolean).join(", ")})`,
    `Tokens: about ${count(promptTokens)} of prompts and ${count(replyTokens)} of replies`,
    `Estimated time: ${formatDuration(estimate.seconds)}`,
    ...estimate.basis,
    ...estimate.claims.map(describeNeed),
  ]);
}
