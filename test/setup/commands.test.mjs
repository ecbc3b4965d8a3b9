import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { test } from "node:test";
import { layOut } from "../../dist/cli/workbench/copy-program.js";
import { pythonAdvice, pythonCommands, venvPython } from "../../dist/cli/workbench/python.js";
import { packagePath } from "../../dist/formats/paths.js";
import { runCli } from "../helpers/command.mjs";
import { scratchFolder } from "../helpers/loopback.mjs";

const NOTEBOOKS = readdirSync(packagePath("notebooks")).filter((name) => name.endsWith(".ipynb"));

test("init copies every notebook with what it links to, and never replaces a file", async (t) => {
  const cwd = scratchFolder(t);
  assert.equal((await runCli(["init"], { cwd })).status, 0);
  for (const name of NOTEBOOKS) {
    const { cells } = JSON.parse(readFileSync(join(cwd, "notebooks", name), "utf8"));
    const prose = cells.flatMap((cell) => (cell.cell_type === "markdown" ? cell.source : [])).join("");
    for (const [, link] of prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(cwd, "notebooks", link)), `${name} links to ${link}`);
    }
  }
  const pages = readdirSync(join(cwd, "notebooks"), { recursive: true }).filter((name) =>
    name.endsWith(".md"),
  );
  assert.ok(pages.includes(join("docs", "notebooks.md")));
  for (const page of pages.map((name) => join(cwd, "notebooks", name))) {
    for (const [, link] of readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(dirname(page), link)), `${page} links to ${link}`);
    }
  }
  const edited = join(cwd, "notebooks", NOTEBOOKS[0]);
  writeFileSync(edited, "mine");
  assert.match((await runCli(["init"], { cwd })).stdout, /^Kept as they were/);
  assert.equal(readFileSync(edited, "utf8"), "mine");
  assert.equal((await runCli(["init", edited])).status, 2);
});

test("with no Python, lab says what to install", async (t) => {
  const cwd = scratchFolder(t);
  const env = { PATH: cwd, AFFECT_LAB_CACHE: join(cwd, "cache") };
  const { status, stderr } = await runCli(["lab"], { cwd, env });
  assert.equal(status, 1);
  assert.match(stderr, /needs Python 3\.10 or later.*python\.org/);
  const named = await runCli(["lab"], { cwd, env: { ...env, AFFECT_LAB_PYTHON: "absent" } });
  assert.match(named.stderr, /AFFECT_LAB_PYTHON is absent/);
  assert.equal(existsSync(join(cwd, "notebooks")), false);
});

test("lab refuses a wrong port or folder before it installs anything", async (t) => {
  const cwd = scratchFolder(t);
  assert.match((await runCli(["lab", "--port", "70000"], { cwd })).stderr, /a port from 1 to 65535/);
  assert.match((await runCli(["lab", "absent"], { cwd })).stderr, /absent is not a folder/);
});

test("Python is looked for where each system keeps it", () => {
  assert.deepEqual(pythonCommands("win32"), [["python"], ["py", "-3"]]);
  assert.equal(venvPython("env", "win32"), join("env", "Scripts", "python.exe"));
  assert.equal(venvPython("env", "darwin"), join("env", "bin", "python"));
  assert.match(pythonAdvice(undefined, "win32"), /winget/);
  assert.match(pythonAdvice({ executable: "python3", venv: false }), /python3-venv/);
});

test("kernel install writes one file, whose command exists", async (t) => {
  const folder = scratchFolder(t);
  await runCli(["kernel", "install"], { env: { ...process.env, JUPYTER_DATA_DIR: folder } });
  const { argv } = JSON.parse(readFileSync(join(folder, "kernels", "affect-lab", "kernel.json"), "utf8"));
  assert.deepEqual(argv.map(existsSync), [true, true, false]);
  assert.equal(readdirSync(folder, { recursive: true }).length, 3);
});

test("a copy of the program gives each package the versions that it had, also from linked folders", (t) => {
  const root = scratchFolder(t);
  const add = (path, ...names) => {
    const file = join(root, path, "package.json");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, "*"])) }),
    );
  };
  add("app", "a", "x", "for-another-system");
  add("app/node_modules/x", "a");
  add("app/node_modules/development-only");
  add("store/node_modules/a", "x");
  add("store/node_modules/x");
  symlinkSync(join(root, "store/node_modules/a"), join(root, "app/node_modules/a"), "junction");

  const short = (path) =>
    relative(root, path)
      .split(sep)
      .join("/")
      .replace(/.*(app|store|copy)/, "$1");
  assert.deepEqual(
    [...layOut(join(root, "app"), join(root, "copy"))].map((pair) => pair.map(short)),
    [
      ["copy/node_modules/a", "store/node_modules/a"],
      ["copy/node_modules/x", "app/node_modules/x"],
      ["copy/node_modules/a/node_modules/x", "store/node_modules/x"],
    ],
  );
});

test("the library imports no package that an install would lack", () => {
  const { dependencies } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const request = /\b(?:require|import|load)\("((?:@[\w-]+\/)?\w[\w.-]*)[/"]/g;
  const sources = readdirSync(packagePath("dist"), { recursive: true }).filter((name) =>
    name.endsWith(".js"),
  );
  const imported = sources.flatMap((name) =>
    [...readFileSync(packagePath("dist", name), "utf8").matchAll(request)].map((match) => match[1]),
  );
  assert.ok(imported.includes("zod"));
  assert.deepEqual(
    [...new Set(imported)].filter((name) => !(name in dependencies)),
    [],
  );
});
