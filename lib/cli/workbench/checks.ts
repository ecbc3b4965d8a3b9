/** What `affect-lab doctor` looks at. Each check tries the thing itself, and none uses the network. */
import { existsSync, mkdirSync, statfsSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { readJson } from "../../formats/json";
import { cachePath } from "../../formats/paths";
import { preparedFolder } from "../../formats/prepared";
import { cachedCommit } from "../../model/hub/cache";
import { preparedModels, preparedRepository } from "../../model/hub/prepared";
import { hubSettings } from "../../model/hub/settings";
import { DEFAULT_MODEL, DEFAULT_REVISION } from "../../model/local/choices";
import { gpuFacts } from "../../model/local/device";
import { Graph } from "../../model/onnx/graph";
import { openSession, ort, tensor } from "../../model/onnx/runtime";
import { kernelFolder, kernelSpec } from "../../view/notebook/install";
import { findJupyter } from "./jupyter";
import { connectKernel } from "./kernel-client";
import { findPython, isAtLeast, pythonAdvice } from "./python";

/** A note is something that limits the user but breaks nothing. A check that throws has found a problem. */
export type Finding = ["ok" | "note", string];

/** For the default model, with its graph and the other downloads. */
const NEEDED_BYTES = { memory: 4e9, disk: 3e9 };
const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;

function node(): Finding {
  if (!isAtLeast(process.versions.node, "20.19")) {
    throw new Error(`${process.versions.node} is too old. Install 20.19 or later from https://nodejs.org`);
  }
  return ["ok", `${process.versions.node} on ${process.platform} ${process.arch}`];
}

async function engine(): Promise<Finding> {
  const graph = new Graph();
  const x = graph.input("x", "f32", [1, 1]);
  graph.output("y", graph.op("MatMul", [x, x]));
  const session = await openSession(graph.encode());
  const { y } = await session.run({ x: tensor(Float32Array.of(3), [1, 1]) });
  await session.release();
  if (y.data[0] !== 9) throw new Error(`ONNX Runtime computes 3 x 3 as ${y.data[0]}.`);
  return ["ok", `ONNX Runtime ${ort().env.versions.node}, native, ${availableParallelism()} cores`];
}

function memory(): Finding {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (bytes >= NEEDED_BYTES.memory) return ["ok", gigabytes(bytes)];
  return ["note", `${gigabytes(bytes)} is little. Keep one notebook running at a time.`];
}

function disk(): Finding {
  mkdirSync(cachePath(), { recursive: true });
  const { bavail, bsize } = statfsSync(cachePath());
  const free = `${gigabytes(bavail * bsize)} free in ${cachePath()}`;
  if (bavail * bsize >= NEEDED_BYTES.disk) return ["ok", free];
  return ["note", `Only ${free}. AFFECT_LAB_CACHE and HF_HOME move the caches.`];
}

async function gpu(): Promise<Finding> {
  const facts = await gpuFacts(true);
  if ("problem" in facts)
    return ["note", `None is usable, so models run on the processor (${facts.problem})`];
  return ["ok", `Multiplies ${facts.speedUp.toPrecision(2)} times as fast as the processor`];
}

async function python(): Promise<Finding> {
  const found = await findPython();
  if (!found?.venv && !found?.jupyterlab) return ["note", pythonAdvice(found)];
  return ["ok", `${found.version} at ${found.executable}`];
}

async function jupyterLab(): Promise<Finding> {
  const found = await findJupyter();
  if (!found) return ["note", 'Not installed. "affect-lab lab" installs a private one.'];
  const place = `${found.version}, started by ${found.command.join(" ")}`;
  if (found.plotly !== false) return ["ok", place];
  return ["note", `${place}. Figures will not be interactive until Python's plotly is installed there.`];
}

async function kernel(): Promise<Finding> {
  const client = await connectKernel(kernelSpec().argv, process.cwd());
  try {
    const { status, text } = await client.execute('import { loadModel } from "affect-lab"; typeof loadModel');
    if (status !== "ok" || text.trim() !== "function") throw new Error(`A cell failed: ${text}`);
  } finally {
    await client.close();
  }
  const registered = join(kernelFolder(), "kernel.json");
  const argv = existsSync(registered) ? (readJson(registered) as { argv: string[] }).argv : [];
  const gone = argv.slice(0, 2).find((path) => !existsSync(path));
  if (!gone) return ["ok", "Starts, and a cell imports the library"];
  return [
    "note",
    `Starts, but your own Jupyter's entry names ${gone}, which is gone. Run "kernel install" again.`,
  ];
}

async function models(): Promise<Finding> {
  const folder = preparedFolder();
  if (folder) {
    const listed = preparedModels(folder);
    for (const { id, commit, files } of listed) {
      for (const name of Object.keys(files)) await preparedRepository(id, commit, {})!.get(name);
    }
    if (listed.length) return ["ok", `Whole in ${folder}: ${listed.map(({ id }) => id).join(", ")}`];
  }
  const settings = hubSettings();
  return cachedCommit({ settings, id: DEFAULT_MODEL, revision: DEFAULT_REVISION })
    ? ["ok", `${DEFAULT_MODEL} is in ${settings.cache}`]
    : ["note", `${DEFAULT_MODEL} is downloaded on first use, or by "affect-lab prepare".`];
}

export const CHECKS: Record<string, () => Finding | Promise<Finding>> = {
  Node: node,
  Engine: engine,
  Memory: memory,
  Disk: disk,
  GPU: gpu,
  Python: python,
  JupyterLab: jupyterLab,
  Kernel: kernel,
  Models: models,
};
