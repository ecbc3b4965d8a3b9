/** Installs and builds whatever a clone still lacks. It runs before any package is there, so it imports none. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { node, root } from "./tools.mjs";

const manifest = (...folder) => JSON.parse(readFileSync(join(root, ...folder, "package.json"), "utf8"));

function isInstalled() {
  // npm writes this file last, so an install that was cut short has none.
  if (!existsSync(join(root, "node_modules", ".package-lock.json"))) return false;
  const { dependencies, devDependencies } = manifest();
  return Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) =>
      existsSync(join(root, "node_modules", name, "package.json")) &&
      manifest("node_modules", name).version === version,
  );
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`affect-lab needs Node.js 20.19 or later, but this is ${process.versions.node}.`);
  process.exit(1);
}
if (!isInstalled()) {
  console.error("Installing packages");
  node(process.env.npm_execpath, "ci", "--include=dev", "--no-audit", "--no-fund");
}
node("scripts/build.mjs");
