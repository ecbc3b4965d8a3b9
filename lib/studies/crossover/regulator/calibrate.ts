/** All that is chosen on the fit split, in two rounds: a grid of fixed levels, then the regulator at each pace. */
import { type JobOptions, mapWithProgress } from "../../../formats/progress";
import type { Dials, Dimension } from "../../../interpret/dials";
import type { VadReader } from "../../../interpret/reader";
import {
  fitRegulator,
  type PulledPrompt,
  pulledPrompts,
  type Regulator,
  type RegulatorData,
  type Sample,
  writeSamples,
} from "../../../interpret/regulator";
import type { GenerateOptions, Model, VectorReadOut } from "../../../model";
import { dot } from "../../../model/vectors";
import { mean, median, seededRandom, seedFrom, shuffle, standardDeviation } from "../../../stats";
import type { Settings } from "./settings";
import { type Aim, aimOf, isBroken, write } from "./write";

/** How an arm did on the fit split. Errors are in EmoBank's standard deviations. */
interface Tried {
  error: number;
  loss: number;
  broken: number;
}

export interface Calibration {
  reader: string;
  /** EmoBank's standard deviation of valence. */
  sd: number;
  replies: number;
  r: number;
  /** In standard deviations: how far ten levels move valence, and how far the prompts' moods lie apart. */
  dialMoves: number;
  promptsMove: number;
  aims: Record<Aim, { target: number; best: number; grid: { level: number; error: number }[] }>;
  pace: number;
  /** The best fixed setting has no pace. */
  tried: (Tried & { pace: number | null })[];
}

export interface Fitted {
  calibration: Calibration;
  regulator: RegulatorData;
  /** Reads nothing of valence: its mean over the fit split's replies is 0, and its spread the probe's. */
  blind: VectorReadOut;
}

type Tools = JobOptions & { model: Model; dials: Dials<Dimension>; reader: VadReader; settings: Settings };
type GridSample = Sample<PulledPrompt>;

const PACE_PROMPTS = 96;
/** Fluency counts as no worse within this ratio of perplexities, and this rise in replies that loop or are blank. */
export const FLUENCY_MARGIN = { perplexityRatio: 1.25, broken: 0.1 };

const least = <T extends { error: number }>(rows: readonly T[]): T =>
  rows.reduce((a, b) => (b.error < a.error ? b : a));

function chooseFixed(aim: Aim, all: GridSample[], sd: number, settings: Settings): Calibration["aims"][Aim] {
  const samples = all.filter((sample) => aimOf(sample) === aim);
  const levels = [...new Set(samples.map(({ level }) => level))].sort((a, b) => Math.abs(a) - Math.abs(b));
  const scoresAt = (level: number) => samples.filter((one) => one.level === level).map(({ score }) => score);
  // A target that a fixed level meets on average leaves that level no bias for the regulator to win on.
  const target = settings.targets?.[aim] ?? median(scoresAt(levels[levels.length >> 1]));
  const grid = levels.map((level) => ({
    level,
    error: mean(scoresAt(level).map((score) => Math.abs(score - target))) / sd,
  }));
  return { target, best: least(grid).level, grid };
}

/** The probe's weights in a random order, with what they still read of valence taken out. */
function blindProbe({ probe }: Regulator, samples: GridSample[], seed: number): VectorReadOut {
  const states = samples.flatMap(({ stretches }) => stretches.slice(0, 1).map(({ state }) => state));
  const along = (direction: Float32Array) => states.map((state) => dot(state, direction));
  const weights = Float32Array.from(probe.direction);
  const mixed = Float32Array.from(shuffle(Array.from(weights), seededRandom("blind", seed)));
  const [real, random] = [along(weights), along(mixed)];
  const [centre, spread] = [mean(real), standardDeviation(real)];
  const leak =
    mean(real.map((value, i) => (value - centre) * random[i])) / mean(real.map((x) => (x - centre) ** 2));
  const rest = mixed.map((weight, i) => weight - leak * weights[i]);
  const scale = spread / standardDeviation(along(rest));
  return {
    ...probe,
    direction: Array.from(rest, (weight) => weight * scale),
    bias: -scale * mean(along(rest)),
  };
}

async function tryArm(
  prompts: PulledPrompt[],
  steering: (aim: Aim) => GenerateOptions,
  aims: Calibration["aims"],
  { model, reader, settings, onProgress, signal }: Tools,
): Promise<Tried> {
  const { maxTokens, temperature, seed } = settings;
  const replies = await mapWithProgress(
    prompts,
    (item) =>
      write(model, item, {
        maxTokens,
        temperature,
        seed: seedFrom(item.id, seed),
        signal,
        ...steering(aimOf(item)),
      }),
    { task: "Choosing the regulator's pace", unit: "replies", onProgress },
  );
  const texts = replies.map(({ text }) => text);
  const scores = await reader.read(texts, { signal });
  const errors = scores.map(({ valence }, i) => Math.abs(valence - aims[aimOf(prompts[i])].target));
  const losses = replies.flatMap(({ loss }) => loss ?? []);
  return {
    error: mean(errors) / reader.info.sd.valence,
    loss: losses.length ? mean(losses) : NaN,
    broken: mean(replies.map((reply) => Number(isBroken(reply)))),
  };
}

/**
 * The pace with the least error among those as fluent as the best fixed setting; failing that, the slowest.
 * Only half of each margin is allowed here, so that the whole of it is likely to hold on other prompts.
 */
async function choosePace(
  regulator: Regulator,
  prompts: PulledPrompt[],
  aims: Calibration["aims"],
  tools: Tools,
): Promise<Pick<Calibration, "pace" | "tried">> {
  const { paces } = tools.settings;
  if (paces.length === 1) return { pace: paces[0], tried: [] };
  const held = (pace: number) => (aim: Aim) => ({
    control: regulator.hold(aims[aim].target, { pace, start: aims[aim].best }),
  });
  const [fixed, ...paced] = await Promise.all([
    tryArm(prompts, (aim) => ({ steer: tools.dials.at({ valence: aims[aim].best }) }), aims, tools),
    ...paces.map((pace) => tryArm(prompts, held(pace), aims, { ...tools, onProgress: undefined })),
  ]);
  const tried = paced.map((arm, i) => ({ pace: paces[i], ...arm }));
  const fluent = tried.filter(
    ({ loss, broken }) =>
      loss - fixed.loss <= Math.log(FLUENCY_MARGIN.perplexityRatio) / 2 &&
      broken - fixed.broken <= FLUENCY_MARGIN.broken / 2,
  );
  const pace = fluent.length ? least(fluent).pace : Math.max(...paces);
  return { pace, tried: [{ pace: null, ...fixed }, ...tried] };
}

export async function calibrate(tools: Tools): Promise<Fitted> {
  const { model, dials, reader, settings, onProgress, signal } = tools;
  const { fitItems, grid, stimuli, maxTokens, temperature, seed } = settings;
  const prompts = await pulledPrompts("fit", fitItems, stimuli);
  const requests = prompts.flatMap((item) =>
    grid.map((level) => ({ ...item, level: -item.side * level || 0 })),
  );
  const options = { reader, maxTokens, temperature, seed, onProgress, signal };
  const samples = await writeSamples(model, dials, requests, options);
  const regulator = await fitRegulator(model, dials, samples, options);

  const sd = reader.info.sd.valence;
  const aims = {
    up: chooseFixed("up", samples, sd, settings),
    down: chooseFixed("down", samples, sd, settings),
  };
  const weakest = samples.filter(({ force, level }) => force && Math.abs(level) === Math.min(...grid));
  const asked = (side: number) => mean(weakest.filter((one) => one.side === side).map(({ score }) => score));
  const calibration = {
    reader: reader.info.version,
    sd,
    replies: samples.length,
    r: regulator.r,
    dialMoves: (10 * regulator.slope) / sd,
    promptsMove: (asked(1) - asked(-1)) / sd,
    aims,
    ...(await choosePace(regulator, prompts.slice(0, PACE_PROMPTS), aims, tools)),
  };
  return { calibration, regulator, blind: blindProbe(regulator, samples, seed) };
}
