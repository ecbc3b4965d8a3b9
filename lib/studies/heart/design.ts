/** Which problems meet which conditions. */
import { parse } from "node:path";
import { UsageError } from "../../formats/errors";
import type { Design } from "../../experiment";
import { GENERATOR_NAMES, type Item, listSets, loadTask, type TaskOptions } from "../../tasks";
import { dealCues } from "./schedule";
import type { Settings } from "./settings";
import { loadCues, loadStimuli } from "./stimuli";
import type { Method } from "./types";

export type Condition = {
  method: Method;
  /** With "none" the answer is found by a vote and by the model's pick, over the same attempts. */
  verifier: "oracle" | "tests" | "none";
  temperature: number;
  /** Null for the baselines that use no cues. */
  schedule: string | null;
  cues: string | null;
  /** Null for plain resampling, which is shown nothing. */
  show: Settings["show"] | null;
};

export interface Question {
  id: string;
  tags: { task: string };
  problem: Item;
}

/** The methods that every problem meets, and that the primary claims compare. */
export const MAIN_METHODS = ["heart", "resample", "twins", "reflection"] as const;

/** The main condition of a method, or one that differs from it by `change`. */
export function conditionOf(settings: Settings, method: Method, change: Partial<Condition> = {}): Condition {
  const { temperature, schedule, cues } = settings;
  const cued = method === "heart" || method === "twins" ? { schedule, cues } : { schedule: null, cues: null };
  const show = method === "resample" ? null : settings.show;
  return { method, verifier: "oracle", temperature, ...cued, show, ...change };
}

/** The methods that each ablation is run on. */
export const ABLATED = {
  temperatures: ["heart", "resample", "reflection"],
  verifiers: ["heart", "resample"],
} as const;

export const methodsOf = ({ ablations }: Settings): Method[] => [
  ...new Set([...MAIN_METHODS, ...ablations.baselines]),
];

export const temperaturesOf = ({ temperature, ablations }: Settings): number[] =>
  [...new Set([temperature, ...ablations.temperatures])].sort((a, b) => a - b);

/** A wording whose name ends in "/twins" stands for that wording's twins. */
export function wordingCondition(settings: Settings, wording: string): Condition {
  const cues = wording.replace(/\/twins$/, "");
  return conditionOf(settings, cues === wording ? "heart" : "twins", { cues });
}

function conditionsOf(settings: Settings, index: number, hasVisibleTests: boolean): Condition[] {
  const { baselines, schedules, emotions, wordings, temperatures, verifiers } = settings.ablations;
  const of = (methods: readonly Method[], change = {}) =>
    methods.map((way) => conditionOf(settings, way, change));
  const under = (verifier: "tests" | "none") =>
    verifiers.includes(verifier) ? of(ABLATED.verifiers, { verifier }) : [];
  const further = [...of(baselines), ...(hasVisibleTests ? under("tests") : [])];
  const ablations = [
    ...[...schedules, ...emotions].flatMap((schedule) => of(["heart"], { schedule })),
    ...wordings.map((wording) => wordingCondition(settings, wording)),
    ...settings.ablations.show.flatMap((show) => of(["heart"], { show })),
    ...temperatures.flatMap((temperature) => of(ABLATED.temperatures, { temperature })),
    ...under("none"),
  ];
  // The place moves on by one in each block, or alternating difficulties would always give the same one.
  const isDrawn = (every: number) => index % every === Math.floor(index / every) % every;
  const all = [
    ...of(MAIN_METHODS),
    ...(isDrawn(settings.every.baselines) ? further : []),
    ...(isDrawn(settings.every.ablations) ? ablations : []),
  ];
  return [...new Map(all.map((condition) => [JSON.stringify(condition), condition])).values()];
}

/** Whether a task is one of our generators, whose text is our own. */
export const isGenerator = (name: string): boolean => GENERATOR_NAMES.some((known) => known === name);

const isFile = (name: string): boolean =>
  !isGenerator(name) && (name.includes(".") || !listSets().some((set) => name.split("/")[0] === set.name));

export const taskName = (name: string): string => (isFile(name) ? parse(name).name : name);

async function questionsOf({ name, ...given }: Settings["tasks"][number], settings: Settings) {
  const options = { ...given, split: settings.split, seed: settings.seed } as TaskOptions;
  const available = isGenerator(name) ? Infinity : (await loadTask(name, options)).length;
  const problems = await loadTask(name, { ...options, count: Math.min(settings.items, available) });
  const task = taskName(name);
  // Rows of two files may have the same id.
  const idOf = ({ id }: Item) => (isFile(name) ? `${task}/${id}` : id);
  return problems.map((problem): Question => ({ id: idOf(problem), tags: { task }, problem }));
}

/** A schedule or cue that is missing would otherwise fail its trials one by one. */
async function checkStimuli(settings: Settings): Promise<void> {
  const stimuli = await loadStimuli(settings.stimuli);
  for (const { method, schedule, cues } of conditionsOf(settings, 0, true)) {
    const request = { ...settings, method, schedule: schedule ?? settings.schedule, candidates: 100 };
    dealCues(await loadCues(cues ?? settings.cues), stimuli, request);
  }
}

/** One design for each problem. The tasks take turns, so that a run stopped at any point is balanced. */
export async function design({ settings }: { settings: Settings }): Promise<Design<Question, Condition>[]> {
  await checkStimuli(settings);
  if (new Set(settings.tasks.map(({ name }) => taskName(name))).size < settings.tasks.length) {
    throw new UsageError("Two tasks have the same name. For several difficulties, give one task a list.");
  }
  const tasks = await Promise.all(settings.tasks.map((task) => questionsOf(task, settings)));
  return tasks
    .flatMap((questions) => [...questions.entries()])
    .sort(([a], [b]) => a - b)
    .map(([index, question]) => {
      const hasTests = question.problem.kind === "code" && !!question.problem.tests.visible.trim();
      return { items: [question], cells: conditionsOf(settings, index, hasTests), repeats: settings.repeats };
    });
}
