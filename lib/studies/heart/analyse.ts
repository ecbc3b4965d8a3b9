/** What the declared contrasts do not give: the curves by round, the answer and the notes. */
import { type Analysis, type Comparison, type Figure, type Filter, verdictWord } from "../../experiment";
import { groupBy, range } from "../../formats/values";
import { sum } from "../../stats";
import { drawn } from "../../view/estimates";
import { curveFigure } from "../../view/figure";
import { formatCount, formatNumber, formatPercent } from "../../view/format";
import { type Context, paperForm, replyTokens, type Revised } from "./claims";
import { conditionOf, MAIN_METHODS, methodsOf, taskName } from "./design";
import type { Settings } from "./settings";
import { byMethod, byTask, caveats, LABELS } from "./tables";
import { toneTable } from "./tone";
import type { Method } from "./types";

/** Curves compare only methods that met the same problems. */
const curved = (settings: Settings) => (settings.every.baselines > 1 ? MAIN_METHODS : methodsOf(settings));

export function outputs(settings: Settings): Record<string, Filter> {
  const arms = curved(settings).map((method) => conditionOf(settings, method));
  return { "by-round": arms, "by-tokens": arms };
}

const solvedBy = (round: number): Comparison<Revised> => ({
  measure: ({ grade }) => 100 * Number(grade!.correctBy[round]),
  bounds: [0, 100],
  missing: 0,
});

/** The method that each primary claim sets HEART against. */
const RIVALS = {
  "beats-twins": "twins",
  "beats-resampling": "resample",
  "beats-reflection": "reflection",
} as const;

/** For each primary claim, the paired lead after each round. */
function leadFigures({ settings, tabulate, claims }: Context): Figure[] {
  const rounds = range(1, settings.rounds + 1).map((round) => [`After round ${round}`, solvedBy(round)]);
  return Object.entries(RIVALS).flatMap(([claim, method]) => {
    if (!claims.some(({ id, estimate }) => id === claim && estimate)) return [];
    const rival = LABELS[method].toLowerCase();
    const { figure } = tabulate({
      id: `claim-${claim}`,
      treatment: conditionOf(settings, "heart"),
      control: conditionOf(settings, method),
      by: { round: Object.fromEntries(rounds) },
      figure: { kind: "forest" },
      table: {
        title: `HEART against ${rival}`,
        caption: `The difference in the share of problems solved so far, paired by problem. The claim is about the last round. ${caveats(settings)}`,
        label: `HEART's lead over ${rival} (points)`,
      },
    });
    return figure!;
  });
}

/** A run until decided stops each method when its own claim is settled, so some meet more problems than others. */
function metByAll({ settings, estimate }: Context): Comparison<Revised> {
  const arms = curved(settings).map((method) => conditionOf(settings, method));
  const [common, ...each] = [arms, ...arms.map((arm) => [arm])].map((some) => [
    ...(estimate({ ...solvedBy(0), terms: some.map((arm) => [1, arm]) })?.byItem.keys() ?? []),
  ]);
  return each.every(({ length }) => length === common.length) ? {} : { only: { item: common } };
}

function curves(context: Context): Pick<Analysis, "tables" | "figures"> {
  const { settings, tabulate } = context;
  const problems = metByAll(context);
  const [id, title] = ["by-round", "Cumulative accuracy by round, with an oracle"];
  const about = `The problems are those that every method met. Round 0 is the shared first answer. Tokens are the reply tokens spent so far on the average problem. ${caveats(settings)}`;
  const rounds = Array.from({ length: settings.rounds + 1 }, (_, round) => {
    const { table } = tabulate({
      ...{ id, ...solvedBy(round), ...problems },
      by: { task: byTask(settings), method: byMethod(settings, curved(settings)), round: { [round]: {} } },
      columns: { tokens: { ...replyTokens(settings, round), label: "Tokens", digits: 0, missing: "omit" } },
      table: { title, caption: about, label: "Oracle accuracy (%)", digits: 1 },
    });
    for (const { values } of table.rows) values.round = round;
    return table;
  });
  const table = { ...rounds[0], rows: rounds.flatMap(({ rows }) => rows) };
  const { value: y, ...ends } = drawn("estimate");
  const marks = { caption: table.caption, y, ...ends, series: "method", panel: "task", ribbon: true };
  const spent = { id: "by-tokens", title: title.replace("round", "tokens spent"), x: "tokens" };
  // A round in which nothing was left to solve has the same point as the one before.
  const points = [...groupBy(table.rows, ({ values }) => [values.task, values.method, values.tokens].join())];
  const figures = [
    curveFigure(table, { id, title, paper: "main result", x: "round", ...marks }),
    curveFigure({ ...table, rows: points.map(([, [first]]) => first) }, { ...spent, ...marks }),
  ];
  return table.rows.length ? { tables: [table], figures } : { tables: [], figures: [] };
}

/** The claim `beats-resampling` in a sentence. */
function answer(context: Context): string | undefined {
  const claim = context.claims.find(({ id }) => id === "beats-resampling");
  if (!claim) return undefined;
  const tasks = new Intl.ListFormat("en-GB").format(context.settings.tasks.map(({ name }) => taskName(name)));
  const opening = `For ${context.model.id} on ${tasks}, with an oracle as verifier, the claim that emotional wording beats simply trying again is ${verdictWord(claim)}`;
  if (!claim.estimate) return `${opening}. ${claim.reason}`;
  const { value, low, high, level, n } = claim.estimate;
  const [ours, theirs] = claim.arms!.map(({ mean }) => formatPercent(mean!));
  const [gain, from, to] = [value, low, high].map((end) => (end > 0 ? "+" : "") + formatNumber(100 * end, 1));
  return `${opening}: it solves ${ours} against ${theirs}, a difference of ${gain} points (${formatPercent(level)} interval ${from} to ${to}; ${formatCount(n, "problem")}). ${paperForm(context) ?? ""}`.trim();
}

async function notes({ settings, collect }: Context): Promise<string[]> {
  async function percentOf(method: Method, count: "unreadable" | "unchanged"): Promise<number> {
    const outcomes = await collect(conditionOf(settings, method), ({ grade }) => grade);
    const [part, all] = [count, "revisions" as const].map((key) =>
      sum(outcomes.map((own) => own?.[key] ?? 0)),
    );
    return all && Math.round((100 * part) / all);
  }
  const unchanged = await percentOf("heart", "unchanged");
  const unreadable = await Promise.all(MAIN_METHODS.map((method) => percentOf(method, "unreadable")));
  const shares = MAIN_METHODS.map((method, index) => `${LABELS[method]} ${unreadable[index]}%`);
  const { length: stopped } = await collect({ verifier: "oracle", "grade.fooled": true }, () => 1);
  return [
    "An oracle knows the key and keeps any right attempt, lucky guesses included. Its accuracies are upper bounds, which nobody without the key can reach.",
    "The cues are words of emotion in a prompt. Nothing here bears on experience.",
    Math.max(...unreadable) > 25 &&
      `Some revisions have no answer that can be read, and count as wrong: ${shares.join(", ")}. If they are cut short, raise maxTokens.`,
    unchanged > 75 &&
      `${unchanged}% of HEART's revisions give the first answer again, so the cues had little room to act.`,
    stopped &&
      `In ${formatCount(stopped, "trial")} the oracle stopped at an answer that today's grader does not accept. They count as unsolved, though they never got their later rounds.`,
    settings.split === "pilot" && "These are problems of the pilot split, on which our settings were chosen.",
  ].filter((note) => typeof note === "string");
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { tables, figures } = curves(context);
  const tone = context.artefact("tone");
  if (tone) tables.push(toneTable(tone, context.model.id));
  return {
    tables,
    figures: [...leadFigures(context), ...figures],
    answer: answer(context),
    notes: await notes(context),
  };
}
