import type { Command } from "commander";
import { addControlVectorCommand } from "../cli/control-vector";

export const commands: ((program: Command) => void)[] = [addControlVectorCommand];
