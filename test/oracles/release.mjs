// Stores what this version writes, in test/fixtures/releases/<version>. Run it once for each release that
// adds to the public surface or changes a format, and never again for that version: node test/oracles/release.mjs
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exportRun } from "../../dist/experiment/export.js";
import { packagePath } from "../../dist/formats/paths.js";
import { emotionFeatures, probeFeatures, run, saveProbe, saveSae, trainProbe } from "../../dist/index.js";
import { dialFit, saveDialFit } from "../../dist/interpret/dials/index.js";
import { HOOK, readings, releaseModel, RELEASES, surface, tuneIn } from "../helpers/release.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

const STUDY = `import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineStudy } from "affect-lab";
import { z } from "zod";

export default defineStudy({
  name: "openings",
  settings: z.object({ items: z.int().default(3) }),
  design: ({ settings }) => ({
    factors: { tone: ["kind", "harsh"] },
    items: Array.from({ length: settings.items }, (_, n) => ({ id: \`day-\${n}\`, text: \`Day \${n}\` })),
  }),
  async prepare({ artefact }) {
    const folder = await artefact("word", (empty) => writeFileSync(join(empty, "word.txt"), "Again"));
    return readFileSync(join(folder, "word.txt"), "utf8");
  },
  async trial({ model, item, cell, shared, prepared }) {
    const first = await shared("first", async ({ model }) => (await model.generate(item.text, { maxTokens: 2 })).text);
    const { text } = await model.generate(\`\${first} \${cell.tone} \${prepared}\`, { maxTokens: 3, temperature: 1 });
    return { text };
  },
  grade: ({ result }) => ({ length: result.text.length }),
  contrasts: [
    { id: "kind", measure: "length", treatment: { tone: "kind" }, control: { tone: "harsh" }, direction: "positive", smallestEffect: 1 },
  ],
});
`;

const folder = join(RELEASES, JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version);
mkdirSync(RELEASES, { recursive: true });
// This fails if the release is stored already.
mkdirSync(folder);
mkdirSync(join(folder, "kit"));
const model = await releaseModel();

const fit = { stimuli: TINY_STIMULI, sae: TINY_SAE, hook: HOOK };
saveDialFit(await dialFit(model, { ...fit, strength: 0.5 }), join(folder, "kit"));
await saveSae((await emotionFeatures(model, fit)).sae, join(folder, "sae"));

const texts = Array.from({ length: 20 }, (_, n) => `Day ${n} is ${n % 2 ? "glad" : "sick"}`);
const labels = texts.map((text) => text.slice(-4));
const [features] = await probeFeatures(model, texts, { hooks: [HOOK] });
saveProbe(await trainProbe(features, labels), join(folder, "probe.safetensors"));

writeFileSync(join(folder, "study.ts"), STUDY);
await run(join(folder, "study.ts"), { model, out: join(folder, "run") });
rmSync(join(folder, "run", "report.html"));
await exportRun(join(folder, "run"), join(folder, "export"));
await tuneIn(model, folder);

const expected = { readings: await readings(model, folder), surface: surface() };
writeFileSync(join(folder, "expected.json"), `${JSON.stringify(expected, null, 1)}\n`);
await model.close();
