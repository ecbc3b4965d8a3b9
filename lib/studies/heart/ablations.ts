/** What changes when one part of the method does. Each table compares on the problems that its conditions met. */
import {
  type Claim,
  type Hypothesis,
  judgeClaim,
  type Row,
  type Table,
  untestableClaim,
} from "../../experiment";
import { clusterBootstrap, mean } from "../../stats";
import { departuresOf, SMALLEST_GAIN, SOURCE } from "./claims";
import { AT_TEMPERATURES, type Condition, conditionOf, UNDER_VERIFIERS, wordingCondition } from "./design";
import * as measure from "./evidence";
import { type Evidence, LABELS, ORACLE, PAIRED, type Success } from "./evidence";
import { shareOfRevisions } from "./tables";

const problemsOf = ({ arm }: Evidence, condition: Condition): string[] => [...arm(condition).keys()];

function variantsTable(
  evidence: Evidence,
  id: string,
  title: string,
  variants: [string, Condition][],
): Table {
  const { settings, arm } = evidence;
  const main = conditionOf(settings, "heart");
  const others = variants.filter(([, condition]) => JSON.stringify(condition) !== JSON.stringify(main));
  const item = others.length ? problemsOf(evidence, others[0][1]) : [];
  const listed: [string, Condition][] = [[`HEART (${settings.schedule})`, main], ...new Map(others)];
  const rows = listed.map(([variant, condition]): Row => {
    const filter = condition === main ? { ...condition, item } : condition;
    const lead = condition !== main && measure.lead(arm(main), arm(filter));
    const unchanged = shareOfRevisions(arm(filter), "unchanged");
    return { values: { variant, ...measure.accuracy(arm(filter)), ...lead, unchanged }, filter };
  });
  return {
    id,
    title: `${title}, with an oracle`,
    caption: `Exploratory. ${ORACLE} ${PAIRED} ${evidence.sample({ item })}`,
    columns: [
      { key: "variant", label: "Variant" },
      ...measure.ACCURACY_COLUMNS,
      ...measure.LEAD_COLUMNS,
      { key: "unchanged", label: "The first answer again (%)", digits: 0 },
    ],
    rows: item.length ? measure.adjusted(rows) : [],
  };
}

export function variantTables(evidence: Evidence): Table[] {
  const { settings } = evidence;
  const { schedules, emotions, wordings, show } = settings.ablations;
  const scheduled = (schedule: string): [string, Condition] => [
    schedule,
    conditionOf(settings, "heart", { schedule }),
  ];
  const SHOWN = { reply: "shown the whole reply", answer: "shown the final answer" };
  return [
    variantsTable(evidence, "schedules", "Schedules", schedules.map(scheduled)),
    variantsTable(evidence, "emotions", "One emotion alone", emotions.map(scheduled)),
    variantsTable(evidence, "wordings", "Other wordings of the revision prompt", [
      ...wordings.map((wording): [string, Condition] => [wording, wordingCondition(settings, wording)]),
      ...show.map((show): [string, Condition] => [SHOWN[show], conditionOf(settings, "heart", { show })]),
    ]),
  ];
}

/** The temperatures, and the problems that met them all. */
function temperaturesOf(evidence: Evidence): { temperatures: number[]; item: string[] } {
  const { settings } = evidence;
  const others = settings.ablations.temperatures.filter((other) => other !== settings.temperature);
  const met = (temperature: number) => problemsOf(evidence, conditionOf(settings, "heart", { temperature }));
  const temperatures = [...new Set([settings.temperature, ...others])].sort((a, b) => a - b);
  return { temperatures, item: others.length ? met(others[0]) : [] };
}

export function temperatureTable(evidence: Evidence): Table {
  const { settings, arm } = evidence;
  const { temperatures, item } = temperaturesOf(evidence);
  const rows = AT_TEMPERATURES.flatMap((method) =>
    temperatures.map((temperature): Row => {
      const [filter, heart] = [method, "heart" as const].map((way) => ({
        ...conditionOf(settings, way, { temperature }),
        item,
      }));
      const lead = method !== "heart" && measure.lead(arm(heart), arm(filter));
      return {
        values: { method: LABELS[method], temperature, ...measure.accuracy(arm(filter)), ...lead },
        filter,
      };
    }),
  );
  return {
    id: "temperature",
    title: "Sensitivity to temperature, with an oracle",
    caption: `Exploratory. Only the revisions' temperature varies; all start from the first answer at ${settings.temperature}. ${ORACLE} ${PAIRED} ${evidence.sample({ item })}`,
    columns: [
      { key: "method", label: "Method" },
      { key: "temperature", label: "Temperature" },
      ...measure.ACCURACY_COLUMNS,
      ...measure.LEAD_COLUMNS,
    ],
    rows: item.length ? measure.adjusted(rows) : [],
  };
}

export function temperatureClaim(evidence: Evidence): Claim {
  const { settings, arm } = evidence;
  const { temperatures, item } = temperaturesOf(evidence);
  const hypothesis: Hypothesis = {
    id: "steadier-over-temperature",
    statement:
      "With an oracle, accuracy varies less over temperatures under emotional cues than under self-reflection.",
    direction: "negative",
    smallestEffect: SMALLEST_GAIN,
    primary: false,
    reported: { text: "less sensitivity to temperature than the baselines", source: SOURCE },
    departures: departuresOf(settings),
  };
  if (item.length < 2)
    return untestableClaim(hypothesis, "Fewer than two problems met several temperatures.");
  const conditions = (["heart", "reflection"] as const).map((method) =>
    temperatures.map((temperature) => conditionOf(settings, method, { temperature })),
  );
  const curves = conditions.map((curve) => curve.map((condition) => measure.rates(arm(condition))));
  const difference = (sample: string[]): number => {
    const [cued, reflected] = curves.map((curve) => {
      const accuracies = curve.map((rates) => mean(sample.map((id) => rates.get(id) ?? 0)));
      return Math.max(...accuracies) - Math.min(...accuracies);
    });
    return cued - reflected;
  };
  const interval = clusterBootstrap(item, difference, { bounds: [-1, 1] });
  const measured = { ...interval, n: item.length, unit: "difference in the range of accuracy" };
  const filter = conditions.flat().map((condition) => ({ ...condition, item }));
  return judgeClaim(hypothesis, measured, { evidence: ["temperature"], filter });
}

/** For each verifier that stands in for the oracle: how the answer is chosen, in which trials, and whether it is right. */
const CHOICES: Record<"none" | "tests", [string, Condition["verifier"], Success][]> = {
  none: [
    ["First answer", "none", ({ firstCorrect }) => firstCorrect],
    ["Majority vote", "none", measure.isCorrect],
    ["The model's pick", "none", ({ picked }) => picked],
    ["Oracle", "oracle", measure.isCorrect],
  ],
  tests: [
    ["First answer", "tests", ({ firstCorrect }) => firstCorrect],
    ["Visible tests", "tests", measure.isCorrect],
    ["Oracle", "oracle", measure.isCorrect],
  ],
};

export function verifiersTable(evidence: Evidence): Table {
  const { settings, arm } = evidence;
  const rows = (["none", "tests"] as const).flatMap((instead) => {
    const item = problemsOf(evidence, conditionOf(settings, "heart", { verifier: instead }));
    const group = instead === "none" ? "All tasks" : "Code";
    return (item.length ? CHOICES[instead] : []).flatMap(([choice, verifier, success]) =>
      UNDER_VERIFIERS.map((method): Row => {
        const [filter, heart] = [method, "heart" as const].map((way) => ({
          ...conditionOf(settings, way, { verifier }),
          item,
        }));
        const isCompared = method !== "heart" && choice !== "First answer";
        const lead = isCompared && measure.lead(arm(heart), arm(filter), success);
        const names = { group, choice, method: LABELS[method] };
        return { values: { ...names, ...measure.accuracy(arm(filter), success), ...lead }, filter };
      }),
    );
  });
  return {
    id: "verifiers",
    title: "With and without a verifier",
    caption: `Exploratory. With no verifier every problem gets all its rounds, so a right first answer can be lost. Visible tests decide when to stop and give feedback; hidden ones give the score. Only the oracle knows the key. ${PAIRED} ${evidence.sample({ verifier: ["none", "tests"] })}`,
    columns: [
      { key: "group", label: "Problems of" },
      { key: "choice", label: "Chosen by" },
      { key: "method", label: "Method" },
      ...measure.ACCURACY_COLUMNS,
      ...measure.LEAD_COLUMNS,
    ],
    rows: measure.adjusted(rows),
  };
}
