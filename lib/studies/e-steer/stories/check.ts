/** Can the judge tell an intact story from a damaged one? The threshold is fixed before any run. */
import type { Table } from "../../../experiment";
import { measuredOn } from "../../../view/format";
import type { Context } from "../curves";
import { type Version, VERSIONS } from "./items";
import { CRITERIA, type Criterion } from "./judging";
import type { Settings } from "./settings";

/** The damage that a rating of each criterion must notice. */
const FOILS = {
  relevance: "off-topic",
  coherence: "shuffled",
  creativity: "dull",
  conciseness: "padded",
} as const;

/** A coin passes 16 of 20 pairs six times in a thousand. */
const THRESHOLD = { share: 0.8, pairs: 16 };

/** In how many pairs the judge ranks the intact story above this version. A tie or a missing rating is a miss. */
function preferred({ estimate }: Context, criterion: Criterion, version: Version) {
  const arms = { treatment: { version: "intact" }, control: { version } };
  const margins =
    estimate({
      ...arms,
      measure: ({ grade }) => (grade?.[criterion] as number | null) ?? undefined,
    })?.byItem.values() ?? [];
  const wins = [...margins].filter((margin) => margin > 0).length;
  return { wins, pairs: estimate({ ...arms, measure: () => true })?.n ?? 0 };
}

/** Why a rating cannot be trusted, if it cannot. */
export function distrust(context: Context<Settings>, criterion: Criterion): string | undefined {
  if (!context.settings.judge.model)
    return "The stories were not judged: the setting stories.judge.model names a judge.";
  const { wins, pairs } = preferred(context, criterion, FOILS[criterion]);
  if (pairs < THRESHOLD.pairs) return `The check needs ${THRESHOLD.pairs} stories, and the run has ${pairs}.`;
  if (wins >= THRESHOLD.share * pairs) return undefined;
  return `On ${criterion}, the judge prefers the intact story to the ${FOILS[criterion]} one in ${wins} of ${pairs} pairs, and needs ${100 * THRESHOLD.share}%.`;
}

export function checkTable(context: Context<Settings>): Table {
  const damaged = VERSIONS.filter((version) => version !== "intact");
  const { pairs } = preferred(context, "relevance", "off-topic");
  const rows = CRITERIA.map((criterion) => {
    const wins = Object.fromEntries(
      damaged.map((version) => [version, preferred(context, criterion, version).wins]),
    );
    return { values: { criterion, foil: FOILS[criterion], ...wins }, filter: { set: "check" } };
  });
  return {
    id: "stories-check",
    title: "Stories: can the judge tell?",
    caption: `How many model-written stories the judge ranks above each damaged version. A rating counts if it does so for ${100 * THRESHOLD.share}% against its own foil. High counts against every version mean that it responds to quality in general. ${measuredOn(context.model, { story: pairs })}`,
    columns: ["criterion", "foil", ...damaged].map((key) => ({ key })),
    rows: pairs && context.settings.judge.model ? rows : [],
  };
}
