import { range } from "../../../formats/values";
import { tensor } from "../../onnx/runtime";
import { addScaled } from "../../vectors";
import type { Checkpoint } from "../checkpoint";
import { type Architecture, attentionBlocks } from "../families/architecture";
import { PAGE_TOKENS } from "../graph/attention";
import type { Extra } from "../graph/forward";
import { cutAfter, STAGES_PER_BLOCK } from "../stages";
import { columnsOf } from "../weights";
import { attentionInputs } from "./attention-inputs";
import type { Cache } from "./cache";
import { applyHead, headInputs, headOutputs, headRows } from "./head";
import { keepStates, laneInputs, stateTensors } from "./lanes";
import type { Network } from "./network";
import type { Chunk } from "./sequence";
import { openSites, visit, visitPattern } from "./sites";
import { tile } from "./tiles";
import { resultView, viewOf } from "./views";

export interface Machinery {
  model: Architecture;
  gpu: boolean;
  checkpoint: Checkpoint;
  network: Network;
  cache: Cache;
}

function slotsOf(chunks: readonly Chunk[]): Int32Array {
  const slot = (pages: number[], position: number) =>
    pages[Math.floor(position / PAGE_TOKENS)] * PAGE_TOKENS + (position % PAGE_TOKENS);
  return Int32Array.from(
    chunks.flatMap(({ sequence, from, count }) =>
      Array.from({ length: count }, (_, i) => slot(sequence.pages, from + i)),
    ),
  );
}

/** Passes the chunks' tokens through the model, stopping at each site where one is changed or read. */
export async function runStep(
  chunks: readonly Chunk[],
  { model, gpu, checkpoint, network, cache }: Machinery,
): Promise<void> {
  const ids = chunks.flatMap(({ sequence, from, count, draft = [] }) => [
    ...sequence.ids.slice(from, from + count),
    ...draft,
  ]);
  const positions = chunks.flatMap(({ from, count }) => range(from, from + count));
  const stored = chunks.some(({ sequence, count }) => !sequence.isPassing || count < sequence.pending);
  const slots = slotsOf(chunks);
  const tiling = tile(chunks, model, gpu);
  const rows = headRows(chunks);
  const fixed = {
    ...cache.inputs,
    ...attentionInputs(chunks, tiling, model),
    ...laneInputs(chunks, model),
    ...headInputs(rows),
  };
  const matrix = (data: Float32Array) => tensor(data, [ids.length, data.length / ids.length]);

  let { placed: stream, embedded: branch } = checkpoint.embed(ids, positions);
  const { depth, skipped } = chunks[0].sequence;
  let done = skipped;
  const runTo = async (to: number, extras: Extra[], outputs: string[]) => {
    const inputs = { ...fixed, stream: matrix(stream), branch: matrix(branch) };
    const states = stateTensors(model).filter(({ stage }) => stage >= done && stage < to);
    const kept = stored ? ["new_cache", ...states.map((state) => state.output)] : [];
    const results = await network.run({ from: done, to, extras }, inputs, [...kept, ...outputs]);
    if (stored) {
      const passed = attentionBlocks(model).filter((block) => cutAfter(block, "mix") <= done);
      await cache.write(results.new_cache, passed.length, slots);
      keepStates(chunks, states, results);
    }
    done = to;
    return results;
  };
  const advanceTo = async (cut: number, extras: "pattern"[] = []) => {
    if (cut <= done) return;
    const results = await runTo(cut, extras, ["next_stream", "next_branch", ...extras]);
    stream = results.next_stream.data as Float32Array;
    branch = results.next_branch.data as Float32Array;
    if (results.pattern) visitPattern(cut, results.pattern.data as Float32Array, tiling, model);
  };

  const sites = openSites(chunks);
  const cuts = [...new Set(sites.map((site) => site.cut))].sort((a, b) => a - b);
  await network.prepare([...cuts, depth]);
  for (const cut of cuts) {
    const [[atPattern], [atResult], atBranch, [atStream]] = (
      ["pattern", "result", "branch", "stream"] as const
    ).map((part) => sites.filter((site) => site.cut === cut && site.part === part));
    const block = Math.floor(cut / STAGES_PER_BLOCK);
    // The block's attention runs alone, so that only its weights come back.
    if (atPattern) await advanceTo(block * STAGES_PER_BLOCK);
    if (atResult) await advanceTo(cutAfter(block, "mix"));
    const z = branch;
    await advanceTo(cut, atPattern ? ["pattern"] : []);
    if (atResult) {
      const weights = columnsOf(checkpoint, model.blocks[block].attentionOut);
      visit(atResult, resultView(atResult, { z, weights, branch }), chunks);
    }
    for (const site of atBranch) visit(site, viewOf(site, branch, ids.length), chunks);
    if (atStream) {
      addScaled(stream, branch, 1);
      branch.fill(0);
      visit(atStream, viewOf(atStream, stream, ids.length), chunks);
    }
  }

  const wanted = headOutputs(rows);
  if (rows.length) applyHead(rows, await runTo(depth, ["head", ...wanted], ["checksum", ...wanted]));
  else if (stored && done < depth) await runTo(depth, [], []);
}
