import type { Command } from "commander";
import { addFitPreferencesCommand } from "../cli/fit-preferences";

export const commands: ((program: Command) => void)[] = [addFitPreferencesCommand];
