import type { Command } from "commander";
import { addReplayCommand } from "../cli/replay";

export const commands: ((program: Command) => void)[] = [addReplayCommand];
