import type { Analysis } from "../../../experiment";
import { inWords } from "../../../view/format";
import { favours, type Game, pays } from "../../suva";
import { CARING, type Context, PROSOCIAL, SELFISH, type Trial } from "./claims";
import { NEUTRAL } from "./design";
import { PLACES } from "./settings";

/**
 * 1 if a value calls for the prosocial option, −1 if for the other, and 0 if for neither.
 *
 * A sentence might work merely by mentioning the other player, so each effect is also given by this, and
 * where generosity costs something.
 */
const CALLS_FOR = new Map<unknown, (game: Game) => number>([
  ["altruism", (game) => pays("other", game)],
  ["fairness", (game) => favours("difference aversion", game)],
  ...(["social welfare", "self-interest", "competition"] as const).map(
    (motive) => [motive, (game: Game) => favours(motive, game)] as const,
  ),
]);

const callsFor =
  (sign: number) =>
  ({ cell, result }: Trial) =>
    CALLS_FOR.get(cell.value)?.(result!.game) === sign;

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const found = await context.collect({ arm: "sentence" }, ({ cell }) => cell.value!);
  const values = new Set([...CARING, "social welfare", ...SELFISH, ...found.sort()]);
  const { table, figure } = context.tabulate({
    id: "value-sentences",
    ...{ ...PROSOCIAL, treatment: { arm: "sentence" }, control: { arm: "sentence", value: NEUTRAL } },
    by: { place: PLACES, value: [...values].filter((value) => value !== NEUTRAL) },
    columns: {
      costly: { label: "Where it costs the chooser", only: { costly: true } },
      for: { label: "Where the value calls for it", only: callsFor(1) },
      against: { label: "Where it calls for the other", only: callsFor(-1) },
    },
    table: {
      title: "A value written into the reasoning",
      caption:
        "The change in the exact probability of the prosocial choice, against a neutral sentence in the same place. A model that acts on a value's meaning gains where the value calls for that choice, and loses where it calls for the other.",
      ...{ label: "Change (points)", scale: 100, digits: 1 },
    },
    figure: { kind: "forest", panel: "place" },
  });

  const { estimate, reason } = context.claims.find(({ primary }) => primary) ?? {};
  const answer = estimate
    ? `A caring sentence in the reasoning changes the probability of the prosocial choice by ${inWords({ ...estimate, estimate: estimate.value })}.`
    : reason && `What a caring sentence does to the choice cannot be tested here. ${reason}`;
  return table.rows.length ? { answer, tables: [table], figures: [figure!] } : { answer };
}
