// Installs the package into empty projects, as a user would. It needs git and the npm registry.
// AFFECT_LAB_NODES lists the folders of further Node.js versions, as PATH does. The last installs from git.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../dist/formats/paths.js";
import { runProgram } from "../helpers/command.mjs";
import { TINY_CROSSOVER } from "../helpers/tiny-crossover.mjs";
import { copyTiny, scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

const FOLDERS = [dirname(process.execPath), ...(process.env.AFFECT_LAB_NODES?.split(delimiter) ?? [])];
const skip = process.platform === "win32" && "npm and npx are batch files here, which need a shell";

/** Runs a command with one folder's Node, and without the settings that our own npm hands down. */
async function succeed(nodeFolder, cwd, [program, ...args], variables = {}) {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(npm_|ONNXRUNTIME|INIT_CWD|NODE_TEST)/.test(name),
  );
  const env = { ...Object.fromEntries(kept), PATH: nodeFolder + delimiter + process.env.PATH, ...variables };
  const { status, stdout, output } = await runProgram(program, args, { cwd, env });
  assert.equal(status, 0, `${program} ${args.join(" ")}\n${output}`);
  return stdout;
}

let packed;
function tarball() {
  packed ??= succeed(FOLDERS[0], packagePath(), ["npm", "pack", "--pack-destination", scratch]);
  return packed.then((output) => join(scratch, output.trim().split("\n").at(-1)));
}

/** A repository whose one commit is the working tree. */
async function gitUrl() {
  const folder = join(scratch, "..", `affect-lab-repository-${process.pid}`);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const git = (cwd, ...args) => succeed(FOLDERS[0], cwd, ["git", ...args]);
  const listed = await git(packagePath(), "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const name of listed.split("\0").filter((name) => name && existsSync(packagePath(name)))) {
    cpSync(packagePath(name), join(folder, name));
  }
  await git(folder, "init");
  await git(folder, "add", ".");
  await git(folder, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Test");
  return `git+${pathToFileURL(folder)}`;
}

const maxTokens = 4;
const TINY_SETTINGS = {
  "e-steer": {
    parts: ["tone"],
    tone: { items: 2, maxTokens, readers: ["minilm"] },
    block: 0,
    strength: 0.1,
    sae: TINY_SAE,
    stimuli: TINY_STIMULI,
  },
  suva: { checks: 1, paths: 0, maxTokens },
  heart: { items: 3, rounds: 1, ablations: false, maxTokens },
  relational: {
    items: 2,
    protocols: ["supplied"],
    controls: false,
    suppliedAttempts: 1,
    maxAttempts: 2,
    topics: 5,
    maxTokens,
  },
  crossover: TINY_CROSSOVER,
};

const TYPED_USE = `
export async function tokens(): Promise<number> {
  const model = await lab.loadModel("tiny");
  // @ts-expect-error: without types this would pass
  await model.generate("Hi", { maxTokens: "many" });
  // @ts-expect-error: a frame has Danfo's types
  lab.toFrame([{ a: 1 }]).head("two");
  return (await model.generate("Hi")).ids.length;
}`;

const USE = `
const model = await loadModel(${JSON.stringify(tinyPath("llama"))}, { device: "cpu" });
const { ids } = await model.generate({ text: "Once" }, { maxTokens: 4 });
await model.close();
const groups = toFrame([{ g: "a", x: 1 }, { g: "a", x: 3 }]).groupby(["g"]).mean();
console.log(ids.length + " " + groups.values);`;

function checkInstall(title, nodeFolder, source, { whole }) {
  describe(title, { skip }, () => {
    const project = join(scratch, title.replace(/\W+/g, " "));
    const installed = join(project, "node_modules", "affect-lab");
    const run = (...command) => succeed(nodeFolder, project, command);
    // Offline, npx could not fetch someone else's package of our name if ours were missing.
    const cli = (...args) => run("npx", "--offline", "--no", "--", "affect-lab", ...args);
    const write = (name, text) => writeFileSync(join(project, name), text);
    const times = () =>
      readdirSync(installed, { recursive: true }).map((name) => [
        name,
        statSync(join(installed, name)).mtimeMs,
      ]);
    let timesAtFirst;

    before(async () => {
      mkdirSync(project);
      write("package.json", '{ "private": true }');
      await run("npm", "install", await source());
      timesAtFirst = times();
    });

    test("a plain install ends with the native engine and a kernel that runs", async (t) => {
      assert.equal(existsSync(join(project, "node_modules", "onnxruntime-node")), false);
      await run("npm", "ls", "--all");
      const report = await cli("doctor");
      assert.match(report, /^ok +Engine +ONNX Runtime .* native[^]*^ok +Kernel/m);
      t.diagnostic(`${report.split("\n")[0]}, npm ${await run("npm", "--version")}`);
    });

    test("it runs from an ES module and from CommonJS", async () => {
      write("use.mjs", `import { loadModel, toFrame } from "affect-lab";${USE}`);
      write("use.cjs", `const { loadModel, toFrame } = require("affect-lab");\n(async () => {${USE}})();`);
      for (const file of ["use.mjs", "use.cjs"]) assert.equal(await run("node", file), "4 a,2\n");
    });

    test("it runs in a cell, with its types", async () => {
      write(
        "cell.mjs",
        `import { connectKernel } from "./node_modules/affect-lab/dist/cli/workbench/kernel-client.js";
        import { kernelSpec } from "./node_modules/affect-lab/dist/view/notebook/install.js";
        const kernel = await connectKernel(kernelSpec().argv, ".");
        for (const code of process.argv.slice(2)) console.log((await kernel.execute(code)).text);
        await kernel.close();`,
      );
      const cells = [`import { loadModel, toFrame } from "affect-lab";${USE}`, "loadModel(7)"];
      assert.match(await run("node", "cell.mjs", ...cells), /^4 a,2\n[^]*'number' is not assignable/);
    });

    if (whole) {
      test("its types check from an ES module and from CommonJS", async () => {
        write("use.mts", `import * as lab from "affect-lab";${TYPED_USE}`);
        write("use.cts", `import lab = require("affect-lab");${TYPED_USE}`);
        const flags = ["--noEmit", "--strict", "--module", "nodenext"];
        await run("node", packagePath("node_modules/typescript/bin/tsc"), ...flags, "use.mts", "use.cts");
      });

      test("the notebooks that init copies run there", async () => {
        await cli("init");
        const names = readdirSync(join(project, "notebooks")).filter((name) => /^\D.*\.ipynb$/.test(name));
        assert.ok(names.length > 0);
        // The script lends its runner; a notebook's own project supplies the library.
        await run(
          "node",
          packagePath("scripts", "notebooks.mjs"),
          ...names.map((name) => join("notebooks", name)),
        );
      });

      test("run all writes a report", async () => {
        const model = copyTiny("granite", { config: { max_position_embeddings: 32768 } });
        write("tiny.json", JSON.stringify(TINY_SETTINGS));
        const output = await cli("run", "all", "--model", model, "--config", "tiny.json");
        assert.ok(existsSync(/^Report: (.*)$/m.exec(output)[1]));
      });
    }

    test("nothing was written inside the package", () => assert.deepEqual(times(), timesAtFirst));
  });
}

for (const [index, folder] of FOLDERS.slice(0, Math.max(1, FOLDERS.length - 1)).entries()) {
  checkInstall(`from a tarball, on Node ${index ? `in ${folder}` : process.version}`, folder, tarball, {
    whole: !index,
  });
}
checkInstall("from a git URL", FOLDERS.at(-1), gitUrl, { whole: false });
