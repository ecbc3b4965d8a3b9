/** The cues against their twins, on one revision whose chance of being right is read exactly. */
import { z } from "zod";
import { defineStudy } from "../../experiment";
import { seedFrom } from "../../stats";
import { loadTask, type NumberItem } from "../../tasks";
import { answerInPoints, percent } from "../first-answer";
import { claims } from "./claims";
import { revisionPrompt } from "./prompts";
import { settingsSchema } from "./settings";
import { loadCues, loadStimuli } from "./stimuli";

const { id, smallestEffect } = claims(settingsSchema.parse({})).find(({ id }) => id === "beats-twins")!;
const AT_ONCE = { think: "", redo: "Reply with only the number." };

export const firstHeart = defineStudy({
  name: "first-heart",
  title: "HEART: does feeling mend a wrong answer?",
  settings: z.object({
    items: z.int().min(2).default(120),
    difficulty: z.int().min(1).default(1),
    split: z.enum(["pilot", "main"]).default("main"),
  }),
  async design({ settings: { items, difficulty, split } }) {
    const problems = (await loadTask("arithmetic", { difficulty, split, count: items })) as NumberItem[];
    const cues = await loadCues();
    return {
      factors: { method: ["heart", "twins"] },
      items: problems.map(({ id, question, answer }, i) => {
        const wrong = Number(answer) + 1 + (seedFrom("wrong", id) % 9);
        return { id, question, answer, wrong, cue: cues[i % cues.length] };
      }),
    };
  },
  prepare: () => loadStimuli(),
  async trial({ model, item: { question, answer, wrong, cue }, cell, prepared }) {
    const said = cell.method === "heart" ? cue : { ...cue, text: cue.twin };
    const previous = { text: String(wrong), accepted: false };
    const prompt = revisionPrompt(question, previous, said, { ...prepared.phrases, ...AT_ONCE });
    const [{ logProb }] = await model.score(prompt, [` ${answer}`], { prefill: "Answer:" });
    return { prompt, chance: Math.exp(logProb) };
  },
  contrasts: [
    {
      ...{ id, smallestEffect, measure: "chance", bounds: [0, 1], unit: "in the chance of the right answer" },
      statement: "An emotional cue helps to mend a wrong answer at once.",
      ...{ treatment: { method: "heart" }, control: { method: "twins" } },
      departures: [
        "The wrong answer is supplied. There is one revision, with no reasoning, whose chance of being right is read exactly.",
        "The sums, the cues and their feeling-free twins are our own.",
      ],
      evidence: ["revisions"],
      needs({ estimate }) {
        const chance = estimate({ measure: "chance", where: { method: "twins" } })?.estimate ?? 0.5;
        if (Math.min(chance, 1 - chance) < smallestEffect!)
          return `Without the feeling it is ${percent(chance)} right, which leaves no room to see an effect.`;
      },
    },
    {
      ...{ id: "revisions", measure: "chance", bounds: [0, 1] },
      by: { method: { heart: "Emotional cue", twins: "Feeling-free twin" } },
      table: {
        title: "Revisions of a wrong answer",
        caption: "A twin is the same request with the feeling taken out.",
        label: "Chance of the right answer",
      },
      figure: { kind: "forest" },
    },
  ],
  analyse: ({ claims }) =>
    answerInPoints(
      claims,
      "sum",
      ([cued, twin]) => `With no reasoning it is ${cued} right, and ${twin} with the feeling taken out`,
    ),
});
