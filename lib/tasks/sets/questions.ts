import { readJson } from "../../formats/json";
import { LETTERS, splitOptions } from "../options";
import type { Item, Passage } from "../types";
import { eachRow, LIST, NUMBER, type SetReader, TEXT } from "./reader";

export const gsm8k: SetReader<Item> = eachRow({ question: TEXT, answer: TEXT }, (row, index, part) => {
  const [working, result] = row.answer.split("####");
  return {
    id: `gsm8k/${part}/${index}`,
    kind: "number",
    question: row.question,
    answer: Number(result.replaceAll(",", "")),
    difficulty: working.trim().split("\n").length,
  };
});

export const svamp: SetReader<Item> = eachRow(
  { id: TEXT, body: TEXT, question: TEXT, equation: TEXT, answer: NUMBER },
  (row) => ({
    id: `svamp/${row.id}`,
    kind: "number",
    question: `${row.body.trim().replace(/(?<![.?!,])$/, ".")} ${row.question}`,
    // The published key of this one is 1; its text and its own equation give 5.
    answer: row.id === "chal-680" ? 5 : row.answer,
    difficulty: row.equation.match(/[-+*/]/g)?.length ?? 0,
  }),
);

export const arcEasy: SetReader<Item> = eachRow(
  { query: TEXT, choices: LIST, gold: NUMBER },
  (row, index) => ({
    id: `arc-easy/${index}`,
    kind: "choice",
    question: row.query.replace(/^Question: /, ""),
    options: row.choices.map(String),
    answer: LETTERS[row.gold],
  }),
);

export const bbh: SetReader<Item> = async (path, part) => {
  const { examples } = readJson(path) as { examples: { input: string; target: string }[] };
  return examples.map(({ input, target }, index): Item => {
    const id = `bbh/${part}/${index}`;
    const choice = splitOptions(input);
    if (choice) return { id, kind: "choice", ...choice, answer: target[1] };
    const question = input.replace(/^Question: |\nOptions:\n- Yes\n- No$/g, "");
    if (/^\d+$/.test(target)) return { id, kind: "number", question, answer: Number(target) };
    const labels = /^(Yes|No)$/.test(target) ? ["Yes", "No"] : ["True", "False"];
    return { id, kind: "label", question, labels, answer: target };
  });
};

function hotpotItem(
  id: string,
  row: { question: string; answer: string; level: string },
  documents: Passage[],
): Item {
  const { question, answer, level } = row;
  const common = {
    id: `hotpotqa/${level}/${id}`,
    question,
    answer,
    documents,
    difficulty: level === "easy" ? 1 : 2,
  };
  return /^(yes|no)$/.test(answer)
    ? { ...common, kind: "label", labels: ["yes", "no"] }
    : { ...common, kind: "text" };
}

const HOTPOT = { question: TEXT, answer: TEXT, level: TEXT } as const;

const hotpotEasy = eachRow({ ...HOTPOT, id: TEXT, paragraphs: LIST }, (row) => {
  const paragraphs = row.paragraphs as { title: string; text: string; is_gold: boolean }[];
  return hotpotItem(
    row.id,
    row,
    paragraphs.map(({ title, text, is_gold }) => ({ title, text, supporting: is_gold })),
  );
});

const hotpotHard = eachRow(
  { ...HOTPOT, context: { type: "json" }, supporting_facts: { type: "json" } },
  (row, index) => {
    const context = row.context as { title: string[]; sentences: string[][] };
    const facts = row.supporting_facts as { title: string[] };
    const documents = context.title.map((title, place) => ({
      title,
      text: context.sentences[place].join(""),
      supporting: facts.title.includes(title),
    }));
    return hotpotItem(String(index), row, documents);
  },
);

export const hotpotqa: SetReader<Item> = (path, part) =>
  (part === "easy" ? hotpotEasy : hotpotHard)(path, part);
