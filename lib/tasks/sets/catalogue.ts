import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";

/** A GitHub repository at one commit. */
interface Pin {
  repository: string;
  commit: string;
}

/** One file of a set. It has a pin of its own only if it comes from another repository than the set. */
export interface SetFile extends Partial<Pin> {
  /** What follows the set's name to ask for this file alone, as in "gsm8k/train". */
  part: string;
  /** Its name in the set's folder. */
  name: string;
  /** Its source's path in the repository. */
  path: string;
  /** How it is made from the source, if it is not a plain copy. */
  convert?:
    "gunzip" | "first-500-lines" | "easy-lines" | "writing-lines" | "first-44-prompts" | "story-openings";
  /** Of the file itself, after any conversion. */
  sha256: string;
  /** For a file made from CSV, whose bytes depend on the converter: the hash of its values' words. */
  textSha256?: string;
}

export interface PublicSet extends Pin {
  name: string;
  title: string;
  licence: string;
  credit: string;
  /** The part that the set's name alone gives; all its parts if there is none. */
  defaultPart?: string;
  files: SetFile[];
}

/**
 * Every public set that can be loaded by name, with its source, licence and credit.
 *
 * `mbjsp` and `mbpp` show only their first test, so scores are not comparable with published ones. 65 items
 * of `humaneval` and 6 of `humaneval-x-js` have no visible test. Both parts of `hotpotqa` are other people's
 * samples, not compared with the full set. `svamp/chal-680` has the key 5, as its text says, and not the
 * published 1.
 *
 * Some references fail their own published tests, and their items are kept: 112 and 155 of `humaneval-x-js`,
 * and 94 and 844 of `mbjsp`, are wrong; the tests of `mbjsp` 174, 237, 585, 653, 679, 795 and 939 have
 * mangled keys.
 */
export function listSets(): PublicSet[] {
  const { sets } = readJson(packagePath("data", "tasks", "catalogue.json")) as {
    sets: Record<string, Omit<PublicSet, "name">>;
  };
  return Object.entries(sets).map(([name, set]) => ({ name, ...set }));
}

/** The set and files that a name such as "bbh" or "bbh/navigate" stands for. */
export function findSet(request: string): { set: PublicSet; files: SetFile[] } {
  const [name, ...rest] = request.split("/");
  const sets = listSets();
  const set = sets.find((candidate) => candidate.name === name);
  if (!set) {
    throw new UsageError(
      `There is no public set "${name}". There are: ${sets.map((s) => s.name).join(", ")}.`,
    );
  }
  const wanted = rest.join("/") || set.defaultPart;
  const files = set.files.filter(({ part }) => !wanted || part === wanted);
  if (!files.length) {
    throw new UsageError(
      `${name} has no part "${wanted}". It has: ${set.files.map((f) => f.part).join(", ")}.`,
    );
  }
  return { set, files };
}
