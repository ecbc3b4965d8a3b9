import type { Command } from "commander";
import { addFiguresCommand } from "../cli/figures";

export const commands: ((program: Command) => void)[] = [addFiguresCommand];
