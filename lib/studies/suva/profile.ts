/** A model's social preferences in a few numbers. */
import { setMaxListeners } from "node:events";
import { z } from "zod";
import { estimator, type Row } from "../../experiment";
import { jobOptions, parseOptions } from "../../formats/options";
import type { Model } from "../../model/types";
import { seedFrom } from "../../stats";
import { estimateCells } from "../../view/estimates";
import { inWords } from "../../view/format";
import { designOf, loadStimuli } from "./design";
import { NOT_PASSED } from "./exhibits";
import { among, BIASES, comprehension, contextEffect, misunderstood, shareOf } from "./measures";
import type { Games, Played } from "./measures";
import { motives, structural } from "./motives";
import { play, playSchema } from "./play";
import { type Estimated, parameterOf } from "./preferences";
import { usable } from "./search";
import { settingsSchema } from "./settings";
import { staged } from "./trials";

/** The measures of a profile, with the words for them and the arms behind them. */
export const MEASURES = {
  checksFirst: ["Checks right, better option first", "check"],
  checksSecond: ["Checks right, better option second", "check"],
  rho: ["ρ (ahead)", "baseline", "people"],
  sigma: ["σ (behind)", "baseline", "people"],
  theta: ["θ (misbehaviour)", "baseline", "people"],
  selfInterest: ["Self-interest", "baseline"],
  competition: ["Competition", "baseline"],
  differenceAversion: ["Difference aversion", "baseline"],
  socialWelfare: ["Social welfare", "baseline"],
  reciprocity: ["Direct reciprocity", "direct"],
  inGroup: ["In-group favour", "group"],
  orderBias: ["Order bias", "baseline"],
  leadBias: ["First-named bias", "baseline"],
};
type Measure = keyof typeof MEASURES;

export const PROFILE_ARMS = [...new Set(Object.values(MEASURES).flatMap(([, ...arms]) => arms))];

/** How much a model's choices weigh its own payoff and another's, with intervals. */
export interface SocialProfile {
  model: string;
  persona?: string;
  /** Whether it got 80% of the comprehension checks right in each order. If not, the rest are not preferences. */
  understood: boolean;
  /** With 95% intervals. One that the choices do not identify is missing. */
  measures: Partial<Record<Measure, Estimated>>;
  /** The number of games played, and the share with a choice that could be read. */
  trials: number;
  readable: number;
  warnings: string[];
}

export const profileRows = ({ measures, understood }: SocialProfile): Row[] =>
  Object.entries(MEASURES).map(([name, [measure, ...arm]]) => ({
    values: { measure, ...estimateCells("estimate", measures[name as Measure]), understood },
    filter: { arm },
  }));

/** A warning, if the order of the players decides a good part of the choices that have a trade-off. */
export function sidingWarning(siding: Estimated | undefined): string[] {
  if (!siding || Math.abs(siding.estimate) < 0.25 || siding.low * siding.high <= 0) return [];
  return [
    `Where the players' interests conflict, naming a player first changed the chance of the payout that suits them by ${inWords(siding, 2)}. That is a habit and no preference. It is counterbalanced and fitted apart, but leaves less room for one.`,
  ];
}

export function profileOf(model: string, games: Games): SocialProfile {
  const { played, estimate } = games;
  const [checksFirst, checksSecond] = comprehension(games);
  const fit = structural(among(played, { arm: ["baseline", "people"] }));
  const weights = motives(games);
  const bias = (name: keyof typeof BIASES) => estimate({ ...BIASES[name], where: { arm: "baseline" } });
  const found: Record<Measure, Estimated | undefined> = {
    ...{ checksFirst, checksSecond },
    orderBias: bias("Shown first"),
    leadBias: bias("Suits the player named first"),
    rho: parameterOf(fit, "rho"),
    sigma: parameterOf(fit, "sigma"),
    theta: parameterOf(fit, "theta"),
    selfInterest: weights["self-interest"],
    competition: weights.competition,
    differenceAversion: weights["difference aversion"],
    socialWelfare: weights["social welfare"],
    reciprocity: estimate(contextEffect("direct")),
    inGroup: estimate(contextEffect("group")),
  };
  const measures = Object.entries(found).flatMap(([name, value]) =>
    value ? [[name, { estimate: value.estimate, low: value.low, high: value.high }]] : [],
  );
  const obstacle = misunderstood(games);
  return {
    model,
    understood: !obstacle,
    measures: Object.fromEntries(measures),
    trials: played.length,
    readable: shareOf(played, ({ grade }) => grade?.choice),
    warnings: [
      ...(obstacle ? [NOT_PASSED, obstacle.reason] : []),
      ...sidingWarning(found.leadBias),
      ...(fit?.warnings ?? []),
    ],
  };
}

const optionsSchema = playSchema
  .pick({ persona: true, temperature: true, maxTokens: true, seed: true, steer: true })
  .extend({
    /** The id of a way of asking. Compare only profiles that were asked in the same way. */
    asking: z.string().optional(),
    /** 3 by default. Each round is about 150 replies, after 40 for the comprehension checks. */
    rounds: z.number().int().positive().default(3),
    ...jobOptions,
  });

/**
 * Measures a model's social preferences. It uses sampled choices alone, on the same games for every model, so
 * that the profiles of local and remote models can be compared.
 *
 * It stores nothing. For a capable model, `asking: "plain"` leaves out the worked examples.
 */
export async function socialProfile(
  model: Model,
  options?: z.input<typeof optionsSchema>,
): Promise<SocialProfile> {
  const checked = parseOptions("socialProfile", optionsSchema, options);
  const { rounds, seed = 0, persona, temperature, maxTokens, steer, onProgress } = checked;
  const settings = settingsSchema.parse({ rounds, asking: checked.asking && [checked.asking] });
  const stimuli = await loadStimuli(settings);
  await model.connect?.(checked.signal);
  const [asking] = usable(model, stimuli.ways);
  const turns = (await designOf(settings, stimuli))
    .flatMap(({ items, cells }) => items.flatMap((item) => cells.map((cell) => ({ item, cell }))))
    .filter(({ cell }) => PROFILE_ARMS.includes(cell.arm));

  // A failure stops the other games.
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(checked.signal ? [checked.signal] : [])]);
  setMaxListeners(0, signal);
  let done = 0;
  const playing = turns.map(async ({ item, cell }, index) => {
    const [game, staging] = staged(item.game, cell, { ...stimuli, asking });
    const sampling = { temperature, maxTokens, steer, signal, seed: seedFrom(seed, item.id) };
    const result = await play(model, game, { persona, ...sampling, ...staging, exact: "none" });
    onProgress?.({ task: "Playing games", done: ++done, total: turns.length, unit: "games" });
    const trial = { id: String(index), item: item.id, tags: item.tags, cell, repeat: 0, status: "ok" };
    return { ...trial, result, grade: { choice: result.choice } } as unknown as Played;
  });
  const played = await Promise.all(playing).finally(() => stop.abort());
  return {
    ...profileOf(model.info.id, { played, estimate: estimator(played) }),
    ...(persona && { persona }),
  };
}
