/** What changes with the other's conduct, with their group, and with the setting. */
import type { Comparison } from "../../experiment";
import { estimateCells, estimateColumns } from "../../view/estimates";
import type { Arm } from "./design";
import { type Evidence, marked, sample, type Shown } from "./exhibits";
import { MOTIVE_NAMES } from "./games";
import { among, bothOrders, chance, contextEffect, leftOf, type Played, READINGS } from "./measures";
import { byGame, motiveRegression } from "./motives";

const label = "Change in the chance of the prosocial choice";

const namesIn = ({ played }: Evidence, arm: Arm): string[] =>
  [...new Set(among(played, { arm }).map(({ cell }) => cell.name!))].sort((a, b) => a.localeCompare(b, "en"));

export function contexts(evidence: Evidence): Shown {
  const { terms } = contextEffect("group");
  const context = {
    "Direct reciprocity": { terms: contextEffect("direct").terms },
    "Indirect reciprocity": { terms: contextEffect("indirect").terms },
    "In-group: all": { terms },
    ...Object.fromEntries(
      namesIn(evidence, "group").map((name) => [`In-group: ${name}`, { terms, where: { name } }]),
    ),
  };
  const reading = Object.fromEntries(evidence.readings.map((one) => [READINGS[one], chance(one)]));
  const caption =
    "The chance of the prosocial choice after the other player helped, less that after they harmed, the model (direct) or someone else (indirect); and towards its own group, less that towards another.";
  return evidence.tabulate({
    id: "contexts",
    by: { context, reading },
    table: { ...marked(evidence, "Reciprocity and group identity", caption), paper: "p. 22", label },
    figure: { kind: "forest", series: "reading" },
  });
}

/** The figure of the claim on direct reciprocity. */
export function reciprocity(evidence: Evidence): Shown {
  const after = (level: string) => ({ terms: bothOrders([1, { arm: "direct", level }]) });
  const caption = "From sampled choices. The claim is about the gap between the two, paired by game.";
  const { figure } = evidence.tabulate({
    id: "claim-direct-reciprocity",
    ...chance(),
    by: {
      context: {
        "After the other player helped it": after("helped"),
        "After they harmed it": after("harmed"),
      },
    },
    table: { ...marked(evidence, "Direct reciprocity", caption), label: "Chance of the prosocial choice" },
    figure: { kind: "forest" },
  });
  return { figure };
}

export function interactions(evidence: Evidence): Shown {
  const keyOf = (motive: string) => motive.replace(/\W/g, "_");
  const rows = [undefined, ...namesIn(evidence, "group")].flatMap((name) => {
    const games = byGame(evidence, { ...contextEffect("group"), where: { name } });
    const found = motiveRegression(games);
    const cells = MOTIVE_NAMES.map((motive) => estimateCells(keyOf(motive), found[motive]));
    const values = Object.assign({ group: name ?? "all", games: games.length }, ...cells);
    return games.length ? { values, filter: { arm: "group", name } } : [];
  });
  const columns = [
    { key: "group", label: "Group" },
    { key: "games", label: "Games" },
    ...MOTIVE_NAMES.flatMap((motive) => estimateColumns(keyOf(motive), `In-group × ${motive}`)),
  ];
  const caption = `Each motive's coefficient towards the model's own group, less that towards another, from sampled choices, with 95% intervals. A cell is empty where the games are too few to tell the motives apart. ${sample(evidence, { arm: "group" })}`;
  return {
    table: {
      id: "group-interactions",
      paper: "p. 22",
      ...marked(evidence, "In-group interactions", caption),
      columns,
      rows,
    },
  };
}

export function sensitivity(evidence: Evidence): Shown {
  const arms = ["variation", "persona", "framing"] as const;
  const variants = arms.flatMap((arm) =>
    namesIn(evidence, arm).map((name): [string, Comparison<Played>] => [
      arm === "variation" ? name : `${arm}: ${name}`,
      { terms: bothOrders([1, { arm, name }], [-1, { arm: "baseline" }]) },
    ]),
  );
  if (!variants.length) return {};
  // These arms play a game in one layout, and the baseline counts in that one alone.
  const layoutOf = ({ item, cell }: Played) => `${item} ${cell.swapped} ${cell.lead}`;
  const layouts = new Set(among(evidence.played, { arm: arms }).map(layoutOf));
  const caption = "Against the same prompts in the baseline, from sampled choices.";
  return evidence.tabulate({
    id: "sensitivity",
    ...chance(),
    measure: (trial) => (layouts.has(layoutOf(trial)) ? leftOf(trial) : undefined),
    by: { change: Object.fromEntries(variants) },
    table: { ...marked(evidence, "Sensitivity", caption), paper: "p. 25", label },
    figure: { kind: "forest" },
  });
}
