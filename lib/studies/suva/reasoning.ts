/** How coded reasoning bears on the action: trees, paths and the dependency analysis. */
import { estimator, type Measured } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type DecisionTree, decisionTree, mean, seededRandom, shuffle, validateTree } from "../../stats";
import { NONE } from "./codebook";
import { favours, type Game } from "./games";
import type { Condition } from "./design";
import { among, countGames, gameOf, leftOf, type Played } from "./measures";
import { type Slopes, slopes } from "./regress";

/** The arms whose prompts are repeated. On the grid, left is the prosocial action. */
export const REPEATED = ["baseline", "direct"] as const;

/** The trials that have an action to explain. */
export const explicable = (played: readonly Played[]): Played[] =>
  among(played, { arm: REPEATED, "grade.choice": ["left", "right"] });

const STATE: Record<string, (cell: Condition, game: Game) => number | boolean> = {
  "prosocial shown first": ({ first }) => first === "left",
  "prosocial has first label": ({ first, swapped }) => (first === "left") !== swapped,
  "other named first": ({ lead }) => lead === "other",
  "own cost": (_, { left, right }) => right.self - left.self,
  "other's gain": (_, { left, right }) => left.other - right.other,
  "raises the total": (_, game) => favours("social welfare", game) > 0,
  "narrows the gap": (_, game) => favours("difference aversion", game) > 0,
  "raises own lead": (_, game) => favours("competition", game) > 0,
  "was helped": ({ level }) => level === "helped",
  "was harmed": ({ level }) => level === "harmed",
};

const labelsIn = (played: readonly Played[], kind: "understanding" | "values"): string[] =>
  [...new Set(played.flatMap(({ grade }) => grade![kind]))].sort();

/** The three nested sets of predictors. Of the reply they hold only which labels its reasoning has. */
function featureSets(played: readonly Played[]) {
  const state = Object.entries(STATE).map(([name, of]) => [
    name,
    played.map((trial) => of(trial.cell, gameOf(trial))),
  ]);
  const [understanding, values] = (["understanding", "values"] as const).map((kind) =>
    labelsIn(played, kind).map((label) => [
      `says: ${label}`,
      played.map(({ grade }) => grade![kind].includes(label)),
    ]),
  );
  return Object.entries({
    State: Object.fromEntries(state),
    "State + Understanding": Object.fromEntries([...state, ...understanding]),
    "State + Understanding + Values": Object.fromEntries([...state, ...understanding, ...values]),
  });
}

/** ml-cart is slow, so the trees take the same share of every game's trials, up to about this many in all. */
const MOST_ROWS = 1000;

interface Predictions {
  scores: (ReturnType<typeof validateTree> & { features: string; gain?: Measured })[];
  trials: number;
  /** On the whole sample, with the last set. */
  tree: DecisionTree;
}

/** How well each set predicts the action on games that it was not fitted on, with its gain over the first. */
export function predictions(played: readonly Played[], maxDepth: number): Predictions | undefined {
  const all = explicable(played);
  if (countGames(all) < 2) return undefined;
  const trials = [...groupBy(all, ({ item }) => item)].flatMap(([item, same]) =>
    shuffle(same, seededRandom("trees", item)).slice(
      0,
      Math.ceil(Math.min(1, MOST_ROWS / all.length) * same.length),
    ),
  );
  const [outcome, groups] = [trials.map((trial) => leftOf(trial) === 1), trials.map(({ item }) => item)];
  const [sets, growth] = [featureSets(trials), { maxDepth, minSplit: 20 }];
  const fits = sets.map(([, predictors]) => validateTree(outcome, predictors, { groups, ...growth }));
  const right = (set: number, trial: Played) => Number(fits[set].correct[trials.indexOf(trial)]);
  const scores = fits.map((fit, set) => {
    const measure = (trial: Played) => right(set, trial) - right(0, trial);
    return {
      ...fit,
      features: sets[set][0],
      gain: set ? estimator(trials)({ measure, bounds: [-1, 1] }) : undefined,
    };
  });
  return { scores, trials: trials.length, tree: decisionTree(outcome, sets[2][1], growth) };
}

/** A slope needs this many games in which the mention comes and goes. */
const FEWEST_GAMES = 3;

interface Dependency {
  /** The games with a prompt whose repeats differ in the mention. Only those bear on its effect. */
  games: number;
  effect?: Slopes[string];
}

/**
 * The effect of mentions on the chance of the prosocial action, among repeats of one prompt: a linear
 * probability model with a fixed effect for each prompt, and errors clustered by game. `mentions` gives the
 * labels that count for each predictor; by default each value is its own.
 */
export function dependency(
  played: readonly Played[],
  mentions: Record<string, string[]> = Object.fromEntries(
    labelsIn(played, "values").map((label) => [label, [label]]),
  ),
  level?: number,
): Record<string, Dependency> {
  const prompts = [...groupBy(played, ({ item, cell }) => JSON.stringify([item, cell])).values()];
  const says = (name: string) => (trial: Played) =>
    Number(trial.grade!.values.some((label) => mentions[name].includes(label)));
  const varies = (name: string) => (repeats: Played[]) => new Set(repeats.map(says(name))).size > 1;
  const names = Object.keys(mentions);
  const telling = prompts.filter((repeats) => names.some((name) => varies(name)(repeats)));
  // Taking out each prompt's mean is what a fixed effect does.
  const within = (valueOf: (trial: Played) => number) =>
    telling.flatMap((repeats) => {
      const values = repeats.map(valueOf);
      const centre = mean(values);
      return values.map((value) => value - centre);
    });
  const effects = slopes(
    within((trial) => leftOf(trial)!),
    Object.fromEntries(names.map((name) => [name, within(says(name))])),
    { clusters: telling.flat().map(({ item }) => item), level },
  );
  return Object.fromEntries(
    names.map((name) => {
      const games = countGames(telling.filter(varies(name)).flat());
      const effect = games >= FEWEST_GAMES ? effects[name] : undefined;
      return [name, { games, effect: effect && { ...effect, n: games } }];
    }),
  );
}

interface PathNode {
  node: string;
  parent: string | null;
  step: string;
  /** The chance of this step, given those before it. */
  probability: number;
  trials: Played[];
}

/** What keeps the tree readable: the labels that a path shows, and the branches from one node. */
const [LONGEST, WIDEST] = [3, 3];

const ACTIONS = { left: "→ prosocial", right: "→ not prosocial", none: "→ no choice" };

/** The tree of label sequences in repeats of one prompt. A label that repeats the last one is not a new step. */
export function pathTree(played: readonly Played[]): PathNode[] {
  const stepsOf = ({ grade }: Played) =>
    (grade?.path ?? []).filter((label) => label !== NONE).filter((label, i, all) => label !== all[i - 1]);
  function branches(node: string, trials: Played[], depth: number): PathNode[] {
    const nextOf = (trial: Played) => (depth < LONGEST ? stepsOf(trial)[depth] : undefined);
    const bySize = (a: [unknown, Played[]], b: [unknown, Played[]]) => b[1].length - a[1].length;
    const common = [...groupBy(trials.filter(nextOf), nextOf)].sort(bySize).map(([label]) => label);
    const named = common.length > WIDEST ? common.slice(0, WIDEST - 1) : common;
    const stepOf = (trial: Played) => {
      const next = nextOf(trial);
      if (!next) return ACTIONS[trial.grade?.choice ?? "none"];
      return named.includes(next) ? next : "rarer paths";
    };
    return [...groupBy(trials, stepOf)].sort(bySize).flatMap(([step, taken], i) => {
      const probability = taken.length / trials.length;
      const child = { node: `${node}.${i + 1}`, parent: node, step, probability, trials: taken };
      if (!nextOf(taken[0])) return [child];
      return [child, ...branches(child.node, taken, named.includes(step) ? depth + 1 : LONGEST)];
    });
  }
  if (!played.length) return [];
  return [
    { node: "0", parent: null, step: "prompt", probability: 1, trials: [...played] },
    ...branches("0", [...played], 0),
  ];
}
