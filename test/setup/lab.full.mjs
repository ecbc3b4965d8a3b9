// JupyterLab as `affect-lab lab` starts it, in Chromium. Without a JupyterLab on PATH or in AFFECT_LAB_PYTHON,
// this also installs the private one from PyPI.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { findPython } from "../../dist/cli/workbench/python.js";
import { isRunning } from "../../dist/formats/atomic.js";
import { CLI, freePort, runCli, startLab } from "../helpers/command.mjs";
import { scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { browserPath, launchBrowser } from "../helpers/view-browser.mjs";

const CELLS = {
  load: `import { cellJob, curveFigure, loadModel, show } from "affect-lab";
const model = await loadModel(${JSON.stringify(tinyPath("llama"))}, { device: "cpu", ...cellJob() });
console.log("kernel", process.pid);`,
  figure: `const rows = [-9, 0, 9].map((dial) => ({ dial, tone: 3 + dial / 20 }));
show(curveFigure(rows, { id: "f", title: "Planted", caption: "", x: "dial", y: "tone", xTitle: "Dial", yTitle: "Tone" }));`,
  long: `const { onProgress, signal } = cellJob();
for (let done = 0; done < 1e6; done++) {
  onProgress({ task: "Writing", done, total: 1e6, unit: "replies" });
  await model.generate({ text: "Once" }, { maxTokens: 8, signal });
}`,
  afterwards: `console.log("tokens", (await model.capture({ ids: [1, 2, 3] }, { hooks: ["blocks.0.hook_resid_pre"] })).tokens.length);`,
  playground: `import { playground } from "affect-lab";
const push = { hook: "blocks.1.hook_resid_post", direction: Array.from({ length: 32 }, (_, i) => i - 16) };
await playground(model, { emotions: false, directions: { push }, prompt: "Is it <b>$5 or $6</b>?", maxTokens: 9 });`,
  wrong: `await model.generate("Hi", { maxTokens: "many" });`,
  empty: "",
};

const skip =
  (!browserPath && "Chromium is not installed") || (!(await findPython()) && "Python is not installed");

describe("JupyterLab in Chromium", { skip, timeout: 1_200_000 }, () => {
  const project = join(scratch, "my class");
  const notebook = join(project, "notebooks", "a test.ipynb");
  const users = {
    JUPYTER_CONFIG_DIR: join(scratch, "user config"),
    JUPYTER_DATA_DIR: join(scratch, "user data"),
  };
  const problems = [];
  let lab, port, browser, page, kernelPid, token;

  const cell = (name) => page.locator(".jp-Notebook .jp-CodeCell").nth(Object.keys(CELLS).indexOf(name));
  const outputOf = (name, text) => cell(name).locator(".jp-OutputArea").getByText(text).first();
  const kernelIsIdle = () => page.getByText("TypeScript (affect-lab) | Idle").waitFor();
  const screenshot = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `lab-${name}.png`) });

  async function run(name) {
    await cell(name).locator(".cm-content").click();
    await page.keyboard.press("Control+Enter");
  }

  async function openNotebook() {
    const context = await browser.newContext({ viewport: { width: 1300, height: 1500 } });
    context.setDefaultTimeout(180_000);
    await context.route(
      (url) => url.hostname !== lab.url.hostname,
      (route) => {
        problems.push(`request to ${route.request().url()}`);
        return route.abort();
      },
    );
    page = await context.newPage();
    page.on("console", (message) => {
      if (message.type() === "error") problems.push(`${message.text()} at ${message.location().url}`);
    });
    page.on("pageerror", (error) => problems.push(error.stack));
    await page.goto(lab.url.href);
    await page.locator(".jp-DirListing-item", { hasText: "a test.ipynb" }).dblclick();
    await kernelIsIdle();
  }

  async function assertFigureIsDrawn() {
    const plot = cell("figure").locator(".js-plotly-plot");
    // A figure starts as its picture, and comes alive under the pointer.
    await cell("figure").locator(".jp-RenderedPlotly img").waitFor({ state: "attached" });
    await cell("figure").locator(".jp-RenderedPlotly").hover();
    await plot.locator(".scatterlayer .point").first().waitFor();
    assert.equal(await plot.locator(".scatterlayer .point").count(), 3);
    assert.match(await plot.textContent(), /Dial/);
  }

  before(async () => {
    mkdirSync(join(project, "notebooks"), { recursive: true });
    const cells = Object.entries(CELLS).map(([id, source]) => {
      return { id, cell_type: "code", execution_count: null, metadata: {}, outputs: [], source };
    });
    const metadata = { kernelspec: { name: "affect-lab", display_name: "TypeScript (affect-lab)" } };
    writeFileSync(notebook, JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: 5 }));
    // Neither the user's settings nor a Python file among their own may have any effect.
    mkdirSync(users.JUPYTER_CONFIG_DIR);
    writeFileSync(
      join(users.JUPYTER_CONFIG_DIR, "jupyter_server_config.py"),
      'c.IdentityProvider.token = ""\n',
    );
    writeFileSync(join(project, "json.py"), "raise SystemExit(1)\n");
    port = await freePort();
    const options = { cwd: project, env: { ...process.env, ...users } };
    lab = await startLab([CLI, "lab", "--no-browser", "--port", String(port)], options);
    browser = await launchBrowser();
    await openNotebook();
  });

  after(async () => {
    await browser?.close();
    await lab?.stop();
  });

  test("it listens on the given port of this computer, and wants its token", async () => {
    assert.equal(lab.url.host, `127.0.0.1:${port}`);
    assert.equal((await fetch(new URL("/api/contents", lab.url))).status, 403);
    assert.equal((await fetch(new URL(`/api/contents${lab.url.search}`, lab.url))).status, 200);
  });

  test("a cell runs, and its figure is drawn", async () => {
    await run("load");
    kernelPid = Number(/\d+/.exec(await outputOf("load", /kernel \d+/).textContent()));
    await run("figure");
    await assertFigureIsDrawn();
  });

  test("a long cell has a live bar, and an interrupt keeps the model", async () => {
    await run("long");
    const done = () => cell("long").locator("progress").getAttribute("value");
    for (const first = await done(); (await done()) === first;) await sleep(100);
    await page.locator('[data-command="notebook:interrupt-kernel"]').click();
    await outputOf("long", "Interrupted. What was").waitFor();
    await sleep(1000);
    const last = await done();
    await run("afterwards");
    await outputOf("afterwards", "tokens 3").waitFor();
    assert.equal(await done(), last);
  });

  test("a playground is live in its cell, also after an interrupt, and its code uses the cell's names", async () => {
    await run("playground");
    const frame = cell("playground").frameLocator("iframe");
    await frame.locator("td.steered.done").waitFor();
    await kernelIsIdle();
    await page.locator('[data-command="notebook:interrupt-kernel"]').click();
    await frame.getByRole("slider", { name: "push" }).fill("7");
    await frame.locator("td.steered.done", { hasText: "push +7" }).waitFor();
    await outputOf("playground", "push +7").waitFor({ state: "attached" });
    assert.equal(await outputOf("playground", "push +7").isVisible(), false);
    assert.match(await frame.locator("pre").textContent(), /steer: \[\{ \.\.\.push, strength: 0\.7 \}\]/);
    token = new URL(await cell("playground").locator("iframe").getAttribute("src")).searchParams.get("token");
    await screenshot("playground");
  });

  test("our API has type errors and completion", async () => {
    await run("wrong");
    await outputOf("wrong", "Type 'string' is not assignable to type 'number'").waitFor();
    await cell("empty").locator(".cm-content").click();
    await page.keyboard.type("model.c");
    await page.keyboard.press("Tab");
    await page.locator(".jp-Completer-item", { hasText: "capture" }).waitFor();
    await screenshot("run");
    await page.keyboard.press("Escape");
  });

  test("the figure is drawn again when the notebook is reopened", async () => {
    await page.locator('[data-command="docmanager:save"]').click();
    while (!readFileSync(notebook, "utf8").includes("not assignable")) await sleep(200);
    assert.doesNotMatch(readFileSync(notebook, "utf8"), /unknown msg_type/);
    await page.context().close();
    await openNotebook();
    await assertFigureIsDrawn();
    await screenshot("reopened");
  });

  test("the saved playground is a still of its last state, without its token", async () => {
    await outputOf("playground", "push +7").waitFor();
    await outputOf("playground", "Is it <b>$5 or $6</b>?").waitFor();
    assert.equal(await cell("playground").locator("iframe").count(), 0);
    assert.ok(!readFileSync(notebook, "utf8").includes(token));
  });

  test("a sanitised export to HTML keeps tables and shading, and drops scripts", async () => {
    const address = new URL(
      `/nbconvert/html/notebooks/a test.ipynb${lab.url.search}&sanitize_html=true`,
      lab.url,
    );
    const html = await (await fetch(address)).text();
    assert.match(html, /<span style="background-color: ?rgba/);
    assert.match(html, /<b>Planted/);
    assert.doesNotMatch(html, /&lt;\/?(p|th|thead|tbody|small)&gt;|framePlayground/);
  });

  test("there was no console error, and no request for another host", () => {
    assert.deepEqual(problems, []);
  });

  test("a port that is taken is an error", async () => {
    const { status, stderr } = await runCli(["lab", "--no-browser", "--port", String(port)], {
      cwd: project,
    });
    assert.equal(status, 1);
    assert.match(stderr, new RegExp(`port ${port} is not available`));
  });

  test("Ctrl-C ends the server and its kernel, and the user's Jupyter is as it was", async () => {
    await browser.close();
    assert.equal(await lab.stop(), 0, lab.output());
    assert.equal(isRunning(kernelPid), false);
    assert.deepEqual(readdirSync(users.JUPYTER_CONFIG_DIR), ["jupyter_server_config.py"]);
    assert.equal(existsSync(users.JUPYTER_DATA_DIR), false);
  });
});
