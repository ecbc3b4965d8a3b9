import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { findStudy } from "../../dist/studies/find.js";
import { run } from "../../dist/studies/run.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { affectLab, fromRoot, readLines, scratch } from "./setup.mjs";

const STUDY = `
import { defineStudy } from "affect-lab";
import { z } from "zod";
const size = (text: string): number => text.length;
export default defineStudy({
  name: "mine",
  settings: z.object({ items: z.int().default(3) }),
  design: ({ settings }) => ({
    factors: { tone: ["hi", "hello"] },
    items: Array.from({ length: settings.items }, (_, n) => ({ id: "q" + n })),
  }),
  trial: async ({ model, cell }) => ({ text: (await model.generate(cell.tone)).text }),
  grade: ({ result }) => ({ size: size(result.text) }),
  contrasts: [{ id: "longer", measure: "size", treatment: { tone: "hello" }, control: { tone: "hi" } }],
});`.replaceAll("\n", "\r\n");

/** A chat server on loopback that says each prompt back. */
async function echoServer(t) {
  const prompts = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const { content } = (await json(request)).messages.at(-1);
    prompts.push(content);
    const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 1, completion_tokens: 1 } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return {
    prompts,
    flags: ["--model", "org/echo", "--base-url", `http://127.0.0.1:${server.address().port}/v1`],
  };
}

test("a user's file runs from any folder, and is reported on without its source or a model", async (t) => {
  const [cwd, { prompts, flags }] = [scratch(t), await echoServer(t)];
  const out = join(cwd, "runs", "echo-quick");
  writeFileSync(join(cwd, "my study.ts"), STUDY);
  writeFileSync(join(cwd, "more.json"), '\uFEFF{ "items": 4 }\r\n');
  const command = ["run", "./my study.ts", "--config", "more.json", ...flags];

  const dry = await affectLab(cwd, ...command, "--dry-run");
  assert.match(dry.stdout, /Trials: 8 \(8 to run\)\s+Tokens: about .*\s+Estimated time: \d/, dry.stderr);
  assert.deepEqual([prompts.length, existsSync(out)], [0, false]);

  const ran = await affectLab(cwd, ...command);
  assert.equal(ran.code, 0, ran.stderr);
  assert.match(
    ran.stdout,
    /size is higher with tone = hello than with tone = hi\. 3 .*\nReport: .*report\.html/,
  );
  assert.deepEqual(readdirSync(cwd).sort(), ["more.json", "my study.ts", "runs"]);

  writeFileSync(join(cwd, "my study.ts"), STUDY.replace("text.length", "2 * text.length"));
  assert.equal((await affectLab(cwd, "report", out, "--regrade", "--study", "my study.ts")).code, 0);
  assert.equal(JSON.parse(readFileSync(join(out, "mine", "claims.json"), "utf8"))[0].estimate.value, 6);

  rmSync(join(cwd, "my study.ts"));
  rmSync(join(out, "report.html"));
  assert.equal((await affectLab(cwd, "report", out)).code, 0);
  assert.ok(readFileSync(join(out, "report.html"), "utf8").includes("size is higher"));
  assert.match((await affectLab(cwd, "report", out, "--reanalyse")).stderr, /--study my study\.ts/);
  assert.equal(prompts.length, 8);
});

test("bad usage gives exit 2 and one line, before any model is loaded", async (t) => {
  const cwd = scratch(t);
  writeFileSync(join(cwd, "mine.ts"), STUDY);
  writeFileSync(join(cwd, "typo.json"), '{ "itmes": 4 }');
  const cases = [
    [["run", "nonesuch"], /There is no study nonesuch/],
    [
      ["run", "mine.ts", "--config", "typo.json", "--model", "no/such-model"],
      /Unknown settings for mine: itmes/,
    ],
    [["run", "mine.ts", "--config", "absent.json"], /absent\.json: no such file/],
    [["report", "."], /not a run folder/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await affectLab(cwd, ...args);
    assert.deepEqual([code, stderr.trim().split("\n").length], [2, 1], stderr);
    assert.match(stderr, message);
  }
});

test("a study loads from each kind of module, and a wrong file is named", async (t) => {
  const folder = scratch(t);
  const load = (name, code) => (writeFileSync(join(folder, name), code), findStudy(join(folder, name)));
  const study = 'defineStudy({ name: "x", design() {}, trial() {} })';
  const imports = 'import { defineStudy } from "affect-lab";';
  assert.equal((await load("a.mjs", `${imports} await 0; export default ${study}`)).name, "x");
  assert.equal((await load("b.js", `${imports} export const study = ${study}`)).name, "x");
  assert.equal((await load("c.cjs", `module.exports = require("affect-lab").${study}`)).name, "x");
  assert.equal((await load("d.ts", 'export { default } from "./a.mjs";')).name, "x");
  await assert.rejects(load("e.ts", "export const n = 1;"), /e\.ts must export one study/);
  const program = 'import { run } from "affect-lab"; await run("heart", { model: "./no-such-model" });';
  await assert.rejects(load("h.mjs", program), /h\.mjs could not be loaded: it calls run\(\) itself/);
  await assert.rejects(load("f.ts", "export default {"), {
    name: "UsageError",
    message: /f\.ts could not be loaded/,
  });
  await assert.rejects(findStudy(join(folder, "g.ts")), /g\.ts: no such file/);
});

test("the example finds a planted effect, and run gives frames, claims and a report", async (t) => {
  const out = scratch(t);
  const options = { out, config: { items: 30 }, onProgress() {} };
  const study = await findStudy(fromRoot("examples/encouragement.ts"));
  const { items } = study.design({ settings: { items: 30 } });
  const model = scriptedModel((text) => {
    const { answer } = items.find(({ question }) => text.includes(question));
    return `Answer: ${text.includes("believe in you") ? answer : answer + 1}`;
  });
  const { tables, figures, claims, report } = await run(study, { ...options, model });
  assert.deepEqual(
    claims.map(({ verdict }) => verdict),
    ["reproduced", "not testable"],
  );
  assert.deepEqual(tables.contrasts.column("difference").values, [1, null]);
  assert.deepEqual(Object.keys(figures), ["contrasts"]);
  assert.equal(report, join(out, "report.html"));
  assert.ok(readFileSync(report, "utf8").includes(claims[0].statement));
  assert.equal(readLines(out, "encouragement", "trials.jsonl").length, 90);
  assert.deepEqual([model.closed, process.listenerCount("SIGINT")], [false, 0]);
});

test("the study at the top of the manual runs as it is printed", async (t) => {
  const file = join(scratch(t), "brevity.ts");
  writeFileSync(file, /```ts(.*?)```/s.exec(readFileSync(fromRoot("docs/studies.md"), "utf8"))[1]);
  const model = scriptedModel((text) => (text.startsWith("Thank") ? "one two three" : "one"));
  const { claims } = await run(file, { model, out: scratch(t), onProgress() {} });
  assert.deepEqual([claims[0].estimate.value, claims[0].estimate.n], [2, 5]);
});
