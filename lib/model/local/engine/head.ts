/** Turns a step's logits into tokens, scores and read-outs. */
import { type OrtTensor, tensor } from "../../onnx/runtime";
import { rowOf } from "../../vectors";
import type { Extra } from "../graph/forward";
import type { Head } from "./protocol";
import { argMax, sample } from "./sampler";
import type { Chunk, Sequence } from "./sequence";

/** A token whose logits are wanted. `token` is its place in the step. */
export interface HeadRow {
  sequence: Sequence;
  head: Head;
  position: number;
  token: number;
}

export function headRows(chunks: readonly Chunk[]): HeadRow[] {
  const rows: HeadRow[] = [];
  for (const { sequence, from, count, offset } of chunks) {
    const { head } = sequence.job;
    if (!head) continue;
    for (let position = Math.max(from, head.from, sequence.seen); position < from + count; position++) {
      rows.push({ sequence, head, position, token: offset + position - from });
    }
  }
  return rows;
}

const temperatureOf = (head: Head): number => (head.kind === "generate" ? head.sampling.temperature : 0);
const wantsLogProbs = (head: Head): boolean =>
  head.kind === "score" || (head.kind === "generate" && head.logProbs);

export function headInputs(rows: readonly HeadRow[]): Record<string, OrtTensor> {
  const tokens = Int32Array.from(rows, (row) => row.token);
  const coldness = Float32Array.from(rows, (row) => 1 / (temperatureOf(row.head) || 1));
  return { head_rows: tensor(tokens, [rows.length]), coldness: tensor(coldness, [rows.length, 1]) };
}

/** The parts of the head that these rows need. Each output is as wide as the vocabulary, and is copied. */
export function headExtras(rows: readonly HeadRow[]): Extra[] {
  const extras = new Set<Extra>();
  for (const { head } of rows) {
    extras.add("head").add(temperatureOf(head) ? "probabilities" : "logits");
    if (wantsLogProbs(head)) extras.add("logits").add("statistics");
    if (head.kind === "generate" && head.entropy) extras.add("statistics");
  }
  return [...extras];
}

export function notFinite(what: string, position: number): Error {
  return new Error(
    `${what} at position ${position} are NaN or infinite. ` +
      "An intervention may be far too strong, or the model's weights damaged.",
  );
}

/** Records each row's results on its sequence, and appends the token that it drew, if any. */
export function applyHead(
  rows: readonly HeadRow[],
  outputs: Record<string, OrtTensor>,
  vocabulary: number,
): void {
  const data = (name: string) => outputs[name].data as Float32Array;
  rows.forEach(({ sequence, head, position }, row) => {
    if (!Number.isFinite(data("checksum")[row])) sequence.outcome ??= notFinite("The logits", position);
    if (sequence.outcome) return;
    const logits = rowOf(data("logits"), row, vocabulary);
    const [logNormaliser, entropy] = rowOf(data("statistics"), row, 2);
    const index = position - head.from;

    if (head.kind === "logits") return sequence.logits!.add(logits);
    if (head.kind === "score")
      return void sequence.logProbs.push(logits[head.targets[index]] - logNormaliser);

    const { sampling } = head;
    const token = sampling.temperature
      ? sample(rowOf(data("probabilities"), row, vocabulary), sampling, index)
      : argMax(logits);
    if (head.endIds.includes(token)) return void (sequence.outcome = "ended");
    sequence.ids.push(token);
    if (head.logProbs) sequence.logProbs.push(logits[token] - logNormaliser);
    if (head.entropy) sequence.entropies.push(entropy);
    if (index + 1 === head.maxTokens) sequence.outcome = "complete";
  });
}
