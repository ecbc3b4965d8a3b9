/** A capture as a cell's output: attention as a map, and any other hook as shaded tokens. */
import type { Figure } from "../../experiment";
import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import { range } from "../../formats/values";
import type { Capture, VectorReadOut } from "../../model/types";
import { mean, sum } from "../../stats/describe";
import { dot } from "../../stats/linear-algebra";
import { heatmapFigure } from "../figure";
import { type ShadedTokens, visible } from "./tokens";

export interface CaptureView {
  /** Shades a capture's tokens by this, in place of their activations' length. */
  readOut?: VectorReadOut;
  head?: number;
  rows: number;
}

/** The last `rows` tokens against each other. All the keys before them share one column. */
function attentionFigure(
  { from, tokens }: Capture,
  hook: string,
  pattern: Tensor,
  view: CaptureView,
): Figure {
  const { head, rows } = view;
  const [heads, queries, keys] = pattern.shape;
  if (head !== undefined && !range(0, heads).includes(head))
    throw new UsageError(`${hook} has heads 0 to ${heads - 1}, so there is no head ${head}.`);
  const chosen = head === undefined ? range(0, heads) : [head];
  const weightOf = (query: number, key: number) =>
    mean(chosen.map((each) => pattern.data[(each * queries + query - from) * keys + key]));
  const label = (position: number) => `${position} ${visible(tokens[position - from])}`;

  const first = Math.max(from, keys - rows);
  const cells = range(first, keys).flatMap((query) => {
    const cell = (key: string, weight: number) => ({
      query: label(query),
      key,
      weight: Number(weight.toFixed(3)),
    });
    const earlier = first ? [cell("earlier", sum(range(0, first).map((key) => weightOf(query, key))))] : [];
    return [...earlier, ...range(first, query + 1).map((key) => cell(label(key), weightOf(query, key)))];
  });
  return heatmapFigure(cells, {
    ...{ x: "key", y: "query", value: "weight", xTitle: "Token attended to", yTitle: "Token attending" },
    valueTitle: "Weight",
    title: `${hook}, ${head === undefined ? `mean of ${heads} heads` : `head ${head}`}`,
    caption: `Each row sums to 1.${first ? ` "earlier" is the ${first} tokens before these.` : ""}`,
  });
}

function tokenValues(capture: Capture, hook: string, readOut?: VectorReadOut): ShadedTokens {
  const { shape, data } = capture.activations[hook];
  const width = shape[1];
  if (readOut && readOut.direction.length !== width)
    throw new UsageError(
      `${hook} is ${width} wide, but the direction has ${readOut.direction.length} values.`,
    );
  const values = capture.tokens.map((_, token) => {
    const row = data.subarray(token * width, (token + 1) * width);
    if (!readOut) return Math.sqrt(dot(row, row));
    // An attention sink's value would take up the whole scale.
    return (capture.sinks?.[hook]?.[token] ?? capture.from + token === 0)
      ? NaN
      : dot(row, readOut.direction) + (readOut.bias ?? 0);
  });
  return { tokens: capture.tokens, values, name: readOut?.name ?? `the length of ${hook}` };
}

/** Something that `show` draws for each of a capture's hooks, or for the read-out's alone. */
export function captureParts(capture: Capture, view: CaptureView): unknown[] {
  const { readOut } = view;
  const hooks = Object.keys(capture.activations);
  if (readOut && capture.activations[readOut.hook]?.shape.length !== 2) {
    throw new UsageError(
      `The read-out needs ${readOut.hook} for each token, with no pool. This capture has: ${hooks.join(", ")}.`,
    );
  }
  if (
    view.head !== undefined &&
    (readOut || hooks.every((hook) => capture.activations[hook].shape.length < 3))
  )
    throw new UsageError(
      "head picks a head of an attention map, so it needs a capture of attn.hook_pattern with no pool.",
    );
  return (readOut ? [readOut.hook] : hooks).map((hook) => {
    const tensor = capture.activations[hook];
    if (tensor.shape.length === 3) return attentionFigure(capture, hook, tensor, view);
    const pooled = tensor.shape.length === 1 || hook.endsWith("hook_pattern");
    return pooled
      ? `${hook}: pooled to shape [${tensor.shape.join(", ")}]`
      : tokenValues(capture, hook, readOut);
  });
}
