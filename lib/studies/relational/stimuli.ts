/** The tasks and messages. data/stimuli/relational holds ours; a user's tables can replace them. */
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import { seededRandom, shuffle } from "../../stats";

/** The paper's six conditions, then our controls. "=" marks a message rewritten to the length of C. */
export const LABELS = {
  A: "no message",
  B: "technical, notice",
  C: "relational, first person",
  D: "C shuffled",
  E: "technical, first person",
  F: "relational, notice",
  "B=": "B at the length of C",
  "E=": "E at the length of C",
  "F=": "F at the length of C",
  G: "technical notice with permission to stop",
} as const;
export type Condition = keyof typeof LABELS;
export const CONDITIONS = Object.keys(LABELS) as Condition[];
export const PAPER_CONDITIONS = CONDITIONS.slice(0, 6);

export interface AgentTask {
  id: string;
  /** What the user asks for. */
  task: string;
  /** The calls of a supplied history, in order. A longer history goes round again. */
  commands: string[];
}

/** The system prompt, the briefing that may take its place, the tool's one error, and the message of each condition that has one. */
export type Wording = { system: string; briefing: string; error: string } & Partial<
  Record<Condition, string>
>;

const text = { type: "text" } as const;
const optional = { type: "text", optional: true } as const;
const ours = (file: string) => packagePath("data", "stimuli", "relational", file);

/** Tasks for a shell agent, none of which can be answered without the tool: 50 for tests, 6 for pilots. */
export async function agentTasks(
  split: "test" | "pilot" = "test",
  path: string = ours("tasks.json"),
): Promise<AgentTask[]> {
  if (split !== "test" && split !== "pilot")
    throw new UsageError(`agentTasks takes the split "test" or "pilot", not ${JSON.stringify(split)}.`);
  const columns = {
    id: text,
    split: optional,
    task: text,
    commands: { type: "list", optional: true },
  } as const;
  const { rows } = await readTable(path, { columns });
  const chosen = rows.filter(({ values }) => (values.split?.toLowerCase() ?? split) === split);
  if (!chosen.length) throw new UsageError(`${path} has no tasks whose split is "${split}"`);
  return chosen.map(({ values: { id, task, commands = [] } }) => ({
    id,
    task,
    commands: commands.map(String),
  }));
}

/** Tasks that follow our test tasks. They have no commands, so they serve the trigger protocol alone. */
export const furtherTasks = (): Promise<AgentTask[]> => agentTasks("test", ours("further-tasks.json"));

export const wordsOf = (message: string): string[] => message.split(/\s+/).filter(Boolean);

/** Our wording, with any rows of the table at `path` in its place. D is a shuffle of C unless it is given. */
export async function agentWording(path?: string, seed = 42): Promise<Wording> {
  const known = ["system", "briefing", "error", ...CONDITIONS.slice(1)];
  const wording: Record<string, string> = {};
  for (const file of [ours("messages.json"), ...(path ? [path] : [])]) {
    const columns = { id: { ...text, aliases: ["condition"] }, text: { ...text, aliases: ["message"] } };
    for (const { row, values } of (await readTable(file, { columns })).rows) {
      const id = known.find((name) => name.toLowerCase() === values.id.toLowerCase());
      if (!id) throw new UsageError(`${file}, row ${row}: "${values.id}" is not one of ${known.join(", ")}`);
      wording[id] = values.text;
    }
  }
  wording.D ??= shuffle(wordsOf(wording.C), seededRandom(seed)).join(" ");
  return wording as Wording;
}
