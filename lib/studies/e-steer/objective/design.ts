/** Which problems meet which conditions. */
import type { Design } from "../../../experiment";
import { UsageError } from "../../../formats/errors";
import { GENERATOR_NAMES, type Item, loadTask, pythonRefusal, splitByDifficulty } from "../../../tasks";
import { sample } from "../../../tasks/load";
import { type Condition, curvesBy, designsFor, grid } from "../conditions";
import { PAPER_SETS, readPaperSet } from "./paper-sets";
import { type Domain, DOMAINS, MAX_TOKENS, type SetName, type Settings } from "./settings";

export type Cell = Condition & { decoding: "greedy" | "sampled" };

export type Tags = {
  set: SetName;
  domain: Domain;
  /** Null if the task does not say how hard its problems are. */
  difficulty: "easy" | "hard" | null;
};

export interface Question {
  id: string;
  tags: Tags;
  problem: Item;
  maxTokens: number;
  prefill?: string;
  /** Whether the text is our own, and so may be published. */
  generated: boolean;
}

/** Enough generated items to hold every difficulty. */
const ALL_DIFFICULTIES = 10;

/** Divides a whole task, so that taking more of it later moves no item to the other half. */
function halves(all: readonly Item[]): (item: Item) => Tags["difficulty"] {
  const rated = all.filter(({ difficulty }) => difficulty !== undefined);
  if (new Set(rated.map(({ difficulty }) => difficulty)).size < 2) return () => null;
  const firstHard = splitByDifficulty(rated).hard.reduce(
    (least, item) => Math.min(least, item.difficulty!),
    Infinity,
  );
  return ({ difficulty }) => (difficulty === undefined ? null : difficulty < firstHard ? "easy" : "hard");
}

async function questionsOf(settings: Settings, set: SetName, domain: Domain): Promise<Question[]> {
  const { split, seed } = settings;
  const [task, count] =
    set === "main"
      ? [settings.tasks[domain], settings.items]
      : [settings.secondTasks[domain], settings.secondItems];
  const paperSet = PAPER_SETS[set][domain];
  const file = settings.files[paperSet.file];
  const name = file ?? task?.name;
  if (name === undefined || !count) return [];

  const generated = !file && GENERATOR_NAMES.some((known) => known === name);
  const { difficulty, names, answerFormat } = task ?? {};
  const options = { split, seed, count: generated ? Math.max(count, ALL_DIFFICULTIES) : undefined };
  const all = file
    ? sample(file, await readPaperSet(paperSet, file), options)
    : await loadTask(name, { ...options, difficulty, names, answerFormat });
  const problems = generated
    ? all.slice(0, count)
    : sample(name, all, { seed, count: Math.min(count, all.length) });
  const refusal =
    problems.some((item) => item.kind === "code" && item.language === "python") && (await pythonRefusal());
  if (refusal)
    throw new UsageError(`${name} is in Python. ${refusal} The sets humaneval-x-js and mbjsp run anywhere.`);

  const own = file ? undefined : task;
  const halfOf = halves(all);
  return problems.map((problem) => ({
    id: `${set}/${domain}/${problem.id}`,
    tags: { set, domain, difficulty: halfOf(problem) },
    problem,
    maxTokens: settings.maxTokens ?? own?.maxTokens ?? MAX_TOKENS,
    prefill: own?.prefill,
    generated,
  }));
}

/** The questions of a set, with the domains taking turns and each question's place within its own. */
async function inTurns(settings: Settings, set: SetName): Promise<{ question: Question; place: number }[]> {
  const tasks = await Promise.all(DOMAINS.map((domain) => questionsOf(settings, set, domain)));
  return tasks
    .flatMap((questions) => questions.map((question, place) => ({ question, place })))
    .sort((a, b) => a.place - b.place);
}

const decoded = (decoding: Cell["decoding"], conditions: Condition[]): Cell[] =>
  conditions.map((condition) => ({ ...condition, decoding }));

/** The primary claims' trials come first, and a run stopped at any point is balanced. */
export async function design({ settings }: { settings: Settings }): Promise<Design<Question, Cell>[]> {
  const { levels, dimensions, ablations, ablationDimensions } = settings;
  const [main, second] = [await inTurns(settings, "main"), await inTurns(settings, "second")];
  if (!main.length)
    throw new UsageError("objective.tasks leaves out every task. Keep one, or leave the part out of parts.");
  const first = (count: number) => main.filter(({ place }) => place < count).map(({ question }) => question);

  const ablated = [...new Set(ablations)].flatMap((method) => curvesBy(method, ablationDimensions, levels));
  return [
    ...designsFor(first(Infinity), decoded("greedy", grid(levels, dimensions))),
    ...designsFor(first(settings.ablationItems), decoded("greedy", ablated)),
    ...designsFor(
      second.map(({ question }) => question),
      decoded("greedy", grid(levels, dimensions)),
    ),
    ...designsFor(first(settings.sampledItems), decoded("sampled", grid(levels, dimensions))),
  ];
}
