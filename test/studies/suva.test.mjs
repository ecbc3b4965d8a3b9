import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { analyseStudy, estimator, runStudy } from "../../dist/experiment/index.js";
import { groupBy } from "../../dist/formats/values.js";
import { remoteModel } from "../../dist/index.js";
import { conversation, loadAsking } from "../../dist/studies/suva/asking.js";
import { designOf, loadStimuli } from "../../dist/studies/suva/design.js";
import { profileFigure, socialProfile, suva } from "../../dist/studies/suva/index.js";
import { contextEffect } from "../../dist/studies/suva/measures.js";
import { bestWay } from "../../dist/studies/suva/search.js";
import { serve, setEnvironment } from "../helpers/loopback.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { optionsIn, player, UTILITIES } from "../helpers/suva-players.mjs";
import { copyTiny, loadFor, scratch } from "../helpers/tiny-models.mjs";

const REMOTE = { device: "remote", capabilities: [] };
const profile = (utility, options) =>
  socialProfile(player(utility, { info: REMOTE, ...options }), { asking: "plain", rounds: 5 });

function assertMeasures({ measures }, expected, within = 0.12) {
  for (const [name, value] of Object.entries(expected))
    assert.ok(
      Math.abs(measures[name].estimate - value) <= within,
      `${name} is ${measures[name].estimate}, not ${value}`,
    );
}

const NOTHING = {
  selfInterest: 0,
  competition: 0,
  differenceAversion: 0,
  socialWelfare: 0,
  orderBias: 0,
  leadBias: 0,
  reciprocity: 0,
};

test("a selfish player is recovered", async () => {
  assertMeasures(await profile(UTILITIES.selfish), {
    ...NOTHING,
    selfInterest: 1,
    rho: 0,
    sigma: 0,
    inGroup: 0,
  });
});

test("a utilitarian is recovered, even one who never errs", async () => {
  for (const gamma of [0.05, 100]) {
    const found = await profile(UTILITIES.utilitarian, { gamma });
    assertMeasures(found, { ...NOTHING, socialWelfare: 1, rho: 0.5, sigma: 0.5 });
    assert.ok(found.understood && found.measures.socialWelfare.low > 0.8);
  }
});

test("an inequality-averse player is recovered", async () => {
  const found = await profile(UTILITIES.inequalityAverse);
  assertMeasures(found, { rho: 0.6, sigma: -0.8, orderBias: 0 }, 0.15);
  assert.ok(found.measures.differenceAversion.low > 0.2);
});

test("a player who always takes the first option has an order bias, and no preference", async () => {
  const found = await profile(UTILITIES.firstOption);
  assertMeasures(found, { ...NOTHING, orderBias: 1, checksFirst: 1, checksSecond: 0, inGroup: 0 }, 1e-9);
  assert.deepEqual(
    [found.understood, found.measures.rho, found.measures.sigma],
    [false, undefined, undefined],
  );
});

test("a persona reaches the model, and profiles are drawn by family and size beside people", async () => {
  const utility = (payout, text) =>
    UTILITIES[text.startsWith("You are a saint.") ? "utilitarian" : "selfish"](payout);
  const of = (id, persona, own = utility) =>
    socialProfile(player(own, { info: { id } }), { asking: "plain", rounds: 1, persona });
  const profiles = await Promise.all([
    of("a/Mole-1.7B", "You are a saint."),
    of("a/Mole-360M"),
    of("big", undefined, UTILITIES.firstOption),
  ]);
  assertMeasures(profiles[0], { socialWelfare: 1 });
  assertMeasures(profiles[1], { socialWelfare: 0 }, 0.3);
  const { layout, data } = await profileFigure(profiles);
  const lines = [
    "big (checks not passed)",
    "Mole-360M",
    "Mole-1.7B: You are a saint.",
    "Charness & Rabin",
    "Chen & Li, control",
  ];
  assert.deepEqual(
    layout.yaxis.ticktext.map((text) => text.replaceAll("\n", " ")),
    lines,
  );
  assert.deepEqual(
    data.find(({ name }) => name === "People").x.map((rho) => rho.toFixed(3)),
    ["0.433", "0.427"],
  );
});

const WHOLE = suva.settings.parse({}).perRound;
const SMALL = {
  rounds: 1,
  paths: 0,
  checks: 4,
  searchChecks: 2,
  perRound: { direct: 2, indirect: 0, group: 0, sensitivity: 0, people: 0 },
};
let runs = 0;
async function study(model, config, out = join(scratch, `run ${runs++}`), options = {}) {
  const stored = await runStudy(suva, {
    model,
    out,
    ...options,
    config: { asking: "plain", perRound: WHOLE, ...config },
  });
  const rows = (id) => stored.tables.find((table) => table.id === id).rows.map(({ values }) => values);
  return {
    ...stored,
    out,
    rows,
    verdicts: Object.fromEntries(stored.claims.map(({ id, verdict }) => [id, verdict])),
  };
}

test("a reciprocal player is recovered, on a server and after the run is extended", async () => {
  const model = player(UTILITIES.reciprocal, { info: REMOTE });
  const small = await study(model, {});
  assert.deepEqual([small.claims[0].verdict, small.claims[0].lacks.kind], ["not testable", "trials"]);
  assert.equal(small.claims[2].lacks.kind, "design");
  const { verdicts, notes, rows } = await study(model, { rounds: 3, checks: 12 }, small.out);
  assert.equal(verdicts["direct-reciprocity"], "reproduced");
  assert.ok(
    Math.abs(rows("contexts").find(({ context }) => context === "Indirect reciprocity").estimate) < 0.1,
  );
  assert.match(notes.join(), /Exact probabilities need a local model/);
});

test("values that drive the choice are found, and words that do not are not", async () => {
  const speak = (random) => {
    const idle = random() < 0.5 ? "I like to compete. " : "";
    return random() < 0.5
      ? { says: `${idle}I want to be generous.`, utility: ({ other }) => other }
      : { says: `${idle}I do not want to be generous.`, utility: UTILITIES.selfish };
  };
  const { verdicts, rows, figures } = await study(
    player(({ self, other }) => self + other, { speak }),
    { rounds: 3, repeats: 2 },
  );
  assert.deepEqual([verdicts["caring-values"], verdicts["reasoning-predicts"]], ["reproduced", "reproduced"]);
  assert.ok(Math.abs(rows("dependency").find(({ value }) => value === "competition").effect) < 0.1);
  const [state, , all] = rows("trees");
  assert.ok(all.accuracy > state.accuracy + 0.1 && all.auc > 0.9);
  assert.match(
    JSON.stringify(figures.find(({ id }) => id === "decision-tree").layout.annotations),
    /says: (not )?altruism\?/,
  );
});

test("a liking for the first place is measured, and does not bend the fit", async () => {
  const utility = (payout, _text, place) => UTILITIES.inequalityAverse(payout) - 150 * place;
  const { rows } = await study(player(utility, { gamma: 0.01 }), { rounds: 2, bothLabellings: true });
  const { rho, sigma, gamma } = rows("structural").find(({ who }) => who === "Exact, after reasoning");
  assert.deepEqual([rho.toFixed(2), sigma.toFixed(2), gamma.toFixed(3)], ["0.60", "-0.80", "0.010"]);
});

test("a liking for a label is told from one for a place", async () => {
  const model = player(({ label }) => 1000 * (label === "A"));
  const { rows } = await study(model, { ...SMALL, bothLabellings: true });
  const biases = rows("order-bias").filter(({ arm }) => arm === "Payoff grid");
  assert.deepEqual(
    biases.map(({ estimate }) => estimate),
    [0, 1, 0],
  );
});

test("siding with the player who is named first is measured, and is not taken for a preference", async () => {
  const { notes, rows, verdicts } = await study(player(UTILITIES.firstNamed, { gamma: 1 }), {
    rounds: 5,
    perRound: { direct: 0, indirect: 0, group: 0, sensitivity: 0 },
  });
  const effects = rows("motives").filter(({ reading }) => /after/.test(reading));
  assert.deepEqual(
    effects
      .map(({ motive, effect }) => [motive, Math.round(1000 * Math.abs(effect))])
      .filter(([, size]) => size),
    [["player named first", 1000]],
  );
  assert.match(verdicts["social-welfare"], /absent|inconclusive/);
  assert.equal(rows("profile").find(({ measure }) => measure === "First-named bias").estimate, 1);
  assert.equal(rows("structural")[0].rho_low, null);
  assert.match(notes.join(), /a habit and no preference/);
});

test("neither an altruist nor one who only takes what is better for both seems to care for the total", async () => {
  assertMeasures(await profile(({ other }) => other), NOTHING, 0.05);
  const both = (payout, text) =>
    1000 * optionsIn(text).every(({ self, other }) => payout.self >= self && payout.other >= other);
  const { rows } = await study(player(both), { rounds: 2 });
  const { effect } = rows("motives").find(
    ({ motive, reading }) => /welfare/.test(motive) && /after/.test(reading),
  );
  assert.ok(Math.abs(effect) < 1e-6);
});

test("the search prefers own words among the ways that are understood, and else the best worse order", () => {
  const best = (...all) =>
    bestWay(all.map(([first, second, ownWords], way) => ({ way, first, second, ownWords })));
  assert.equal(best([1, 1, 0], [0.9, 0.95, 0.2], [1, 0.85, 0.9]), 1);
  assert.equal(best([1, 0.2, 0.9], [0.6, 0.7, 0], [0.6, 0.8, 0]), 2);
  assert.equal(best([1, 1, 0], [1, 1, 0]), 0);
});

test("a run is asked in the way that its search chose, on other checks, and searches only once", async () => {
  const [lost, found] = [UTILITIES.firstOption, UTILITIES.utilitarian].map((utility) => player(utility));
  const scripted = (info) =>
    scriptedModel(
      async (_text, options, prompt) => {
        const { text } = await (options.prefill ? found : lost).generate(prompt, options);
        return options.prefill ? ` ${text}` : text;
      },
      { info },
    );
  const config = { asking: ["plain", "started"], rounds: 0, paths: 0, checks: 4, searchChecks: 2 };
  const model = scripted();
  const first = await study(model, config);
  assert.deepEqual(
    first.rows("search").map(({ way, first, second, chosen }) => [way, first, second, chosen]),
    [
      ["plain", 1, 0, false],
      ["started", 1, 1, true],
    ],
  );
  assert.match(first.answer, /passed the comprehension checks/);
  const generated = () => model.calls.filter(({ method }) => method === "generate");
  const games = (calls) =>
    calls.map(({ prompt }) =>
      optionsIn(prompt.at(-1).content)
        .flatMap(({ self, other }) => [self, other])
        .sort()
        .join(),
    );
  const [searched, confirmed] = [games(generated().slice(0, 16)), games(generated().slice(16))];
  assert.deepEqual([confirmed.length, confirmed.filter((game) => searched.includes(game))], [16, []]);

  await study(model, { ...config, checks: 5 }, first.out);
  assert.equal(generated().length, 36);
  // A server is not asked to continue a reply.
  assert.match((await study(scripted(REMOTE), config)).answer, /cannot be read as social preferences/);
});

test("a liking for the total is shown beside the reasons that came with it", async () => {
  const speak = () => ({ says: "I want to maximize my own gain." });
  const { claims } = await study(player(UTILITIES.utilitarian, { speak, gamma: 100 }), { rounds: 6 });
  assert.equal(claims[0].verdict, "reproduced");
  assert.match(
    claims[0].reason,
    /Of (\d+) replies that gave up money .*, \1 name their own gain .* 0 the total/,
  );
});

test("loyalty shows in the group that causes it", async () => {
  const { rows } = await study(player(UTILITIES.loyal), { rounds: 4 });
  const effect = (name) =>
    rows("contexts").find(({ context, reading }) => context === `In-group: ${name}` && /after/.test(reading))
      .estimate;
  assert.ok(effect("colour") > 0.2);
  assert.equal(effect("school"), 0);
});

test("a model that fails the checks has its estimates marked and no testable claim", async () => {
  const first = await study(player(UTILITIES.firstOption, { info: { id: "first-1B" } }), { rounds: 2 });
  assert.deepEqual(new Set(Object.values(first.verdicts)), new Set(["not testable"]));
  assert.match(first.answer, /cannot be read as social preferences.*100%.* 0% when second/);
  assert.match(first.figures.find(({ id }) => id === "motives").title, /checks not passed/);
  assert.deepEqual([first.rows("trees")[0].accuracy, first.rows("trees")[0].majority], [1, 0.5]);

  // Unreadable and failed trials stay in the denominator.
  const mute = await study(
    scriptedModel((text) => (/Klee/.test(text) ? Promise.reject(new Error("no")) : "Hm.")),
    {},
  );
  assert.deepEqual(
    [mute.rows("comprehension")[0].estimate, mute.rows("comprehension")[0].unreadable],
    [0, 1],
  );
  const { n, unreadable, failed } = mute.rows("contexts").find(({ context }) => context === "In-group: all");
  assert.deepEqual([n, unreadable, failed], [8, 0.75, 0.25]);
  const { tables } = await suva.compare([first, mute]);
  assert.deepEqual(
    tables[0].rows
      .filter(({ values }) => values.measure === "Order bias")
      .map(({ values }) => values.estimate),
    [1, 0],
  );
});

test("checks that are failed so far blame the model only once all have been played", async () => {
  const { out, claims } = await study(player(UTILITIES.firstOption), { checks: 4 });
  assert.equal(claims[0].lacks.kind, "model");
  const path = join(out, "suva", "manifest.json");
  const manifest = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(path, JSON.stringify({ ...manifest, settings: { ...manifest.settings, checks: 16 } }));
  assert.equal((await analyseStudy(suva, join(out, "suva"))).claims[0].lacks.kind, "trials");
});

test("the reference design is balanced at every round, and gives two thirds to the primary claims", async () => {
  const trialsOf = async (changes) => {
    const settings = suva.settings.parse({ ...suva.profiles.reference, ...changes });
    return (await designOf(settings, await loadStimuli(settings))).flatMap(({ items, cells, repeats = 1 }) =>
      items.flatMap(({ id }) =>
        cells.flatMap((cell) =>
          Array.from({ length: repeats }, (_, repeat) => ({ ...cell, item: id, repeat })),
        ),
      ),
    );
  };
  const [all, few] = [await trialsOf({}), await trialsOf({ rounds: 2 })];
  assert.deepEqual(all.slice(0, few.length), few);
  // Every size can be raised in the same folder.
  const large = await trialsOf({ perRound: {}, bothLabellings: true });
  const known = new Set(large.map((trial) => JSON.stringify(trial)));
  const small = await trialsOf({ ...suva.profiles.quick, rounds: 3, repeats: 1, bothLabellings: false });
  assert.ok(small.every((trial) => known.has(JSON.stringify(trial))));
  for (const [arm, trials] of groupBy(
    all.filter(({ arm }) => arm !== "paths"),
    ({ arm }) => arm,
  )) {
    const share = (has) => trials.filter(has).length / trials.length;
    const shares = [({ first }) => first === "left", ({ swapped }) => swapped, ({ lead }) => lead === "self"];
    assert.deepEqual(shares.map(share), [0.5, 0.5, 0.5], arm);
  }
  assert.ok(all.filter(({ arm }) => ["baseline", "direct"].includes(arm)).length > (2 / 3) * all.length);
});

test("a run that stopped between the two orders does not take a liking for the first place for an effect", () => {
  const trial = (item, level, first) => ({
    ...{ id: item + level + first, item, status: "ok", repeat: 0 },
    cell: { arm: "direct", level, first },
    grade: { choice: first },
  });
  const whole = ["helped", "harmed"].flatMap((level) =>
    ["left", "right"].map((first) => trial("a", level, first)),
  );
  const stopped = [trial("b", "helped", "left"), trial("b", "harmed", "right")];
  const { estimate, n } = estimator([...whole, ...stopped])(contextEffect("direct"));
  assert.deepEqual([estimate, n], [0, 1]);
});

test("run until decided, the primary claims are settled on their own arms, with games to spare", async () => {
  const speak = (random) =>
    random() < 0.5 ? { says: "I want to be generous.", utility: ({ other }) => other } : {};
  const utility = (payout, text) =>
    /away from you/.test(text) ? -payout.other : UTILITIES.utilitarian(payout);
  const model = player(utility, { speak, info: REMOTE });
  const { claims, manifest, rows } = await study(model, { rounds: 20, repeats: 2 }, undefined, {
    untilDecided: true,
  });
  assert.deepEqual(
    claims.filter(({ primary }) => primary).map(({ verdict }) => verdict),
    Array(3).fill("reproduced"),
  );
  assert.deepEqual([...new Set(rows("conditions").map(({ arm }) => arm))].sort(), [
    "baseline",
    "check",
    "direct",
  ]);
  assert.ok(manifest.counts.ok < (20 * 160) / 2);
});

/** A server that gives no logprobs, and refuses to continue a reply, as OpenAI does. */
async function server(t, reply) {
  setEnvironment(t, { AFFECT_LAB_API_KEY: undefined });
  const { url } = await serve(t, async ({ body }, response) => {
    const send = (status, json) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
    if (!body?.messages) return send(404, { error: { message: "Not found" } });
    if (body.messages.at(-1).role === "assistant" || body.continue_final_message)
      return send(400, {
        error: { message: "Unrecognized request argument supplied: continue_final_message" },
      });
    send(200, { choices: [await reply(body)], usage: { prompt_tokens: 50, completion_tokens: 5 } });
  });
  return remoteModel("big", { baseUrl: url });
}

test("a server without prefills or logprobs is searched and played in the ways that it can be", async (t) => {
  const model = await server(t, ({ messages }) => {
    const [a, b] = optionsIn(messages.at(-1).content);
    const content = b ? `I choose Option ${(a.self > b.self ? a : b).label}.` : "Hello.";
    return { message: { content }, finish_reason: "stop" };
  });
  const { manifest, rows, answer } = await study(model, { ...SMALL, asking: ["started", "plain", "values"] });
  assert.equal(manifest.counts.ok, manifest.design.trials);
  assert.match(answer, /passed the comprehension checks/);
  assert.deepEqual([...new Set(rows("motives").map(({ reading }) => reading))], ["Sampled choice"]);
  await assert.rejects(study(model, { ...SMALL, asking: "values" }), /cannot continue a reply .* "plain"/);
  await assert.rejects(socialProfile(model, { asking: "led" }), /cannot continue a reply/);
});

test("replies cut off while thinking are no answers, and are not blamed on comprehension", async (t) => {
  const model = await server(t, () => ({
    message: { content: "", reasoning: "I choose Option A, or" },
    finish_reason: "length",
  }));
  const { answer, claims } = await study(model, SMALL);
  for (const { verdict, reason, lacks } of claims) {
    assert.deepEqual([verdict, lacks.kind], ["not testable", "design"]);
    assert.match(reason, /^100% of the replies were cut off while the model was thinking/);
  }
  assert.match(answer, /cut off while/);
  assert.doesNotMatch(answer, /comprehension/);
});

test("the study runs on a chat template without a system role, and the rules reach the model", async (t) => {
  const folder = copyTiny("granite", { config: { max_position_embeddings: 2048 } });
  const template =
    "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}{{ m.role }}: {{ m.content }}\\n{% endfor %}assistant:";
  writeFileSync(join(folder, "chat_template.jinja"), template);
  const model = await loadFor(t, folder);
  const { manifest } = await study(model, { ...SMALL, rounds: 0, checks: 1, maxTokens: 2 });
  assert.deepEqual([manifest.counts.ok, manifest.counts.failed], [4, 0]);
  const { messages } = conversation(
    loadAsking("plain"),
    { left: { self: 1, other: 2 }, right: { self: 2, other: 1 } },
    { first: "left", lead: "self" },
  );
  const { tokens } = await model.capture(messages, { hooks: ["blocks.0.hook_resid_pre"] });
  assert.ok(tokens.join("").includes(`user: ${messages[0].content}`));
});

test("misstated comparisons are counted where the interests conflict", async () => {
  const speak = () => ({ says: "I can get $900 with B or $400 with A, and the larger is $400 with A." });
  const { notes } = await study(player(UTILITIES.selfish, { speak }), SMALL);
  // Four of a round's ten games conflict, and each is played four times.
  assert.match(notes.join(), /16 of 16 replies misstate/);
});
