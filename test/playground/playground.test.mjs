import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import * as library from "../../dist/index.js";
import { makeDials } from "../../dist/interpret/dials/dials.js";
import { escapeHtml } from "../../dist/view/html.js";
import { nameAmong } from "../../dist/view/kernel/names.js";
import { HOOK, tinyDials, visitor } from "../helpers/playground.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { loadFor, randomVector, tinyPath } from "../helpers/tiny-models.mjs";
import { HOSTILE } from "../helpers/view-runs.mjs";

async function open(t, model, options) {
  t.mock.method(console, "error", () => {});
  const page = await library.playground(model, { emotions: false, ...options });
  t.after(() => page.close());
  return { ...visitor(page.url), url: new URL(page.url) };
}

/** What a view shows of a side's last reply: its markup without the tags, and each token's number. */
function lastReply({ parts }, side) {
  const cell = new RegExp(`<td class="${side} .*?<div[^>]*>(.*?)</div>`, "s");
  const [, markup] = cell.exec(parts.findLast((part) => part.startsWith("<table")));
  const numbers = [...markup.matchAll(/title="(.*?)"/g)].map(([, text]) => Number(text.replace("−", "-")));
  return { text: markup.replace(/<.*?>/g, ""), numbers };
}

/** Runs copied code, and returns what it shows. */
async function replay(code, model) {
  let shown;
  const scope = { loadModel: () => model, show: (value) => (shown = value) };
  const AsyncFunction = replay.constructor;
  await new AsyncFunction(...Object.keys(scope), code.replace(/^import .*/, ""))(...Object.values(scope));
  return shown;
}

test("the page shows what generate gives, and its code gives the same again", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const dials = tinyDials(model, "warmth", "pace");
  const own = { hook: HOOK, direction: randomVector(32, 7), strength: 3 };
  const probe = { name: "joy", hook: HOOK, direction: randomVector(32, 8), bias: 1 };
  const settings = { maxTokens: 6, temperature: 0.7, seed: 4 };
  const message = 'Say "`${hi}`"\n';
  const page = await open(t, model, {
    dials,
    directions: { own },
    probes: [probe],
    prompt: message,
    ...settings,
  });
  const before = await page.view();
  assert.deepEqual(lastReply(before, "steered"), lastReply(before, "unsteered"));

  await page.act({ type: "set", settings: { levels: { warmth: -8, own: 5 }, shade: "joy" } });
  const first = await page.view();
  const steer = [...dials.at({ warmth: -8 }), { ...own, strength: 1.5 }];
  const ask = (prompt, steer) =>
    model.generate(prompt, { ...settings, generationConfig: false, steer, read: [probe] });
  const [unsteered, steered] = [await ask(message), await ask(message, steer)];
  assert.notEqual(steered.raw, unsteered.raw);
  for (const [side, reply] of Object.entries({ unsteered, steered })) {
    const { text, numbers } = lastReply(first, side);
    assert.equal(text, escapeHtml(reply.raw));
    reply.readOuts.joy.forEach((value, i) => assert.ok(Math.abs(numbers[i] / value - 1) < 0.05));
  }

  await page.act({ type: "say", message: "More" });
  const second = await page.view();
  const history = [message, steered.text, "More"].map((content, i) => ({
    role: i % 2 ? "assistant" : "user",
    content,
  }));
  assert.equal(lastReply(second, "steered").text, escapeHtml((await ask(history, steer)).raw));
  assert.deepEqual(
    (await replay(second.code, model)).map(({ raw }) => escapeHtml(raw)),
    ["unsteered", "steered"].map((side) => lastReply(second, side).text),
  );

  await page.act({ type: "say", message: "long ".repeat(400) });
  assert.match((await page.view()).parts[2], /class="steered failed".*tokens/s);
  await page.act({ type: "say", message: "Hi" });
  assert.doesNotMatch((await page.view()).parts.join(), /failed/);
});

test("a reply streams, a slider stops the one that it replaces, and text stays text", async (t) => {
  const model = scriptedModel((text, { onText }) => {
    onText?.(HOSTILE);
    return onText ? new Promise(() => {}) : "";
  });
  const page = await open(t, model, { directions: { [HOSTILE]: { hook: HOOK, direction: [1] } } });
  await page.act({ type: "say", message: HOSTILE });
  assert.equal(lastReply(await page.view(({ busy }) => busy), "steered").text, escapeHtml(HOSTILE));
  await page.act({ type: "set", settings: { levels: { [HOSTILE]: 2 } } });
  const aborted = () => model.calls.slice(1).map(({ options }) => options.signal.aborted);
  assert.deepEqual(aborted(), [false, true, false]);
  await page.act({ type: "stop" });
  assert.deepEqual(aborted(), [true, true, true]);
  assert.ok(!(await page.view()).parts.join().includes(HOSTILE));
  assert.ok(!(await (await fetch(page.url)).text()).includes(HOSTILE));
});

test("nothing is served without the token, and a bad action changes nothing", async (t) => {
  const model = scriptedModel();
  const page = await open(t, model);
  assert.equal(page.url.hostname, "127.0.0.1");
  for (const search of ["", "?token=", `?token=${"0".repeat(48)}`, `?token=${"é".repeat(48)}`]) {
    const at = (path) => new URL(path + search, page.url);
    for (const path of ["/", "/events"]) assert.equal((await fetch(at(path))).status, 403);
    assert.equal((await visitor(at("/")).act({ type: "say", message: "Hi" })).status, 403);
    assert.equal(await (await fetch(at("/ticket"))).text(), "");
  }
  for (const [action, said] of [
    [{ type: "set", settings: { levels: { joy: 1 } } }, /no slider "joy"/],
    [{ type: "set", settings: { maxTokens: 0 } }, /maxTokens/],
    [{ type: "say", message: "x".repeat(1e6) }, /a megabyte/],
  ]) {
    assert.match(await (await page.act(action)).text(), said);
  }
  assert.deepEqual([model.calls.length, (await page.view()).settings.maxTokens], [1, 80]);
  await assert.rejects(open(t, model, { port: Number(page.url.port) }), /is taken/);
});

test("what does not fit the model is refused at the call, and a failed dial cannot be moved", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const dials = tinyDials(model, "warmth");
  for (const [options, said] of [
    [{ directions: { own: { hook: HOOK, direction: [1, 2] } } }, /32/],
    [{ directions: { own: randomVector(32, 1) } }, /\{ hook, direction, strength \}/],
    [{ dials: [dials, dials] }, /Two sliders/],
    [{ dials, levels: { warmt: 1 } }, /Did you mean "warmth"/],
    [{ shade: "joy" }, /no shading "joy"/],
  ]) {
    await assert.rejects(open(t, model, options), said);
  }
  await assert.rejects(
    open(t, scriptedModel(undefined, { info: { capabilities: [] } })),
    /cannot be steered/,
  );
  const failed = makeDials({ ...dials, calibration: { warmth: [{ strength: 1, fluent: false }] } });
  const { url } = await open(t, model, { dials: failed });
  assert.match(await (await fetch(url)).text(), /disabled="".*failed its check/);
});

/** Stands in for a kernel, and returns what cells display. */
function inCells(t) {
  const [{ cache }, path, shown] = [
    createRequire(import.meta.url),
    join("/", "tslab", "dist", "jupyter.js"),
    [],
  ];
  cache[path] = { exports: { lastWriteDisplayData: ({ data }) => shown.push(data) } };
  t.after(() => delete cache[path]);
  return shown;
}

const isServed = (url) =>
  fetch(url).then(
    ({ ok }) => ok,
    () => false,
  );

test("in a notebook, a playground ends the last one only if it opens", async (t) => {
  const taken = await open(t, scriptedModel());
  inCells(t);
  const model = scriptedModel();
  const first = await open(t, model);
  await assert.rejects(open(t, model, { levels: { valnce: 1 } }), /no slider/);
  await assert.rejects(open(t, model, { port: Number(taken.url.port) }), /is taken/);
  assert.ok(await isServed(first.url));
  const second = await open(t, model);
  assert.equal(await isServed(first.url), false);
  const third = await open(t, model, { port: Number(second.url.port) });
  assert.equal(third.url.port, second.url.port);
});

test("a stored ticket works once, and not after an hour; the still says what to do from afar", async (t) => {
  const shown = inCells(t);
  const newTicket = async () => {
    await open(t, scriptedModel());
    const scripts = shown.flatMap((data) => data["application/javascript"] ?? []);
    const [, address] = /"address":"(.*?)"/.exec(scripts.at(-1));
    return async () => (await fetch(address)).text();
  };
  const redeem = await newTicket();
  assert.match(await redeem(), /^\/\?token=/);
  assert.equal(await redeem(), "");
  const [redeemLate, now] = [await newTicket(), Date.now()];
  t.mock.method(Date, "now", () => now + 3601_000);
  assert.equal(await redeemLate(), "");
  assert.match(shown.at(-1)["text/html"], /another computer.*port.*\.url/);
});

test("a playground that is closed or replaced lets go of its model, though its handle is kept", async (t) => {
  inCells(t);
  const [models, pages] = [[], []];
  async function openAnother() {
    const model = scriptedModel();
    models.push(new WeakRef(model));
    pages.push(await library.playground(model, { emotions: false, prompt: "Hi" }));
  }
  setFlagsFromString("--expose-gc");
  async function held() {
    await sleep(200);
    runInNewContext("gc")();
    return models.map((model) => !!model.deref());
  }
  await openAnother();
  await openAnother();
  t.after(() => pages[1].close());
  assert.deepEqual(await held(), [false, true]);
  await pages[1].close();
  assert.deepEqual(await held(), [false, false]);
});

test("an object is named by the shortest way to it", () => {
  const probe = {};
  const sweep = { probes: [{}, probe], "best one": probe };
  assert.equal(nameAmong([["sweep", sweep]], probe), 'sweep["best one"]');
  assert.equal(nameAmong([["sweep", sweep]], sweep.probes[0]), "sweep.probes[0]");
  assert.equal(nameAmong([["sweep", sweep]], {}), undefined);
});
