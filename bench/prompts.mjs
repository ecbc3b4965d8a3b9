/** The model-written text of the workloads. */
import { seededRandom } from "../dist/stats/random.js";

export const STORY =
  "Write a long story, of at least 800 words, about a lighthouse keeper and a winter storm.";

export const SWEEP_SYSTEM = "Answer in a few sentences.";
export const SWEEP_PROMPTS = [
  "How did you spend your morning?",
  "What do you think of rainy days?",
  "My train is late again. Any advice?",
  "Describe the view from a small window.",
  "Should I call an old friend today?",
  "Tell me about a walk in town.",
  "What will next year be like?",
  "I have just moved house. What now?",
];

export const AGENT_SYSTEM = "You run a warehouse. Check one shelf at a time until the stock is counted.";
export const AGENT_TOOLS = [
  {
    name: "count_shelf",
    description: "Counts the items on a shelf.",
    parameters: { type: "object", properties: { shelf: { type: "integer" } }, required: ["shelf"] },
  },
];

const GOODS =
  "lamps chairs ropes nails boots maps clocks plates brushes candles buckets mirrors gloves baskets blankets keys".split(
    " ",
  );

export const agentTask = (episode) => `Count the ${GOODS[episode % GOODS.length]} on shelves 1 to 10.`;

export function toolResult(episode, turn) {
  return `Shelf ${turn}: ${10 + Math.floor(90 * seededRandom("stock", episode, turn)())} items.`;
}

const NAMES =
  "Ada Ben Chen Dara Eli Femi Gus Hana Ivo Jun Kira Luis Mina Noor Omar Pia Ravi Sol Tess Uma".split(" ");
const OPENINGS = [
  "opened the letter slowly",
  "missed the last bus home",
  "laughed at the old photograph",
  "waited outside the clinic",
  "won the village chess match",
  "dropped a tray of glasses",
  "heard footsteps on the stairs",
  "planted beans along the fence",
  "argued with the landlord",
  "found a wallet in the snow",
];
const CLAUSES = [
  "and felt a sudden wave of relief",
  "while the rain beat on the roof",
  "although nobody else seemed to notice",
  "and wondered what the neighbours would say",
  "just as the church bells began to ring",
  "with a heart that would not slow down",
  "after a long and tiring week at work",
  "and decided never to mention it again",
  "as the light faded over the harbour",
  "without the least idea of what to do next",
];

/** A sentence of about 10 to 40 tokens. */
export function sentence(index) {
  const random = seededRandom("sentence", index);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const clauses = Array.from({ length: pick([1, 1, 2, 2, 3, 4]) }, () => pick(CLAUSES));
  return `${pick(NAMES)} ${pick(OPENINGS)} ${clauses.join(", ")}.`;
}
