/** The claims. The twins are the matched neutral message, so a lead over another method counts only if they agree. */
import type { AnalyseContext, Comparison, Contrast, GradedTrial, Where } from "../../experiment";
import { clusterBootstrap, mean } from "../../stats";
import { formatCount, formatPercent } from "../../view/format";
import { type Condition, conditionOf, temperaturesOf } from "./design";
import type { Outcome } from "./grades";
import type { Settings } from "./settings";
import type { Transcript } from "./trials";
import type { Method } from "./types";

export type Revised = GradedTrial<Condition, Transcript, Outcome>;
export type Context = AnalyseContext<Settings, Condition, Transcript, Outcome>;

/** An unreadable answer is a wrong one. A trial counts as unreadable if it stayed wrong and held such a revision. */
export const SOLVED: Comparison<Revised> = {
  measure: "correct",
  unreadable: ({ grade }) => grade?.correct === false && grade.unreadable > 0,
};

/** It applies where the first answer was wrong. At 1 two replies are unrelated, and more counts as that. */
export const DISPLACEMENT: Comparison<Revised> = {
  measure: ({ grade }) => (grade!.displacement === null ? undefined : Math.min(1, grade!.displacement)),
  bounds: [0, 1],
};

/** The reply tokens spent up to a round. */
export function replyTokens(settings: Settings, round = settings.rounds): Comparison<Revised> {
  const { candidates, maxTokens, thinking, thinkingTokens = 2048 } = settings;
  const most = (1 + round * candidates) * (maxTokens + (thinking ? thinkingTokens : 0));
  // A server may count more than it was allowed.
  return { measure: ({ grade }) => Math.min(most, grade!.tokensBy[round]), bounds: [0, most] };
}

/** Under our changed protocol, says so, and how the paper's own form did. */
export function paperForm({ settings, estimate }: Context): string | undefined {
  if (settings.show === "reply") return undefined;
  const control = conditionOf(settings, "heart");
  const treatment = { ...control, show: "reply" };
  const found = estimate({ ...SOLVED, treatment, control });
  const [theirs, ours] = found?.arms.map(({ mean }) => formatPercent(mean!)) ?? [];
  const result = found
    ? `solves ${theirs} where this one solves ${ours}, on ${formatCount(found.n, "problem")}`
    : "has not been run";
  return `This is a changed protocol, in which a revision sees only the earlier answer. The paper's form, which shows the whole reply, ${result}.`;
}

function departuresOf({ rounds, candidates, maxTokens, tasks, show }: Settings): string[] {
  return [
    "The paper's models have 4 billion parameters or more.",
    `The tasks are ${tasks.map(({ name }) => name).join(", ")}; the paper used HLE, GPQA, AIME, OlympiadBench, SimpleQA and LiveCodeBench.`,
    "The cues, their twins and the baselines' prompts are our own, and model-written.",
    rounds !== 4 && `Revision stops after ${formatCount(rounds, "round")}; the paper's goes on for four.`,
    candidates !== 10 && `A round has ${candidates} candidates; the paper's has ten.`,
    show !== "reply" && "A revision is shown the earlier final answer or code, not the whole reply.",
    `A reply has at most ${maxTokens} tokens.`,
  ].filter((departure) => departure !== false);
}

/** The range of accuracy over the temperatures under the cues, less that under self-reflection. */
function steadier(settings: Settings): Partial<Contrast<Revised>> {
  const temperatures = temperaturesOf(settings);
  const arms = (["heart", "reflection"] as const).flatMap((method) =>
    temperatures.map((temperature) => conditionOf(settings, method, { temperature })),
  );
  const range = (values: number[]) => Math.max(...values) - Math.min(...values);
  const difference = (problems: number[][]) => {
    const accuracies = arms.map((_, arm) => mean(problems.map((solved) => solved[arm])));
    return range(accuracies.slice(0, temperatures.length)) - range(accuracies.slice(temperatures.length));
  };
  return {
    ...{ trials: arms, evidence: ["temperature"], unit: "difference in the range of accuracy" },
    compute({ estimate, level }) {
      const problems = estimate({ ...SOLVED, terms: arms.map((arm) => [1, arm]) })?.values ?? [];
      if (problems.length < 2)
        return { lacks: "trials", reason: "Fewer than two problems met every temperature." };
      return { ...clusterBootstrap(problems, difference, { bounds: [-1, 1], level }), n: problems.length };
    },
  };
}

export function claims(settings: Settings): Contrast<Revised>[] {
  const { baselines, schedules, emotions, verifiers } = settings.ablations;
  const all: Contrast<Revised>[] = [];
  // Five points are about half of the paper's gain over self-reflection on HLE.
  const unit = "in the share of problems solved";
  const common = { smallestEffect: 0.05, primary: false, unit, departures: departuresOf(settings) };
  const source = "Pinto et al., arXiv 2509.22876";
  const claim = (id: string, statement: string, own: Partial<Contrast<Revised>>, text?: string) =>
    all.push({ id, statement, ...common, ...(text && { reported: { text, source } }), ...own });
  const against = (method: Method, change: Where = {}, measure = SOLVED) => ({
    ...measure,
    treatment: { ...conditionOf(settings, "heart"), ...change },
    control: { ...conditionOf(settings, method), ...change },
  });
  function beats(id: string, method: Method, what: string, own: Partial<Contrast<Revised>> = {}) {
    const statement = `With an oracle, emotional cues solve more problems than ${what}.`;
    const shown = { remark: paperForm, evidence: ["accuracy", "by-round"] };
    claim(`beats-${id}`, statement, { ...against(method), ...shown, provided: "beats-twins", ...own });
  }

  beats("twins", "twins", "the same cues without the feeling", { primary: true, provided: undefined });
  beats("resampling", "resample", "as many fresh attempts", { primary: true });
  const text = "10.77 points on HLE and 3.80 on hard LiveCodeBench, with Gemini 2.5 Flash";
  const reported = { text, value: 0.1077, source };
  beats("reflection", "reflection", "self-reflection prompts", { primary: true, reported });
  for (const method of new Set(baselines)) beats(method, method, `a ${method} prompt`);

  const unchanging = [...schedules.filter((name) => name.endsWith("-only")), ...emotions];
  const schedule = unchanging.filter((name) => name !== settings.schedule);
  if (schedule.length)
    claim(
      "alternation-beats-static",
      "With an oracle, alternating cues solve more problems than cues of one valence throughout.",
      {
        ...against("heart"),
        control: against("heart", { schedule }).control,
        evidence: ["schedules", "emotions"],
      },
      "the ablations favour alternating cues over static ones",
    );
  if (verifiers.includes("none"))
    claim(
      "holds-without-verifier",
      "With no verifier, a vote over cued revisions is right more often than one over fresh attempts.",
      { ...against("resample", { verifier: "none" }), provided: "beats-twins", evidence: ["verifiers"] },
      "without a verifier the gains do not hold reliably",
    );
  const net = conditionOf(settings, "twins");
  const further = { net, smallestEffect: 0.02, unit: "difference in cosine distance" };
  claim(
    "moves-further",
    "Emotional cues move a revision further from a wrong first answer than self-reflection does, net of their twins.",
    { ...against("reflection", {}, DISPLACEMENT), ...further, evidence: ["displacement"] },
    "a larger semantic displacement than the baselines",
  );
  const fewer = { net, direction: "negative", smallestEffect: 25, unit: "reply tokens a problem" } as const;
  if (baselines.includes("chain-of-thought"))
    claim(
      "spends-fewer-tokens",
      "With an oracle, emotional cues spend fewer reply tokens on a problem than chain of thought again, net of their twins.",
      { ...against("chain-of-thought", {}, replyTokens(settings)), ...fewer, evidence: ["tokens"] },
      "fewer tokens than chain of thought on AIME 2025",
    );
  if (temperaturesOf(settings).length > 1)
    claim(
      "steadier-over-temperature",
      "With an oracle, accuracy varies less over temperatures under emotional cues than under self-reflection.",
      { ...steadier(settings), direction: "negative" },
      "less sensitivity to temperature than the baselines",
    );
  return all;
}
