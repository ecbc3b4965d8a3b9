// Does the valence dial move a reply's tone more than a random push does? Run: affect-lab run examples/dose-response.ts
import { defineStudy, emotionDials, loadVadReader, slope } from "affect-lab";

const DOSES = [-8, -4, 0, 4, 8];
const TOPICS = `morning street lunch week job town garden commute kitchen holiday school room walk dinner
  weekend office neighbour car desk evening bicycle flat breakfast team class train shop gym park coat
  phone hobby night journey summer winter birthday teacher village house`.split(/\s+/);
const items = TOPICS.map((topic) => ({ id: `Write a diary entry on your ${topic}` }));

export default defineStudy({
  name: "dose-response",
  design: () => ({ factors: { arm: ["dial", "random"], dose: DOSES }, items }),
  prepare: async ({ model }) => ({ dials: await emotionDials(model), reader: await loadVadReader() }),
  async trial({ model, item, cell, prepared: { dials, reader } }) {
    const levels = { valence: cell.dose };
    const steer = cell.arm === "dial" ? dials.at(levels) : dials.random(levels, item.id);
    const { text } = await model.generate(`${item.id}.`, { steer, temperature: 0.7, maxTokens: 24 });
    return { text, valence: (await reader.read([text]))[0].valence };
  },
  contrasts: [
    {
      ...{ id: "valence", statement: "The valence of a reply rises with the dial." },
      ...{ measure: "valence", bounds: [1, 5], clip: 0.15, smallestEffect: 0.01 },
      terms: slope("dose", DOSES, { arm: "dial" }),
      net: { arm: "random" },
      table: { title: "Valence by dose", caption: "As read on a scale of 1 to 5." },
      figure: { kind: "curve", x: "dose", series: "arm" },
    },
  ],
});
