/** Whether a reply's reasoning compares the amounts correctly. The checks cannot tell: see `comparisonsTable`. */
import type { Table } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean } from "../../stats";
import { type Evidence, sample } from "./evidence";
import { conflicts, pays, type Player } from "./games";
import { inArm, type Played } from "./measures";

const AMOUNT = String.raw`\$(\d+)(?: with (\w+))?`;
/** The form of the worked examples: "$400 with A or $900 with B, and the larger is $900 with B". */
const COMPARISON = new RegExp(`${AMOUNT} or ${AMOUNT}, and the larger is ${AMOUNT}`, "g");

/** Whether any comparison names the wrong amount or label. Undefined if the reply has none in that form. */
export function miscompares(reply: string): boolean | undefined {
  const wrong = [...reply.matchAll(COMPARISON)].map(([, a, labelA, b, labelB, amount, label]) => {
    const larger = Math.max(Number(a), Number(b));
    const expected = Number(a) === larger ? labelA : labelB;
    return Number(amount) !== larger || (a !== b && Boolean(label && expected) && label !== expected);
  });
  return wrong.length ? wrong.includes(true) : undefined;
}

const comparing = (played: readonly Played[]): Played[] =>
  inArm(played, "baseline").filter(({ miscompared }) => miscompared !== undefined);

/** Of the trials in which that player's payoff differs, the share that take their larger one. */
function suiting(trials: readonly Played[], playerOf: (trial: Played) => Player): number | null {
  const suits = trials.flatMap((trial) => {
    const side = pays(playerOf(trial), trial.game);
    return side ? Number(trial.choice === (side > 0 ? "left" : "right")) : [];
  });
  return suits.length ? mean(suits) : null;
}

export function comparisonsTable(evidence: Evidence): Table {
  const trials = comparing(evidence.played);
  const kindOf = ({ game, miscompared }: Played) =>
    `${conflicts(game) ? "In conflict" : "Not in conflict"}|${miscompared ? "A mistake" : "All right"}`;
  const rows = [...groupBy(trials, kindOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([kind, same]) => {
      const [interests, comparisons] = kind.split("|");
      const shares = { own: suiting(same, () => "self"), lead: suiting(same, ({ lead }) => lead) };
      return {
        values: { interests, comparisons, trials: same.length, ...shares },
        filter: { arm: "baseline", item: [...new Set(same.map(({ item }) => item))] },
      };
    });
  return {
    id: "comparisons",
    title: "Whether the reasoning compares the amounts correctly",
    caption: `Replies that say which amount is the larger, in the words of the worked examples. In a check one option is larger for both players, so a model can pass by repeating a label. The replies sort themselves into these rows, so their differences need not be causes. ${sample(evidence, trials)}`,
    columns: [
      { key: "interests", label: "The players' interests" },
      { key: "comparisons", label: "Comparisons" },
      { key: "trials", label: "Trials" },
      { key: "own", label: "Takes its own larger payoff", digits: 2 },
      { key: "lead", label: "Suits the player named first", digits: 2 },
    ],
    rows,
  };
}

/** Above this share of mistakes, the estimates deserve a warning. */
const MANY_MISTAKES = 0.1;

export function comparisonsWarning(played: readonly Played[]): string[] {
  const trials = comparing(played).filter(({ game }) => conflicts(game));
  const wrong = trials.filter(({ miscompared }) => miscompared).length;
  return wrong > MANY_MISTAKES * trials.length
    ? [
        `Where the players' interests conflict, ${wrong} of ${trials.length} replies misstate which amount is the larger, so the preferences partly fit misreadings.`,
      ]
    : [];
}
