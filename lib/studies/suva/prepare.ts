/** Settling how a run's model is asked, and storing that with the run. */
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PrepareContext } from "../../experiment";
import { readJson } from "../../formats/json";
import type { Asking } from "./asking";
import { loadStimuli, type Stimuli } from "./design";
import { type Attempt, bestWay, search, standings, usable } from "./search";
import type { Settings } from "./settings";

/** The artefact with the way of asking: the part of the prompt that trials share and do not store. */
export const ASKING = "asking";
/** The artefact with the replies that the way was chosen on, if there was a search. */
export const ATTEMPTS = "search";

export interface Prepared extends Pick<Stimuli, "contexts"> {
  asking: Asking;
}

const fileOf = (folder: string, name: string) => join(folder, `${name}.json`);

/** What one of these artefacts holds, if the run has it. */
export function stored<T>(name: string, folder: string | undefined): T | undefined {
  return folder && existsSync(fileOf(folder, name)) ? (readJson(fileOf(folder, name)) as T) : undefined;
}

export async function prepare(context: PrepareContext<Settings>): Promise<Prepared> {
  const { model, settings, artefact, ...job } = context;
  async function kept<T>(name: string, make: () => T | Promise<T>): Promise<T> {
    const folder = await artefact(name, async (empty) =>
      writeFileSync(fileOf(empty, name), JSON.stringify(await make(), null, 1)),
    );
    return stored<T>(name, folder)!;
  }
  const { contexts, searchedOn, ...stimuli } = await loadStimuli(settings);
  const ways = usable(model, stimuli.ways);
  let chosen = ways[0].id;
  if (ways.length > 1) {
    const attempts = await kept<Attempt[]>(ATTEMPTS, () =>
      search(model, { ways, searchedOn }, settings, job),
    );
    chosen = bestWay(standings(attempts));
  }
  return { contexts, asking: await kept(ASKING, () => ways.find(({ id }) => id === chosen)!) };
}
