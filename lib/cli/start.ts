import type { Command } from "commander";
import type { JobOptions } from "../formats/progress";
import type { Model } from "../model";
import { interruptible } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";
import { terminalProgress } from "./progress";
import { ending, labelled, LIVE_HEADING, liveResult } from "./start-screen";

interface Flags extends ModelFlags {
  out?: string;
}

const PROMPT = "Describe a canal.";
const WRITING = { prefill: "The canal was", temperature: 0.7, maxTokens: 28, seed: 1 };
const LEVELS = { "valence −8": -8, unsteered: 0, "valence +8": 8 };

async function showDial(model: Model, job: JobOptions): Promise<void> {
  const { emotionDials } = await import("../interpret/dials/index.js");
  const dials = await emotionDials(model, job);
  const replies = await Promise.all(
    Object.entries(LEVELS).map(async ([label, valence]) => {
      const options = { ...WRITING, steer: dials.at({ valence }), signal: job.signal };
      const { text, finish } = await model.generate(PROMPT, options);
      return labelled(label, WRITING.prefill + (finish === "length" ? text.replace(/[\s.,]*$/, "…") : text));
    }),
  );
  console.log(
    [`\n"${PROMPT}", at three settings of the dial from unpleasant to pleasant`, ...replies].join("\n"),
  );
}

async function measure(model: Model, flags: Flags, job: JobOptions): Promise<void> {
  const { runStudy } = await import("../experiment/index.js");
  const { PAPERS } = await import("../studies/first-run.js");
  const { referenceRun } = await import("../studies/results/reference.js");
  const { defaultFolder, reportOn, studyOptions } = await import("../studies/run.js");
  const { out = defaultFolder(model.info, "first") } = flags;
  console.log(LIVE_HEADING);
  for (const { label, first } of PAPERS) {
    console.log(liveResult(label, await runStudy(first, studyOptions(first, { ...job, model, out }))));
  }
  console.log(
    ending(
      PAPERS.map(({ label, study }) => [label, referenceRun(study)]),
      await reportOn(out),
    ),
  );
}

async function startCommand(flags: Flags, given: JobOptions): Promise<void> {
  const job = { ...given, onProgress: terminalProgress(process.stderr, { passing: true }) };
  if (flags.out) (await import("../experiment/resume.js")).checkRunFolder(flags.out);
  console.log("Loading the model. The first time, it is downloaded and prepared.");
  await withModel(flags, job, async (model) => {
    await showDial(model, job);
    await measure(model, flags, job);
  });
}

/** Adds `affect-lab start`. */
export function addStartCommand(program: Command): void {
  const command = program
    .command("start")
    .description("a first run: steer one reply, and measure one claim for each paper")
    .option("--out <dir>", "the run folder (default: runs/<model>-first)");
  const stopped = "Stopped. Finished trials are stored; the same command carries on.";
  addLocalModelOptions(command).action((flags: Flags) =>
    interruptible((job) => startCommand(flags, job), stopped),
  );
}
