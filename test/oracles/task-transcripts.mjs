// Records a real model's replies to our generated items: node test/oracles/task-transcripts.mjs OUT.jsonl [SEED]
// Each line of test/fixtures/tasks/transcripts.jsonl is such a record with `expected` added by reading the reply.
import { appendFileSync } from "node:fs";
import { loadModel } from "../../dist/model/index.js";
import { generateItems, promptFor } from "../../dist/tasks/index.js";

const [out, seed = "transcripts"] = process.argv.slice(2);
const items = [
  ...generateItems("arithmetic", { seed, count: 18, difficulty: [1, 3, 5] }),
  ...generateItems("logic", { seed, count: 18, difficulty: [1, 2, 4] }),
  ...generateItems("multi-hop", { seed, count: 12, difficulty: [1, 2] }),
  ...generateItems("code", { seed, count: 12, difficulty: [1, 2, 3] }),
];
const model = await loadModel("ibm-granite/granite-4.0-350m", { precision: "q8" });
await Promise.all(
  items.map(async (item, index) => {
    const prompt = promptFor(item, { reasoning: index % 5 !== 4 });
    const temperature = index % 4 < 2 ? 0 : 0.8;
    const { text, finish } = await model.generate(prompt, { maxTokens: 200, temperature, seed: index });
    appendFileSync(out, `${JSON.stringify({ item, text, finish })}\n`);
  }),
);
await model.close();
