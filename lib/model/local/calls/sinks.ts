/**
 * Tells the engine how long an attention sink is. Neither a state's shape nor its neighbours tell: a second
 * sink can be as even as an ordinary token, and a short text may hold nothing but sinks. So each site's typical
 * length is measured once, on tokens from all over the vocabulary.
 */
import { range } from "../../../formats/values";
import { norm, rowOf, sinkLengthAmong } from "../../vectors";
import type { EngineClient, RunOptions } from "../engine/client";
import type { Job, Read, Result } from "../engine/protocol";
import { type Site, siteKey } from "../hooks";
import type { Parts } from "./parts";

const REFERENCE_TOKENS = 24;

const measured = new WeakMap<EngineClient, Map<string, Promise<number>>>();

async function measure({ engine, target, cacheTokens }: Parts, sites: Site[]): Promise<number[]> {
  const { vocabulary, context } = target.model;
  const count = Math.min(REFERENCE_TOKENS, context, cacheTokens);
  const ids = range(0, count).map((i) => Math.floor(((i + 0.5) * vocabulary) / count));
  const reads = sites.map((site): Read => ({ site, from: 1, to: count, keep: "rows" }));
  const result = await engine.run({ ids, edits: [], reads }, {});
  return result.reads.map((rows, i) =>
    sinkLengthAmong(range(0, count - 1).map((token) => norm(rowOf(rows, token, sites[i].width)))),
  );
}

/** Sets each site's `sinkLength`. */
export async function measureSinks(parts: Parts, sites: readonly Site[]): Promise<void> {
  const known = measured.get(parts.engine) ?? new Map<string, Promise<number>>();
  measured.set(parts.engine, known);
  const unknown = [...new Map(sites.map((site) => [siteKey(site), site])).values()].filter(
    (site) => !known.has(siteKey(site)),
  );
  if (unknown.length) {
    const lengths = measure(parts, unknown);
    unknown.forEach((site, i) => {
      const length = lengths.then((all) => all[i]);
      known.set(siteKey(site), length);
    });
  }
  const lengths = await Promise.all(sites.map((site) => known.get(siteKey(site))));
  sites.forEach((site, i) => (site.sinkLength = lengths[i]));
}

/** Runs a job, whose relative additions, latents and controllers pass over attention sinks. */
export async function runJob(parts: Parts, job: Job, options: RunOptions): Promise<Result> {
  const relative = job.edits.filter(({ kind }) => kind === "add-relative" || kind === "ablate-latent");
  const sites = [...relative, ...job.reads.filter(({ unedited }) => unedited)].map(({ site }) => site);
  if (sites.length) await measureSinks(parts, sites);
  return parts.engine.run(job, options);
}
