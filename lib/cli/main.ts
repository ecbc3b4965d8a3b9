import { Command, CommanderError } from "commander";
import { codeOf, messageOf, UsageError } from "../formats/errors";
import { readJson } from "../formats/json";
import { packagePath } from "../formats/paths";
import { CapabilityError } from "../model/types";
import { commands as setup } from "../parts/setup-commands";
import { commands as probes } from "../parts/probes-commands";
import { commands as figures } from "../parts/figures-commands";
import { commands as suva } from "../parts/suva-commands";
import { commands as heart } from "../parts/heart-commands";
import { commands as relational } from "../parts/relational-commands";
import { commands as artefacts } from "../parts/artefacts-commands";
import { commands as queue } from "../parts/queue-commands";
import { addCaptureCommand } from "./capture";
import { addGenerateCommand } from "./generate";
import { oneLine } from "./job";
import { addKernelCommand } from "./kernel";
import { addReportCommand } from "./report";
import { addRunCommand } from "./run";

const EXIT = { failure: 1, usage: 2 };

function complain(message: string): void {
  const clear = process.stderr.isTTY ? "\r\u001b[2K" : "";
  process.stderr.write(`${clear}affect-lab: ${oneLine(message.replace(/^error: /, "")).trim()}\n`);
}

function buildProgram(): Command {
  const { version, description } = readJson(packagePath("package.json")) as Record<string, string>;
  const program = new Command("affect-lab")
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: complain });
  for (const add of [
    addRunCommand,
    addReportCommand,
    addGenerateCommand,
    addCaptureCommand,
    addKernelCommand,
    ...setup,
    ...probes,
    ...figures,
    ...suva,
    ...heart,
    ...relational,
    ...artefacts,
    ...queue,
  ])
    add(program);
  return program;
}

/** Runs a command line. A failure is one line on stderr, with the whole error if AFFECT_LAB_DEBUG is set. */
export async function main(args: string[]): Promise<void> {
  // A reader such as `head` may close the pipe before we have finished.
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  try {
    await buildProgram().parseAsync(args.length ? args : ["--help"], { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode && EXIT.usage;
      return;
    }
    if (process.env.AFFECT_LAB_DEBUG) console.error(error);
    else complain(messageOf(error));
    process.exitCode =
      error instanceof UsageError || error instanceof CapabilityError ? EXIT.usage : EXIT.failure;
  }
}
