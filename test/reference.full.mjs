// Builds the API reference, and reads it in Chromium from the disk.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { packagePath } from "../dist/formats/paths.js";
import api from "../dist/index.js";
import { runProgram } from "./helpers/command.mjs";
import { scratchFolder } from "./helpers/loopback.mjs";
import { browserPath, launchBrowser } from "./helpers/view-browser.mjs";

test("the API reference", async (t) => {
  const out = scratchFolder(t);
  const typedoc = [packagePath("node_modules", "typedoc", "bin", "typedoc"), "--out", out];
  const { status, output } = await runProgram(process.execPath, typedoc, { cwd: packagePath() });
  assert.equal(status, 0, output);
  const pages = readdirSync(out, { recursive: true }).filter((name) => name.endsWith(".html"));

  await t.test("no link is broken", () => assert.doesNotMatch(output, /warning/));

  await t.test("every export has a page", () => {
    const lacks = (name) => !pages.some((page) => new RegExp(`[\\\\/.]${name}\\.html$`).test(page));
    assert.deepEqual([...Object.keys(api), ...Object.keys(api.stats)].filter(lacks), []);
  });

  await t.test("no page shows a schema in place of its options, or a path of this machine", () => {
    const isRaw = (text) => /\bZod[A-Z]|\bz\.(in|out)put/.test(text) || text.includes(packagePath());
    const textOf = (page) => readFileSync(join(out, page), "utf8").replace(/<[^>]*>/g, "");
    assert.deepEqual(
      pages.filter((page) => isRaw(textOf(page))),
      [],
    );
  });

  await t.test(
    "offline, a search leads to a function's defaults and example",
    { skip: !browserPath },
    async (t) => {
      const browser = await launchBrowser();
      t.after(() => browser.close());
      const page = await browser.newPage({ offline: true });
      const requests = [];
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(pathToFileURL(join(out, "index.html")).href);
      await page.click("#tsd-search-trigger");
      await page.locator("#tsd-search-input").pressSequentially("loadModel");
      await page.click('#tsd-search-results a[href$="loadModel.html"]');
      await page.waitForURL(/loadModel/);
      const row = (name) => page.locator(`tr:has(td:first-child code:text-is("${name}"))`).innerText();
      assert.match(await row("precision"), /"f32" or "q8" or "q4"/);
      assert.match(await row("reuseBase"), /By default false/);
      assert.match(await page.locator("pre").innerText(), /await loadModel\(/);
      assert.deepEqual(
        requests.filter((url) => !url.startsWith("file:")),
        [],
      );
    },
  );
});
