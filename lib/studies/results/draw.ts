/** Analyses and draws runs, on several threads where there are several. This file is also their entry. */
import { availableParallelism } from "node:os";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import type { StoredStudy } from "../../experiment";
import { messageOf, UsageError } from "../../formats/errors";
import { claimsTable, type Look, makeSheet, type Sheet } from "../../view/files";
import { currentResults } from "./stored";

/** A study's folder, and the name and heading of its sheet. */
export interface Job extends Pick<Sheet, "name" | "heading"> {
  folder: string;
}

export interface Drawn {
  results: Omit<StoredStudy, "trials">;
  sheet: Sheet;
}

interface Work {
  jobs: Job[];
  look: Look;
  /** How many jobs have been taken, in memory that the threads share. */
  taken: Int32Array;
}

/** Each thread holds a Plotly of its own, some 300 MB. */
const MAX_THREADS = 4;

async function draw({ folder, ...place }: Job, look: Look): Promise<Drawn> {
  // A function cannot cross to another thread.
  const results = { ...(await currentResults(folder)), trials: undefined };
  const { tables, claims, manifest } = results;
  const wanted = claims.length > 0 && !tables.some(({ id }) => id.toLowerCase() === "claims");
  const all = wanted ? [claimsTable(claims, manifest.model.id), ...tables] : tables;
  return {
    results,
    sheet: await makeSheet(
      { study: manifest.study, model: manifest.model.id, ...place },
      { ...results, tables: all },
      look,
    ),
  };
}

async function drawShare({ jobs, look, taken }: Work): Promise<[number, Drawn][]> {
  const done: [number, Drawn][] = [];
  for (let i; (i = Atomics.add(taken, 0, 1)) < jobs.length;) done.push([i, await draw(jobs[i], look)]);
  return done;
}

function shareOf(worker: Worker): Promise<[number, Drawn][]> {
  return new Promise((resolve, reject) => {
    worker.once("error", reject);
    worker.once("message", ({ done, error, usage }) =>
      done ? resolve(done) : reject(usage ? new UsageError(error) : new Error(error)),
    );
  });
}

/** In the order of the jobs. */
export async function drawRuns(jobs: Job[], look: Look): Promise<Drawn[]> {
  const work: Work = { jobs, look, taken: new Int32Array(new SharedArrayBuffer(4)) };
  const threads = Math.min(
    jobs.length,
    Number(process.env.AFFECT_LAB_THREADS) || availableParallelism(),
    MAX_THREADS,
  );
  const workers = Array.from(
    { length: threads - 1 },
    () => new Worker(__filename, { workerData: { drawing: work } }),
  );
  const shares = [drawShare(work), ...workers.map(shareOf)];
  try {
    return (await Promise.all(shares))
      .flat()
      .sort(([a], [b]) => a - b)
      .map(([, drawn]) => drawn);
  } finally {
    // After an error, each thread ends the job that it has and removes its copy.
    Atomics.store(work.taken, 0, jobs.length);
    await Promise.allSettled(shares);
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

if (!isMainThread && workerData?.drawing) {
  drawShare(workerData.drawing).then(
    (done) => parentPort!.postMessage({ done }),
    (error) => parentPort!.postMessage({ error: messageOf(error), usage: error instanceof UsageError }),
  );
}
