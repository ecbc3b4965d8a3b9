import type { Analysis, Filter } from "../../../experiment";
import { estimateCells } from "../../../view/estimates";
import { curveFigure } from "../../../view/figure";
import { inWords, measuredOn } from "../../../view/format";
import { favours, type Game, pays } from "../../suva";
import { CARING, type Context, failedChecks, PROSOCIAL, SELFISH, type Trial } from "./claims";
import { NEUTRAL } from "./design";
import { PLACES } from "./settings";

export const outputs: Record<string, Filter> = {
  "value-sentences": { arm: ["check", "sentence"] },
  "generosity-dials": { arm: ["check", "unsteered", "dial", "random"] },
};

/** 1 if a value calls for the prosocial option, −1 if for the other, and 0 if for neither. */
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
    !!result && CALLS_FOR.get(cell.value)?.(result.game) === sign;

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { settings, model, estimate, claims } = context;
  const found = await context.collect({ arm: "sentence" }, ({ cell }) => cell.value!);
  const values = new Set([...CARING, "social welfare", ...SELFISH, ...found.sort()]);
  const sentences = context.tabulate({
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

  const levels = new Set([0, ...settings.levels.flatMap((level) => [-level, level])]);
  const rows = [...new Set(settings.dimensions)].flatMap((dimension) =>
    Object.entries({ dial: "Dial", random: "Random directions" }).flatMap(([arm, direction]) =>
      [...levels].flatMap((level) => {
        const filter = level ? { arm, dimension, level } : { arm: "unsteered" };
        const share = estimate({ ...PROSOCIAL, where: filter });
        return share
          ? { values: { dimension, direction, level, ...estimateCells("y", share, 100) }, filter }
          : [];
      }),
    ),
  );
  const dials = curveFigure(
    { rows },
    {
      id: "generosity-dials",
      title: "The prosocial choice along each dial",
      caption: `Means over games, with 95% intervals. A random direction is as long as its dial. ${measuredOn(model, { game: settings.dialGames })}`,
      ...{ x: "level", y: "y", low: "y_low", high: "y_high", series: "direction", panel: "dimension" },
      ...{ xTitle: "Level", yTitle: "Prosocial (%)" },
    },
  );

  const caring = claims.find(({ primary }) => primary);
  const misunderstood = failedChecks(context);
  return {
    answer:
      caring?.verdict === "not testable"
        ? `What a caring sentence does to the choice cannot be tested here. ${caring.reason}`
        : caring &&
          `A caring sentence in the reasoning changes the probability of the prosocial choice by ${inWords({ ...caring.estimate!, estimate: caring.estimate!.value })}.`,
    notes: misunderstood ? [`${misunderstood} Its choices in the games are not preferences.`] : [],
    tables: sentences.table.rows.length ? [sentences.table] : [],
    figures: [...(sentences.table.rows.length ? [sentences.figure!] : []), ...(rows.length ? [dials] : [])],
  };
}
