import { type Command, Option } from "commander";
import type { Preferences } from "../studies/suva/preferences";
import { oneLine } from "./job";

interface Flags {
  json?: boolean;
  shrink?: boolean;
  sheet?: string;
  decimal?: "." | ",";
  encoding?: string;
}

const MEANINGS = {
  rho: "weight on the other's payoff when ahead",
  sigma: "weight on the other's payoff when behind",
  theta: "fall in that weight after misbehaviour",
  gamma: "log odds for each unit of payoff",
};

function describe(fit: Preferences): string {
  const lines = (Object.keys(MEANINGS) as (keyof typeof MEANINGS)[]).flatMap((name) => {
    const [estimate, se, interval] = [fit[name], fit.se[name], fit.intervals[name]];
    if (estimate === undefined || se === undefined || !interval) return [];
    const shown = (value: number) => (name === "gamma" ? value.toPrecision(3) : value.toFixed(3));
    const ends = interval.every(Number.isFinite) ? interval.map(shown).join(" to ") : "unbounded";
    return `${name.padEnd(5)} ${shown(estimate).padStart(7)}  (se ${shown(se)}; 95% ${ends})  ${MEANINGS[name]}`;
  });
  return [...lines, `${Number(fit.n.toFixed(2))} choices`].join("\n");
}

async function fitCommand(file: string, { json, shrink, ...reading }: Flags): Promise<void> {
  const { readChoices } = await import("../studies/suva/choices-file.js");
  const { fitPreferences } = await import("../studies/suva/preferences.js");
  const { choices, notes } = await readChoices(file, reading);
  const fit = fitPreferences(choices, { shrink });
  const warnings = [...notes, ...fit.warnings];
  for (const warning of warnings) console.error(`Warning: ${oneLine(warning)}`);
  console.log(json ? JSON.stringify({ ...fit, warnings }, null, 2) : describe(fit));
}

/** Adds `affect-lab fit-preferences`. */
export function addFitPreferencesCommand(program: Command): void {
  program
    .command("fit-preferences")
    .description("fit social preferences (rho, sigma, theta, gamma) to anyone's choices between two payouts")
    .argument(
      "<file>",
      "a table with self_left, other_left, self_right, other_right and choice (left or right); optionally misbehaved and weight",
    )
    .option("--json", "print JSON")
    .option("--shrink", "give estimates even where choices are predicted perfectly")
    .option("--sheet <name>", "the sheet of a workbook")
    .addOption(new Option("--decimal <mark>", "the decimal mark, if it is in doubt").choices([".", ","]))
    .option("--encoding <name>", "the file's encoding, if it is in doubt")
    .action(fitCommand);
}
