import { Command, CommanderError } from "commander";
import { codeOf, messageOf, UsageError } from "../formats/errors";
import { readJson } from "../formats/json";
import { packagePath } from "../formats/paths";
import { CapabilityError } from "../model/types";
import { addCaptureCommand } from "./capture";
import { addControlVectorCommand } from "./control-vector";
import { addDoctorCommand } from "./doctor";
import { addFiguresCommand } from "./figures";
import { addFitPreferencesCommand } from "./fit-preferences";
import { addGenerateCommand } from "./generate";
import { addHeartCommand } from "./heart";
import { addInitCommand } from "./init";
import { oneLine } from "./job";
import { addKernelCommand } from "./kernel";
import { addLabCommand } from "./lab";
import { addPlaygroundCommand } from "./playground";
import { addPrepareCommand } from "./prepare";
import { addReplayCommand } from "./replay";
import { addReportCommand } from "./report";
import { addRunCommand } from "./run";
import { addSuvaTreeCommand } from "./suva-tree";
import { addStartCommand } from "./start";
import { addTuneCommand } from "./tune";
import { addWorkerCommand } from "./worker";

/** In the order of the help. */
const COMMANDS = [
  addStartCommand,
  addRunCommand,
  addWorkerCommand,
  addReportCommand,
  addFiguresCommand,
  addGenerateCommand,
  addPlaygroundCommand,
  addTuneCommand,
  addCaptureCommand,
  addHeartCommand,
  addReplayCommand,
  addFitPreferencesCommand,
  addSuvaTreeCommand,
  addControlVectorCommand,
  addLabCommand,
  addKernelCommand,
  addInitCommand,
  addPrepareCommand,
  addDoctorCommand,
];
const EXIT = { failure: 1, usage: 2 };

function complain(message: string): void {
  const clear = process.stderr.isTTY ? "\r\u001b[2K" : "";
  process.stderr.write(`${clear}affect-lab: ${oneLine(message.replace(/^error: /, "")).trim()}\n`);
}

export function buildProgram(): Command {
  const { version, description } = readJson(packagePath("package.json")) as Record<string, string>;
  const program = new Command("affect-lab")
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: complain });
  for (const add of COMMANDS) add(program);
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
