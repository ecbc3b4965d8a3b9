import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { readStudy } from "../../dist/experiment/index.js";
import { packagePath } from "../../dist/formats/paths.js";
import { compareRuns, referenceResults } from "../../dist/index.js";
import { storedGallery } from "../../dist/studies/results/gallery.js";
import { referenceRun } from "../../dist/studies/results/reference.js";
import { figureOfClaim } from "../../dist/experiment/claims/headline.js";
import { withoutNoise } from "../../dist/view/format.js";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { axisLabels } from "../helpers/view-labels.mjs";
import { scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();
const { files, runs } = await storedGallery();

test("figures/ is what the stored trials give today", () => {
  const committed = readdirSync(packagePath("figures"), { recursive: true })
    .filter(
      (path) =>
        statSync(packagePath("figures", path)).isFile() && !/^generated\.json$|\.DS_Store$/.test(path),
    )
    .map((path) => path.split(sep).join("/"));
  assert.deepEqual(committed.sort(), [...files.keys()].sort(), "Run: npm run figures");
  const stale = committed.filter(
    (path) => !readFileSync(packagePath("figures", path)).equals(Buffer.from(files.get(path))),
  );
  assert.deepEqual(stale, [], "Run: npm run figures");
});

test("the gallery is small, links to each of its files, and has a figure for each primary claim", () => {
  assert.ok(files.size + 1 <= 80, `${files.size} files and their list`);
  const linked = [...files].flatMap(([path, content]) =>
    path.endsWith("README.md")
      ? [...content.matchAll(/\]\((.*?)\)/g)].map(([, to]) => posix.join(posix.dirname(path), to))
      : [],
  );
  assert.deepEqual([...new Set(linked)].sort(), [...files.keys(), "../docs/figures.md"].sort());
  for (const name of new Set(runs.map((run) => run.name))) {
    const { claims, figures } = referenceRun(name);
    const drawn = claims.filter(({ primary }) => primary).map((claim) => figureOfClaim(claim, figures)?.id);
    assert.equal(new Set(drawn.filter((id) => files.has(`${name}/${id}.png`))).size, 3, name);
  }
});

test("no axis, legend or panel is labelled with a raw id", () => {
  // camelCase, snake_case, a path, a bare letter, and words that only hyphens join.
  const RAW = /\b[a-z]+[A-Z]|\w_\w|\w\/\w|^[A-Z]=?$|^[a-z][a-z\d]*([-+.][a-z\d]+)+$/;
  const WORDS = ["self-interest"];
  const raw = runs.flatMap(({ name, claims, figures }) =>
    figures.flatMap((figure) =>
      axisLabels(figure)
        .filter((label) => RAW.test(label) || claims.some(({ id }) => id === label))
        .filter((label) => !WORDS.includes(label))
        .map((label) => `${name}, ${figure.id}: ${label}`),
    ),
  );
  assert.deepEqual(raw, []);
});

test("the analysis that is stored with the trials is current", () => {
  const text = ({ answer, notes, claims, tables, figures }) =>
    JSON.stringify({ answer, notes, claims, tables, figures }, (_, value) => withoutNoise(value));
  const stale = runs.filter((run) => text(run) !== text(readStudy(run.folder))).map((run) => run.folder);
  assert.deepEqual(stale, [], "Run: npm run figures -- --store");
});

test("every study gives its answer, every caption names the model, and every figure gives n", () => {
  const lacks = runs.flatMap(({ name, answer, tables, figures, manifest }) =>
    [
      ...(answer ? [] : ["answer"]),
      ...[...tables, ...figures]
        .filter(({ caption }) => !caption.includes(manifest.model.id))
        .map(({ id }) => `model in ${id}`),
      ...figures
        .filter(({ caption }) => !/n = \d|\d paired items/.test(caption))
        .map(({ id }) => `n in ${id}`),
    ].map((lack) => `${name}: ${lack}`),
  );
  assert.deepEqual(lacks, []);
});

test("reference results come from the trials, and their folder is left as it was", async (t) => {
  const copy = join(folder, "results", "granite", "e-steer");
  cpSync(packagePath("data", "results", "granite-4.0-350m", "e-steer"), copy, { recursive: true });
  const grades = join(copy, "grades.jsonl.gz");
  const negated = (key, value) => (key === "valence" ? -value : value);
  const lines = gunzipSync(readFileSync(grades)).toString().trim().split("\n");
  writeFileSync(
    grades,
    gzipSync(lines.map((line) => `${JSON.stringify(JSON.parse(line), negated)}\n`).join("")),
  );
  const state = () => readdirSync(copy).map((name) => [name, statSync(join(copy, name)).mtimeMs]);
  const before = state();
  process.env.AFFECT_LAB_RESULTS = join(folder, "results");
  t.after(() => delete process.env.AFFECT_LAB_RESULTS);

  const { claims, tables, trials } = await referenceResults("e-steer", { model: "granite" });
  const [stored, claim] = [readStudy(copy).claims, claims].map((all) =>
    all.find(({ id }) => id === "valence-dial"),
  );
  assert.ok(Math.abs(claim.estimate.value + stored.estimate.value) < 1e-9);
  assert.equal(claim.verdict, "contradicted");
  assert.equal(tables["table-1"].column("swing").values[0], claim.estimate.raw);
  assert.deepEqual(state(), before);
  for await (const { result } of trials({ item: "tone/test-01" })) assert.match(result.prompt, /boathouse/);

  await assert.rejects(referenceResults("e-stear"), /There are of: e-steer/);
  await assert.rejects(referenceResults("e-steer", { model: "gpt2" }), /It has on: ibm-granite/);
});

test("a dial that failed its check is named in its run's notes, and in the comparison of models", () => {
  const noted = runs
    .filter(({ name }) => name === "e-steer")
    .map(({ notes }) => notes.flatMap((note) => /^The (\w+) dial failed/.exec(note)?.[1] ?? []));
  assert.deepEqual(noted, [[], ["valence", "dominance"], []]);
  assert.match(
    String(files.get("e-steer/README.md")),
    /valence dial failed its check on HuggingFaceTB\/SmolLM2-360M-Instruct\. /,
  );
});

test("runs of a user's own study are compared, and one run is not enough", async () => {
  const dirs = [await agentRun(join(folder, "a"), "x/one"), await agentRun(join(folder, "b"), "x/two")];
  const { tables } = await compareRuns(agentStudy, dirs);
  assert.deepEqual(tables.models.column("model").values, ["x/one", "x/two"]);
  await assert.rejects(compareRuns(agentStudy, dirs.slice(1)), /needs two runs of agent, not 1/);
});
