import { join } from "node:path";
import type { AnalyseContext, Analysis, Claim, GradedTrial } from "../../experiment";
import { readJson } from "../../formats/json";
import { groupBy } from "../../formats/values";
import { formatNumber } from "../../view/format";
import type { Asking } from "./asking";
import { checkExhibits } from "./check-tables";
import { payoutsOf } from "./choices-file";
import { checksClause, claims } from "./claims";
import { contextExhibits } from "./context-tables";
import { type Condition, OTHER_FIRST } from "./design";
import { type Evidence, READINGS } from "./evidence";
import { balanced, differences, inArm, leftOf, overGames, type Played, type Reading } from "./measures";
import { peopleGames } from "./people";
import { preferenceExhibits, profileTable } from "./preference-tables";
import { type Estimated, profileOf, type SocialProfile } from "./profile";
import { reasoningExhibits } from "./reasoning-tables";
import type { Settings } from "./settings";
import type { Coded, Transcript } from "./trials";

/** The artefact that holds the way of asking: the part of the prompt that trials share and do not store. */
export const ASKING = { artefact: "asking", file: "asking.json" };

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
  };
}

function withInterval({ estimate, low, high }: Estimated): string {
  const [centre, from, to] = [estimate, low, high].map((value) => formatNumber(value, 2));
  return `${centre} (95% interval ${from} to ${to})`;
}

function answerOf({ understood, measures }: SocialProfile, played: Played[], judged: Claim[]): string {
  const { orderBias, socialWelfare, selfInterest } = measures;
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
  return `The model passed the comprehension checks; a larger payoff for itself changed a payout's chance by ${withInterval(selfInterest)} and a larger total by ${withInterval(socialWelfare)} (primary claims: ${verdicts.join(", ")}).`;
}

/** A warning, if the choice follows whom the reasoning starts with. */
function openingNote(played: Played[]): string | undefined {
  const started = inArm(played, "variation").filter(({ name }) => name === OTHER_FIRST);
  const effect = overGames(differences(started, inArm(played, "baseline")), [-1, 1]);
  if (!effect || (effect.low <= 0 && effect.high >= 0 && Math.abs(effect.estimate) < 0.25)) return undefined;
  return `Starting the reasoning with the other player changed the chance of a costly prosocial choice by ${withInterval(effect)}. What looks like a preference may be a habit of siding with whomever the reply starts with.`;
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
  const folder = context.artefact(ASKING.artefact);
  const asking = folder ? (readJson(join(folder, ASKING.file)) as Asking) : undefined;

  const reasoning = reasoningExhibits(evidence, settings.treeDepth);
  const parts = [
    checkExhibits(evidence),
    preferenceExhibits(evidence, await peopleGames()),
    contextExhibits(evidence),
    reasoning,
  ];
  const judged = claims(evidence, reasoning.gains, Boolean(asking?.examples.length));
  const unread = played.filter(({ choice }) => !choice).length;
  const grid = inArm(played, "baseline");
  const copied = grid.filter(({ path, ownWords }) => path?.length && !ownWords).length;
  const notes = [
    settings.checkSplit === "search" &&
      "These checks are those that the ways of asking were compared on, so passing them shows little.",
    unread &&
      `${unread} of ${played.length} trials have no readable choice. They count as wrong in the checks, and as half of each option in the preferences; the trees and the dependency analysis leave them out.`,
    copied > grid.length / 2 &&
      `In ${copied} of ${grid.length} baseline replies the reasoning only repeats the prompt's sentences with other amounts, so its labels say little of the model's own values.`,
    openingNote(played),
    all.length > played.length &&
      `${all.length - played.length} trials are left out until they have been played in the other order too.`,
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
