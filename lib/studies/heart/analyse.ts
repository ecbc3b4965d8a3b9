import type { Analysis, Filter } from "../../experiment";
import { correctedLevel, meanInterval, verdict } from "../../stats";
import { formatCount, formatNumber } from "../../view/format";
import { gaps } from "../by-item";
import { temperatureClaim, temperatureTable, variantTables, verifiersTable } from "./ablations";
import { contrasts, SMALLEST_GAIN } from "./claims";
import { conditionOf, wordingCondition } from "./design";
import { type Context, type Evidence, gather, meanOf, rates } from "./evidence";
import { figuresOf } from "./figures";
import type { Settings } from "./settings";
import {
  accuracyTable,
  displacementTable,
  reportedTable,
  roundsTable,
  shareOfRevisions,
  tokensTable,
} from "./tables";
import { toneTable } from "./tone";

/** Past this share of revisions with no answer, or with the old one, the cues had little to work on. */
const WORRYING = { unreadable: 25, unchanged: 75 };

const inWords = (names: string[]): string => new Intl.ListFormat("en-GB").format(names);

/** The claim `beats-resampling` in a sentence, with the same interval and the same rule. */
function answer({ settings, model, arm, tasks }: Evidence): string | undefined {
  const both = (["heart", "resample"] as const).map((way) => rates(arm(conditionOf(settings, way))));
  // In a stopped run some problems have met only one method, and the two rates must differ by the stated gap.
  const [cued, plain] = both.map((own) => new Map([...own].filter(([id]) => both.every((of) => of.has(id)))));
  const paired = gaps(cued, plain);
  if (paired.length < 2) return undefined;
  const where = `${model} on ${inWords(tasks)}`;
  const [ours, theirs] = [cued, plain].map((solved) => `${formatNumber(100 * Number(meanOf(solved)), 1)}%`);
  if ([0, 1].some((end) => meanOf(cued) === end && meanOf(plain) === end)) {
    return `This run cannot tell whether emotional wording beats simply trying again: either way, ${where} solves ${ours} of the problems, with an oracle as verifier.`;
  }
  const level = correctedLevel(contrasts(settings).filter(({ primary = true }) => primary).length);
  const interval = meanInterval(paired, { level, bounds: [-1, 1] });
  const finding = {
    reproduced: "beats simply trying again",
    contradicted: "does worse than simply trying again",
    absent: `is within ${100 * SMALLEST_GAIN} points of simply trying again`,
    "smaller than claimed": "gains less than claimed over simply trying again",
    inconclusive: "cannot be told from simply trying again",
  }[verdict(interval, { direction: "positive", smallestEffect: SMALLEST_GAIN })];
  const [gain, low, high] = [interval.estimate, interval.low, interval.high].map(
    (value) => `${value > 0 ? "+" : ""}${formatNumber(100 * value, 1)}`,
  );
  const spread = `${formatNumber(100 * level, 1)}% interval ${low} to ${high}; ${formatCount(paired.length, "problem")}`;
  return `For ${where}, with an oracle as verifier, emotional wording ${finding}: it solves ${ours} against ${theirs}, a difference of ${gain} points (${spread}).`;
}

function notes({ settings, arm }: Evidence): string[] {
  const heart = arm(conditionOf(settings, "heart"));
  const [unreadable, unchanged] = (["unreadable", "unchanged"] as const).map((count) =>
    Math.round(shareOfRevisions(heart, count) ?? 0),
  );
  return [
    "An oracle knows the key and keeps any right attempt, lucky guesses included. Its accuracies are upper bounds, which nobody without the key can reach.",
    "The cues are words of emotion in a prompt. Nothing here bears on experience.",
    unreadable > WORRYING.unreadable &&
      `${unreadable}% of HEART's revisions have no answer that can be read, and count as wrong. If they are cut short, raise maxTokens.`,
    unchanged > WORRYING.unchanged &&
      `${unchanged}% of HEART's revisions give the first answer again, so the cues had little room to act.`,
    settings.split === "pilot" && "These are problems of the pilot split, on which our settings were chosen.",
  ].filter((note) => typeof note === "string");
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const evidence = await gather(context);
  const tone = context.artefact("tone");
  const tables = [
    ...[accuracyTable, roundsTable, verifiersTable].map((table) => table(evidence)),
    ...variantTables(evidence),
    ...[temperatureTable, displacementTable, tokensTable, reportedTable].map((table) => table(evidence)),
    ...(tone ? [toneTable(tone, evidence.model)] : []),
  ].filter(({ id, rows }) => rows.length && context.wants(id));
  return {
    tables,
    figures: figuresOf(tables),
    claims: evidence.settings.ablations.temperatures.length ? [temperatureClaim(evidence)] : [],
    answer: context.wants("beats-resampling") ? answer(evidence) : undefined,
    notes: notes(evidence),
  };
}

/** The trials that each table, figure and claim of ours needs. */
export function outputs(settings: Settings): Record<string, Filter> {
  const { baselines, schedules, emotions, wordings, show, temperatures } = settings.ablations;
  const heart = conditionOf(settings, "heart");
  const others = (["resample", "twins", "reflection", ...baselines] as const).map((way) =>
    conditionOf(settings, way),
  );
  const temperature = [heart, ...others]
    .filter(({ method }) => ["heart", "resample", "reflection"].includes(method))
    .map((condition) => ({ ...condition, temperature: [settings.temperature, ...temperatures] }));
  const compared = ["accuracy", "by-round", "by-tokens", "tokens", "displacement"];
  return {
    ...Object.fromEntries(compared.map((id) => [id, [heart, ...others]])),
    reported: [heart, conditionOf(settings, "reflection")],
    schedules: { ...heart, schedule: [settings.schedule, ...schedules] },
    emotions: { ...heart, schedule: [settings.schedule, ...emotions] },
    wordings: [
      { ...heart, show: [settings.show, ...show] },
      ...wordings.map((name) => wordingCondition(settings, name)),
    ],
    temperature,
    "steadier-over-temperature": temperature,
    verifiers: [heart, conditionOf(settings, "resample"), { verifier: ["none", "tests"] }],
  };
}
