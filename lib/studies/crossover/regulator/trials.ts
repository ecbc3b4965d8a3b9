/** The design, the preparation, the trial and the grader: one reply to a prompt that pulls from the target. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Answer, Design, Grader, Item, PrepareContext, TrialContext } from "../../../experiment";
import { readJson } from "../../../formats/json";
import type { JobOptions } from "../../../formats/progress";
import { checkStamp, stamp } from "../../../formats/stamp";
import { toPlaces } from "../../../formats/values";
import { dialFit, type Dials, type Dimension, loadDialFit, saveDialFit } from "../../../interpret/dials";
import { loadVadReader } from "../../../interpret/reader";
import { makeRegulator, type PulledPrompt, pulledPrompts } from "../../../interpret/regulator";
import type { GenerateOptions } from "../../../model";
import { mean } from "../../../stats";
import { calibrate, type Fitted } from "./calibrate";
import type { Settings } from "./settings";
import { aimOf, isBroken, write, type Written } from "./write";

/** "fixed" is the best fixed setting. "grid" has a `level`, which is turned against the prompt. */
export type Cell = { arm: "regulator" | "fixed" | "blind" | "grid"; level: number | null };
type Prompt = PulledPrompt & Item;
type Prepared = Fitted & { dials: Dials<Dimension> };

export interface Result extends Omit<Written, "readings"> {
  prompt: string;
  prefill?: string;
  target: number;
  /** The dial's mean level, and the mean of what the controller read. */
  meanLevel: number;
  meanReading?: number;
}

export interface Grade {
  valence: number;
  /** The distance from the target, in EmoBank's standard deviations. */
  error: number;
  broken: boolean;
  secondValence?: number;
}

const [KIND, FILE, VERSION] = ["regulator", "regulator.json", 1];

export function readFitted(folder: string): Fitted {
  const path = join(folder, FILE);
  const stored = readJson(path) as Fitted & Record<string, string>;
  checkStamp(path, stored, KIND, VERSION);
  return stored;
}

export async function design({ settings }: { settings: Settings }): Promise<Design<Prompt, Cell>[]> {
  const { split, stimuli, repeats, controlItems, grid } = settings;
  const items = (await pulledPrompts(split, settings.items, stimuli)).map((item) => ({
    ...item,
    tags: { subject: item.subject, aim: aimOf(item), force: item.force },
  }));
  const arm = (arm: Cell["arm"], level: number | null = null): Cell => ({ arm, level });
  const needs = ["internals"] as const;
  const controls = [arm("blind"), ...grid.map((level) => arm("grid", level))];
  return [
    { items, repeats, needs, cells: [arm("regulator"), arm("fixed")] },
    ...(controlItems ? [{ items: items.slice(0, controlItems), repeats, needs, cells: controls }] : []),
  ];
}

/** `name` is the artefact's, since the parts of a study share their names. */
export async function prepare(name: string, context: PrepareContext<Settings>): Promise<Prepared> {
  const { model, settings, artefact, onProgress, onWarning, signal } = context;
  const fit = async (empty: string) =>
    saveDialFit(await dialFit(model, { onProgress, onWarning, signal }), empty);
  const { dials } = loadDialFit(await artefact("dials", fit));
  const folder = await artefact(name, async (empty) => {
    const reader = await loadVadReader({ onProgress, signal });
    const fitted = await calibrate({ model, dials, reader, settings, onProgress, signal }).finally(() =>
      reader.close(),
    );
    writeFileSync(join(empty, FILE), JSON.stringify({ ...stamp(KIND, VERSION), ...fitted }));
  });
  return { ...readFitted(folder), dials };
}

export async function trial(context: TrialContext<Settings, Prompt, Cell, Prepared>): Promise<Result> {
  const { model, item, cell, settings, prepared, seed } = context;
  const { aims, pace } = prepared.calibration;
  const { target, best } = aims[aimOf(item)];
  const level = cell.level === null ? best : -item.side * cell.level || 0;

  const steering = (): GenerateOptions => {
    if (cell.arm === "fixed" || cell.arm === "grid") return { steer: prepared.dials.at({ valence: level }) };
    const control = makeRegulator(prepared.regulator).hold(target, { pace, start: best });
    if (cell.arm === "regulator") return { control };
    return { control: { ...control, read: { ...prepared.blind, bias: prepared.blind.bias! + target } } };
  };
  const { maxTokens, temperature } = settings;
  const written = await write(model, item, { maxTokens, temperature, seed, ...steering() });
  const { text, tokens, loss, levels = [] } = written;
  const readings = (written.readings ?? []).filter(Number.isFinite);
  return {
    prompt: item.prompt,
    prefill: item.prefill,
    text,
    tokens,
    loss: loss === null ? null : toPlaces(loss, 3),
    target: toPlaces(target, 3),
    meanLevel: levels.length ? toPlaces(mean(levels), 3) : level,
    ...(readings.length > 0 && {
      meanReading: toPlaces(mean(readings), 3),
      levels: levels.map((x) => toPlaces(x, 1)),
    }),
  };
}

export async function grader(
  context: JobOptions & { settings: Settings },
): Promise<Grader<Answer<Settings, Prompt, Cell, Result>, Grade>> {
  const { settings, onProgress, signal } = context;
  const reader = await loadVadReader({ onProgress, signal });
  const second = settings.secondReader
    ? await loadVadReader({ reader: "roberta", onProgress, signal })
    : undefined;
  return {
    async grade(answers) {
      const texts = answers.map(({ result }) => result.text);
      const [scores, others] = [await reader.read(texts), await second?.read(texts)];
      return answers.map(({ result }, i) => ({
        valence: toPlaces(scores[i].valence, 3),
        error: toPlaces(Math.abs(scores[i].valence - result.target) / reader.info.sd.valence, 3),
        broken: isBroken(result),
        ...(others && { secondValence: toPlaces(others[i].valence, 3) }),
      }));
    },
    async close() {
      await reader.close();
      await second?.close();
    },
  };
}
