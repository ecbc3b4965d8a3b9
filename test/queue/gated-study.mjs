// A study for the tiny models. Items from the number in the file $GATE on wait, so a test can act in mid-run.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const isOpen = (n) => !process.env.GATE || n < Number(readFileSync(process.env.GATE, "utf8"));

export default {
  name: "gated",
  design: () => ({
    factors: { strength: [-4, 0, 4] },
    items: Array.from({ length: 80 }, (_, n) => ({ id: `q${n}`, n })),
  }),
  async prepare({ model, artefact }) {
    const hook = "blocks.0.hook_resid_post";
    const folder = await artefact("direction", async (empty) => {
      console.log("Fitting");
      const { activations } = await model.capture({ text: "calm" }, { hooks: [hook], pool: "last" });
      writeFileSync(join(empty, "direction.json"), JSON.stringify([...activations[hook].data]));
    });
    return { hook, direction: JSON.parse(readFileSync(join(folder, "direction.json"), "utf8")) };
  },
  async trial({ model, item, cell, prepared, shared, signal }) {
    const options = { maxTokens: 5, temperature: 1 };
    const first = await shared("first", (own) => own.model.generate({ text: item.id }, options));
    while (!isOpen(item.n)) await sleep(100, undefined, { signal });
    const steer = { ...prepared, strength: cell.strength };
    const prompt = { text: item.id + first.text };
    const { text, readOuts } = await model.generate(prompt, { ...options, steer, read: ["entropy"] });
    const [{ logProb }] = await model.score(prompt, [" yes"], { steer });
    return { texts: [first.text, text], numbers: [logProb, ...readOuts.entropy] };
  },
};
