import type { Command } from "commander";
import { addHeartCommand } from "../cli/heart";

export const commands: ((program: Command) => void)[] = [addHeartCommand];
