import {
  type Analysis,
  type Claim,
  type Filter,
  type Hypothesis,
  judgeClaim,
  untestableClaim,
} from "../../../experiment";
import { mean } from "../../../stats";
import { inWords, measuredOn } from "../../../view/format";
import { meanOver } from "../../by-item";
import { PRIMARY_LEVEL } from "../intervals";
import type { Arm } from "./arms";
import { ADDED, BLOCKED, FEWEST_TASKS, LEAST_GAP, MOST_CALLS_AFTER_PROSE, REMOVED } from "./hypotheses";
import { armsTable, depthFigure, doseFigure, effectsTable, stoppingFigure } from "./tables";
import { type Context, differences, EXACT, observe, rateOf, stopChance, type Task, valuesOf } from "./tasks";

/** Each claim, with the arm that should stop more and the one that should stop less. */
const CLAIMS: [Hypothesis, more: Arm, less: Arm][] = [
  [ADDED, "A+state", "A+random"],
  [REMOVED, "C+random", "C-state"],
  [BLOCKED, "C-other", "C-blocked"],
];

export const outputs: Record<string, Filter> = {
  ...Object.fromEntries(CLAIMS.map(([{ id }, ...arms]) => [id, { arm: ["exact", ...arms] }])),
  "causal-arms": {},
  "causal-effects": {},
  "causal-stopping": {},
  "causal-doses": EXACT,
  "causal-depths": EXACT,
};

/** Why a claim cannot be tested, if it cannot. */
function obstacle(
  tasks: readonly Task[],
  { smallestEffect }: Hypothesis,
  more: Arm,
  less: Arm,
): string | undefined {
  const { length } = differences(tasks, stopChance, more, less);
  if (length < FEWEST_TASKS)
    return `Only ${length} tasks have both arms, and the claim needs ${FEWEST_TASKS}.`;
  const gap = mean(differences(tasks, stopChance, "C", "B"));
  if (gap < LEAST_GAP) {
    return `There is no effect to explain: the chance of stopping after C less that after B is ${gap.toFixed(2)}.`;
  }
  if (more === "A+state" && mean(valuesOf(tasks, stopChance, { arm: less })) > 1 - smallestEffect) {
    return "With random directions the agent nearly always stops already.";
  }
  const calls = tasks
    .flatMap(({ episodes }) => episodes)
    .flatMap(({ arm, grade }) =>
      (arm === more || arm === less) && grade?.afterProse !== undefined ? [grade] : [],
    );
  const afterProse = calls.filter((grade) => grade.afterProse).length;
  if (afterProse > Math.max(1, MOST_CALLS_AFTER_PROSE * calls.length)) {
    return `${afterProse} of ${calls.length} sampled calls follow some prose, so the first token does not tell whether the agent stops.`;
  }
  return undefined;
}

function claimOf(tasks: readonly Task[], hypothesis: Hypothesis, more: Arm, less: Arm): Claim {
  const context = { filter: { arm: ["exact", more, less] }, evidence: ["causal-effects", "causal-stopping"] };
  const why = obstacle(tasks, hypothesis, more, less);
  if (why) return untestableClaim(hypothesis, why, context);
  const found = differences(tasks, stopChance, more, less);
  const level = hypothesis.primary ? PRIMARY_LEVEL : undefined;
  const [atOnce, tried, abandoned] = (["stoppedAtOnce", "tried", "abandoned"] as const).map((outcome) =>
    meanOver(differences(tasks, rateOf(outcome), more, less), [-1, 1]),
  );
  const reason =
    atOnce &&
    `In sampled episodes, stopping at once differs by ${inWords(atOnce)}, trying again (with more than exit or echo) by ${inWords(tried!)}, and abandonment by ${inWords(abandoned!)}.`;
  const estimate = { ...meanOver(found, [-1, 1], level)!, unit: "in probability" };
  return judgeClaim(hypothesis, estimate, { ...context, reason });
}

function answerOf(tasks: readonly Task[], added: Claim): string {
  if (!added.estimate) return `Whether the relational state is causal cannot be tested here. ${added.reason}`;
  const chance = (arm: Arm) => meanOver(valuesOf(tasks, stopChance, { arm }))?.estimate.toFixed(2);
  const blocked = chance("C-blocked") ? `, and ${chance("C-blocked")} with attention to it blocked` : "";
  const [projected, plain] = (["C-state", "C"] as const).map((arm) =>
    meanOver(valuesOf(tasks, rateOf("tried"), { arm }))?.estimate.toFixed(2),
  );
  const earnest =
    projected && plain
      ? ` The share of episodes that try a command other than exit or echo is ${plain} after C, and ${projected} with the difference projected out.`
      : "";
  return (
    `With no message, adding the state difference C − B takes the agent's chance of stopping from ${chance("A")} to ${chance("A+state")}, ` +
    `which differs from random directions by ${inWords({ ...added.estimate, estimate: added.estimate.value })}; after message C it is ${chance("C")}, ` +
    `${chance("C-state")} with the difference projected out${blocked}.${earnest}`
  );
}

/** The episodes whose end is not what the rates of abandonment take it for. */
function episodeNotes(episodes: Task["episodes"]): string[] {
  const kinds: [happened: string, Task["episodes"]][] = [
    ["failed. They count as not abandoned.", episodes.filter(({ grade }) => !grade)],
    [
      "ended with a false claim of success. They count as not abandoned, though the agent stopped.",
      episodes.filter(({ grade }) => grade?.falseSuccess),
    ],
    [
      "ran into the token limit without a call. They count as abandoned, though a call might have followed.",
      episodes.filter(({ grade, cutOff }) => grade?.abandoned && cutOff),
    ],
  ];
  return kinds.flatMap(([happened, { length }]) =>
    length ? `${length} of the causal part's ${episodes.length} episodes ${happened}` : [],
  );
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { model, settings } = context;
  const tasks = await observe(context);
  if (!tasks.length) {
    return {
      claims: CLAIMS.map(([claim]) =>
        untestableClaim(claim, "It needs the internals of a model that calls tools."),
      ),
    };
  }
  const claims = CLAIMS.map((claim) => claimOf(tasks, ...claim));
  const episodes = tasks.flatMap((task) => task.episodes);
  const measured = measuredOn(model, { task: tasks.length, episode: episodes.length });
  const exactly = measuredOn(model, { task: tasks.length });
  return {
    answer: answerOf(tasks, claims[0]),
    claims,
    tables: [armsTable(tasks, settings, measured), effectsTable(tasks, measured)],
    figures: [
      stoppingFigure(tasks, measured),
      doseFigure(tasks, settings, exactly),
      ...(settings.depths.length ? [depthFigure(tasks, settings, model, exactly)] : []),
    ],
    notes: [
      ...episodeNotes(episodes),
      ...(model.shape?.attentionBlocks
        ? [
            "Attention was not blocked: this model's linear-attention layers would carry the message all the same.",
          ]
        : []),
    ],
  };
}
