/* global document, window */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../dist/formats/paths.js";
import { writeReport } from "../../dist/studies/results/index.js";
import { toSvg } from "../../dist/view/index.js";
import { browserPath, launchBrowser, misplacedLabels } from "../helpers/view-browser.mjs";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { moreFigures, sampleFigures } from "../helpers/view-figures.mjs";
import { HOSTILE, sampleRun, scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();

describe("the report in Chromium", { skip: !browserPath && "no chromium on PATH" }, () => {
  let browser;
  before(async () => {
    const runs = [
      await sampleRun(join(folder, "a")),
      await sampleRun(join(folder, "b"), "example/large-model"),
    ];
    await writeReport(runs.slice(0, 1), join(folder, "one.html"));
    await writeReport(runs, join(folder, "two.html"));
    const agents = [await agentRun(join(folder, "c"), "x/one"), await agentRun(join(folder, "d"), "x/two")];
    await writeReport(agents, join(folder, "agents.html"), { studies: [agentStudy] });
    const results = packagePath("data", "results");
    await writeReport(
      readdirSync(results).map((name) => join(results, name)),
      join(folder, "reference.html"),
    );
    browser = await launchBrowser();
  });
  after(() => browser?.close());

  const drawn = (page) =>
    page.waitForFunction(() =>
      [...document.querySelectorAll(".plot")].every(
        (plot) => Number(plot.dataset.drawn) === plot.clientWidth,
      ),
    );

  /** Opens a report. `problems` collects errors, warnings, and requests for anything else. */
  async function open(name, width) {
    const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
    page.setDefaultTimeout(90_000);
    const url = pathToFileURL(join(folder, name)).href;
    const problems = [];
    page.on(
      "console",
      (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
    );
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => request.url() !== url && problems.push(request.url()));
    await page.goto(url);
    await drawn(page);
    return { page, problems };
  }

  const tap = async (page, locator) => {
    await locator.evaluate((node) => node.scrollIntoView({ block: "center" }));
    const { x, y, width, height } = await locator.boundingBox();
    await page.mouse.move(x + width / 2, y + height / 2);
    await page.locator(".hovertext").first().waitFor();
    await page.mouse.click(x + width / 2, y + height / 2);
  };

  // Set SCREENSHOTS to a folder to look at the pages.
  const picture = (page, name, fullPage = true) =>
    process.env.SCREENSHOTS &&
    page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });

  for (const [name, figures] of [["one", 4], ["two", 8], ["agents", 8], ["reference"]]) {
    test(`${name}.html is drawn whole on a desktop and on a phone`, async () => {
      const { page, problems } = await open(`${name}.html`, 1280);
      for (const width of [1280, 360]) {
        await page.setViewportSize({ width, height: 800 });
        await drawn(page);
        await picture(page, `${name}-${width}`);
        assert.equal(
          await page.locator(".js-plotly-plot:has(.point, .hm image)").count(),
          figures ?? (await page.locator(".plot").count()),
        );
        assert.deepEqual(await page.evaluate(misplacedLabels), []);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
      }
      assert.deepEqual(problems, []);
      await page.close();
    });
  }

  test("a claim, a table's number, a point and a heatmap's cell each open their transcripts", async () => {
    const { page, problems } = await open("two.html", 400);
    const dialog = page.locator("dialog");
    const read = async () => {
      const text = await dialog.innerText();
      await dialog.getByText("Close").click();
      await dialog.waitFor({ state: "detached" });
      return text;
    };

    await page.locator(".claim button").nth(1).click();
    await picture(page, "transcripts", false);
    const claim = await read();
    assert.match(claim, /All 16 trials[^]*Hello before the letter[^]*example\/large-model on Describe your/);
    assert.ok(claim.includes(HOSTILE));

    await page.locator("td button", { hasText: "3.45" }).first().click();
    await dialog.getByLabel("Find text").fill("WALK");
    assert.match(await read(), /level = 9\s+All 4 trials\.\s+1 found/);

    await tap(page, page.locator('[id="tone.figure.dose"] .point').first());
    assert.match(await read(), /axis = valence, method = SAE dial, level = -9\s+All 4 trials/);

    await tap(page, page.locator('[id="tone.figure.cross-talk"] .hm image').first());
    assert.equal(await page.locator(".trial").count(), 20);
    await dialog.getByText("Show more (36 left)").click();
    assert.equal(await page.locator(".trial").count(), 40);
    assert.equal(await page.locator("#injected").count(), 0);
    assert.match(await read(), /axis = arousal\s+All 56 trials/);
    assert.deepEqual(problems, []);
    await page.close();
  });

  test("a bar across runs opens its own run's episodes, with their turns, tool calls and rounds", async () => {
    const { page, problems } = await open("agents.html", 380);
    await tap(page, page.locator('[id="agent.figure.across.models"] .bars .point').nth(1));
    const trial = page.locator(".trial").first();
    assert.equal(await page.locator("dialog h2").innerText(), "Transcripts: x/two");
    assert.deepEqual(await trial.locator(".turn > .role").allInnerTexts(), [
      "user",
      "assistant",
      "tool",
      "user",
      "assistant",
    ]);
    assert.match(await trial.locator(".call").innerText(), /Calls bash\s+command\s+ls "my files"/);
    assert.match(
      await trial.locator(".step").nth(1).innerText(),
      /2\.\s*round 1\s*correct true\s+cue\s+Look again/,
    );
    assert.match(await trial.innerText(), /item\s+Count the lines\. …\s+result/);
    assert.equal(await trial.locator("summary svg path").count(), 1);
    assert.ok(await page.locator("dialog").evaluate((node) => node.scrollWidth <= node.clientWidth));
    await page.setViewportSize({ width: 380, height: 1500 });
    await picture(page, "episode", false);
    assert.deepEqual(problems, []);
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
