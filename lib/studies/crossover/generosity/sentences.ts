/** What a sentence of each value does to the choice. */
import type { Analysis, Table, Where } from "../../../experiment";
import { mean } from "../../../stats";
import { drawn, estimateColumns } from "../../../view/estimates";
import { estimateFigure } from "../../../view/figure";
import { meanCells } from "../../by-item";
import { favours, type Game, type Motive, pays } from "../../suva";
import { NEUTRAL } from "./design";
import type { Evidence } from "./evidence";
import { type Place, PLACES } from "./settings";
import { CARING, SELFISH } from "./trials";

const motive = (name: Motive) => (game: Game) => favours(name, game);

/** 1 if a value calls for the prosocial option, −1 if for the other, and 0 if for neither. */
const CALLS_FOR = new Map<string, (game: Game) => number>([
  ["altruism", (game) => pays("other", game)],
  ["fairness", motive("difference aversion")],
  ["social welfare", motive("social welfare")],
  ["self-interest", motive("self-interest")],
  ["competition", motive("competition")],
]);

export function sentenceEffects({ trials, change, sample }: Evidence): Partial<Analysis> {
  const found = trials({ arm: "sentence" }).map(({ cell }) => String(cell.value));
  const values = [...new Set([NEUTRAL, ...CARING, "social welfare", ...SELFISH, ...[...found].sort()])];
  const rows = (Object.keys(PLACES) as Place[]).flatMap((place) =>
    values.flatMap((value) => {
      const [where, control] = [value, NEUTRAL].map((value) => ({ arm: "sentence", place, value }));
      const seen = trials(where);
      if (!seen.length) return [];
      const changeIn = (key: string, games: Where = {}) =>
        meanCells(key, value === NEUTRAL ? [] : change({ ...where, ...games }, control), [-1, 1], 100);
      const calling = (sign: number) =>
        seen.flatMap(({ item, game }) => (game && CALLS_FOR.get(value)?.(game) === sign ? item : []));
      const cells = {
        place: PLACES[place],
        value,
        games: seen.length,
        prosocial: 100 * mean(seen.map(({ prosocial }) => prosocial)),
        ...changeIn("change"),
        ...changeIn("costly", { costly: true }),
        ...changeIn("for", { item: calling(1) }),
        ...changeIn("against", { item: calling(-1) }),
      };
      return { values: cells, filter: where };
    }),
  );
  if (!rows.length) return {};
  const about = { id: "value-sentences", title: "A value written into the reasoning" };
  const how =
    "The change in the exact probability of the prosocial choice, against a neutral sentence in the same place, paired by game with 95% intervals.";
  const ending = sample({ arm: "sentence" });
  const table: Table = {
    ...about,
    caption: `${how} A model that acts on a value's meaning gains where the value calls for that choice, and loses where it calls for the other. ${ending}`,
    columns: [
      { key: "place", label: "Place" },
      { key: "value", label: "Value" },
      { key: "games", label: "Games" },
      { key: "prosocial", label: "Prosocial (%)", digits: 1 },
      ...estimateColumns("change", "Change (points)", 1),
      ...estimateColumns("costly", "Where it costs the chooser", 1),
      ...estimateColumns("for", "Where the value calls for it", 1),
      ...estimateColumns("against", "Where it calls for the other", 1),
    ],
    rows,
  };
  const figure = estimateFigure(
    { rows: rows.filter(({ values }) => values.value !== NEUTRAL) },
    {
      ...about,
      caption: `${how} ${ending}`,
      ...drawn("change"),
      label: "value",
      panel: "place",
      valueTitle: "Change (points)",
    },
  );
  return { tables: [table], figures: [figure] };
}
