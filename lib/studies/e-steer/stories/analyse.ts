import type { Analysis } from "../../../experiment";
import { type Context, curvesTable } from "../curves";
import { exhibitsOf } from "../shapes";
import { listed } from "../wording";
import { checkTable, distrust } from "./check";
import { rated, storyLength } from "./claims";
import { CRITERIA } from "./judging";
import type { Settings } from "./settings";

const REPORTED = {
  "Relevance, arousal, sae": { gain: 5.2 },
  "Coherence, dominance, sae": { gain: 33.6 },
  "Creativity, valence, sae": { gain: 6.5 },
};

export async function analyse(context: Context<Settings>): Promise<Partial<Analysis>> {
  const { set, files, secondItems, judge, maxTokens } = context.settings;
  const trusted = CRITERIA.filter((criterion) => !distrust(context, criterion));
  const on = (set: string) => ({
    ...Object.fromEntries(
      trusted.map((name) => [name[0].toUpperCase() + name.slice(1), { ...rated(name), where: { set } }]),
    ),
    "Length in words": { ...storyLength(context.settings), where: { set } },
  });
  const cut = await context.collect({ set: ["main", "second"], "result.cut": true }, () => true);
  const judged =
    judge.model && `The judge, ${judge.model}, passes its check on ${listed(trusted) || "no criterion"}.`;
  const main = await exhibitsOf(context, on("main"), {
    id: "stories",
    title: "Stories",
    noun: "opening",
    lower: ["Length in words"],
    reported: REPORTED,
    figures: [{ id: "stories", title: "Stories", caption: judged ?? "" }],
  });
  const second = { id: "stories-second", title: "Stories, the second set of prompts" };
  return {
    answer: judged || undefined,
    tables: [checkTable(context), ...main.tables, curvesTable(context, on("second"), second)],
    figures: main.figures,
    notes: [
      ...new Set(CRITERIA.map((criterion) => distrust(context, criterion))),
      !files.openings &&
        `The stories' openings are ${set === "own" ? "our own, model-written" : "TinyStories' evaluation prompts"}; the paper's are a sample of TinyStories.`,
      secondItems &&
        !files.second &&
        "MT-Bench's and Vicuna-Bench's writing prompts stand in for WritingPrompts.",
      cut.length &&
        `${cut.length} of the stories ran into the limit of ${maxTokens} tokens, which caps their length.`,
    ].filter((note) => typeof note === "string"),
  };
}
