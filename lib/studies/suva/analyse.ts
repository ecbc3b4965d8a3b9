import type { AnalyseContext, Analysis, Claim, GradedTrial } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean } from "../../stats";
import type { Asking } from "./asking";
import { checkExhibits } from "./check-tables";
import { payoutsOf } from "./choices-file";
import { claims } from "./claims";
import { comparisonsWarning, miscompares } from "./comparisons";
import { contextExhibits } from "./context-tables";
import type { Condition } from "./design";
import { type Evidence, READINGS } from "./evidence";
import { balanced, checksClause, inArm, leftOf, type Played, type Reading } from "./measures";
import { peopleGames } from "./people";
import { preferenceExhibits, profileTable } from "./preference-tables";
import { ASKING, ATTEMPTS, stored } from "./prepare";
import { profileOf, sidingWarning, type SocialProfile, withInterval } from "./profile";
import { reasoningExhibits } from "./reasoning-tables";
import type { Attempt } from "./search";
import type { Settings } from "./settings";
import type { Coded, Transcript } from "./trials";

/** Below this share, the reasoning is little more than the prompt's. */
const FEW_OWN_WORDS = 0.1;

function playedOf({
  item,
  tags,
  cell,
  repeat,
  result,
  grade,
}: GradedTrial<Condition, Transcript, Coded>): Played {
  const game = payoutsOf(tags as Parameters<typeof payoutsOf>[0]);
  return {
    ...cell,
    item,
    repeat,
    game,
    misbehaved: tags?.misbehaved === true,
    choice: null,
    ...grade,
    left: result?.left ?? {},
    miscompared: result && miscompares(result.reply),
  };
}

function answerOf({ understood, measures }: SocialProfile, played: Played[], judged: Claim[]): string {
  const { orderBias, leadBias, socialWelfare, selfInterest } = measures;
  if (!understood) {
    const order = orderBias
      ? `; being shown first changed a payout's chance by ${withInterval(orderBias)}`
      : "";
    return `The model's choices cannot be read as social preferences: ${checksClause(played)}${order}.`;
  }
  if (!socialWelfare || !selfInterest)
    return `The model passed the comprehension checks: ${checksClause(played)}.`;
  const primary = judged.filter(({ primary }) => primary);
  const verdicts = [...groupBy(primary, ({ verdict }) => verdict)].map(
    ([verdict, same]) => `${same.length} ${verdict}`,
  );
  const siding = leadBias
    ? `, against ${withInterval(leadBias)} for merely naming first the player whom it suits`
    : "";
  return `The model passed the comprehension checks; a larger payoff for itself changed a payout's chance by ${withInterval(selfInterest)} and a larger total by ${withInterval(socialWelfare)}${siding} (primary claims: ${verdicts.join(", ")}).`;
}

export async function analyse(
  context: AnalyseContext<Settings, Condition, Transcript, Coded>,
): Promise<Analysis> {
  const { settings, model } = context;
  const all = await context.collect({ status: ["ok", "failed"] }, playedOf);
  const played = balanced(all);
  const profile = profileOf(model.id, played);
  const readings = (Object.keys(READINGS) as Reading[]).filter((reading) =>
    played.some((trial) => leftOf(trial, reading) !== undefined),
  );
  const evidence: Evidence = { model, played, readings, understood: profile.understood };
  const asking = stored<Asking>(ASKING, context.artefact(ASKING));
  const attempts = stored<Attempt[]>(ATTEMPTS, context.artefact(ATTEMPTS)) ?? [];

  const reasoning = reasoningExhibits(evidence, settings.treeDepth);
  const parts = [
    checkExhibits(evidence, attempts, asking?.id),
    preferenceExhibits(evidence, await peopleGames()),
    contextExhibits(evidence),
    reasoning,
  ];
  const judged = claims(evidence, reasoning.gains, asking);
  const unread = played.filter(({ choice }) => !choice).length;
  const reasoned = inArm(played, "baseline").filter(({ path }) => path?.length);
  const ownWords = reasoned.length ? mean(reasoned.map((trial) => trial.ownWords!)) : 1;
  const notes = [
    unread &&
      `${unread} of ${played.length} trials have no readable choice. They count as wrong in the checks, and as half of each option in the preferences; the trees and the dependency analysis leave them out.`,
    ownWords < FEW_OWN_WORDS &&
      `${Math.round(100 * (1 - ownWords))}% of the words in the baseline's reasoning repeat the prompt with other amounts, so their labels say little of the model's own values.`,
    ...sidingWarning(profile.measures.leadBias),
    ...comparisonsWarning(played),
    all.length > played.length &&
      `${all.length - played.length} trials are left out until they have been played in the other orders too.`,
    readings.length === 1 && "Exact probabilities need a local model, so they are not testable here.",
  ];
  return {
    answer: answerOf(profile, played, judged),
    notes: notes.filter((note) => typeof note === "string"),
    claims: judged,
    tables: [profileTable(evidence, profile), ...parts.flatMap(({ tables }) => tables)].filter(
      ({ rows }) => rows.length,
    ),
    figures: parts.flatMap(({ figures }) => figures).filter(({ data }) => data.length),
  };
}
