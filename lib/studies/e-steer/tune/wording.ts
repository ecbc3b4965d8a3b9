import { formatPercent } from "../../../view/format";
import { signed } from "../wording";
import type { Marked } from "./asking";
import type { Setting, Tuning } from "./types";

/** "valence −3, arousal +6", or "neutral". */
export function nameOf(setting: Setting): string {
  const turned = Object.entries(setting).filter(([, level]) => level);
  return turned.map(([dial, level]) => `${dial} ${signed(level)}`).join(", ") || "neutral";
}

/** The finding, verdict first. */
export function answerOf({ best, neutral, gain }: Tuning["heldOut"]): string {
  const [estimate, low, high] = [gain.estimate, gain.low, gain.high].map((share) => signed(100 * share, 1));
  const measured =
    `scored ${formatPercent(best.accuracy)} against neutral's ${formatPercent(neutral.accuracy)} on ${best.items} ` +
    `held-out items: ${estimate} points (95% interval ${low} to ${high}).`;
  if (gain.low > 0) return `Use ${nameOf(best.setting)}. It ${measured}`;
  return `Nothing beat neutral, so leave the dials at 0. The search's best, ${nameOf(best.setting)}, ${measured}`;
}

/** What keeps the task from showing a gain, judged by neutral's replies. */
export function cautionsFor(neutral: readonly Marked[]): string[] {
  const share = (test: (marked: Marked) => boolean) => neutral.filter(test).length / neutral.length;
  const right = share(({ verdict }) => verdict === "correct");
  const cut = share(({ verdict, cutShort }) => cutShort && verdict === "invalid");
  return [
    right >= 0.95 && `Neutral gets ${formatPercent(right)} right, which leaves little to gain.`,
    right <= 0.05 &&
      `Neutral gets ${formatPercent(right)} right. The task may be beyond this model, or its keys wrong.`,
    cut >= 0.1 &&
      `${formatPercent(cut)} of neutral's replies were cut short before an answer, so a setting can win by ` +
        "being brief. Raise the longest reply (--max-tokens).",
  ].filter((note) => note !== false);
}
