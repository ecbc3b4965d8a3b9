/** Turns what the graph makes of a step's logits into tokens, scores and read-outs. */
import { type OrtTensor, tensor } from "../../onnx/runtime";
import { rowOf } from "../../vectors";
import type { HeadOutput } from "../graph/head";
import type { Head } from "./protocol";
import { drawFor, drawFromLogits, drawFromTop, isCut } from "./sampler";
import { type Chunk, confirmed, type Sequence } from "./sequence";

/** A token whose logits are wanted. `token` is its place in the step, and `index` in the reply. */
export interface HeadRow {
  chunk: Chunk;
  sequence: Sequence;
  head: Head;
  index: number;
  token: number;
}

export function headRows(chunks: readonly Chunk[]): HeadRow[] {
  const rows: HeadRow[] = [];
  for (const chunk of chunks) {
    const { sequence, from, count, offset } = chunk;
    const { head } = sequence.job;
    if (!head) continue;
    for (let position = Math.max(from, head.from, sequence.seen); position < from + count; position++) {
      rows.push({ chunk, sequence, head, index: position - head.from, token: offset + position - from });
    }
  }
  return rows;
}

export function headInputs(rows: readonly HeadRow[]): Record<string, OrtTensor> {
  const column = (data: Float32Array | Int32Array) => tensor(data, [rows.length, 1]);
  const samplings = rows.map(({ head }) =>
    head.kind === "generate" && head.sampling.temperature ? head.sampling : undefined,
  );
  return {
    head_rows: tensor(
      Int32Array.from(rows, (row) => row.token),
      [rows.length],
    ),
    coldness: column(Float32Array.from(samplings, (sampling) => 1 / (sampling?.temperature ?? 1))),
    draws: column(
      Float32Array.from(samplings, (sampling, row) => (sampling ? drawFor(sampling, rows[row].index) : 0)),
    ),
    targets: column(
      Int32Array.from(rows, ({ head, index }) => (head.kind === "score" ? head.targets[index] : 0)),
    ),
  };
}

/** The outputs that a row needs. For a reply, the first decides the token. */
function needsOf(head: Head, index: number): HeadOutput[] {
  if (head.kind !== "generate") return [head.kind === "score" ? "target_log_prob" : "logits"];
  const { sampling } = head;
  const adjusted = sampling.repetitionPenalty !== 1 || (index === 0 && head.firstTokens);
  const needs: HeadOutput[] = [
    adjusted ? "logits" : !sampling.temperature ? "likeliest" : isCut(sampling) ? "probabilities" : "drawn",
  ];
  if (head.logProbs) needs.push("log_probs");
  if (head.entropy) needs.push("entropy");
  return needs;
}

export function headOutputs(rows: readonly HeadRow[]): HeadOutput[] {
  return [...new Set(rows.flatMap(({ head, index }) => needsOf(head, index)))];
}

export function notFinite(what: string, position: number): Error {
  return new Error(
    `${what} at position ${position} are NaN or infinite. ` +
      "An intervention may be far too strong, or the model's weights damaged.",
  );
}

/** Records each row's results on its sequence, and appends the token that it drew, if any. */
export function applyHead(rows: readonly HeadRow[], outputs: Record<string, OrtTensor>): void {
  rows.forEach(({ chunk, sequence, head, index }, row) => {
    if (head.from + index >= chunk.from + confirmed(chunk)) return;
    const values = (name: HeadOutput | "checksum") =>
      rowOf(outputs[name].data as Float32Array, row, outputs[name].dims[1]);
    if (!Number.isFinite(values("checksum")[0]))
      sequence.outcome ??= notFinite("The logits", head.from + index);
    if (sequence.outcome) return;
    const [output] = needsOf(head, index);
    const first = values(output);
    if (head.kind === "logits") return sequence.logits!.add(first);
    if (head.kind === "score") return void sequence.logProbs.push(first[0]);

    const among = { seen: sequence.ids, allowed: index ? undefined : head.firstTokens };
    const token =
      output === "logits"
        ? drawFromLogits(first, head.sampling, index, among)
        : first.length === 1
          ? first[0]
          : drawFromTop(first, head.sampling, index);
    if (head.endIds.includes(token)) return void (sequence.outcome = "ended");
    sequence.ids.push(token);
    if (head.logProbs) sequence.logProbs.push(values("log_probs")[token]);
    if (head.entropy) sequence.entropies.push(values("entropy")[0]);
    if (index + 1 === head.maxTokens) sequence.outcome = "complete";
  });
}
