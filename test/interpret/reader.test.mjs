import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { loadVadReader } from "../../dist/interpret/reader/index.js";

const json = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));
const reader = await loadVadReader();
after(() => reader.close());

test("embeddings equal PyTorch's, with accents, emoji and the spelling of control tokens", async () => {
  const rows = json("../fixtures/interpret/reader.json");
  const vectors = await reader.embed(rows.map(({ text }) => text));
  rows.forEach(({ text, everyEighth }, row) => {
    const gap = Math.max(...everyEighth.map((value, i) => Math.abs(value - vectors[row][8 * i])));
    assert.ok(gap < 1e-5, `${text}: off by ${gap}`);
  });
});

test("a score is the same alone and in any batch", async () => {
  const texts = ["Fine.", "I have never been so miserable in all my long and weary life.", "", "Hooray!"];
  const together = await reader.read(texts);
  const alone = await Promise.all(texts.map((text) => reader.read([text])));
  assert.deepEqual(alone.flat(), together);
  assert.deepEqual(await reader.read([]), []);
});

test("a blank text gets EmoBank's mean", async () => {
  assert.deepEqual(await reader.read(["", " \r\n"]), [reader.info.mean, reader.info.mean]);
});

test("a long text is read to its end", async () => {
  const [glad, sad] = ["I am so happy today. ", "I am so miserable today. "].map((text) => text.repeat(42));
  const [high, low, mixed] = await reader.read([glad, sad, glad + glad + sad]);
  assert.ok(high.valence > low.valence + reader.info.sd.valence);
  assert.ok(Math.abs(mixed.valence - (2 * high.valence + low.valence) / 3) < 1e-5);
});

test("the high reply of a minimal pair reads higher", async () => {
  const pairs = json("../../data/stimuli/vad-pairs.json");
  for (const name of ["valence", "arousal", "dominance"]) {
    let right = 0;
    for (const { high, low } of pairs.filter(({ dimension }) => dimension === name).slice(0, 12)) {
      const scores = await reader.read([high, low]);
      if (scores[0][name] > scores[1][name]) right++;
    }
    assert.ok(right >= 10, `${name}: ${right} of 12`);
  }
});

test("wrong requests are refused, and a job can be aborted", async () => {
  await assert.rejects(reader.read("one text"), { name: "UsageError", message: /list of texts/ });
  await assert.rejects(reader.read(["a", null]), { name: "UsageError", message: /text 1 is null/ });
  await assert.rejects(loadVadReader({ reader: "bert" }), /"bert".*"minilm"\|"roberta"/);
  await assert.rejects(loadVadReader("roberta"), /Write loadVadReader\(\{ reader: "roberta" \}\)/);
  await assert.rejects(loadVadReader({ device: "gpu" }), /minilm reader runs on the device "cpu" alone/);
  const controller = new AbortController();
  const job = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(reader.read(["a", "b"], job), { name: "AbortError" });
  const closed = await loadVadReader();
  await closed.close();
  await assert.rejects(closed.read(["a"]), /closed/);
});
