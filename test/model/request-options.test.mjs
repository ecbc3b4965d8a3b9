import assert from "node:assert/strict";
import { test } from "node:test";
import { remoteModel } from "../../dist/model/index.js";
import { assertClose, loadFor, randomVector, tinyPath } from "../helpers/tiny-models.mjs";

const hook = "blocks.1.hook_resid_post";
const direction = randomVector(32, 1);
const add = { hook, direction };
const hold = { rule: "hold", read: "entropy", target: 1, steer: add, limits: [-1, 1] };

const WRONG_IN_GENERATE = [
  [{ max_tokens: 1 }, /no option "max_tokens". Did you mean "maxTokens"/],
  [{ temperature: "0.7" }, /temperature .*expected number/],
  [{ maxTokens: 0 }, /maxTokens .*whole number above 0/],
  [{ stop: [""] }, /stop\[0\]/],
  [{ tools: [{ type: "function", function: { name: "f" } }] }, /tools\[0\].* It has name, description/],
  [{ steer: { kind: "ablate", hook, head: 9 } }, /"steer.head". Did you mean "heads"/],
  [{ steer: { kind: "ablate", hook, heads: 9 } }, /steer.heads .*a list, such as \[9\]/],
  [{ steer: [add, { ...add, strenght: 2 }] }, /"steer\[1\].strenght". Did you mean "strength"/],
  [{ steer: { ...add, kind: "subtract" } }, /kind is add, project-out/],
  [{ steer: { ...add, kind: "project-out", strength: 2 } }, /no option "steer.strength"/],
  [{ steer: { kind: "patch", hook, values: direction } }, /steer.values .*\{ shape: /],
  [{ steer: { hook, direction: { shape: [32], data: direction } } }, /steer.direction .*a tensor's data/],
  [{ steer: { ...add, positions: "replies" } }, /"all", "prompt", "reply" or a span/],
  [{ steer: { ...add, positions: { from: 1, too: 3 } } }, /positions.too". Did you mean "to"/],
  [{ steer: { ...add, positions: { mesage: 0 } } }, /positions.mesage". Did you mean "message"/],
  [{ read: ["entropie"] }, /read\[0\] .*"entropy", "logprob"/],
  [{ read: [{ name: "p", ...add, bais: 1 }] }, /"read\[0\].bais". Did you mean "bias"/],
  [{ read: [{ name: "p", hook, to: { message: 0 }, lats: 5 }] }, /Did you mean "last"/],
  [{ control: { ...hold, gian: 1 } }, /"control.gian". Did you mean "gain"/],
  [{ control: { ...hold, steer: { ...add, relativ: true } } }, /Did you mean "relative"/],
];

test("local and remote models refuse a wrong option at any depth, and name the right one", async (t) => {
  const local = await loadFor(t, tinyPath("llama"));
  // It is never reached: options are checked first.
  const remote = remoteModel("m", { baseUrl: "http://localhost" });
  await remote.close();
  const refuses = (call, message) => assert.rejects(call, { name: "UsageError", message });
  for (const model of [local, remote]) {
    for (const [options, message] of WRONG_IN_GENERATE) await refuses(model.generate("Hi", options), message);
    await refuses(model.score("Hi", ["a"], { steering: add }), /"steering". Did you mean "steer"/);
    await refuses(model.score("Hi", "Yes"), /a list of continuations/);
  }
  await refuses(local.capture("Hi", { hook }), /Did you mean "hooks"/);
  await refuses(local.capture("Hi", { hooks: [hook], pool: "max" }), /"mean"\|"last"/);
});

test("a request that could only be half obeyed is refused", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const ids = [1, 2, 3, 4];
  const steered = (steer) => () => model.capture({ ids }, { hooks: ["logits"], steer });
  const patched = (shape, length, positions) =>
    steered({ kind: "patch", hook, positions, values: { shape, data: randomVector(length, 1) } });
  const slips = [
    [patched([1, 32], 32), /has 1 rows, but the prompt has 4 tokens.*shape \[width\]/],
    [patched([5, 32], 160), /has 5 rows, but only 4 positions/],
    [patched([3, 32], 96, { from: 2 }), /has 3 rows, but only 2 positions/],
    [patched([32], 64), /shape \[32\], but 64 values/],
    [patched([0, 32], 0), /shape \[0,32\]/],
    [steered({ hook, direction: [...direction].with(3, null) }), /value 3 is null/],
    [steered({ hook, direction: new BigInt64Array(32) }), /should hold numbers/],
    [steered({ ...add, relative: true, positions: { from: 0, to: 1 } }), /passes over position 0/],
    [() => model.score({ ids, text: "Hi" }, ["a"]), /text or ids, not both/],
    [() => model.capture({ ids, pool: "last" }, { hooks: [hook] }), /"pool" belongs in the options/],
  ];
  for (const [slip, message] of slips) await assert.rejects(slip, { name: "UsageError", message });
});

test("a random mark and a job's options change nothing", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const scored = (steer) => model.score("Hi", ["a"], { steer, onProgress() {}, onWarning() {} });
  const [[marked], [plain]] = [await scored({ ...add, random: true }), await scored(add)];
  assertClose(marked.tokenLogProbs, plain.tokenLogProbs, 1e-5);
});
