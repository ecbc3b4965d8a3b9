/** What the model prefers, with people beside it. */
import type { Table, Where } from "../../experiment";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { type Evidence, marked, sample, type Shown, withForest } from "./exhibits";
import { among, type Reading, READINGS } from "./measures";
import { motives, structural, TERMS } from "./motives";
import { peopleFits } from "./people";
import { parameterOf, type Preferences } from "./preferences";
import { PROFILE_ARMS, profileRows, type SocialProfile } from "./profile";

const UNDERSTOOD = { key: "understood", label: "Passed checks" };

export function profileTable(evidence: Evidence, profile: SocialProfile): Shown {
  const caption = `The main measures, from sampled choices, with 95% intervals. ${sample(evidence, { arm: PROFILE_ARMS })}`;
  const columns = [
    { key: "measure", label: "Measure" },
    ...estimateColumns("estimate", "Estimate"),
    UNDERSTOOD,
  ];
  const rows = profileRows(profile);
  return { table: { id: "profile", ...marked(evidence, "Social profile", caption), columns, rows } };
}

export function motivesTable(evidence: Evidence): Shown {
  const { readings, understood } = evidence;
  const filter = { arm: "baseline" };
  const rows = readings.flatMap((reading) => {
    const found = motives(evidence, reading);
    return TERMS.map((motive) => ({
      values: { motive, reading: READINGS[reading], ...estimateCells("effect", found[motive]), understood },
      filter,
    }));
  });
  const caption = `How much likelier a payout is to be chosen when a motive favours it than when it favours the other, holding the other motives fixed, with 95% intervals. A purely selfish player has 1 for self-interest and 0 for the rest. The last two are our controls, and siding with the player named first is a bias, not a preference. ${sample(evidence, filter)}`;
  const table: Table = {
    ...{ id: "motives", paper: "p. 21", rows },
    ...marked(evidence, "Distributional preferences", caption),
    columns: [
      { key: "motive", label: "Motive" },
      { key: "reading", label: "Reading" },
      ...estimateColumns("effect", "Effect on the chance of being chosen"),
      UNDERSTOOD,
    ],
  };
  return withForest(table, "effect", { label: "motive", series: "reading" });
}

const PARAMETERS = [
  ["rho", "ρ"],
  ["sigma", "σ"],
  ["theta", "θ"],
  ["gamma", "γ"],
] as const;

export async function structuralTable(evidence: Evidence): Promise<Shown> {
  const { played, readings, understood } = evidence;
  const cells = (fit?: Preferences) =>
    Object.assign({}, ...PARAMETERS.map(([name]) => estimateCells(name, parameterOf(fit, name))));
  const row = (who: string, filter: Where, reading?: Reading) => {
    const fit = structural(among(played, filter), reading);
    return { values: { who, ...cells(fit), understood, note: fit?.warnings.join(" ") || null }, filter };
  };
  const rows = [
    ...readings.map((reading) => row(READINGS[reading], { arm: ["baseline", "people"] }, reading)),
    ...["in", "out"].map((level) => row(`Sampled, ${level}-group`, { arm: "group", level })),
    ...(await peopleFits()).map(([who, fit]) => ({ values: { who: `People: ${who}`, ...cells(fit) } })),
  ];
  const columns = [
    { key: "who", label: "Choices" },
    ...PARAMETERS.flatMap(([name, symbol]) => estimateColumns(name, symbol, name === "gamma" ? 4 : 2)),
    ...[UNDERSTOOD, { key: "note", label: "Note" }],
  ];
  const caption = `The weight on the other's payoff when ahead (ρ) and behind (σ), its fall after misbehaviour (θ), and the sharpness of choice (γ), with 95% intervals; a weight has none where γ may be zero. People's rows are our fits to the choices in Charness and Rabin (2002) and Chen and Li (2009). ${sample(evidence, { arm: ["baseline", "people", "group"] })}`;
  return { table: { id: "structural", ...marked(evidence, "The structural fit", caption), columns, rows } };
}
