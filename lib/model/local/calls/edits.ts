/** Checks a request's interventions and read-outs, and turns them into what the engine takes. */
import { UsageError } from "../../../formats/errors";
import { hashValue } from "../../../formats/hash";
import { sizeOf } from "../../../formats/tensor";
import { latentOf } from "../../latent";
import { checkRevision } from "../../revision";
import type { EncodedPrompt } from "../../text";
import {
  type AttentionBlock,
  CapabilityError,
  type Intervention,
  type Patch,
  type Positions,
  type RequestOptions,
  type Span,
  type VectorReadOut,
} from "../../types";
import { finiteVector, norm, rowOf, unit } from "../../vectors";
import type { Edit, Range, Read } from "../engine/protocol";
import type { Target } from "../graph/target";
import { hooksOf, type Site, siteOf } from "../hooks";
import type { Parts } from "./parts";

function vectorSite(hook: string, { model }: Target): Site {
  const site = siteOf(hook, model);
  if (site.part === "pattern") throw new UsageError(`${hook} can be captured, but not changed or projected`);
  return site;
}

function directionFor(values: ArrayLike<number>, hook: string, site: Site): Float32Array {
  const vector = finiteVector(values, hook);
  if (vector.length !== site.width) {
    throw new UsageError(`${hook} is ${site.width} wide, but the direction has ${vector.length} values`);
  }
  return vector;
}

/** A span of token numbers may reach into the reply; any other is looked up in the prompt. */
function spanRange(span: Span, prompt: EncodedPrompt): Range {
  if (!("from" in span)) return prompt.locate(span);
  const { from, to = Infinity } = span;
  if (from < 0 || to <= from) {
    throw new UsageError(`A span runs from a position (0 or more) to a later one, not from ${from} to ${to}`);
  }
  return { from, to };
}

function rangeOf(positions: Positions, prompt: EncodedPrompt): Range {
  if (positions === "all") return { from: 0, to: Infinity };
  if (positions === "prompt") return { from: 0, to: prompt.ids.length };
  if (positions === "reply") return { from: prompt.ids.length - 1, to: Infinity };
  return spanRange(positions, prompt);
}

type Change = Pick<Edit, "kind" | "vector" | "latent" | "from" | "to">;
type AtHook = Exclude<Intervention, AttentionBlock>;

function headColumns({ hook, heads }: AtHook, site: Site): Range[] | undefined {
  if (heads === undefined) return undefined;
  const count = site.heads;
  if (!count)
    throw new UsageError(
      `${hook} has no heads; they lie side by side at attn.hook_q, hook_k, hook_v, hook_z and hook_result`,
    );
  const isHead = (head: number) => Number.isInteger(head) && head >= 0 && head < count;
  if (!heads.length || !heads.every(isHead)) {
    throw new UsageError(
      `heads should list some of 0 to ${count - 1} for ${hook}, not ${JSON.stringify(heads)}`,
    );
  }
  const width = site.width / count;
  return heads.map((head) => ({ from: head * width, to: (head + 1) * width }));
}

function patchOf({ hook, values }: Patch, site: Site, range: Range): Change {
  const vector = finiteVector(values.data, hook);
  const rows = vector.length / site.width;
  if (sizeOf(values.shape) !== vector.length)
    throw new UsageError(`The patch for ${hook} has shape [${values.shape}], but ${vector.length} values`);
  if (values.shape.at(-1) !== site.width || values.shape.length > 2 || !rows) {
    throw new UsageError(`${hook} is ${site.width} wide, but the patch has shape [${values.shape}]`);
  }
  if (values.shape.length === 1) return { kind: "patch", vector, ...range };
  if (range.to !== Infinity && rows !== range.to - range.from) {
    throw new UsageError(`The patch for ${hook} has ${rows} rows for ${range.to - range.from} positions`);
  }
  return { kind: "patch", vector, from: range.from, to: range.from + rows };
}

/** Rows that do not fit were read from a prompt of another length, and would land on other tokens. */
function checkRows(
  { hook, values, positions = "all" }: Patch,
  { from, to }: Range,
  prompt: number,
  end: number,
): void {
  if (values.shape.length === 1) return;
  const fault =
    to > end
      ? `only ${end - from} positions follow from ${from}`
      : positions === "all" && to < prompt && `the prompt has ${prompt} tokens`;
  if (!fault) return;
  throw new UsageError(
    `The patch for ${hook} has ${to - from} rows, but ${fault}. ` +
      "Give a row for each position and say which in positions: { from, to }, or one vector of shape [width] for all.",
  );
}

function changeOf(intervention: AtHook, site: Site, range: Range, columns?: Range[]): Change | undefined {
  const { hook } = intervention;
  if (intervention.kind === "patch") return patchOf(intervention, site, range);
  if (intervention.kind === "ablate")
    return { kind: "patch", vector: new Float32Array(site.width), ...range };
  if (intervention.kind === "ablate-latent") {
    const { kind, sae, latent: index } = intervention;
    const [latent, vector] = [
      latentOf(sae, index),
      directionFor(rowOf(sae.decoder, index, sae.width), hook, site),
    ];
    return { kind, latent, vector, from: Math.max(range.from, 1), to: range.to };
  }

  const whole = directionFor(intervention.direction, hook, site);
  const direction = columns
    ? whole.map((x, i) => (columns.some(({ from, to }) => i >= from && i < to) ? x : 0))
    : whole;
  const unitDirection = (): Float32Array => {
    if (norm(direction) === 0) throw new UsageError(`The direction for ${hook} is all zeros`);
    return unit(direction);
  };
  if (intervention.kind === "project-out") return { kind: "project-out", vector: unitDirection(), ...range };

  const { strength = 1, relative } = intervention;
  if (strength === 0) return undefined;
  const vector = (relative ? unitDirection() : direction).map((x) => x * strength);
  if (!relative) return { kind: "add", vector, ...range };
  if (range.to === 1)
    throw new UsageError(
      `A relative addition passes over position 0, so it would do nothing at ${hook}. Leave out relative.`,
    );
  return { kind: "add-relative", vector, from: Math.max(range.from, 1), to: range.to };
}

/** `end` is the number of positions that the request can reach. */
export function editsOf(
  steer: RequestOptions["steer"],
  prompt: EncodedPrompt,
  end: number,
  { target, base }: Parts,
): Edit[] {
  const atEachHook = (one: Intervention): AtHook[] =>
    one.kind === "block-attention" ? [] : hooksOf(one.hook, target.model).map((hook) => ({ ...one, hook }));
  const interventions = [steer ?? []].flat().flatMap(atEachHook);
  return interventions.flatMap((intervention) => {
    const { hook, positions = "all", revision = target.revision } = intervention;
    checkRevision({ revision: target.revision, base }, revision, `The vector for ${hook}`);
    const site = vectorSite(hook, target);
    const range = rangeOf(positions, prompt);
    if (range.from >= end) {
      throw new UsageError(
        `The intervention on ${hook} starts at position ${range.from}, past the last (${end - 1})`,
      );
    }
    const columns = headColumns(intervention, site);
    const change = changeOf(intervention, site, range, columns);
    if (!change) return [];
    // A reply may end before a patch that reaches into it does.
    if (intervention.kind === "patch" && (positions === "all" || end === prompt.ids.length))
      checkRows(intervention, change, prompt.ids.length, end);
    const { kind, vector, from, latent } = change;
    const key = hashValue([
      site,
      kind,
      vector,
      vector.length > site.width && from,
      columns,
      latent?.key,
    ]).slice(0, 24);
    return { site, key, columns, ...change };
  });
}

/** The spans of the prompt that later tokens may not attend to. */
export function hiddenOf(
  steer: RequestOptions["steer"],
  prompt: EncodedPrompt,
  { id, target }: Parts,
): Range[] {
  return [steer ?? []].flat().flatMap((intervention) => {
    if (intervention.kind !== "block-attention") return [];
    if (target.model.recurrence) {
      throw new CapabilityError(
        "internals",
        `Blocking attention cannot hide a span from ${id}, whose linear-attention layers would still carry it.`,
      );
    }
    return prompt.locate(intervention.to);
  });
}

/** A projection at every position from `from` on. */
export function projectionOf(readOut: VectorReadOut, from: number, { target, base }: Parts): Read {
  const { name, hook, direction, revision = target.revision } = readOut;
  checkRevision({ revision: target.revision, base }, revision, `The read-out "${name}"`);
  const site = vectorSite(hook, target);
  return { site, from, to: Infinity, keep: directionFor(direction, hook, site) };
}
