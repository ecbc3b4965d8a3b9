import { range } from "../../../formats/values";
import { tensor } from "../../onnx/runtime";
import { addScaled } from "../../vectors";
import type { Checkpoint } from "../checkpoint";
import { type Architecture, attentionBlocks } from "../families/architecture";
import { PAGE_TOKENS } from "../graph/attention";
import type { Extra } from "../graph/forward";
import { STAGES_PER_BLOCK } from "../hooks";
import { attentionInputs } from "./attention-inputs";
import type { Cache } from "./cache";
import { applyHead, headInputs, headOutputs, headRows } from "./head";
import { keepStates, laneInputs, stateTensors } from "./lanes";
import type { Network } from "./network";
import type { Chunk } from "./sequence";
import { openSites, visit, visitPattern } from "./sites";
import { tile } from "./tiles";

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
  let done = 0;
  const runTo = async (to: number, extras: Extra[], outputs: string[]) => {
    const inputs = { ...fixed, stream: matrix(stream), branch: matrix(branch) };
    const states = stateTensors(model).filter(({ stage }) => stage >= done && stage < to);
    const kept = stored ? ["new_cache", ...states.map((state) => state.output)] : [];
    const results = await network.run({ from: done, to, extras }, inputs, [...kept, ...outputs]);
    if (stored) {
      const passed = attentionBlocks(model).filter((block) => block * STAGES_PER_BLOCK < done);
      await cache.write(results.new_cache, passed.length, slots);
      keepStates(chunks, states, results);
    }
    done = to;
    return results;
  };
  const advanceTo = async (cut: number, extras: "pattern"[] = []) => {
    if (cut === done) return;
    const results = await runTo(cut, extras, ["next_stream", "next_branch", ...extras]);
    stream = results.next_stream.data as Float32Array;
    branch = results.next_branch.data as Float32Array;
    if (results.pattern) visitPattern(cut, results.pattern.data as Float32Array, tiling, model);
  };

  const sites = openSites(chunks);
  for (const cut of [...new Set(sites.map((site) => site.cut))].sort((a, b) => a - b)) {
    const [atPattern, atBranch, atStream] = (["pattern", "branch", "stream"] as const).map((part) =>
      sites.find((site) => site.cut === cut && site.part === part),
    );
    // Attention runs alone, so that only this block's weights come back.
    if (atPattern) await advanceTo(cut - 1);
    await advanceTo(cut, atPattern ? ["pattern"] : []);
    if (atBranch) visit(atBranch, branch, chunks);
    if (atStream) {
      addScaled(stream, branch, 1);
      branch.fill(0);
      visit(atStream, stream, chunks);
    }
  }

  const { depth } = chunks[0].sequence;
  const wanted = headOutputs(rows);
  if (rows.length) applyHead(rows, await runTo(depth, ["head", ...wanted], ["checksum", ...wanted]));
  else if (stored && done < depth) await runTo(depth, [], []);
}
