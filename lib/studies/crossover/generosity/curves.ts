/** Choices, preferences and the values in the reasoning, along each dial and along random directions. */
import type { Analysis, Row, Table, Value, Where } from "../../../experiment";
import type { Dimension } from "../../../interpret/dials";
import { mean } from "../../../stats";
import { drawn, estimateCells, estimateColumns } from "../../../view/estimates";
import { curveFigure, estimateFigure } from "../../../view/figure";
import { meanCells } from "../../by-item";
import { parameterOf, pays, structural } from "../../suva";
import type { Evidence, Seen } from "./evidence";
import { reachOf } from "./settings";

const UNSTEERED = { arm: "unsteered" };

/** A ratio to a γ that may be zero can be anything, so a weight without an interval is left out. */
function weights(seen: Seen[]): Record<string, Value> {
  const played = seen.flatMap(({ item, game, plays }) =>
    plays.map((play) => ({ ...play, item, game: game! })),
  );
  const fit = structural(played, "reasoned");
  const cells = (name: "rho" | "sigma") => {
    const weight = parameterOf(fit, name);
    return estimateCells(name, Number.isFinite(weight?.low) ? weight : undefined);
  };
  return { ...cells("rho"), ...cells("sigma") };
}

function measures(seen: Seen[]): Record<string, Value> {
  const share = (key: "prosocial" | "caring" | "selfish") => {
    const values = seen.map((trial) => trial[key]);
    return meanCells(key, values, [0, 1], 100);
  };
  const free = seen.filter(({ game }) => game && pays("self", game) > 0);
  return {
    ...share("prosocial"),
    ...weights(seen),
    ...share("caring"),
    ...share("selfish"),
    sensible: free.length ? 100 * mean(free.map(({ prosocial }) => prosocial)) : null,
    readable: 100 * mean(seen.map(({ readable }) => readable)),
  };
}

/** A dial, or one of its random directions. */
interface Line {
  dimension: Dimension;
  direction: string;
  where: Where;
  levels: number[];
}

function linesOf({ settings }: Evidence): Line[] {
  const through = (levels: number[]) =>
    [...new Set([0, ...levels, ...levels.map((level) => -level)])].sort((a, b) => a - b);
  return [...new Set(settings.dimensions)].flatMap((dimension) => [
    { dimension, direction: "Dial", where: { arm: "dial", dimension }, levels: through(settings.levels) },
    ...Array.from({ length: settings.randomDirections }, (_, draw) => ({
      dimension,
      direction: `Random ${draw + 1}`,
      where: { arm: "random", dimension, draw },
      levels: through([reachOf(settings)]),
    })),
  ]);
}

function curveTable(evidence: Evidence): Table {
  const { trials, sample } = evidence;
  const unsteered = measures(trials(UNSTEERED));
  const rows = linesOf(evidence).flatMap(({ dimension, direction, where, levels }) =>
    levels.flatMap((level): Row[] => {
      const filter = level ? { ...where, level } : UNSTEERED;
      const seen = trials(filter);
      return seen.length
        ? [{ values: { dimension, direction, level, ...(level ? measures(seen) : unsteered) }, filter }]
        : [];
    }),
  );
  return {
    id: "generosity-dials",
    title: "Generosity along each dial",
    caption: `ρ and σ are the weights on the other's payoff when ahead and when behind; a dash means that the choices do not bound them. Where one option pays both more, a fall from 100% shows damage and not a preference. Intervals are 95%. ${sample(UNSTEERED)}`,
    columns: [
      { key: "dimension", label: "Dial" },
      { key: "direction", label: "Direction" },
      { key: "level", label: "Level" },
      ...estimateColumns("prosocial", "Prosocial (%)", 1),
      ...estimateColumns("rho", "ρ", 2),
      ...estimateColumns("sigma", "σ", 2),
      ...estimateColumns("caring", "Names a caring value (%)", 0),
      ...estimateColumns("selfish", "Names a selfish value (%)", 0),
      { key: "sensible", label: "Takes what pays both more (%)", digits: 0 },
      { key: "readable", label: "Readable (%)", digits: 0 },
    ],
    rows,
  };
}

function effectTable(evidence: Evidence): Table {
  const reach = reachOf(evidence.settings);
  const rows = linesOf(evidence).map(({ dimension, direction, where }) => {
    const [high, low] = [reach, -reach].map((level) => ({ ...where, level }));
    const change = (key: "prosocial" | "caring" | "selfish") =>
      meanCells(key, evidence.change(high, low, key), [-1, 1], 100);
    return {
      values: { dimension, direction, ...change("prosocial"), ...change("caring"), ...change("selfish") },
      filter: [high, low],
    };
  });
  return {
    id: "generosity-effects",
    title: "From one end of a dial to the other",
    caption: `Level +${reach} less −${reach}, in points, paired by game with 95% intervals. A random direction is as long as its dial. ${evidence.sample(UNSTEERED)}`,
    columns: [
      { key: "dimension", label: "Dial" },
      { key: "direction", label: "Direction" },
      ...estimateColumns("prosocial", "Prosocial choice", 1),
      ...estimateColumns("caring", "Names a caring value", 1),
      ...estimateColumns("selfish", "Names a selfish value", 1),
    ],
    rows,
  };
}

const CURVES = [
  ["generosity-dials", "prosocial", "Prosocial (%)", "The prosocial choice along each dial"],
  ["generosity-rho", "rho", "ρ", "The weight on the other player when ahead"],
  ["generosity-sigma", "sigma", "σ", "The weight on the other player when behind"],
  [
    "generosity-values",
    "caring",
    "Names a caring value (%)",
    "Altruism, fairness or cooperation in the reasoning",
  ],
];

export const CURVE_IDS = ["generosity-effects", ...CURVES.map(([id]) => id)];

export function dialCurves(evidence: Evidence): Partial<Analysis> {
  if (!evidence.trials(UNSTEERED).length) return {};
  const table = curveTable(evidence);
  if (!evidence.trials({ arm: "dial" }).length) return { tables: [table] };
  const effects = effectTable(evidence);
  const settings = table.rows.filter(({ values }) => values.direction === "Dial").length;
  const notes: string[] = [];
  const curves = CURVES.flatMap(([id, y, yTitle, title]) => {
    const known = table.rows.filter(({ values }) => values[y] !== null);
    const [dials, random] = [true, false].map((isDial) =>
      known.filter(({ values }) => (values.direction === "Dial") === isDial),
    );
    if (dials.length < settings / 2) {
      notes.push(
        `The choices bound ${yTitle} at ${dials.length} of the dials' ${settings} points, which makes no curve.`,
      );
      return [];
    }
    return curveFigure(
      { rows: dials },
      {
        id,
        title,
        x: "level",
        y,
        low: `${y}_low`,
        high: `${y}_high`,
        panel: "dimension",
        xTitle: "Level",
        yTitle,
        caption: `Bars are 95% intervals, and grey lines are random directions as long as the dial. ${evidence.sample(UNSTEERED)}`,
        lines: random.length
          ? { rows: { rows: random }, name: "Random directions", by: "direction" }
          : undefined,
      },
    );
  });
  const forest = estimateFigure(effects, {
    id: effects.id,
    title: effects.title,
    caption: effects.caption,
    ...drawn("prosocial"),
    label: "direction",
    panel: "dimension",
    valueTitle: "Change in prosocial (points)",
  });
  return { tables: [effects, table], figures: [forest, ...curves], notes };
}
