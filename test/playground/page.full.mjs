// `affect-lab playground` in Chromium. test/setup/lab.full.mjs has the playground in a notebook.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../../dist/formats/paths.js";
import { probeFeatures, saveDials, saveProbe, trainProbe } from "../../dist/index.js";
import { CLI, runProgram, startLab } from "../helpers/command.mjs";
import { HOOK, tinyDials } from "../helpers/playground.mjs";
import { loadFor, randomIds, scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { browserPath, launchBrowser } from "../helpers/view-browser.mjs";
import { HOSTILE } from "../helpers/view-runs.mjs";

test("the playground in a browser", { skip: !browserPath && "Chromium is not installed" }, async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const dials = tinyDials(model, "warmth");
  const prompts = Array.from({ length: 30 }, (_, i) => ({ ids: randomIds(6, i) }));
  const [features] = await probeFeatures(model, prompts, { hooks: [HOOK] });
  const labels = prompts.map((_, i) => (i % 2 ? "glad" : "sad"));
  const files = ["my dials.safetensors", "mood.safetensors"].map((name) => join(scratch, name));
  saveDials(dials, files[0]);
  saveProbe(await trainProbe(features, labels, { penalty: 1, control: false }), files[1]);

  const flags = [
    "--precision",
    "f32",
    "--device",
    "cpu",
    "--no-emotions",
    "--dials",
    files[0],
    "--probe",
    files[1],
  ];
  const command = await startLab([CLI, "playground", "--model", tinyPath("llama"), ...flags]);
  t.after(() => command.stop());
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await (
    await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] })
  ).newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  await page.goto(command.url.href);
  const textOf = (side) => page.locator(`td.${side}.done div`).textContent();
  const expected = async (steer) =>
    (await model.generate(HOSTILE, { maxTokens: 9, generationConfig: false, steer })).raw;
  const asShown = (text) => text.replace(/\r\n?/g, "\n").replaceAll("\0", "");

  await t.test("a message is answered twice, and stays text", async () => {
    await page.getByLabel("Most tokens").fill("9");
    await page.getByLabel("Message").fill(HOSTILE);
    await page.keyboard.press("Enter");
    assert.equal(await textOf("unsteered"), asShown(await expected()));
    assert.equal(await page.locator("th").textContent(), HOSTILE);
    assert.equal(await page.locator("#transcript :is(script, img)").count(), 0);
  });

  await t.test("the steered reply follows a slider that is still held", async () => {
    const { x, y, width, height } = await page.getByRole("slider", { name: "warmth" }).boundingBox();
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x, y + height / 2, { steps: 20 });
    await page.locator("td.steered.done", { hasText: "warmth −10" }).waitFor();
    await page.mouse.up();
    assert.equal(await textOf("steered"), asShown(await expected(dials.at({ warmth: -10 }))));
    assert.notEqual(await textOf("steered"), await textOf("unsteered"));
  });

  await t.test("a probe shades the tokens, and all is as it was after a reload", async () => {
    await page.getByLabel("Shade by").selectOption("mood: sad");
    await page.getByText("Shaded by mood: sad").waitFor();
    await page.reload();
    await page.getByText("Shaded by mood: sad").waitFor();
    assert.equal(await page.getByRole("slider").inputValue(), "-10");
    assert.ok(await page.locator("td span[style*=background]").count());
  });

  await t.test("the copied code runs, and prints both replies", async () => {
    await page.getByRole("button", { name: "Copy code" }).click();
    await page.getByText("Copied.").waitFor();
    mkdirSync(join(scratch, "node_modules"));
    symlinkSync(packagePath(), join(scratch, "node_modules", "affect-lab"), "junction");
    writeFileSync(join(scratch, "copied.mjs"), await page.evaluate(() => navigator.clipboard.readText()));
    const { stdout, stderr } = await runProgram(process.execPath, [join(scratch, "copied.mjs")]);
    for (const side of ["unsteered", "steered"])
      assert.ok(asShown(stdout).includes(`${await textOf(side)}\nmood: sad`), stdout + stderr);
  });

  await t.test("a page whose connection drops goes on", async (t) => {
    const sockets = [];
    const tunnel = createServer((near) => {
      const far = connect(command.url.port, command.url.hostname);
      sockets.push(...[near, far].map((socket) => socket.on("error", () => {})));
      near.pipe(far).pipe(near);
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    const drop = () => sockets.splice(0).forEach((socket) => socket.destroy());
    t.after(() => (drop(), tunnel.close()));
    const remote = await browser.newPage();
    await remote.goto(Object.assign(new URL(command.url), { port: tunnel.address().port }).href);
    await remote.locator("td.steered.done").waitFor();
    drop();
    await remote.getByText("Reconnecting…").waitFor();
    await remote.getByRole("slider").fill("3");
    await remote.locator("td.steered.done", { hasText: "warmth +3" }).waitFor();
    assert.equal(await remote.getByRole("status").last().textContent(), "");
    tunnel.close();
    drop();
    await remote.getByText("does not answer. Reload").waitFor();
  });

  await t.test("there was no error, and Ctrl-C ends it", async () => {
    assert.deepEqual(problems, []);
    assert.equal(await command.stop(), 0);
    await page.getByText("The playground has ended.").waitFor();
  });
});
