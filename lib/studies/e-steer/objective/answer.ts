import type { Claim, Table } from "../../../experiment";
import { formatNumber } from "../../../view/format";
import { LABELS } from "./measures";

/** Each primary claim, and where the table of shapes has it with random directions taken off. */
const PRIMARIES = [
  {
    id: "valence-validity",
    measure: LABELS.validity,
    dimension: "valence",
    net: "net_trend",
    words: "answer validity at positive valence less that at negative",
  },
  {
    id: "arousal-inverted-u",
    measure: LABELS.success,
    dimension: "arousal",
    net: "net_inverted_u",
    words: "the inverted U of success in arousal (the smaller of its rise and its fall)",
  },
];

const points = (rate: unknown): string => formatNumber(100 * Number(rate), 1);

/** What the part's primary claims come to. */
export function answer(claims: readonly Claim[], shapes?: Table): string {
  const findings = PRIMARIES.flatMap(({ id, measure, dimension, net, words }) => {
    const { estimate, verdict } = claims.find((claim) => claim.id === id)!;
    if (!estimate) return [];
    const row = shapes?.rows.find(
      ({ values }) => values.measure === measure && values.dimension === dimension,
    )?.values;
    const peak = net === "net_inverted_u" && row?.peak === 0 ? " peaks at neutral and" : "";
    const found = `${words}${peak} is ${points(estimate.value)} points (${points(estimate.low)} to ${points(estimate.high)}; ${verdict})`;
    if (typeof row?.[net] !== "number") return found;
    return `${found}, or ${points(row[net])} (${points(row[`${net}_low`])} to ${points(row[`${net}_high`])}) net of random directions`;
  });
  return findings.length
    ? `On the reasoning tasks, ${findings.join("; ")}.`
    : "This run could not test what the dials do to reasoning.";
}
