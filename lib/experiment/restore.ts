/** From an export back to a run folder, so that a run can be carried on where only its export survives. */
import { cpSync, createReadStream, createWriteStream, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { createFolderAtomic } from "../formats/atomic";
import { UsageError } from "../formats/errors";
import { FILES, readRun, storeJson } from "./folder";
import type { StoredStudy } from "./types";

function checkEnds({ folder, manifest: { exported } }: StoredStudy, target: string): void {
  if (!exported) throw new UsageError(`${folder} is no export. Carry it on where it is, with --out.`);
  if (exported.omitted.length)
    throw new UsageError(
      `${folder} lacks the artefacts that its trials used: ${exported.omitted.join(", ")}.`,
    );
  if (existsSync(target)) throw new UsageError(`${target} exists, so it is not replaced.`);
}

/** Unpacks each study of an export into the run folder `dest`, and gives the new folders. */
export async function restoreRun(exportDir: string, dest: string): Promise<string[]> {
  const studies = readRun(exportDir);
  for (const study of studies) checkEnds(study, join(dest, study.name));
  for (const { name, folder, manifest } of studies) {
    await createFolderAtomic(join(dest, name), async (draft) => {
      for (const file of readdirSync(folder)) {
        const [from, to] = [join(folder, file), join(draft, file.replace(/\.gz$/, ""))];
        if (file.endsWith(".gz"))
          await pipeline(createReadStream(from), createGunzip(), createWriteStream(to));
        else if (file !== FILES.manifest) cpSync(from, to, { recursive: true });
      }
      const { exported, counts } = manifest;
      const { dropped, lostPrefixes } = exported!;
      const restored = { trials: counts.ok, dropped, lostPrefixes };
      storeJson(join(draft, FILES.manifest), { ...manifest, exported: undefined, restored });
    });
  }
  return studies.map(({ name }) => join(dest, name));
}
