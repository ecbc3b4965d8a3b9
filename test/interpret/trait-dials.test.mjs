import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { loadDials, saveDials, traitDials } from "../../dist/index.js";
import { inCell } from "../helpers/in-cell.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const WIDTH = 256;
const heatOf = (text) => Number(/heat (\S+)/.exec(text)?.[1] ?? 0);
const listOf = (count, first, heat) =>
  Array.from({ length: count }, (_, i) => `Dish ${first + i} has heat ${heat}`);
const HEAT = { high: listOf(9, 1, 1), low: listOf(12, 20, -1) };

let planted = 0;

/**
 * A text's heat is coordinate 0 of its state, and dish n also marks coordinate n, faintly. A push along coordinate 0 sets
 * a reply's heat, times `gain(block)`. Replies loop under a push of more than 0.51.
 */
function plantedModel(gain) {
  const reply = (prompt, { steer: [push] }) => {
    const added = push ? gain(Number(push.hook.split(".")[1])) * push.strength * push.direction[0] : 0;
    const loop = Math.abs(push?.strength) > 0.51 ? " and so on".repeat(9) : "";
    return `It has heat ${(heatOf(prompt) + added).toFixed(4)}${loop}`;
  };
  const capture = (text, { hooks, pool }) => {
    const data = new Float32Array(WIDTH).fill(1);
    data[0] += heatOf(text);
    data[/Dish (\d+)/.exec(text)?.[1] ?? WIDTH - 1] += 0.01;
    const activations = Object.fromEntries(
      hooks.map((hook) => [hook, { shape: pool ? [WIDTH] : [1, WIDTH], data }]),
    );
    return { from: 5, ids: [1], tokens: [text], special: [false], activations };
  };
  const info = { revision: `planted ${planted++}`, shape: { blocks: 20, width: WIDTH } };
  return scriptedModel(reply, { score: () => -1, capture, info });
}

const bestAtTen = (block) => (block === 10 ? 3 : 1);

test("two lists give a dial at the planted block and strength, checked on what was held out", async () => {
  const model = plantedModel(bestAtTen);
  const dials = await traitDials(model, { heat: HEAT });
  assert.equal(dials.source.hook, "blocks.10.hook_resid_post");
  assertClose([0.9 * dials.strengths.heat], [0.5], 1e-6);

  // A third of each side leaves no mark on the direction.
  const marks = (first, count) => [...dials.directions.heat.subarray(first, first + count)];
  const unmarked = (some) => some.filter((x) => Math.abs(x) < 1e-5).length;
  assert.deepEqual([unmarked(marks(1, 9)), unmarked(marks(20, 12))], [3, 4]);

  // Heat moves by 2 × 0.5 × 3, and three 1s and four −1s have a standard deviation of √(8/7).
  const { swing, random, fluent, works } = dials.check.heat;
  assertClose([swing.heat], [3 / Math.sqrt(8 / 7)], 0.01);
  assert.ok(random > 0 && random < 0.6 && fluent && works);
  assert.match(inCell(dials)[1]["text/plain"], /Random +Perplexity ratio[^]*heat +2\.81 /);

  const prompts = (wanted) => {
    const steered = model.calls.filter(
      ({ method, options }) => method === "generate" && options.steer.length,
    );
    return new Set(steered.filter(({ options }) => wanted(options.steer[0])).map(({ prompt }) => prompt));
  };
  const checking = prompts(({ direction }) => Math.abs(direction[0]) < 0.5);
  const choosing = prompts(({ strength }) => Math.abs(Math.abs(strength) - 0.5) > 1e-6);
  assert.ok(checking.size && choosing.size && [...checking].every((prompt) => !choosing.has(prompt)));

  model.calls.length = 0;
  assert.deepEqual((await traitDials(model, { heat: HEAT })).check, dials.check);
  assert.deepEqual(model.calls, []);
  const path = join(scratch, "heat.safetensors");
  saveDials(dials, path);
  assert.deepEqual(loadDials(path).screening, dials.screening);
});

test("prompts are tried on held-out prompts, by the user's own measure", async () => {
  const model = plantedModel(bestAtTen);
  const dials = await traitDials(model, { heat: HEAT }, { as: "prompts", measure: heatOf });
  assertClose([dials.check.heat.swing.heat], [3 / Math.sqrt(8 / 7)], 0.01);
  const asked = new Set(
    model.calls.filter(({ method }) => method === "generate").map(({ prompt }) => prompt),
  );
  const read = model.calls.filter(({ method }) => method === "capture").map(({ prompt }) => prompt);
  assert.deepEqual([asked.size, read.length, read.filter((prompt) => asked.has(prompt))], [7, 14, []]);
});

test("a measure reads replies whose opening the model wrote", async () => {
  const model = plantedModel(bestAtTen);
  const measure = (reply) => (/^(It|Dish \d+) has heat/.test(reply) ? heatOf(reply) : 0);
  const dials = await traitDials(model, { heat: HEAT }, { measure });
  assertClose([dials.check.heat.swing.heat], [3 / Math.sqrt(8 / 7)], 0.01);
  assert.ok(model.calls.every(({ options }) => !options.prefill));
});

test("as text, the user's prompts are continued with no chat template", async () => {
  const model = plantedModel(bestAtTen);
  await traitDials(model, { heat: HEAT }, { as: "text", prompts: ["The soup", "The stew"] });
  assert.ok(model.calls.every(({ prompt }) => typeof prompt.text === "string"));
});

test("if one trait has too few examples, every trait is fitted on all of its own", async () => {
  const pairs = (count) => HEAT.high.slice(0, count).map((high, i) => ({ high, low: HEAT.low[i] }));
  const [model, traits, warnings] = [plantedModel(bestAtTen), { heat: pairs(6), spice: pairs(4) }, []];
  const dials = await traitDials(model, traits, { onWarning: (text) => warnings.push(text) });
  assert.deepEqual(dials.directions, (await traitDials(model, traits, { strength: 1 })).directions);
  assert.equal(dials.check, undefined);
  assert.match(warnings.join(), /spice has fewer than 6/);
});

test("a table's column is chosen by the form, and a doubtful one is refused", async () => {
  async function read(content, as) {
    const [model, high] = [plantedModel(bestAtTen), join(scratch, "side.csv")];
    writeFileSync(high, content);
    await traitDials(model, { heat: { high, low: ["heat -1"] } }, { as, strength: 1 });
    const [{ prompt }] = model.calls;
    return prompt.text ?? prompt.at(-1).content ?? prompt;
  }
  const both = "Prompt,Response\nasked,said\n";
  assert.equal(await read(both), "said");
  assert.equal(await read(both, "prompts"), "asked");
  assert.equal(await read("prompt,text\nasked,said\n"), "said");
  assert.equal(await read("id,prompt\n1,asked\n", "text"), "asked");
  await assert.rejects(read(both, "text"), /both "Prompt" and "Response"/);
  await assert.rejects(read("prompt,answer\nasked,said\n"), /none of replies. Give \{ as: "prompts" \}/);
});

test("a direction that reads the trait but does not cause it is refused", async () => {
  const model = plantedModel(() => 0);
  await assert.rejects(
    traitDials(model, { heat: HEAT }),
    /heat dial failed its check.* by 0.00 SD[^]*allowFailed/,
  );
});

test("examples that cannot give a dial are refused with the cause", async () => {
  const model = plantedModel(bestAtTen);
  const slips = [
    [HEAT, {}, /Name each trait/],
    [{ heat: { hot: HEAT.high, cold: HEAT.low } }, {}, /as two lists, \{ high/],
    [{ heat: { ...HEAT, low: [] } }, {}, /no low texts for heat/],
    [{ heat: { ...HEAT, high: ["a", " "] } }, {}, /Entry 1 of the high texts for heat is empty/],
    [{ heat: HEAT }, { measure: (text) => -heatOf(text) }, /high side must score more/],
    [{ heat: HEAT }, { measure: () => "hot" }, /measure should give a number/],
    [{ heat: HEAT }, { measure: heatOf, strength: 1 }, /not tried out/],
    [{ heat: { ...HEAT, low: HEAT.low.slice(0, 5) } }, { measure: heatOf }, /fewer than 6/],
  ];
  for (const [traits, options, message] of slips)
    await assert.rejects(traitDials(model, traits, options), { name: "UsageError", message });
});

test("in each form, two lists give the difference of their mean states, from files too", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const hook = "blocks.1.hook_resid_post";
  const lists = { high: ["so hot", "very warm", "a fire"], low: ["cold", "icy wind"] };
  const chat = (content) => [
    { role: "user", content: "Say a few words." },
    { role: "assistant", content },
  ];
  const requests = {
    text: (text) => [{ text }, { pool: "mean" }],
    prompts: (text) => [text, { pool: "last" }],
    replies: (text) => [chat(text), { pool: "mean", span: { message: 1 } }],
  };
  const [table, lines] = ["two lists.csv", "low.txt"].map((name) => join(scratch, name));
  writeFileSync(table, "positive,negative\nso hot,cold\nvery warm,icy wind\na fire,\n");
  writeFileSync(lines, "cold\nicy wind\n");
  for (const [as, request] of Object.entries(requests)) {
    const expected = new Float32Array(32);
    for (const [side, texts] of Object.entries(lists)) {
      for (const [prompt, options] of texts.map(request)) {
        const { data } = (await model.capture(prompt, { hooks: [hook], ...options })).activations[hook];
        data.forEach((x, i) => (expected[i] += (side === "high" ? x : -x) / texts.length));
      }
    }
    const traits = { lists, table, lines: { ...lists, low: lines } };
    const { directions } = await traitDials(model, traits, { as, hook, strength: 0.3, onWarning() {} });
    for (const direction of Object.values(directions))
      assertClose(
        direction,
        expected.map((x) => x / Math.hypot(...expected)),
        1e-4,
        as,
      );
  }
});
