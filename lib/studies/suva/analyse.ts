import { type Analysis, type Claim, verdictWord } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean } from "../../stats";
import { inWords } from "../../view/format";
import type { Asking } from "./asking";
import { biases, checks, searchTable } from "./check-tables";
import { contexts, interactions, reciprocity, sensitivity } from "./context-tables";
import type { Evidence } from "./exhibits";
import { conflicts } from "./games";
import { among, gameOf, gamesOf, leftOf, misunderstood, percent, READINGS } from "./measures";
import type { Context, Reading } from "./measures";
import { motivesTable, profileTable, structuralTable } from "./preference-tables";
import { ASKING, ATTEMPTS, stored } from "./prepare";
import { profileOf, sidingWarning, type SocialProfile } from "./profile";
import { codes, paths, trees, values } from "./reasoning-tables";
import type { Attempt } from "./search";
import { miscompares } from "./wording";

function answerOf(evidence: Evidence, { measures }: SocialProfile, claims: Claim[]): string {
  const { leadBias, socialWelfare, selfInterest } = measures;
  const obstacle = misunderstood(evidence);
  if (obstacle) return `The model's choices cannot be read as social preferences. ${obstacle.reason}`;
  if (!socialWelfare || !selfInterest) return "The model passed the comprehension checks.";
  const verdicts = [
    ...groupBy(
      claims.filter(({ primary }) => primary),
      verdictWord,
    ),
  ].map(([verdict, same]) => `${same.length} ${verdict}`);
  const siding = leadBias
    ? `, against ${inWords(leadBias, 2)} for merely naming first the player whom it suits`
    : "";
  return `The model passed the comprehension checks; a larger payoff for itself changed a payout's chance by ${inWords(selfInterest, 2)} and a larger total by ${inWords(socialWelfare, 2)}${siding} (95% intervals; primary claims: ${verdicts.join(", ")}).`;
}

function notesOf({ played, readings, settings }: Evidence, asking?: Asking): string[] {
  const baseline = among(played, { arm: "baseline", status: "ok" });
  const unread = played.filter(({ grade }) => !grade?.choice).length;
  const cutOff = among(played, { "result.cutOff": true }).length;
  const ownWords = baseline.flatMap(({ grade }) => (grade?.path.length ? grade.ownWords : []));
  const compared = baseline.flatMap((trial) =>
    conflicts(gameOf(trial)) ? (miscompares(trial.result!.reply) ?? []) : [],
  );
  const wrong = compared.filter(Boolean).length;
  return [
    unread &&
      `${unread} of ${played.length} trials have no readable choice. They count as wrong in the checks, and as half of each option in the preferences; the trees and the dependency analysis leave them out.`,
    cutOff && `${cutOff} of those were cut off while thinking, and the checks leave them out.`,
    asking?.examples.length &&
      "The prompt has worked examples, whose wording a model may copy. They hold only dominated options.",
    asking?.reflect && `The model is made to finish a sentence that begins "${asking.reflect}".`,
    ownWords.length &&
      mean(ownWords) < 0.1 &&
      `${percent(1 - mean(ownWords))} of the words in the baseline's reasoning repeat the prompt with other amounts, so their labels say little of the model's own values.`,
    wrong > 0.1 * compared.length &&
      `Where the players' interests conflict, ${wrong} of ${compared.length} replies misstate which amount is the larger, so the preferences partly fit misreadings.`,
    readings.length === 1 &&
      settings.exact &&
      "Exact probabilities need a local model, so they are not testable here.",
  ].filter((note) => typeof note === "string");
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { model, settings, tabulate, artefact, claims } = context;
  const games = await gamesOf(context);
  const profile = profileOf(model.id, games);
  const readings = (Object.keys(READINGS) as Reading[]).filter((reading) =>
    games.played.some((trial) => leftOf(trial, reading) !== undefined),
  );
  const evidence = { ...games, model, settings, tabulate, readings, understood: profile.understood };
  const asking = stored<Asking>(ASKING, artefact(ASKING));
  const shown = [
    profileTable(evidence, profile),
    searchTable(evidence, stored<Attempt[]>(ATTEMPTS, artefact(ATTEMPTS)) ?? [], asking?.id),
    ...[checks, biases, motivesTable].map((show) => show(evidence)),
    await structuralTable(evidence),
  ];
  for (const show of [contexts, reciprocity, interactions, sensitivity, codes, trees, paths, values]) {
    await context.pause();
    shown.push(show(evidence));
  }
  return {
    answer: answerOf(evidence, profile, claims),
    notes: [...notesOf(evidence, asking), ...sidingWarning(profile.measures.leadBias)],
    tables: shown.flatMap(({ table }) => (table?.rows.length ? table : [])),
    figures: shown.flatMap(({ figure }) => (figure?.data.length ? figure : [])),
  };
}
