import { once } from "node:events";
import { parse, resolve } from "node:path";
import type { Command } from "commander";
import { parseOptions } from "../formats/options";
import type { JobOptions } from "../formats/progress";
import type { Model } from "../model";
import { DEFAULT_MODEL } from "../model/local/choices";
import { numberWhere } from "./arguments";
import { interruptible } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";

interface Flags extends ModelFlags {
  dials?: string[];
  probe?: string[];
  emotionProbes?: boolean;
  emotions: boolean;
  plain?: boolean;
  port?: number;
}

async function serve(model: Model, flags: Flags, job: JobOptions): Promise<void> {
  const { emotionProbes, loadDials, loadProbe } = await import("../index.js");
  const { callCode } = await import("../playground/code.js");
  const { openPlayground } = await import("../playground/open.js");
  const { optionsSchema } = await import("../playground/options.js");
  const { revision, adapter, reuseBase, precision = model.info.precision, emotions, plain, port } = flags;
  const sources = new Map<object, string>();
  const from = <T extends object>(source: string, value: T): T => (sources.set(value, source), value);

  const dials = flags.dials?.map((file) => from(callCode("loadDials", resolve(file)), loadDials(file)));
  const probes = (flags.probe ?? []).flatMap((file) => {
    const [probe, stem] = [loadProbe(file), parse(file).name];
    return (probe.classes.length > 2 ? probe.classes : [probe.classes[1]]).map((label) => {
      const choice = { name: label === undefined ? stem : `${stem}: ${label}`, class: label };
      return from(
        `${callCode("loadProbe", resolve(file))}.${callCode("readOut", choice)}`,
        probe.readOut(choice),
      );
    });
  });
  const felt = flags.emotionProbes ? (await emotionProbes(model, job)).readOuts : [];
  probes.push(...felt.map((readOut, i) => from(`(await emotionProbes(model)).readOuts[${i}]`, readOut)));

  const options = parseOptions("playground", optionsSchema, { dials, probes, emotions, plain, port, ...job });
  const page = await openPlayground(model, options, {
    nameOf: (value) => sources.get(value),
    loading: callCode("loadModel", flags.model ?? DEFAULT_MODEL, { revision, adapter, reuseBase, precision }),
  });
  console.log(`The playground is at ${page.url}\nCtrl-C stops it.`);
  await once(job.signal!, "abort");
  await page.close();
  process.exitCode = 0;
}

/** Adds `affect-lab playground`. */
export function addPlaygroundCommand(program: Command): void {
  const port = numberWhere("a port from 1 to 65535", (n) => Number.isInteger(n) && n > 0 && n < 65536);
  const command = program
    .command("playground")
    .description("steer a chat with sliders in your browser, beside the unsteered one")
    .option("--dials <files...>", "add sliders for dials that saveDials wrote")
    .option("--probe <files...>", "offer shading by probes that saveProbe wrote")
    .option(
      "--emotion-probes",
      "offer shading by the emotion probes, which take minutes to fit the first time",
    )
    .option("--no-emotions", "leave out the emotion dials, which take minutes to fit for a new model")
    .option("--plain", "continue plain text, with no chat template")
    .option("--port <n>", "the port on this computer (default: any free one)", port);
  addLocalModelOptions(command).action((flags: Flags) =>
    interruptible((job) => withModel(flags, job, (model) => serve(model, flags, job))),
  );
}
