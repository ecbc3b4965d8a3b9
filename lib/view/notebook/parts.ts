/** Results that are shown by way of simpler things: sentences, tables, figures and shaded tokens. */
import type { Analysis } from "../../experiment";
import { isRecord } from "../../formats/values";
import type { Tensor } from "../../formats/tensor";
import type { Attribution, PatchSweep } from "../../interpret/circuits";
import type { Dials, EmotionFeatures } from "../../interpret/dials";
import type { EmotionProbes } from "../../interpret/emotion-probes";
import type { Probe, ProbeFeatures, ProbeScore, ProbeSweep } from "../../interpret/probes";
import type { Sae } from "../../interpret/sae";
import type { SaeEvaluation } from "../../interpret/sae/evaluate";
import type { Attention, Model, Score, Tokens } from "../../model/types";
import type { Regression } from "../../stats";
import { formatCount, formatValue } from "../format";
import { attributionParts, sweepParts, tensorText, tokenRows } from "./circuits";
import { type Grouping, groupRows } from "../frame/groups";
import { emotionProbesTable, probeTable, scoreTable, sweepFigure } from "./probes";

/** What the library returns is plain data, so its kinds are told apart by their fields. */
export const having =
  <T>(...keys: (keyof T & string)[]) =>
  (value: unknown): value is T =>
    isRecord(value) && keys.every((key) => key in value);

const placeOf = ({ hook, model }: Sae["source"]) => `${hook} of ${model}`;

/** Tables and figures come as lists from an analysis, and by id from a run. */
function resultParts({ answer, notes = [], claims = [], figures, tables }: Partial<Analysis>): unknown[] {
  const exhibits = [figures, tables].flatMap((some) => Object.values(some ?? {}));
  return [...(answer ? [answer] : []), ...notes, ...(claims.length ? [claims] : []), ...exhibits];
}

function evaluationRow({
  explainedVariance,
  l0,
  deadShare,
  loss,
  lossRecovered,
  tokens,
}: SaeEvaluation): object {
  return {
    "Explained variance": explainedVariance,
    "Latents a token": l0,
    "Never fired": deadShare,
    "Loss, nats": loss.clean,
    "With the SAE": loss.spliced,
    "With zeros": loss.ablated,
    "Loss recovered": lossRecovered,
    Tokens: tokens,
  };
}

/** A fit whose parameters are fields of its own, as that of `fitPreferences`. */
interface Parameters extends Record<string, unknown> {
  se: Record<string, number>;
  intervals: Record<string, [number, number]>;
  n: number;
  warnings: string[];
}

function parameterParts(fit: Parameters): unknown[] {
  const rows = Object.entries(fit.intervals).map(([name, ends]) => ({
    Parameter: name,
    Estimate: fit[name],
    SE: fit.se[name],
    "95% interval": ends.map((end) => formatValue(end)).join(" to "),
    n: fit.n,
  }));
  return [...(rows.length ? [rows] : []), ...fit.warnings];
}

function dialsText({ strengths, source, method }: Dials): string {
  const names = Object.keys(strengths).join(", ");
  const shares = Object.values(strengths).map((strength) => formatValue(strength));
  return `Dials for ${names} at ${placeOf(source)}, by ${method}. ±10 adds ${shares.join(", ")} of the state's length.`;
}

/** Each dial's effect, beside that of random directions and its cost in fluency. */
function checkTable({ check }: Dials): object[] {
  if (!check) return [];
  const rows = Object.entries(check).map(([dial, { swing, works, ...tried }]) => {
    return { values: { dial, swing: swing[dial], ...tried, works: works ? "yes" : "no" } };
  });
  const columns = [
    { key: "dial", label: "Dial" },
    { key: "swing", label: "Swing (SD)", digits: 2 },
    { key: "random", label: "Random", digits: 2 },
    { key: "perplexityRatio", label: "Perplexity ratio", digits: 1 },
    { key: "extraBroken", label: "Extra broken", digits: 2 },
    { key: "works", label: "Works" },
  ];
  const caption =
    "The change from −9 to +9 on prompts that chose nothing, beside the largest of the random directions. " +
    "Perplexity and the share of replies that loop or are empty are those of the worse end, against unsteered replies.";
  return [{ columns, rows, caption }];
}

/** The parts to show in turn, if the value is of one of these kinds. A string is a paragraph. */
export function partsOf(value: unknown): unknown[] | undefined {
  if (having<Analysis>("figures", "tables")(value)) return resultParts(value);
  if (having<Probe>("weights", "heldOut")(value)) return [probeTable(value)];
  if (having<EmotionProbes>("readOuts", "quality", "accuracy")(value)) return [emotionProbesTable(value)];
  if (having<ProbeScore>("metric", "value", "chance", "low")(value)) return [scoreTable({ Tested: value })];
  if (having<ProbeSweep>("probes", "best", "rows")(value)) return [sweepFigure(value)];
  if (having<ProbeFeatures>("rows", "source")(value) && value.source?.hook)
    return [`${formatCount(value.rows.length, "vector")} from ${placeOf(value.source)}.`];
  if (having<Score>("tokens", "tokenLogProbs")(value))
    return [{ tokens: value.tokens, values: value.tokenLogProbs, name: "log-probability" }];
  if (having<Attention>("tokens", "byToken")(value))
    return [{ tokens: value.tokens, values: value.byToken, name: "attention from the reply" }];
  if (having<Sae>("encoder", "latents", "source")(value))
    return [
      `An SAE of ${formatCount(value.latents, "latent")}, k = ${value.k}, at ${placeOf(value.source)}.`,
    ];
  if (having<SaeEvaluation>("explainedVariance", "loss")(value)) return [evaluationRow(value)];
  if (having<EmotionFeatures>("evaluation", "findings")(value))
    return [value.evaluation, ...value.findings.flatMap(findingParts)];
  if (having<Dials>("directions", "source", "strengths")(value))
    return [dialsText(value), ...checkTable(value)];
  if (having<Regression>("terms", "warnings")(value)) return [value.terms, ...value.warnings];
  if (having<Attribution>("total", "parts")(value)) return attributionParts(value);
  if (having<PatchSweep>("clean", "corrupt", "values")(value)) return sweepParts(value);
  if (having<Tokens>("ids", "tokens", "special")(value)) return [tokenRows(value)];
  if (having<Tensor>("shape", "data")(value) && value.data instanceof Float32Array)
    return [tensorText(value)];
  if (having<Parameters>("se", "intervals", "n", "warnings")(value)) return parameterParts(value);
  if (having<Grouping>("keyCol", "keyToValue", "colDict")(value)) return [groupRows(value)];
  if (having<Model>("info", "generate")(value)) {
    const { id, precision, device, shape } = value.info;
    return [{ id, precision, device, ...shape }];
  }
  return undefined;
}

function findingParts({
  contrast,
  dimension,
  latents,
  examples,
}: EmotionFeatures["findings"][number]): unknown[] {
  return [
    `${dimension}, from ${contrast} pairs: ${formatCount(latents.length, "stable latent")}.`,
    ...examples.slice(0, 1),
  ];
}
