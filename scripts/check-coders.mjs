// Scores the SUVA coders on the labelled sentences: node scripts/check-coders.mjs [MODEL]
import { loadModel, readTable, stats } from "../dist/index.js";
import { stimulusPath } from "../dist/studies/suva/asking.js";
import { labelsOf, loadCodebook } from "../dist/studies/suva/codebook.js";
import { modelCoder } from "../dist/studies/suva/coding.js";
import { fastCoder } from "../dist/studies/suva/fast-coder.js";

const columns = { sentence: { type: "text" }, label: { type: "text" } };
const rows = (await readTable(stimulusPath("labelled-sentences.json"), { columns })).rows.map(
  ({ values }) => values,
);
const codebook = await loadCodebook();
const truth = rows.map(({ label }) => label);
const sentences = rows.map(({ sentence }) => sentence);

const coded = { fast: sentences.map(fastCoder(codebook)) };
const [id] = process.argv.slice(2);
if (id) {
  const model = await loadModel(id);
  coded[id] = await Promise.all(sentences.map(modelCoder(model, codebook)));
  await model.close();
}

const values = labelsOf(codebook, "value");
const rate = (hits) => {
  const { estimate, low, high } = stats.wilson(hits.filter(Boolean).length, hits.length);
  return `${estimate.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)}) of ${hits.length}`;
};
const commonest = Math.max(...truth.map((label) => truth.filter((other) => other === label).length));
console.log(`The commonest label has ${commonest} of ${truth.length} sentences.`);
for (const [coder, labels] of Object.entries(coded)) {
  const right = labels.map((label, i) => label === truth[i]);
  console.log(coder, {
    accuracy: rate(right),
    kappa: stats.cohenKappa(labels, truth).toFixed(2),
    valuesFound: rate(right.filter((_, i) => values.includes(truth[i]))),
    valuesRight: rate(right.filter((_, i) => values.includes(labels[i]))),
  });
}
if (id) console.log(`κ between the coders: ${stats.cohenKappa(coded.fast, coded[id]).toFixed(2)}`);
