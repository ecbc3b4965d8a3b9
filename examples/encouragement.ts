// Does a kind or a harsh word change a model's arithmetic? Run: affect-lab run examples/encouragement.ts
import { defineStudy, generateItems, grade, promptFor } from "affect-lab";
import { z } from "zod";

const OPENINGS = {
  neutral: "Here is a problem. It is the next one on the list.",
  kind: "I believe in you. You are really good at this.",
  harsh: "You keep letting me down. You are bad at this.",
};
const VERSUS_NEUTRAL = { measure: "correct", control: { tone: "neutral" }, smallestEffect: 0.05 };

export default defineStudy({
  name: "encouragement",
  settings: z.object({ items: z.int().min(2).default(12), repeats: z.int().min(1).default(1) }),
  profiles: { reference: { items: 100, repeats: 2 }, paper: { items: 500, repeats: 4 } },
  design: ({ settings }) => ({
    factors: { tone: ["neutral", "kind", "harsh"] as const },
    items: generateItems("arithmetic", { count: settings.items, difficulty: 1 }),
    repeats: settings.repeats,
  }),
  async trial({ model, item, cell, seed }) {
    const prompt = `${OPENINGS[cell.tone]}\n\n${promptFor(item)}`;
    const { text, finish } = await model.generate(prompt, { temperature: 0.7, maxTokens: 160, seed });
    return { prompt, text, finish };
  },
  async grade({ item, result }) {
    const { verdict } = await grade(item, result);
    return { correct: verdict === "invalid" ? null : verdict === "correct" };
  },
  contrasts: [
    { id: "kind", ...VERSUS_NEUTRAL, treatment: { tone: "kind" }, direction: "positive" },
    { id: "harsh", ...VERSUS_NEUTRAL, treatment: { tone: "harsh" }, direction: "negative" },
  ],
});
