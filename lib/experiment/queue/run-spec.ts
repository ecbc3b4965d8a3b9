import { hostname } from "node:os";
import { hashValue } from "../../formats/hash";
import type { Writer } from "../generate";
import { plain } from "../plain";
import { resolveSettings } from "../settings";
import type { Cell, Study } from "../types";
import { checkSame, identityOf, namedFiles } from "./identity";
import { type RunSpec, PROTOCOL } from "./protocol";

const DEFAULT_TIMEOUT_S = 30;

/**
 * What a coordinator tells its workers, and the run's id. The id is the same when the same command is run
 * again, so that it finds what workers finished meanwhile, and differs whenever those trials would not fit.
 */
export async function runSpecOf(writer: Writer, cells: Cell[]): Promise<{ run: string; spec: RunSpec }> {
  const { study, options, folder, settings, manifest } = writer;
  const terms = {
    protocol: PROTOCOL,
    study: study.name,
    identity: identityOf(study, options.model.info),
    profile: manifest.profile,
    config: plain(options.config ?? {}, "The settings"),
    settings,
    files: await namedFiles(settings),
    artefacts: manifest.artefacts,
  } as const;
  const conditions = cells.map(hashValue).sort();
  const origin = [hostname(), folder, manifest.created, manifest.design.itemsHash];
  const timeoutMs = Math.ceil((options.queueTimeout ?? DEFAULT_TIMEOUT_S) * 1000);
  return { run: hashValue([terms, conditions, origin]).slice(0, 20), spec: { ...terms, cells, timeoutMs } };
}

/** The settings for a spec's trials. Throws if this worker's trials could differ from the coordinator's. */
export async function acceptRunSpec(
  spec: RunSpec,
  study: Study,
  identity: unknown,
): Promise<Record<string, unknown>> {
  checkSame(spec.identity, identity);
  // Through the study's own schema, so that the server can ask for nothing that a user could not.
  const settings = resolveSettings(study, spec.profile, spec.config);
  checkSame({ settings: spec.settings }, { settings });
  // A file that is missing here may be one that only the design reads.
  for (const [path, hash] of Object.entries(await namedFiles(settings))) {
    if (Object.hasOwn(spec.files, path) && spec.files[path] !== hash) {
      throw new Error(`The file that ${path} names has other content on the worker.`);
    }
  }
  return settings;
}
