/** llama.cpp on the CPU, unsteered, for chats of one turn. Arguments: GGUF file, threads, flash attention. */
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hashValue } from "../../dist/formats/hash.js";
import { timed } from "../common.mjs";
import { loadGguf } from "./llamacpp-model.mjs";
import { serve } from "./serve.mjs";

const MAX_ROWS = 64;

const [modelPath, threadsText, flash] = process.argv.slice(2);
const threads = Number(threadsText);
const { llama, model } = await loadGguf(modelPath, threads);

/** Gives each sequence its prompt but for the last token. A prompt that several share is computed once. */
async function readPrompts(rows, sequences, saved) {
  for (const [i, { prompt, shared }] of rows.entries()) {
    const [sequence, file] = [sequences[i], join(saved, hashValue(prompt))];
    await sequence.clearHistory();
    if (!shared) continue;
    if (existsSync(file)) {
      await sequence.loadStateFromFile(file, { acceptRisk: true });
    } else {
      await sequence.evaluateWithoutGeneratingNewTokens(prompt.slice(0, -1));
      await sequence.saveStateToFile(file);
    }
  }
}

/** Decodes rows in step, one batch a token, and leaves out those that have ended. */
async function decodeTogether(rows, sequences, tally) {
  const streams = rows.map(({ prompt }, i) =>
    sequences[i].evaluate(prompt.slice(sequences[i].nextTokenIndex), { temperature: 0, yieldEogToken: true }),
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
      shared: chats.filter(({ turns }) => String(turns[0]) === String(prompt)).length > 1,
      ids,
      steps: ids.length + Number(ended),
    }))
    .sort((a, b) => b.steps - a.steps);
  const size = Math.ceil(rows.length / Math.ceil(rows.length / MAX_ROWS));
  const contextSize = Math.max(...rows.map(({ prompt, steps }) => prompt.length + steps)) + 2;
  const context = await model.createContext({
    sequences: size,
    contextSize,
    batchSize: 512,
    threads,
    flashAttention: flash === "true",
  });
  const sequences = Array.from({ length: size }, () => context.getSequence());
  const saved = mkdtempSync(join(tmpdir(), "llamacpp-"));
  const tally = { tokens: 0, agreed: 0 };
  const { seconds } = await timed(async () => {
    for (let from = 0; from < rows.length; from += size) {
      await readPrompts(rows.slice(from, from + size), sequences, saved);
      await decodeTogether(rows.slice(from, from + size), sequences, tally);
    }
  });
  await context.dispose();
  rmSync(saved, { recursive: true });
  const steered = chats.some(({ strength }) => strength);
  const written = rows.reduce((sum, { ids }) => sum + ids.length, 0);
  return { seconds, tokens: tally.tokens, agreement: steered ? undefined : tally.agreed / written };
}

await serve(
  `llama.cpp ${llama.llamaCppRelease.release} (node-llama-cpp), Q8_0, flash attention ${flash}`,
  generate,
);
await llama.dispose();
