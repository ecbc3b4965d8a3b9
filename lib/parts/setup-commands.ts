import type { Command } from "commander";
import { addDoctorCommand } from "../cli/doctor";
import { addInitCommand } from "../cli/init";
import { addLabCommand } from "../cli/lab";
import { addPrepareCommand } from "../cli/prepare";

export const commands: ((program: Command) => void)[] = [
  addLabCommand,
  addInitCommand,
  addPrepareCommand,
  addDoctorCommand,
];
