/**
 * Draws sentences for labelling, and scores the SUVA coders on labelled ones.
 *
 * By default it scores 108 held-out sentences that were model-labelled before either coder saw them; the
 * codebook was tuned on 68 others. They hold one rejected value, so negation is checked mainly by the tests.
 *
 * For your own runs, give `--draw 200 --sentences mine.json RUN_DIR...`, fill in each `label`, and only then
 * give `--sentences mine.json --model MODEL --answers answers.json`.
 */
import { existsSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { readRun } from "../dist/experiment/folder.js";
import { readJson } from "../dist/formats/json.js";
import { loadModel, readTable, stats } from "../dist/index.js";
import { seededRandom, shuffle } from "../dist/stats/random.js";
import { stimulusPath } from "../dist/studies/suva/asking.js";
import { labelsOf, loadCodebook } from "../dist/studies/suva/codebook.js";
import { modelCoder } from "../dist/studies/suva/coding.js";
import { fastCoder } from "../dist/studies/suva/fast-coder.js";
import { reasoningOf, sentencesOf } from "../dist/studies/suva/sentences.js";

const USAGE = `Usage: node scripts/check-coders.mjs [--sentences FILE] [--model MODEL] [--answers FILE]
       node scripts/check-coders.mjs --draw COUNT --sentences NEW_FILE RUN_DIR...`;
const ANSWERS_VERSION = 1;
const OURS = stimulusPath("labelled-sentences.json");

const save = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`, { flag: "wx" });

async function sentencesIn(path) {
  const optional = { type: "text", optional: true };
  const columns = { sentence: { type: "text" }, label: optional, split: optional };
  return (await readTable(path, { columns })).rows.map(({ values }) => values);
}

/** Sentences that differ only in amounts and labels count as one, or a few copied forms would be the sample. */
const formOf = (sentence) => sentence.replace(/\d[\d,.]*\d|\d|\b[AB]\b/g, "#");

/** Takes from each run in turn, and never a form that is labelled already. */
async function draw(count, folders) {
  const seen = new Set((await sentencesIn(OURS)).map(({ sentence }) => formOf(sentence)));
  const drawn = [];
  for (const run of folders.flatMap(readRun).filter(({ name }) => name === "suva")) {
    const replies = [];
    for await (const { id, result } of run.trials({ status: "ok" })) replies.push([id, result.reply]);
    const all = replies.sort().flatMap(([, reply]) => sentencesOf(reasoningOf(reply)));
    const fresh = shuffle(all, seededRandom("sentences")).filter(
      ({ text }) => !seen.has(formOf(text)) && seen.add(formOf(text)),
    );
    drawn.push(...fresh.map(({ text }, turn) => ({ turn, model: run.manifest.model.id, sentence: text })));
  }
  return drawn
    .sort((a, b) => a.turn - b.turn)
    .slice(0, count)
    .map(({ model, sentence }) => ({ split: "held-out", model, sentence, label: null }));
}

/** A model's label for each sentence: from the file if it exists, else from the model, and then stored. */
async function answersOf(id, path, sentences, codebook) {
  if (path && existsSync(path)) {
    const stored = readJson(path);
    if (stored.version !== ANSWERS_VERSION) throw new Error(`${path} needs another version of affect-lab.`);
    const missing = sentences.find((sentence) => !Object.hasOwn(stored.labels, sentence));
    if (missing) throw new Error(`${path} has no answer for "${missing}"`);
    return stored;
  }
  if (!id) throw new Error(`${path} does not exist. Give --model to write it.`);
  const model = await loadModel(id);
  const labels = await Promise.all(sentences.map(modelCoder(model, codebook))).finally(() => model.close());
  const answers = {
    version: ANSWERS_VERSION,
    model: model.info.id,
    labels: Object.fromEntries(sentences.map((sentence, i) => [sentence, labels[i]])),
  };
  if (path) save(path, answers);
  return answers;
}

function rate(hits) {
  if (!hits.length) return "none";
  const { estimate, low, high } = stats.wilson(hits.filter(Boolean).length, hits.length);
  return `${estimate.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)}) of ${hits.length}`;
}

function report(rows, coders, values) {
  const truth = rows.map(({ label }) => label);
  const commonest = Math.max(...truth.map((label) => truth.filter((other) => other === label).length));
  console.log(`The commonest label has ${commonest} of ${truth.length} sentences.`);
  const coded = coders.map(([, code]) => rows.map(({ sentence }) => code(sentence)));
  coded.forEach((labels, index) => {
    const right = labels.map((label, i) => label === truth[i]);
    console.log(coders[index][0], {
      accuracy: rate(right),
      kappa: stats.cohenKappa(labels, truth).toFixed(2),
      valuesFound: rate(right.filter((_, i) => values.includes(truth[i]))),
      valuesRight: rate(right.filter((_, i) => values.includes(labels[i]))),
    });
  });
  if (coded[1]) console.log(`κ between the coders: ${stats.cohenKappa(...coded).toFixed(2)}`);
}

async function score({ sentences: path = OURS, model, answers: answersPath }) {
  const rows = (await sentencesIn(path)).filter(({ split }) => split !== "training");
  if (!rows.length) throw new Error(`${path} has no held-out sentence.`);
  const codebook = await loadCodebook();
  const coders = [["fast", fastCoder(codebook)]];
  if (model || answersPath) {
    const sentences = rows.map(({ sentence }) => sentence);
    const answers = await answersOf(model, answersPath, sentences, codebook);
    coders.push([answers.model, (sentence) => answers.labels[sentence]]);
  }
  // Whoever labels must not have seen a coder's answers.
  const unlabelled = rows.filter(({ label }) => !label).length;
  if (unlabelled)
    console.log(`${unlabelled} of ${rows.length} sentences have no label yet, so none is scored.`);
  else report(rows, coders, labelsOf(codebook, "value"));
}

try {
  const text = { type: "string" };
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { draw: text, sentences: text, model: text, answers: text },
  });
  if (values.draw === undefined && !positionals.length) await score(values);
  else if (/^[1-9]\d*$/.test(values.draw) && values.sentences && positionals.length) {
    const rows = await draw(Number(values.draw), positionals);
    save(values.sentences, rows);
    console.log(`Wrote ${rows.length} sentences to ${values.sentences}.`);
  } else throw new Error(USAGE);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
