// Bundles Danfo into vendor/, with its types and the licences of everything inside it.
// As a dependency, danfojs-node would bring 338 MB and two downloads from outside the registry.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const script = fileURLToPath(import.meta.url);
const root = join(dirname(script), "..");
const vendor = join(root, "vendor");
const danfo = join(root, "node_modules", "danfojs-node");
const bundle = join(vendor, "danfo.js");
const licences = join(vendor, "danfo-licences.txt");

/** The packages left out, and what Danfo uses each for. */
const LEFT_OUT = {
  xlsx: "read or write Excel files",
  request: "read from a URL",
  "node-fetch": "read from a URL",
  "plotly.js-dist-min": "plot",
};

const stubs = {
  name: "stubs",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w.-]+$/ }, ({ path }) =>
      Object.hasOwn(LEFT_OUT, path) ? { path, namespace: "stub" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "stub" }, ({ path }) => ({
      contents: `
        const refuse = () => { throw new Error("The Danfo in affect-lab cannot ${LEFT_OUT[path]}."); };
        const stub = new Proxy(refuse, { get: (_, key) => key === "__esModule" || stub });
        module.exports = stub;`,
    }));
  },
};

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  const body =
    texts.join("\n\n") ||
    "The package has no licence file. Its notices are in danfo.js.LEGAL.txt, and this file has the text of its licence under other packages.";
  return `==== ${name} ${version} (${license}) ====\n\n${body}\n`;
}

/** The packages that Danfo's types import are not installed with ours, which must not be a user's type error. */
function copyTypes() {
  const names = readdirSync(join(danfo, "dist"), { recursive: true }).filter((name) =>
    name.endsWith(".d.ts"),
  );
  for (const name of names) {
    const text = readFileSync(join(danfo, "dist", name), "utf8");
    const target = join(vendor, "danfo-types", name);
    mkdirSync(dirname(target), { recursive: true });
    const ignoring = text.replace(/^import .* from ["'][^.]/gm, "// @ts-ignore\n$&");
    // A series compares with text and booleans too, which Danfo's types leave out.
    writeFileSync(
      target,
      ignoring.replace(/\b(eq|ne|[gl][te])\(other: (?=Series)/g, "$&string | boolean | "),
    );
  }
}

function isFresh() {
  if (!existsSync(licences) || !existsSync(bundle)) return false;
  const sources = [script, join(danfo, "package.json"), join(root, "package-lock.json")].filter(existsSync);
  return sources.every((source) => statSync(source).mtimeMs < statSync(licences).mtimeMs);
}

async function bundleDanfo() {
  mkdirSync(vendor, { recursive: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["danfojs-node"],
    outfile: bundle,
    bundle: true,
    platform: "node",
    target: "node20",
    minify: true,
    keepNames: true,
    legalComments: "linked",
    metafile: true,
    plugins: [stubs],
    logLevel: "error",
  });
  copyTypes();
  writeFileSync(join(vendor, "danfo.d.ts"), 'export * from "./danfo-types/danfojs-node/src/index";\n');

  const folders = Object.keys(metafile.inputs).flatMap(
    (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  // Written last: its date says that the whole bundle is there.
  const texts = [...new Set(folders)].sort().map((folder) => licenceOf(join(root, folder)));
  writeFileSync(licences, texts.join("\n"));
}

if (!isFresh()) await bundleDanfo();
