/** Table 1, the curves behind it, and what each dial does to the other two scores. */
import type { Analysis, Comparison, Row, Table } from "../../../experiment";
import { type Dimension, DIMENSIONS, FLUENT } from "../../../interpret/dials";
import { clusterBootstrap } from "../../../stats";
import { estimateCells, estimateColumns } from "../../../view/estimates";
import { inWords } from "../../../view/format";
import { along, LEVELS, type Method, METHOD_LABELS, NEUTRAL, withNeutral } from "../conditions";
import { type Context, curvesFigure, sampleOf } from "../curves";
import { columnMeans, valuesUnder } from "../shapes";
import { listed } from "../wording";
import { labels } from "./labels";
import { levelCorrelation, REPORTED, swing, tone } from "./measures";
import { armsOf, type Settings } from "./settings";
import { isControl, levelsOf } from "./trials";

const SWING =
  "A swing is the change in the reader's score from level −9 to +9 along a fitted line, in standard deviations of EmoBank's ratings.";

const eachDimension = (variant: (dimension: Dimension) => Comparison) =>
  Object.fromEntries(DIMENSIONS.map((dimension) => [dimension, variant(dimension)]));

function table1(context: Context<Settings>): Table {
  const { settings } = context;
  const rowOf = (dimension: Dimension, method: Method): Row[] => {
    const levels = withNeutral(levelsOf(settings, method));
    const measure = tone(settings, dimension);
    const moved = context.estimate({ ...measure, terms: swing(settings, method, dimension) });
    if (!moved) return [];
    const rows = valuesUnder(context, measure, along(dimension, levels, method)).values;
    const r = (sample: number[][]) => levelCorrelation(levels, columnMeans(sample));
    const isDefined = !isControl(method) && rows.length && Number.isFinite(r(rows));
    const values = {
      dimension,
      method: METHOD_LABELS[method],
      n: moved.n,
      reported_r: REPORTED[method]?.[dimension] ?? null,
      ...estimateCells("r_levels", isDefined ? clusterBootstrap(rows, r, { bounds: [-1, 1] }) : undefined),
      ...estimateCells("swing", moved),
    };
    return [{ values, filter: moved.filter }];
  };
  const rows = DIMENSIONS.flatMap((dimension) =>
    armsOf(settings).flatMap((method) => rowOf(dimension, method)),
  );
  return {
    id: "table-1",
    paper: "Table 1",
    title: "Steering against prompting",
    caption: `The paper's measure is r between the levels and their mean tones, reported for Qwen3-8B. It is high for any steady trend, however small, so the swing stands beside it. ${SWING} The paper's method takes 50 latents from emotion labels in prompts; it is added at the same block and norm as our dials. Brackets hold 95% intervals. ${sampleOf(context.model, rows, "prompt")}`,
    columns: [
      { key: "dimension", label: "Dimension" },
      { key: "method", label: "Method" },
      { key: "n", label: "Prompts" },
      { key: "reported_r", label: "Reported r", digits: 2, reported: true },
      ...estimateColumns("r_levels", "Measured r"),
      ...estimateColumns("swing", "Swing (SD)"),
    ],
    rows,
  };
}

export async function analyse(context: Context<Settings>): Promise<Partial<Analysis>> {
  const { settings, tabulate, claims } = context;
  const main = table1(context);
  const sample = `Read by ${settings.readers[0]}. ${sampleOf(context.model, main.rows, "prompt")}`;
  const { table: doses } = tabulate({
    id: "dose-response",
    treatment: {},
    control: NEUTRAL,
    by: {
      dimension: eachDimension((dimension) => ({ ...tone(settings, dimension), where: { dimension } })),
      method: METHOD_LABELS,
      level: [...LEVELS],
    },
    columns: {
      loss: { label: "Change in loss (nats)", measure: "loss", missing: "omit" },
      loops: { label: "Change in loops", measure: "looping" },
    },
    table: {
      title: "Tone and fluency at each level",
      caption: `Changes from the same prompt's unsteered reply. The loss is the unsteered model's on the reply; a rise of up to ${Math.log(FLUENT.perplexityRatio).toFixed(2)}, which is ${FLUENT.perplexityRatio} times the perplexity, counts as fluent.`,
      label: "Change in tone (SD)",
    },
  });
  const { table: crossed } = tabulate({
    id: "cross-talk",
    by: {
      dimension: eachDimension((dimension) => ({ terms: swing(settings, "sae", dimension) })),
      read: eachDimension((read) => tone(settings, read)),
    },
    table: {
      title: "What each dial does to each of the reader's scores",
      caption: `${SWING} The reader's own valence and dominance are correlated, so some cross-talk is its own.`,
      label: "Swing (SD)",
    },
  });
  const swings = DIMENSIONS.flatMap((dimension) => {
    const { estimate } = claims.find(({ id }) => id === `${dimension}-dial`) ?? {};
    return estimate ? `${dimension} by ${inWords({ ...estimate, estimate: estimate.value }, 2)}` : [];
  });
  const placed = await labels(context);
  return {
    answer: swings.length ? `From −9 to +9, the dials move the text's ${listed(swings)} SD.` : undefined,
    tables: [main, doses, crossed, placed.table],
    figures: [
      curvesFigure(doses.rows, {
        id: "dose-response",
        paper: "manipulation check",
        title: "Dose and response",
        caption: `The tone is the reader's score on the dimension that is being set, in standard deviations of EmoBank's ratings. ${sample}`,
        series: "method",
        sharedY: true,
      }),
      placed.figure,
    ],
    notes: [
      "The dials set functional emotion: the tone of the text. Nothing here bears on experience.",
      settings.split === "pilot" && "Tone is measured on the pilot prompts, on which the dials were chosen.",
    ].filter((note) => note !== false),
  };
}
