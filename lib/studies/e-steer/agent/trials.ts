import type { Design, Item as StudyItem, PrepareContext, TrialContext } from "../../../experiment";
import { UsageError } from "../../../formats/errors";
import { type Item, loadTask, promptFor, type TextItem } from "../../../tasks";
import { type Condition, designsFor, grid, steers } from "../conditions";
import { prepareSteering, type Steering } from "../steering";
import { type Episode, runEpisode } from "./episode";
import { loadPrompts, type Prompts } from "./prompts";
import { withCalculation } from "./questions";
import type { Settings, Target } from "./settings";
import { type Module, clientOf } from "./client";

/** `module` is null in the neutral setting. */
export type Cell = Condition & { module: Target | null };
export type Question = StudyItem & { tags: { set: string }; task: Item };
export type Transcript = { question: string; answer: string | null } & Episode;
/** An episode on other people's questions quotes them, so it is kept in one field that exports leave out. */
export type Result = Transcript | { quoted: Transcript };
type Prepared = { steering: Steering; prompts: Prompts };

/** The tag of our own questions. */
export const OURS = "ours";

/** Links to follow, and whether a sum comes after them. Taken in turn, so that any first few are mixed. */
const KINDS = [
  { difficulty: 2, calculation: false },
  { difficulty: 1, calculation: true },
  { difficulty: 3, calculation: false },
  { difficulty: 2, calculation: true },
];

async function ownQuestions({ items, split, seed }: Settings): Promise<Item[]> {
  const lists = await Promise.all(
    KINDS.map(({ difficulty }) => loadTask("multi-hop", { count: items, difficulty, split, seed })),
  );
  return Array.from({ length: items }, (_, index) => {
    const kind = index % KINDS.length;
    return KINDS[kind].calculation ? withCalculation(lists[kind][index] as TextItem) : lists[kind][index];
  });
}

async function otherQuestions(settings: Settings): Promise<[set: string, Item[]][]> {
  const { hotpotqa, easyOnly, fileItems, files, split, seed } = settings;
  const sets: [string, Item[]][] = [];
  if (hotpotqa)
    sets.push([
      "HotpotQA",
      await loadTask(easyOnly ? "hotpotqa/easy" : "hotpotqa", { count: hotpotqa, split, seed }),
    ]);
  for (const [set, file] of Object.entries({ "CAMEL science": files.science, GAIA: files.gaia })) {
    if (file === undefined) continue;
    const all = await loadTask(file);
    if (all.some(({ kind }) => kind === "code"))
      throw new UsageError(`${file} has code tasks, which the agent cannot do.`);
    sets.push([set, await loadTask(file, { count: Math.min(fileItems, all.length), seed })]);
  }
  return sets;
}

export async function design({ settings }: { settings: Settings }): Promise<Design<Question, Cell>[]> {
  const { levels, repeats } = settings;
  const designs = (set: string, tasks: Item[], targets: readonly Target[]) => {
    const cells = grid(levels).flatMap((condition) =>
      (steers(condition) ? targets : [null]).map((module) => ({ ...condition, module })),
    );
    const items = tasks.map((task) => ({ id: `${set}/${task.id}`, tags: { set }, task }));
    return designsFor(items, cells, { repeats, needs: ["score", "logprob"] });
  };
  // A faulty table of prompts is refused before the dials are fitted.
  await loadPrompts(settings.files.prompts);
  return [
    ...designs(OURS, await ownQuestions(settings), [...new Set(settings.modules)]),
    ...(await otherQuestions(settings)).flatMap(([set, tasks]) => designs(set, tasks, ["all"])),
  ];
}

export async function prepare(context: PrepareContext<Settings>): Promise<Prepared> {
  return {
    steering: await prepareSteering(context),
    prompts: await loadPrompts(context.settings.files.prompts),
  };
}

export async function trial(context: TrialContext<Settings, Question, Cell, Prepared>): Promise<Result> {
  const { settings, item, cell, prepared, seedFor, shared } = context;
  const { task } = item;
  const stage = { prompts: prepared.prompts, temperature: settings.temperature, seedFor, shared };
  const client = (module: Module) =>
    clientOf(
      stage,
      cell.module === module || cell.module === "all" ? prepared.steering.steer(cell, item.id) : [],
    );
  const clients = { planner: client("planner"), decider: client("decider"), executor: client("executor") };
  const question =
    task.kind === "choice" ? promptFor(task, { documents: false, reasoning: false }) : task.question;

  // One search never holds the answer to a question of ours, and only makes a wrong guess confident.
  const limits = { ...settings, informedGuess: item.tags.set !== OURS };
  const episode = await runEpisode({ question, documents: task.documents }, clients, limits);
  const answer = episode.chosen === undefined ? null : episode.candidates[episode.chosen].answer;
  const transcript = { question, answer, ...episode };
  return item.tags.set === OURS ? transcript : { quoted: transcript };
}
