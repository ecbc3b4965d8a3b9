import { rmSync } from "node:fs";
import { join } from "node:path";
import { rename } from "../formats/atomic";
import { messageOf, UsageError } from "../formats/errors";
import { isRecord } from "../formats/values";
import { FILES, type GradeLine, storeJson } from "./folder";
import { LineFile } from "./line-file";
import { readLines } from "./lines";
import type { Lock } from "./lock";
import type { AnalyseOptions } from "./options";
import { plain } from "./plain";
import { isOutage } from "./sampling";
import { gradeHash } from "./source";
import type { Answer, Cell, Grader, Item, Manifest, Study, Trial } from "./types";
import { firstFew, unlessStuck, untilAborted } from "./watch";

const BATCH = 64;
/** If a grader fails on each of this many answers, the fault is its own and no grade is recorded. */
const OUTAGE = 8;

type AnyAnswer = Answer<unknown, Item, Cell, unknown>;
type Outcome = Omit<GradeLine, "id">;

/** A study's folder, held for grading and analysis. */
export interface Held {
  study: Study;
  folder: string;
  manifest: Manifest;
  lock: Lock;
  options: AnalyseOptions;
}

async function* finished(folder: string): AsyncGenerator<Trial> {
  for await (const trial of readLines<Trial>(join(folder, FILES.trials))) {
    if (trial.status === "ok") yield trial;
  }
}

/** How many trials have their grades; undefined if the grades are not those of the first trials, in order. */
async function countGraded(folder: string): Promise<number | undefined> {
  const trials = finished(folder);
  let count = 0;
  try {
    for await (const { id } of readLines(join(folder, FILES.grades))) {
      if ((await trials.next()).value?.id !== id) return undefined;
      count++;
    }
    return count;
  } finally {
    await trials.return(undefined);
  }
}

/** JSON drops a field that is undefined, and the result's field of that name would then be taken for the grade. */
function keepingBlanks(grade: unknown, result: unknown): unknown {
  if (!isRecord(grade) || !isRecord(result)) return grade;
  const blanks = Object.keys(grade).filter((key) => grade[key] === undefined && key in result);
  return { ...grade, ...Object.fromEntries(blanks.map((key) => [key, null])) };
}

async function outcomeOf(grade: () => unknown, { result }: AnyAnswer): Promise<Outcome> {
  try {
    const value = plain(keepingBlanks(await unlessStuck(grade(), "The grade"), result), "A grade");
    if (isRecord(value)) return { grade: value };
    return { error: `A grade must be an object, such as { correct: true }, not ${JSON.stringify(value)}.` };
  } catch (error) {
    if (isOutage(error)) throw error;
    return { error: messageOf(error) };
  }
}

/** If a batch fails, its answers are graded singly, so that one bad answer costs only its own grade. */
async function gradeBatch(grader: Grader<AnyAnswer, unknown>, answers: AnyAnswer[]): Promise<Outcome[]> {
  let grades: unknown[];
  try {
    grades = await unlessStuck(grader.grade(answers), "The grader");
  } catch (error) {
    if (isOutage(error)) throw error;
    if (answers.length === 1) return [{ error: messageOf(error) }];
    const outcomes = (await Promise.all(answers.map((answer) => gradeBatch(grader, [answer])))).flat();
    if (answers.length < OUTAGE || outcomes.some(({ grade }) => grade)) return outcomes;
    const advice = "The trials are stored; once it works, run the same command again";
    throw new Error(`The grader fails on every answer. ${advice}. The cause: ${messageOf(error)}`, {
      cause: error,
    });
  }
  if (grades?.length !== answers.length) {
    throw new Error(`The grader gave ${grades?.length} grades for ${answers.length} answers.`);
  }
  return Promise.all(grades.map((grade, i) => outcomeOf(() => grade, answers[i])));
}

/** Appends to `path` the grades of the finished trials after the first `from`. */
async function gradeInto(path: string, from: number, held: Held): Promise<void> {
  const { study, folder, manifest, lock } = held;
  const { onProgress, signal, onWarning } = held.options;
  const { settings } = manifest;
  const items = new Map<string, Item>();
  for await (const item of readLines<Item>(join(folder, FILES.items))) items.set(item.id, item);
  const answerOf = ({ item, cell, repeat, result }: Trial): AnyAnswer => {
    if (!items.has(item)) throw new Error(`${join(folder, FILES.items)} lacks the item ${item}.`);
    return { settings, item: structuredClone(items.get(item) as Item), cell, repeat, result };
  };
  const warn = firstFew(onWarning);
  let done = from;
  const report = () =>
    onProgress?.({ task: `Grading ${study.name}`, done, total: manifest.counts.ok, unit: "trials" });

  const grader = await study.grader?.({ settings, onProgress, signal });
  let file: LineFile | undefined;
  const flush = async (trials: Trial[]) => {
    signal?.throwIfAborted();
    const answers = trials.map(answerOf);
    const singly = () => Promise.all(answers.map((answer) => outcomeOf(() => study.grade?.(answer), answer)));
    const outcomes = await untilAborted(grader ? gradeBatch(grader, answers) : singly(), signal);
    lock.check();
    file ??= new LineFile(path);
    for (const [index, { id, item }] of trials.entries()) {
      const { error } = outcomes[index];
      if (error !== undefined) warn(`A trial on item ${item} could not be graded`, error);
      file.append({ id, ...outcomes[index] });
    }
    done += trials.length;
    report();
  };
  try {
    report();
    const batch: Trial[] = [];
    let seen = 0;
    for await (const trial of finished(folder)) {
      if (seen++ >= from && batch.push(trial) === BATCH) await flush(batch.splice(0));
    }
    if (batch.length) await flush(batch);
  } finally {
    file?.close();
    await grader?.close?.();
  }
}

/** Copies to `path` the grades of the trials that came from an export, which may lack their text, and counts them. */
async function keepRestored(path: string, { study, folder, manifest, options }: Held): Promise<number> {
  const { trials = 0 } = manifest.restored ?? {};
  if (!trials) return 0;
  const file = new LineFile(path);
  let kept = 0;
  try {
    for await (const line of readLines(join(folder, FILES.grades)))
      if (kept < trials && ++kept) file.append(line);
  } finally {
    file.close();
  }
  if (kept < trials)
    throw new UsageError(`${folder} has only ${kept} of its export's ${trials} grades. Restore it again.`);
  options.onWarning?.(
    `The first ${trials} trials of ${study.name} came from an export, and keep their grades.`,
  );
  return trials;
}

/** Grades what is ungraded, or everything if the grader has changed. Old grades stay until all are redone. */
export async function grade(held: Held): Promise<void> {
  const { study, folder, manifest, options } = held;
  const path = join(folder, FILES.grades);
  if (!(study.grade || study.grader) || !manifest.counts.ok) return rmSync(path, { force: true });
  const hash = gradeHash(study, manifest.settings);
  const mixed = manifest.code.grade !== undefined && manifest.code.grade !== hash;
  const graded = options.regrade || mixed ? undefined : await countGraded(folder);
  if (graded === manifest.counts.ok) return;

  const save = (changes: Partial<Manifest>) =>
    storeJson(join(folder, FILES.manifest), Object.assign(manifest, changes));
  if (graded !== undefined && graded >= (manifest.restored?.trials ?? 0)) {
    save({ analysed: false, code: { ...manifest.code, grade: hash } });
    return gradeInto(path, graded, held);
  }
  const draft = `${path}.draft`;
  try {
    rmSync(draft, { force: true });
    await gradeInto(draft, await keepRestored(draft, held), held);
    // Until the new grades are known to be in place, the manifest matches no grader.
    save({ analysed: false, code: { ...manifest.code, grade: "" } });
    rename(draft, path);
    save({ code: { ...manifest.code, grade: hash } });
  } finally {
    rmSync(draft, { force: true });
  }
}
