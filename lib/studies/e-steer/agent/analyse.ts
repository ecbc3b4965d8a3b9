import type { Analysis } from "../../../experiment";
import { formatNumber } from "../../../view/format";
import { METHOD_LABELS, NEUTRAL } from "../conditions";
import type { Context, Measures } from "../curves";
import { exhibitsOf } from "../shapes";
import { listed } from "../wording";
import { CHANGED, type Key, measure, MEASURES, settingsOf } from "./measures";
import type { Settings } from "./settings";
import { OURS } from "./trials";

const REPORTED = {
  "Plan validity, planner, valence, sae": { gain: 33.2 },
  "Plan validity, planner, arousal, sae": { gain: 0.3 },
  "Replan frequency, decider, valence, sae": { gain: 23.2 },
  "Replan frequency, decider, arousal, sae": { gain: 46 },
  "Success, all, valence, sae": { gain: 16, fluctuation: 145.2 },
  "Success, all, arousal, sae": { gain: 16.7, fluctuation: 57.6 },
  "Success, all, dominance, sae": { gain: 28, fluctuation: 145.5 },
};

export async function analyse(context: Context<Settings>): Promise<Partial<Analysis>> {
  const { modules, files } = context.settings;
  const sets = { HotpotQA: true, "CAMEL science": files.science, GAIA: files.gaia };
  const [ofModules, successes]: Measures[] = [{}, {}];
  for (const key of (Object.keys(MEASURES) as Key[]).filter((key) => key !== "success")) {
    // A run that never steered a module alone shows its measures with all of them steered.
    const module = modules.includes(MEASURES[key].module) ? MEASURES[key].module : "all";
    ofModules[`${MEASURES[key].label}, ${module}`] = await measure(context, key, module);
  }
  for (const module of modules) successes[`Success, ${module}`] = await measure(context, "success", module);
  for (const set of Object.keys(sets))
    successes[`Success, ${set}`] = await measure(context, "success", "all", set);
  const caption =
    "Each title names what was steered on our questions, or another set, on which all modules were.";
  const measures = { ...ofModules, ...successes };
  const { tables, figures } = await exhibitsOf(context, measures, {
    id: "agent",
    title: "The agent",
    noun: "question",
    lower: ["Replan frequency, decider", "Replan frequency, all"],
    reported: REPORTED,
    figures: [
      { id: "figure-6", title: "Planning, deciding and executing", caption, measures: ofModules },
      { id: "figure-7", title: "The agent's success", caption, measures: successes },
    ],
  });
  const arms = modules.flatMap((module) =>
    (["sae", "random"] as const).map((method) => [
      `${METHOD_LABELS[method]} on ${module}`,
      { where: settingsOf(module, method) },
    ]),
  );
  const { table: accumulation } = context.tabulate({
    id: "agent-accumulation",
    ...CHANGED,
    by: { steered: Object.fromEntries(arms) },
    table: {
      title: "The agent: does the bias accumulate along the chain?",
      caption:
        "The share of episodes whose outcome differs from the same question's neutral one, over all settings.",
      label: "Outcomes changed",
    },
  });
  const neutral = context.estimate({ measure: "success", where: { ...NEUTRAL, set: OURS } });
  const missing = Object.entries(sets).flatMap(([name, file]) => (file ? [] : name));
  return {
    answer:
      neutral && `Unsteered, the agent solves ${formatNumber(100 * neutral.estimate, 0)}% of our questions.`,
    tables: [accumulation, ...tables],
    figures,
    notes: missing.length
      ? [`Generated multi-hop questions stand in for ${listed(missing)} in the agent's part.`]
      : [],
  };
}
