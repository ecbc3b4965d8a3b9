// Fits the VAD reader on EmoBank and writes data/fitted/vad-reader.json. Build first.
//
//     node scripts/fit-reader.mjs [emobank.csv] [--embeddings FILE]
//
// With --embeddings, the sentences' vectors are kept in FILE (raw f32) and reused by the next run.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "csv-parse/sync";
import { format, resolveConfig } from "prettier";
import { writeFileAtomic } from "../dist/formats/atomic.js";
import { hashFile, hashValue } from "../dist/formats/hash.js";
import { packagePath } from "../dist/formats/paths.js";
import { ENCODER, loadEncoder } from "../dist/interpret/reader/encoder.js";
import { FORMAT_VERSION } from "../dist/interpret/reader/reader.js";
import { mean, pearson, ridgePath, ridgePredict, standardDeviation } from "../dist/stats/index.js";

const EMOBANK = {
  name: "EmoBank, by Sven Buechel and Udo Hahn (JULIE Lab); rated by human annotators",
  url: "https://github.com/JULIELab/EmoBank/blob/248ce2a43e165a66d31aeaed83cff9641d6654e0/corpus/emobank.csv",
  sha256: "1ade4a4a453e880c0f39d0536d2b355e8a716e0cf88236c64cdb4d438cf9605b",
};
const DIMENSIONS = ["valence", "arousal", "dominance"];
const ALPHAS = [0.03, 0.1, 0.3, 1, 3, 10, 30];

function fail(message) {
  console.error(message);
  process.exit(2);
}

async function embed(texts, file) {
  const { width } = ENCODER;
  if (file && existsSync(file)) {
    const bytes = new Uint8Array(readFileSync(file));
    if (bytes.length !== texts.length * width * 4) fail(`${file} does not hold EmoBank's embeddings.`);
    return texts.map((_, row) => new Float32Array(bytes.buffer, row * width * 4, width));
  }
  const encoder = await loadEncoder();
  const vectors = await encoder.embed(texts);
  await encoder.close();
  if (file) writeFileAtomic(file, Buffer.concat(vectors.map(({ buffer }) => Buffer.from(buffer))));
  return vectors;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { embeddings: { type: "string" } },
});
const { AFFECT_LAB_DATA } = process.env;
const path = positionals[0] ?? (AFFECT_LAB_DATA && join(AFFECT_LAB_DATA, "emobank", "emobank.csv"));
if (!path || !existsSync(path))
  fail(`Give the path of emobank.csv, or set AFFECT_LAB_DATA. See ${EMOBANK.url}`);
if ((await hashFile(path)) !== EMOBANK.sha256) fail(`${path} differs from ${EMOBANK.url}`);

const table = parse(readFileSync(path), { columns: true });
const vectors = await embed(
  table.map(({ text }) => text),
  values.embeddings,
);
const rows = table.map(({ split, V, A, D }, i) => ({
  split,
  ratings: [V, A, D].map(Number),
  vector: vectors[i],
}));
const [train, dev, test] = ["train", "dev", "test"].map((name) => rows.filter(({ split }) => split === name));

const rated = (part, d) => part.map(({ ratings }) => ratings[d]);
const predicted = (fit, part, d) => part.map(({ vector }) => ridgePredict(fit, vector)[d]);
const devError = (fit, d) => mean(predicted(fit, dev, d).map((value, i) => (value - dev[i].ratings[d]) ** 2));
const fits = ridgePath(
  train.map(({ vector }) => vector),
  train.map(({ ratings }) => ratings),
  ALPHAS,
);
const chosen = DIMENSIONS.map((_, d) => {
  const errors = fits.map((fit) => devError(fit, d));
  return fits[errors.indexOf(Math.min(...errors))];
});

const round = (value) => Number(value.toFixed(6));
const each = (measure) => Object.fromEntries(DIMENSIONS.map((name, d) => [name, round(measure(d))]));
const correlations = (part) => each((d) => pearson(predicted(chosen[d], part, d), rated(part, d)));
const weights = chosen.map((fit, d) => fit.weights[d].map(round));
const intercepts = chosen.map((fit, d) => round(fit.intercepts[d]));
const summary = {
  formatVersion: FORMAT_VERSION,
  licence: "CC BY-SA 4.0",
  fittedOn: EMOBANK,
  encoder: { id: ENCODER.id, revision: ENCODER.revision },
  alpha: each((d) => chosen[d].alpha),
  devR: correlations(dev),
  info: {
    id: "minilm-emobank",
    version: hashValue({ weights, intercepts }).slice(0, 12),
    testR: correlations(test),
    mean: each((d) => mean(rated(rows, d))),
    sd: each((d) => standardDeviation(rated(rows, d))),
  },
};
const filepath = packagePath("data", "fitted", "vad-reader.json");
const json = JSON.stringify({ ...summary, intercepts, weights }, null, 2);
writeFileAtomic(filepath, await format(json, { ...(await resolveConfig(filepath)), filepath }));
console.log(summary);
