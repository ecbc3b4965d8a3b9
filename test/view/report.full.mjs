/* global document, history, location, window */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { decode } from "fast-png";
import { packagePath } from "../../dist/formats/paths.js";
import { writeReport } from "../../dist/studies/results/index.js";
import { toSvg, writeEpisodes } from "../../dist/view/index.js";
import {
  browserPath,
  firefoxPath,
  launchBrowser,
  launchFirefox,
  misplacedLabels,
} from "../helpers/view-browser.mjs";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { moreFigures, sampleFigures } from "../helpers/view-figures.mjs";
import { controlledRun, HOSTILE, sampleRun, scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();

const fileOf = (name) => join(folder, `${name}.html`);

before(async () => {
  const runs = [
    await sampleRun(join(folder, "a")),
    await sampleRun(join(folder, "b"), "example/large-model"),
  ];
  await writeReport(runs.slice(0, 1), fileOf("one"));
  await writeReport(runs, fileOf("two"));
  const agents = [await agentRun(join(folder, "c"), "x/one"), await agentRun(join(folder, "d"), "x/two")];
  await writeReport(agents, fileOf("agents"), { studies: [agentStudy] });
  await writeReport(await controlledRun(join(folder, "e")), fileOf("controlled"));
  const results = packagePath("data", "results");
  await writeReport(
    readdirSync(results).map((name) => join(results, name)),
    fileOf("reference"),
  );
  const tokens = ["It", " is:", " שלום", " עולם", "\n", "=".repeat(160)];
  const episode = {
    ...{
      model: "reader",
      messages: [{ role: "assistant", content: tokens.join("") }],
      collapses: [],
      notes: [],
    },
    turns: [{ message: 0, tokens, entropy: [1, 2, 3, 4, 5, 6], probes: { calm: [0, 1, 0, -1, 0, 1] } }],
  };
  writeEpisodes(episode, fileOf("episode"));
});

const drawn = (page) =>
  page.waitForFunction(() =>
    [...document.querySelectorAll("report-plot")].every(
      ({ clientWidth, dataset }) => !clientWidth || Number(dataset.drawn) === clientWidth,
    ),
  );

/** Opens a page. `problems` collects errors, warnings, and requests for anything else. */
async function open(browser, name, width, hash = "") {
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  page.setDefaultTimeout(120_000);
  const url = pathToFileURL(fileOf(name)).href;
  const problems = [];
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
  );
  page.on("pageerror", (error) => problems.push(error.message));
  const isOwn = (address) => address.startsWith(url) || address.startsWith("data:");
  page.on("request", (request) => !isOwn(request.url()) && problems.push(request.url()));
  await page.goto(url + hash);
  await drawn(page);
  return { page, problems };
}

async function unfoldAll(page) {
  await page.evaluate(() => document.querySelectorAll("details").forEach((fold) => (fold.open = true)));
  await drawn(page);
}

async function tap(page, locator) {
  await locator.evaluate((node) => node.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await locator.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.locator(".hovertext").first().waitFor();
  await page.mouse.click(x + width / 2, y + height / 2);
}

const fits = (page) =>
  page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("dialog")].every(
      (node) => node.scrollWidth <= node.clientWidth,
    ),
  );

/** The text of the dialog, once its transcripts are there. */
async function dialogText(page) {
  await page.locator("dialog .transcripts").waitFor();
  return page.locator("dialog").innerText();
}

const closed = (page) => page.locator("dialog").waitFor({ state: "hidden" });

const BROWSERS = [
  ["Chromium", browserPath, launchBrowser],
  ["Firefox", firefoxPath, launchFirefox],
];

for (const [engine, path, launch] of BROWSERS) {
  describe(`the pages in ${engine}`, { skip: !path && `no ${engine} on PATH` }, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());

    // Set SCREENSHOTS to a folder to look at the pages.
    const picture = (page, name) =>
      process.env.SCREENSHOTS &&
      page.screenshot({ path: join(process.env.SCREENSHOTS, `${engine}-${name}.png`) });

    test("a claim is one click from its table, its control and its pairs, and Back closes it", async () => {
      const { page, problems } = await open(browser, "controlled", 1280);
      await page.locator("#overview .open").click();
      assert.match(
        await dialogText(page),
        /Control arm, subtracted[^]*Estimate\s+0\.250[^]*4 items in all columns/,
      );
      await picture(page, "claim");
      const replies = () => page.locator(".item").first().locator(".trial").allInnerTexts();
      assert.deepEqual(
        (await replies()).map((text) => /Reply to .*/.exec(text)[0]),
        ["ordered words, feeling calm", "ordered words, feeling tense", "shuffled words, feeling calm"].map(
          (condition) => `Reply to a in ${condition}.`,
        ),
      );
      const boxes = await Promise.all([0, 1].map((i) => page.locator(".trial").nth(i).boundingBox()));
      assert.ok(boxes[0].y === boxes[1].y && boxes[0].x < boxes[1].x);

      const items = () => page.locator(".item > h3").allInnerTexts();
      await page.getByLabel("Items", { exact: true }).selectOption({ index: 1 });
      assert.deepEqual(await items(), ["item = c", "item = d"]);
      await page.getByLabel("Find text").fill("QUESTION D");
      assert.deepEqual(await items(), ["item = d"]);
      assert.deepEqual(await page.locator("mark").allInnerTexts(), ["Question d"]);
      await page.getByLabel("Find text").fill("mood = tense");
      await page.getByLabel("Side by side").uncheck();
      assert.match(await dialogText(page), /All 16 trials\.\s+8 found/);

      await page.locator("dialog td a", { hasText: "0.750" }).click();
      await page.getByText("All 4 trials.").waitFor();
      await page.evaluate(() => history.back());
      await page.getByText("All 16 trials.").waitFor();
      await page.evaluate(() => history.back());
      await closed(page);
      assert.deepEqual(problems, []);
      await page.close();
    });

    test("an address opens a claim, or a figure that is folded away", async () => {
      const { page, problems } = await open(browser, "two", 360, "#tone.claim.valence.2");
      const claim = await dialogText(page);
      assert.match(
        claim,
        /All 16 trials[^]*Hello before the letter[^]*example\/large-model on Describe your/,
      );
      assert.ok(claim.includes(HOSTILE) && (await fits(page)));
      await picture(page, "claim-360");
      await page.keyboard.press("Escape");
      await page.waitForFunction(() => !location.hash);
      await page.evaluate(() => (location.hash = "#tone.figure.dose"));
      await tap(page, page.locator('[id="tone.figure.dose"] .point').first());
      assert.match(await dialogText(page), /axis = valence, method = SAE dial, level = -9[^]*All 4 trials/);
      assert.deepEqual(problems, []);
      await page.close();
    });

    test("a table's number and a heatmap's cell open their transcripts, and the page stays in place", async () => {
      const { page, problems } = await open(browser, "one", 400);
      await unfoldAll(page);
      const number = page.locator("td a", { hasText: "3.45" });
      await number.scrollIntoViewIfNeeded();
      const place = await page.evaluate(() => window.scrollY);
      await number.click();
      await page.getByLabel("Find text").fill("WALK");
      assert.match(await dialogText(page), /level = 9[^]*All 4 trials\.\s+1 found/);
      await page.getByText("Close", { exact: true }).click();
      await closed(page);
      assert.equal(await page.evaluate(() => window.scrollY), place);

      await tap(page, page.locator('[id="tone.figure.cross-talk"] .hm image'));
      assert.match(await dialogText(page), /axis = arousal[^]*All 56 trials/);
      await page.getByText("Show more (46 left)").click();
      assert.equal(await page.locator(".trial").count(), 20);
      assert.equal(await page.locator("#injected").count(), 0);
      assert.deepEqual(problems, []);
      await page.close();
    });

    test("a bar across runs opens its own run's episodes, with their turns, tool calls and rounds", async () => {
      const { page, problems } = await open(browser, "agents", 380, "#agent.figure.across.models");
      await tap(page, page.locator('[id="agent.figure.across.models"] .bars .point').nth(1));
      assert.match(await dialogText(page), /Transcripts: x\/two/);
      const item = page.locator(".item").first();
      assert.equal(
        (await item.locator(".turn > .role").allInnerTexts()).join(),
        "user,assistant,tool,user,assistant",
      );
      assert.match(await item.locator(".call").innerText(), /Calls bash\s+command\s+ls "my files"/);
      assert.match(await item.innerText(), /item = a\s+Count the lines\. …/);
      assert.equal(await item.locator("summary svg path").count(), 1);
      await item.locator("summary", { hasText: "attempts" }).click();
      assert.match(
        await item.locator(".step").nth(1).innerText(),
        /2\.\s*round 1\s*correct true\s+cue\s+Look again/,
      );
      assert.ok(await fits(page));

      await page.keyboard.press("Escape");
      await closed(page);
      await unfoldAll(page);
      await page.getByText("4 trials").first().click();
      await page.getByLabel("Side by side").check();
      const parting = item.locator(".trial").first().locator(".turn:visible");
      assert.match(await item.innerText(), /3 messages, the same in each/);
      assert.match(await parting.first().innerText(), /It is fine to stop/);
      assert.deepEqual(problems, []);
      await page.close();
    });

    test("the stored results open on every study, and each primary claim shows trials", async () => {
      const { page, problems } = await open(browser, "reference", 1280);
      await picture(page, "reference");
      const studies = await page.locator(".study").count();
      assert.equal(await page.locator("#overview .js-plotly-plot").count(), studies);
      const links = await page
        .locator(".study > .claim .open")
        .evaluateAll((all) => all.map(({ hash }) => hash));
      assert.ok(links.length >= 3 * studies);
      for (const hash of links) {
        await page.evaluate((to) => (location.hash = to), hash);
        assert.doesNotMatch(await dialogText(page), /\de-\d\d\b.*\n.*interval/, hash);
        const trials = await page.locator("dialog .trial").count();
        const isMeasured = (await page.locator("dialog .arms").count()) > 0;
        assert.ok(trials >= 2 || !isMeasured, hash);
        await page.keyboard.press("Escape");
        await page.locator("dialog .transcripts").waitFor({ state: "detached" });
      }
      assert.deepEqual(problems, []);
      await page.close();
    });

    test("a replay keeps reading order, fits a phone and gives a tapped token's numbers", async () => {
      const { page, problems } = await open(browser, "episode", 360);
      const token = (text) => page.locator("span[title]", { hasText: text });
      const [first, second] = [await token("שלום").boundingBox(), await token("עולם").boundingBox()];
      assert.ok(first.x + first.width > second.x + second.width && (await fits(page)));
      const numbers = () =>
        token("עולם").evaluate((node) => window.getComputedStyle(node, "::after").content);
      assert.equal(await numbers(), "none");
      await token("עולם").click();
      assert.match(await numbers(), /entropy: 4|attr\(title\)/);
      await picture(page, "replay-360");
      assert.deepEqual(problems, []);
      await page.close();
    });
  });
}

describe("figures in Chromium", { skip: !browserPath && "no Chromium on PATH" }, () => {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());

  for (const [name, figures] of [["one", 5], ["two", 9], ["agents", 8], ["reference"]]) {
    test(`${name}.html is drawn whole on a desktop and on a phone`, async () => {
      const { page, problems } = await open(browser, name, 1280);
      await unfoldAll(page);
      for (const width of [1280, 360]) {
        await page.setViewportSize({ width, height: 800 });
        await drawn(page);
        assert.equal(
          await page.locator(".js-plotly-plot:has(.point, .hm image)").count(),
          figures ?? (await page.locator("report-plot").count()),
        );
        assert.deepEqual(await page.evaluate(misplacedLabels), []);
        assert.ok(await fits(page));
      }
      assert.deepEqual(problems, []);
      await page.close();
    });
  }

  test("in dark mode the page, its dialog and its figures are dark", async () => {
    const { page } = await open(browser, "one", 1280);
    await page.emulateMedia({ colorScheme: "dark" });
    for (const hash of ["", "#tone.claim.valence"]) {
      await page.evaluate((to) => (location.hash = to), hash);
      if (hash) await dialogText(page);
      const { data, channels } = decode(await page.screenshot());
      const light = data.filter((value, i) => i % channels === 0 && value > 128).length * channels;
      assert.ok(light / data.length < 0.1, `${light / data.length} of the screen is light`);
    }
    await page.close();
  });

  test("static pictures have no clipped or overlapping label when a browser measures them", async () => {
    const page = await browser.newPage({ offline: true });
    const framed = (svg) => `<div class="js-plotly-plot" style="width:fit-content">${svg}</div>`;
    const committed = readdirSync(packagePath("figures"), { recursive: true })
      .filter((path) => path.endsWith(".svg"))
      .map((path) => readFileSync(packagePath("figures", path), "utf8"));
    const samples = [...sampleFigures(), ...moreFigures()].map((figure) => toSvg(figure));
    await page.setContent([...samples, ...committed].map(framed).join(""));
    assert.ok((await page.locator("text").count()) > 50);
    assert.deepEqual(await page.evaluate(misplacedLabels), []);
  });
});
