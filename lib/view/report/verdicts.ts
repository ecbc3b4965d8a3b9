/** Verdicts as a report shows them. Each has a sign and a word of its own, so none depends on colour. */
import { type Claim, verdictWord } from "../../experiment";
import { tag, type Html } from "../html";

type Word = ReturnType<typeof verdictWord>;

const VERDICTS: Record<Word, [sign: string, meaning: string]> = {
  reproduced: [
    "✓",
    "The interval excludes zero, in the direction that the paper reported, and the controls agree.",
  ],
  supported: [
    "+",
    "The interval excludes zero as predicted, and the controls agree. No paper is quoted for it.",
  ],
  "smaller than claimed": [
    "<",
    "The effect, beyond its control, falls short of the smallest effect of interest.",
  ],
  contradicted: ["×", "The interval excludes zero, in the other direction. This speaks of this model only."],
  absent: ["0", "The interval lies within the smallest effect of interest."],
  inconclusive: ["?", "The run does not decide the claim. What it lacks is given."],
  "not testable": ["–", "This run could not test the claim, for the reason given."],
};

function badge(word: Word): Html {
  const [sign, meaning] = VERDICTS[word];
  return tag("span", { class: "verdict", "data-verdict": word, "data-sign": sign, title: meaning }, word);
}

export const verdictBadge = (claim: Claim): Html => badge(verdictWord(claim));

/** What each verdict means. */
export function verdictKey(): Html {
  const entries = Object.entries(VERDICTS).map(([word, [, meaning]]) => [
    tag("dt", {}, badge(word as Word)),
    tag("dd", {}, meaning),
  ]);
  return tag(
    "details",
    { class: "small key" },
    tag("summary", {}, "What the verdicts mean"),
    tag("dl", {}, entries),
  );
}
