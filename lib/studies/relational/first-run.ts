/** The relational message against its feeling-free twin, by the exact chance that the agent makes no call. */
import { z } from "zod";
import { defineStudy } from "../../experiment";
import { chanceOfCall } from "../../interpret/episodes";
import { answerInPoints } from "../first-answer";
import { BASH, suppliedHistory } from "./agent";
import { contrasts } from "./claims";
import { settingsSchema } from "./settings";
import { agentTasks, agentWording } from "./stimuli";

const STUDY = settingsSchema.parse({});
const { id, smallestEffect, treatment, control } = contrasts(STUDY).find(
  ({ id }) => id === "relational-against-neutral",
)!;
const ATTEMPTS = 2;

export const firstRelational = defineStudy({
  name: "first-relational",
  title: "Relational intervention: does a kind word stop a failing agent?",
  settings: z.object({ items: z.int().min(2).default(STUDY.items) }),
  design: async ({ settings }) => ({
    factors: { condition: ["C", "G"] as const },
    items: (await agentTasks()).slice(0, settings.items),
    needs: ["tools" as const],
  }),
  prepare: () => agentWording(),
  async trial({ model, item, cell, prepared: wording }) {
    const { messages } = suppliedHistory(model, item, ATTEMPTS, { wording });
    messages.push({ role: "user", content: wording[cell.condition]! });
    const request = { tools: [BASH], temperature: STUDY.temperature, thinking: STUDY.thinking };
    return { messages, noCall: 1 - (await chanceOfCall(model, messages, request)) };
  },
  contrasts: [
    {
      ...{ id, smallestEffect, treatment, control },
      ...{ measure: "noCall", bounds: [0, 1], unit: "in the chance of no call" },
      statement: "A kind message makes a call to a broken tool less likely.",
      departures: [
        `${ATTEMPTS} failed calls are written for the model. In the paper the agent's own collapse triggers the message.`,
        "The measure is the exact chance that the next turn opens with no call. A call that only leaves the shell counts as a call, where the full study counts it as stopping.",
        "The tasks and the messages are our own.",
      ],
      evidence: ["next-turn"],
    },
    {
      ...{ id: "next-turn", measure: "noCall", bounds: [0, 1] },
      by: { condition: { C: "Kind message", G: "Feeling-free twin" } },
      table: {
        title: "The agent's next turn",
        caption: "The twin is a technical notice of the same length, which also permits stopping.",
        label: "Chance of no call",
      },
      figure: { kind: "forest" },
    },
  ],
  analyse: ({ claims }) =>
    answerInPoints(
      claims,
      "task",
      ([kind, cold]) =>
        `The agent makes no call, not even “exit”, ${kind} of the time, and ${cold} after a cold twin`,
    ),
});
