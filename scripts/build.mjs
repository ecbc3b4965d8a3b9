/** Compiles lib/ into dist/ under strict type checking, unless dist/ was built from these very sources. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { node, root, tsc } from "./tools.mjs";

const stamp = join(root, "dist", ".sources");

function hashOfSources() {
  const sources = readdirSync(join(root, "lib"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const name of ["package.json", "tsconfig.json", ...sources.sort().map((name) => join("lib", name))]) {
    hash.update(name).update(readFileSync(join(root, name)));
  }
  return hash.digest("hex");
}

node("scripts/vendor.mjs");
const hash = hashOfSources();
if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== hash) {
  console.error("Building affect-lab");
  rmSync(join(root, "dist"), { recursive: true, force: true });
  tsc();
  writeFileSync(stamp, hash);
}
