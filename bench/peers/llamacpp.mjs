/** llama.cpp on the CPU, unsteered, for chats of one turn. Arguments: GGUF file, threads. */
import { getLlama, LlamaLogLevel } from "node-llama-cpp";
import { timed } from "../common.mjs";
import { serve } from "./serve.mjs";

const MAX_ROWS = 64;

const [modelPath, threadsText] = process.argv.slice(2);
const threads = Number(threadsText);
const llama = await getLlama({
  // Apple silicon has only a Metal binary; with no layers on the GPU it computes on the CPU.
  gpu: process.platform === "darwin" && process.arch === "arm64" ? "metal" : false,
  build: "never",
  skipDownload: true,
  maxThreads: threads,
  logLevel: LlamaLogLevel.error,
});
const model = await llama.loadModel({ modelPath, gpuLayers: 0 });

/** Decodes rows in step, one batch a token, and leaves out those that have ended. */
async function decodeTogether(rows, sequences, tally) {
  await Promise.all(sequences.map((sequence) => sequence.clearHistory()));
  const streams = rows.map(({ prompt }, i) =>
    sequences[i].evaluate(prompt, { temperature: 0, yieldEogToken: true }),
  );
  for (let step = 0; step < rows[0].steps; step++) {
    const active = rows.filter(({ steps }) => step < steps);
    const picks = await Promise.all(active.map(({ ids }, i) => streams[i].next(ids[step - 1])));
    tally.tokens += active.length;
    tally.agreed += active.filter(({ ids }, i) => ids[step] === picks[i].value).length;
  }
  await Promise.all(streams.map((stream) => stream.return()));
}

async function generate({ chats }) {
  // llama.cpp splits a batch wherever its sequence ids have a gap. Longest first, none ever opens: this
  // foreknowledge of the lengths is in its favour.
  const rows = chats
    .map(({ turns: [prompt], replies: [{ ids, ended }] }) => ({
      prompt,
      ids,
      steps: ids.length + Number(ended),
    }))
    .sort((a, b) => b.steps - a.steps);
  const size = Math.ceil(rows.length / Math.ceil(rows.length / MAX_ROWS));
  const contextSize = Math.max(...rows.map(({ prompt, steps }) => prompt.length + steps)) + 2;
  const context = await model.createContext({ sequences: size, contextSize, batchSize: 512, threads });
  const sequences = Array.from({ length: size }, () => context.getSequence());
  const tally = { tokens: 0, agreed: 0 };
  const { seconds } = await timed(async () => {
    for (let from = 0; from < rows.length; from += size) {
      await decodeTogether(rows.slice(from, from + size), sequences, tally);
    }
  });
  await context.dispose();
  const steered = chats.some(({ strength }) => strength);
  const written = rows.reduce((sum, { ids }) => sum + ids.length, 0);
  return { seconds, tokens: tally.tokens, agreement: steered ? undefined : tally.agreed / written };
}

await serve(`llama.cpp ${llama.llamaCppRelease.release} (node-llama-cpp), Q8_0`, generate);
await llama.dispose();
