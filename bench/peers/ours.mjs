/** Our engine, through the public interface alone. Arguments: model, threads, precision, device. */
import { mean, sum } from "simple-statistics";
import { loadModel } from "../../dist/index.js";
import { residualHook, timed } from "../common.mjs";
import { serve } from "./serve.mjs";

const [source, threads, precision, device] = process.argv.slice(2);

const model = await loadModel(source, { threads: Number(threads), precision, device });

async function play({ strength, turns }, { hook, direction, maxTokens, read }) {
  const options = {
    maxTokens,
    generationConfig: false,
    steer: strength === undefined ? [] : { hook, direction, strength, relative: true, positions: "reply" },
    read: read ? ["entropy", { name: "probe", hook, direction }] : [],
  };
  const replies = [];
  let ids = [];
  for (const turn of turns) {
    ids = [...ids, ...(replies.at(-1)?.ids ?? []), ...turn];
    replies.push(await model.generate({ ids }, options));
  }
  return replies;
}

async function generate(job) {
  const settings = { ...job, hook: residualHook(job.block), direction: Float32Array.from(job.direction) };
  const { seconds, result } = await timed(() => Promise.all(job.chats.map((chat) => play(chat, settings))));
  const meanOf = (name) => mean(result.flat().flatMap((reply) => reply.readOuts[name]));
  const replies = result.map((chat) => chat.map(({ ids, finish }) => ({ ids, ended: finish === "end" })));
  return {
    seconds,
    tokens: sum(replies.flat().map(({ ids, ended }) => ids.length + Number(ended))),
    means: job.read ? { entropy: meanOf("entropy"), probe: meanOf("probe") } : {},
    replies,
  };
}

async function capture({ block, texts }) {
  const hook = residualHook(block);
  const { seconds, result } = await timed(() =>
    Promise.all(texts.map((ids) => model.capture({ ids }, { hooks: [hook] }))),
  );
  const lastNorms = result.map(
    ({
      activations: {
        [hook]: { shape, data },
      },
    }) => Math.hypot(...data.subarray(-shape[1])),
  );
  return { seconds, tokens: sum(result.map(({ ids }) => ids.length)), means: { norm: mean(lastNorms) } };
}

await serve(`affect-lab, ${model.info.precision}, ${device}`, async (job) => {
  await model.clearCache();
  return job.chats ? generate(job) : capture(job);
});
await model.close();
