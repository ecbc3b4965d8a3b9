/** The tables and figures: HEART against the baselines, and with one part of the method changed. */
import type { Comparison, Contrast, Where } from "../../experiment";
import { DISPLACEMENT, replyTokens, type Revised, SOLVED } from "./claims";
import { ABLATED, conditionOf, methodsOf, taskName, temperaturesOf, wordingCondition } from "./design";
import type { Settings } from "./settings";
import type { Method } from "./types";

type Variants = Record<string, Comparison<Revised>>;

export const LABELS: Record<Method, string> = {
  heart: "HEART",
  resample: "Plain resampling",
  twins: "Feeling-free twins",
  reflection: "Self-reflection",
  wait: "“Wait”",
  "chain-of-thought": "Chain of thought",
};

const SCHEDULES: Record<string, string> = {
  "positive-first": "Alternating, positive first",
  "negative-first": "Alternating, negative first",
  "positive-block": "Two positive rounds first",
  "negative-block": "Two negative rounds first",
  "positive-only": "Positive throughout",
  "negative-only": "Negative throughout",
  random: "A random pair each round",
};

/** Where the paper has what a table answers. Its numbering is not known to us. */
const PAPER: Record<string, string> = {
  accuracy: "main table",
  verifiers: "two settings",
  schedules: "ablation of schedules",
  emotions: "ablation of emotions",
  temperature: "sensitivity analysis",
  displacement: "semantic displacement",
  tokens: "comparison of cost",
};

const POINTS = { scale: 100, digits: 1 };
const ORACLE = "An oracle that knows the key chooses among the attempts, so these are upper bounds.";
const CHANGED =
  "A changed protocol: revisions see the earlier answer alone, where the paper's see the whole reply.";

const spelt = (name: string): string => name.replaceAll("-", " ").replaceAll("+", " and ");

const protocol = ({ show }: Settings): string => (show === "reply" ? "" : ` ${CHANGED}`);

/** What every accuracy needs said beside it. */
export const caveats = (settings: Settings): string => ORACLE + protocol(settings);

export const byMethod = (settings: Settings, methods: readonly Method[]): Variants =>
  Object.fromEntries(methods.map((method) => [LABELS[method], { where: conditionOf(settings, method) }]));

/** All problems, and then each task if there are several. */
export function byTask({ tasks }: Settings): Variants {
  const names = tasks.length > 1 ? tasks.map(({ name }) => taskName(name)) : [];
  return { "All problems": {}, ...Object.fromEntries(names.map((task) => [task, { where: { task } }])) };
}

/** A row for each condition, with its accuracy and HEART's lead at the same temperature and under the same verifier. */
function accuracies(settings: Settings, id: string, title: string, caption: string): Contrast<Revised> {
  const { method, schedule, cues, show } = conditionOf(settings, "heart");
  const lead = { label: "HEART's lead (points)", treatment: { method, schedule, cues, show }, control: {} };
  return {
    id,
    ...SOLVED,
    table: { title, caption, paper: PAPER[id], label: "Accuracy (%)", ...POINTS },
    columns: { lead },
  };
}

function accuracy(settings: Settings): Contrast<Revised> {
  const most = settings.rounds * settings.candidates;
  // The paper's cheaper baselines are the beginnings of plain resampling.
  const budgets = { "First answer alone": 1, "One plain retry": 2, "Best of ten first answers": 10 };
  const cheaper = Object.entries(budgets)
    .filter(([, budget]) => budget <= most)
    .map(([name, budget]) => {
      const measure = ({ cell, grade }: Revised) =>
        cell.method === "heart" ? grade!.correct : (grade!.solvedAt ?? Infinity) <= budget;
      return [name, { where: conditionOf(settings, "resample"), measure, unreadable: undefined }];
    });
  const caption = `Each method has the same first answer and up to ${most} further generations; the rows that name a number of answers have fewer. Leads are paired by problem, so compare them where rows met different numbers of problems. ${caveats(settings)}`;
  return {
    ...accuracies(settings, "accuracy", "Accuracy at an equal budget, with an oracle", caption),
    by: {
      task: byTask(settings),
      method: { ...byMethod(settings, methodsOf(settings)), ...Object.fromEntries(cheaper) },
    },
  };
}

function verifiers(settings: Settings): Contrast<Revised> {
  const [none, tests] = ["none", "tests"].map((verifier) => ({ only: { verifier }, where: { verifier } }));
  const choice = {
    "First answer": { ...none, measure: "firstCorrect" },
    "Majority vote": none,
    "The model's pick": { ...none, measure: "picked" },
    Oracle: { only: none.only },
    "Code: first answer": { ...tests, measure: "firstCorrect" },
    "Code: visible tests": tests,
    "Code: oracle": { only: tests.only },
  };
  const caption =
    "With no verifier every problem gets all its rounds, so a right first answer can be lost. Visible tests decide when to stop and give feedback; hidden ones give the score. Only the oracle knows the key.";
  return {
    ...accuracies(settings, "verifiers", "With and without a verifier", caption + protocol(settings)),
    by: { method: byMethod(settings, ABLATED.verifiers), choice },
    figure: { kind: "forest", series: "method" },
  };
}

function temperature(settings: Settings): Contrast<Revised> {
  const all = temperaturesOf(settings);
  const caption = `Only the revisions' temperature varies; all start from the first answer at ${settings.temperature}. ${caveats(settings)}`;
  return {
    ...accuracies(settings, "temperature", "Sensitivity to temperature, with an oracle", caption),
    only: { temperature: all.filter((other) => other !== settings.temperature) },
    by: { method: byMethod(settings, ABLATED.temperatures), temperature: all },
    figure: { kind: "curve", x: "temperature", series: "method" },
  };
}

/** A row for each of some other conditions, with HEART's lead over it. */
function leads(settings: Settings, id: string, title: string, others: [string, Where][]) {
  const caption = `The treatment is HEART, and the control the row's condition, on the same problems. ${caveats(settings)}`;
  return {
    ...{ id, ...SOLVED, treatment: conditionOf(settings, "heart"), figure: { kind: "forest" as const } },
    by: { against: Object.fromEntries(others.map(([name, control]) => [name, { control }])) },
    table: { title, caption, paper: PAPER[id], label: "HEART's lead, with an oracle (points)", ...POINTS },
  };
}

export function tables(settings: Settings): Contrast<Revised>[] {
  const { schedules, emotions, wordings, show } = settings.ablations;
  const variant = (name: string, change: Where): [string, Where] => [
    name,
    { ...conditionOf(settings, "heart"), ...change },
  ];
  const scheduled = (schedule: string) => variant(SCHEDULES[schedule] ?? spelt(schedule), { schedule });
  const worded = [
    ...wordings.map((wording) => variant(spelt(wording), wordingCondition(settings, wording))),
    ...show.map((show) =>
      variant(show === "reply" ? "the whole reply, as in the paper" : "the answer alone", { show }),
    ),
  ];
  const baselines = methodsOf(settings).slice(1);
  const methods = baselines.map((method) => variant(LABELS[method], conditionOf(settings, method)));
  const measuring = (id: string, title: string, label: string, measure: Comparison, digits: number) => {
    const { table, ...rest } = leads(settings, id, title, methods);
    return {
      ...rest,
      unreadable: undefined,
      ...measure,
      table: { ...table, label: `${label}: HEART less the other`, scale: 1, digits },
    };
  };
  return [
    accuracy(settings),
    settings.ablations.verifiers.length > 0 && verifiers(settings),
    schedules.length > 0 && leads(settings, "schedules", "Schedules", schedules.map(scheduled)),
    emotions.length > 0 && leads(settings, "emotions", "One emotion alone", emotions.map(scheduled)),
    worded.length > 0 && leads(settings, "wordings", "Other wordings of the revision prompt", worded),
    temperaturesOf(settings).length > 1 && temperature(settings),
    measuring(
      "displacement",
      "Round 1's distance from a wrong first reply",
      "Cosine distance",
      DISPLACEMENT,
      3,
    ),
    measuring("tokens", "Reply tokens for a problem", "Tokens", replyTokens(settings), 0),
  ].filter((contrast) => contrast !== false);
}
