import { type Command, Option } from "commander";
import type { AnalyseOptions, Profile, Study } from "../experiment";
import { messageOf, UsageError } from "../formats/errors";
import { readJson } from "../formats/json";
import { durationArgument, positiveArgument } from "./arguments";
import { interruptible } from "./job";
import { addModelOptions, type ModelFlags, trialsAtOnce, withModel } from "./model-options";
import { describeDryRun, describePrimaries, describeStudy } from "./summary";

interface Flags extends ModelFlags {
  profile: Profile;
  out?: string;
  config?: string;
  only?: string[];
  dryRun?: boolean;
  untilDecided?: boolean;
  budget?: string;
  retryFailed?: boolean;
  keepTrials?: boolean;
  regrade?: boolean;
  queue?: string;
  queueTimeout?: number;
}
type Config = Record<string, unknown>;

function readConfig(path: string | undefined): Config {
  if (path === undefined) return {};
  let config: unknown;
  try {
    config = readJson(path);
  } catch (error) {
    throw new UsageError(messageOf(error), { cause: error });
  }
  if (config && typeof config === "object" && !Array.isArray(config)) return config as Config;
  throw new UsageError(`${path} must hold an object of settings, such as { "repeats": 3 }.`);
}

/** The studies to run, each with its settings. For `all`, the file of settings has a key for each study. */
async function studiesToRun(name: string, flags: Flags): Promise<[Study, Config | undefined][]> {
  const config = readConfig(flags.config);
  if (name !== "all") return [[await (await import("../studies/find.js")).findStudy(name), config]];
  const { STUDIES } = await import("../studies/index.js");
  if (flags.only) throw new UsageError("--only needs one study, not all.");
  const unknown = Object.keys(config).filter((key) => !Object.hasOwn(STUDIES, key));
  if (unknown.length) {
    const names = Object.keys(STUDIES).join(", ");
    throw new UsageError(
      `${flags.config} has ${unknown.join(", ")}, but for all its keys must be: ${names}.`,
    );
  }
  return Object.values(STUDIES).map((study) => [study, config[study.name] as Config | undefined]);
}

async function runCommand(name: string, flags: Flags, job: AnalyseOptions): Promise<void> {
  const { checkRequest, dryRun, runStudy } = await import("../experiment/index.js");
  const { checkQueueing, reportOn, studyOptions } = await import("../studies/run.js");
  const { profile, out, only, retryFailed, keepTrials, regrade, queue, queueTimeout, untilDecided, budget } =
    flags;
  const studies = await studiesToRun(name, flags);
  for (const [study, config] of studies)
    checkRequest(study, { profile, config, only, out, untilDecided, budget });
  if (!flags.dryRun) await checkQueueing(studies[0][0], { ...job, queue, queueTimeout });

  const concurrency = trialsAtOnce(flags);
  const describe = name === "all" ? describePrimaries : describeStudy;
  const summaries: string[] = [];
  let report: string | undefined;
  await withModel(flags, job, async (model) => {
    for (const [study, config] of studies) {
      const asked = { model, profile, out, config, only, retryFailed, keepTrials, regrade, concurrency };
      const options = studyOptions(study, { ...job, ...asked, queue, queueTimeout, untilDecided, budget });
      if (flags.dryRun) {
        if (untilDecided) await runStudy(study, options, true);
        console.log(describeDryRun(await dryRun(study, options)));
        continue;
      }
      summaries.push(describe(await runStudy(study, options)));
      report = await reportOn(options.out);
    }
  });
  if (report) console.log([...summaries, `Report: ${report}`].join("\n"));
}

/** Adds `affect-lab run`. */
export function addRunCommand(program: Command): void {
  const profiles = ["quick", "reference", "paper"] satisfies Profile[];
  const collect = (ids: string, earlier: string[] = []) => [...earlier, ...ids.split(",")];
  const command = program
    .command("run")
    .description("run a study and write its report; the same command carries on after any stop")
    .argument("<study>", "a study's name, all, or your own file such as ./my-study.ts")
    .addOption(new Option("--profile <name>", "the size of the run").choices(profiles).default("quick"))
    .option("--out <dir>", "the run folder (default: runs/<model>-<profile>)")
    .option("--config <file>", "a JSON file of settings that override the profile")
    .option("--only <id>", "run just the trials of one table, figure or claim; may repeat", collect)
    .option("--dry-run", "print the trials, tokens and estimated time, and store nothing")
    .option(
      "--until-decided",
      "run just the open primary claims, until they are decided; a dry run stores a pilot",
    )
    .option(
      "--budget <time>",
      "with --until-decided, start no trial after this long, such as 3h or 90m",
      durationArgument,
    )
    .option("--retry-failed", "run again the trials that failed, or that a server could not serve")
    .option("--keep-trials", "carry on although the study's code has changed")
    .option("--regrade", "grade the stored trials again")
    .option("--queue <url>", "have workers run the trials, through Redis or Valkey at redis://host:6379")
    .option(
      "--queue-timeout <seconds>",
      "how long a silent worker keeps its trials (default: 30)",
      positiveArgument,
    );
  addModelOptions(command);
  const stopped = "Stopped. Finished trials are stored; the same command carries on.";
  command.action((name: string, flags: Flags) =>
    interruptible((job) => runCommand(name, flags, job), stopped),
  );
}
