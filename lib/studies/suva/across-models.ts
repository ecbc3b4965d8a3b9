/** Several models' profiles in one figure, with people's estimates. */
import type { AcrossRuns, Figure, Row, StoredStudy, Table } from "../../experiment";
import { shortName } from "../../experiment/claims/headline";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { formatCount } from "../../view/format";
import { withForest } from "./exhibits";
import { peopleFits } from "./people";
import { parameterOf } from "./preferences";
import { ASKING } from "./prepare";
import { MEASURES, profileRows, type SocialProfile } from "./profile";

/** A profile, as the rows of its table. */
type Drawn = Pick<SocialProfile, "model" | "persona" | "trials"> & { rows: Row[] };

/** A model's family and size, as far as its name tells them: "SmolLM2-1.7B-Instruct" is SmolLM2, 1.7e9. */
function describe({ model, persona }: Drawn): { family: string; size: number; label: string } {
  const name = shortName(model);
  const sized = name.match(/^(.+?)[-_:](?:(\d+)x)?(\d+(?:\.\d+)?)([mb])(?![a-z\d])/i);
  const size = sized
    ? Number(sized[2] ?? 1) * Number(sized[3]) * (/m/i.test(sized[4]) ? 1e6 : 1e9)
    : Infinity;
  const short = name.replace(/-instruct$/i, "");
  return { family: sized?.[1] ?? name, size, label: persona ? `${short}: ${persona}` : short };
}

async function acrossTable(profiles: readonly Drawn[]): Promise<Table> {
  const models = profiles
    .map((profile, run) => ({ ...profile, run, ...describe(profile) }))
    .sort((a, b) => a.family.localeCompare(b.family, "en") || Math.sign(a.size - b.size) || 0);
  const people = (await peopleFits()).slice(0, 2);
  const panels = Object.entries(MEASURES).filter(([name]) => !name.startsWith("checks"));
  const rows = panels.flatMap(([name, [measure]]): Row[] => [
    ...models.flatMap(({ rows, run, family, label }) => {
      const player =
        models.filter((other) => other.label === label).length > 1 ? `${label} (${run + 1})` : label;
      return rows
        .filter(({ values }) => values.measure === measure)
        .map(({ values: { understood, ...values }, filter }) => {
          const who = understood ? player : `${player} (checks not passed)`;
          return { values: { ...values, who, family }, filter, run };
        });
    }),
    ...people.flatMap(([who, fit]) => {
      const found = (name === "rho" || name === "sigma" || name === "theta") && parameterOf(fit, name);
      return found ? { values: { measure, who, family: "People", ...estimateCells("estimate", found) } } : [];
    }),
  ]);
  const sizes = profiles.map(({ model, trials }) => `${model} (n = ${formatCount(trials, "trial")})`);
  return {
    id: "across-models",
    paper: "p. 21",
    title: "Social preferences by family and size, beside people's",
    caption: `From sampled choices, with 95% intervals. ρ and σ are the weights on the other's payoff when ahead and behind, and θ their fall after misbehaviour; the rest are differences in the chance of a choice. A weight that the choices leave unbounded is not drawn. The estimates of a model that has not passed the comprehension checks are not preferences. People's, for ρ, σ and θ alone, are our fits to the choices in Charness and Rabin (2002) and Chen and Li (2009). Measured on ${sizes.join(", ")}.`,
    columns: [
      { key: "measure", label: "Measure" },
      { key: "who", label: "Player" },
      { key: "family", label: "Family" },
      ...estimateColumns("estimate", "Estimate"),
    ],
    rows,
  };
}

function figureOf(table: Table): Figure {
  const marks = { label: "who", series: "family", panel: "measure", sharedX: false };
  const { figure } = withForest(table, "estimate", marks);
  // A line holds one family, so its point needs no offset from the others'.
  const data = figure.data.map((trace) => ({ ...trace, y: (trace.y as number[]).map(Math.round) }));
  return { ...figure, data };
}

/** Draws social profiles side by side, by family and size, with people's estimates. */
export async function profileFigure(profiles: readonly SocialProfile[]): Promise<Figure> {
  // A profile stores no trials for its points to link to.
  const rowsOf = (profile: SocialProfile) => profileRows(profile).map(({ values }) => ({ values }));
  return figureOf(await acrossTable(profiles.map((profile) => ({ ...profile, rows: rowsOf(profile) }))));
}

export async function compare(runs: StoredStudy[]): Promise<AcrossRuns> {
  const table = await acrossTable(
    runs.map(({ manifest: { model, counts }, tables }) => ({
      model: model.id,
      trials: counts.ok + counts.failed,
      rows: tables.find(({ id }) => id === "profile")?.rows ?? [],
    })),
  );
  if (new Set(runs.map(({ manifest }) => manifest.artefacts[ASKING])).size > 1)
    table.caption = `These runs were asked in different ways, which alone can move every estimate. ${table.caption}`;
  return { tables: [table], figures: [figureOf(table)] };
}
