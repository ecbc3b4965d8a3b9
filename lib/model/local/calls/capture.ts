import { UsageError } from "../../../formats/errors";
import type { Tensor } from "../../../formats/safetensors";
import type { Capture, CaptureOptions, Prompt } from "../../types";
import { isSink, rowOf } from "../../vectors";
import { notFinite } from "../engine/head";
import type { Head, Job, Range, Read } from "../engine/protocol";
import { siteOf } from "../hooks";
import { editsOf, hiddenOf } from "./edits";
import { checkFit, type Parts } from "./parts";
import { measureSinks, runJob } from "./sinks";

/** Reorders [tokens, heads, keys] to [heads, tokens, keys]. */
function byHead(rows: Float32Array, heads: number, keys: number): Tensor {
  const tokens = rows.length / (heads * keys);
  const data = new Float32Array(rows.length);
  for (let token = 0; token < tokens; token++) {
    for (let head = 0; head < heads; head++) {
      const start = (token * heads + head) * keys;
      data.set(rows.subarray(start, start + keys), (head * tokens + token) * keys);
    }
  }
  return { shape: [heads, tokens, keys], data };
}

/** The job's means once more, behind a token that becomes the sink in the place of the job's first. */
async function meansBehindLead(parts: Parts, job: Job, signal?: AbortSignal): Promise<Float32Array[]> {
  const later = <T extends Range>(range: T): T => ({ ...range, from: range.from + 1, to: range.to + 1 });
  const ids = [parts.codec.endIds[0] ?? 0, ...job.ids];
  checkFit(ids, parts);
  const [edits, hidden, reads] = [job.edits.map(later), job.hidden?.map(later), job.reads.map(later)];
  return (await runJob(parts, { ids, edits, hidden, reads }, { signal })).reads;
}

export async function capture(parts: Parts, prompt: Prompt, options: CaptureOptions): Promise<Capture> {
  const { target, codec } = parts;
  const { pool, signal } = options;
  const hooks = [...new Set(options.hooks)];
  if (!hooks.length) throw new UsageError("Name at least one hook to capture");
  if (pool && pool !== "mean" && pool !== "last")
    throw new UsageError(`pool is "mean" or "last", not "${pool}"`);
  const encoded = codec.encodePrompt(prompt, options);
  const span = options.span ? encoded.locate(options.span) : { from: 0, to: encoded.ids.length };
  // Later tokens cannot affect the span.
  const ids = encoded.ids.slice(0, span.to);
  checkFit(ids, parts);
  const last = ids.length - 1;
  const from = pool === "last" ? last : pool === "mean" ? Math.min(Math.max(span.from, 1), last) : span.from;

  const inner = hooks.filter((hook) => hook !== "logits");
  const reads = inner.map((hook): Read => {
    const site = siteOf(hook, target.model);
    const first = pool === "mean" && site.part !== "pattern" ? Math.max(span.from, 1) : from;
    return { site, from: first, to: ids.length, keep: pool === "mean" ? "mean" : "rows" };
  });
  const head: Head | undefined = hooks.includes("logits")
    ? { kind: "logits", from, mean: !!pool }
    : undefined;
  const edits = editsOf(options.steer, encoded, encoded.ids.length, parts);
  const hidden = hiddenOf(options.steer, encoded, parts);
  const states = reads.filter(({ site }) => site.part !== "pattern");
  await measureSinks(
    parts,
    states.map(({ site }) => site),
  );
  const job = { ids, edits, hidden, reads, head };
  const result = await runJob(parts, job, { signal });

  // A short text may hold nothing but sinks, and then has no mean as it stands.
  const empty = [...reads.keys()].filter((index) => !result.reads[index].length);
  const whole = empty.map((index) => ({ ...reads[index], from: span.from }));
  const means = empty.length ? await meansBehindLead(parts, { ...job, reads: whole }, signal) : [];
  empty.forEach((index, i) => {
    result.reads[index] = means[i];
    if (means[i].length) return;
    const text = codec.pieces(ids).slice(span.from).join("");
    throw new UsageError(
      `There is no mean at ${inner[index]}: each token of ${JSON.stringify(text.slice(0, 40))} ` +
        "is an attention sink, or was steered to over 10 times the typical length.",
    );
  });

  const sinksOf = (read: Read): [hook: string, sinks: boolean[]] => {
    const [index, { width, sinkLength }] = [reads.indexOf(read), read.site];
    const sinkAt = (_: number, token: number) =>
      from + token === 0 || isSink(rowOf(result.reads[index], token, width), sinkLength);
    return [inner[index], ids.slice(from).map(sinkAt)];
  };
  const tensorOf = (hook: string): Tensor => {
    const index = inner.indexOf(hook);
    const data = index < 0 ? result.logits! : result.reads[index];
    const rows = pool ? 1 : ids.length - from;
    const bad = data.findIndex((value) => !Number.isFinite(value));
    if (bad >= 0)
      throw notFinite(`The activations of ${hook}`, from + Math.floor(bad / (data.length / rows)));
    if (reads[index]?.site.part !== "pattern")
      return { shape: pool ? [data.length] : [rows, data.length / rows], data };
    return pool
      ? { shape: [target.model.heads, ids.length], data }
      : byHead(data, target.model.heads, ids.length);
  };
  return {
    from,
    ids: ids.slice(from),
    tokens: codec.pieces(ids).slice(from),
    special: ids.slice(from).map((id) => codec.isSpecial(id)),
    ...(pool !== "mean" && { sinks: Object.fromEntries(states.map(sinksOf)) }),
    activations: Object.fromEntries(hooks.map((hook) => [hook, tensorOf(hook)])),
  };
}
