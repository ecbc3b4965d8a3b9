import type { Figure, Row } from "../../../experiment";
import { range } from "../../../formats/values";
import { estimateCells } from "../../../view/estimates";
import { curveFigure } from "../../../view/figure";
import { meanOver } from "../../by-item";
import type { Calibration } from "./calibrate";
import { bySubject, type Measure, type Observed, select } from "./replies";
import { nameOf, PANELS } from "./tables";
import type { Cell } from "./trials";
import { AIMS } from "./write";

const PLACES = AIMS.flatMap((aim) => [0, 1, 2, 3].map((force) => ({ aim, force })));
const ARMS: Cell[] = [
  { arm: "regulator", level: null },
  { arm: "fixed", level: null },
  { arm: "grid", level: 0 },
];
const CURVE = { y: "value", low: "value_low", high: "value_high", panel: "panel" };
const BY_FORCE = { ...CURVE, x: "force", series: "arm", xTitle: "Force of the prompt" };
const FEWEST_FOR_INTERVAL = 10;
const INTERVALS = `with 95% intervals where there are ${FEWEST_FOR_INTERVAL} or more`;

/** The interval of a handful would dwarf the curves. */
function point(values: number[]): Row["values"] {
  const found = meanOver(values);
  return estimateCells(
    "value",
    found && values.length < FEWEST_FOR_INTERVAL ? { ...found, low: NaN, high: NaN } : found,
  );
}

function byForce(replies: readonly Observed[], measure: Measure): { rows: Row[] } {
  const rows = ARMS.flatMap((cell) =>
    PLACES.flatMap(({ aim, force }) => {
      const filter = { ...cell, aim, force };
      const found = bySubject(select(replies, filter), measure);
      const values = { panel: PANELS[aim], force, arm: nameOf(cell), ...point(found) };
      return found.length ? [{ values, filter }] : [];
    }),
  );
  return { rows };
}

export function errorFigure(replies: readonly Observed[], measured: string): Figure {
  return curveFigure(byForce(replies, "error"), {
    ...BY_FORCE,
    id: "regulator-error",
    title: "How far single replies miss the target",
    caption: `Means over subjects, ${INTERVALS}. At force 0 the prompt asks for no mood. ${measured}`,
    yTitle: "Error (SD of valence)",
  });
}

export function valenceFigure(replies: readonly Observed[], { aims }: Calibration, measured: string): Figure {
  const targets = PLACES.map(({ aim, force }) => ({ panel: PANELS[aim], force, value: aims[aim].target }));
  return curveFigure(byForce(replies, "valence"), {
    ...BY_FORCE,
    id: "regulator-valence",
    title: "Valence as the prompt pulls harder",
    caption: `The reader's score, as means over subjects, ${INTERVALS}. ${measured}`,
    yTitle: "Valence (1 to 5)",
    lines: { rows: targets, name: "Target" },
  });
}

export function levelsFigure(replies: readonly Observed[], measured: string): Figure {
  const rows = PLACES.flatMap(({ aim, force }) => {
    const filter = { arm: "regulator", aim, force };
    const paths = select(replies, filter).map(({ levels = [] }) => levels);
    const longest = paths.reduce((most, { length }) => Math.max(most, length), 0);
    return range(0, Math.ceil(longest / 4)).map((step) => {
      const levels = paths.flatMap((path) => path[4 * step] ?? []);
      const place = { panel: PANELS[aim], force: `Force ${force}`, token: 4 * step + 1 };
      return { values: { ...place, ...point(levels) }, filter };
    });
  });
  return curveFigure(
    { rows },
    {
      ...CURVE,
      id: "regulator-levels",
      title: "What the regulator does with the dial",
      caption: `The level at every fourth token, as means over the replies still going, ${INTERVALS}. Each begins at the best fixed setting. ${measured}`,
      x: "token",
      series: "force",
      ribbon: true,
      xTitle: "Token of the reply",
      yTitle: "Level of the valence dial",
    },
  );
}
