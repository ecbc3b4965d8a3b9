import type { Command } from "commander";
import { addWorkerCommand } from "../cli/worker";

export const commands: ((program: Command) => void)[] = [addWorkerCommand];
