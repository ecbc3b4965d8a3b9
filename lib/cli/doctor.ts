import type { Command } from "commander";
import { messageOf } from "../formats/errors";
import { oneLine } from "./job";

/** Adds `affect-lab doctor`, which exits with 1 if it finds a problem. */
export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check Node, the engine, memory, GPU, Python, JupyterLab and the kernel")
    .action(async () => {
      const { CHECKS } = await import("./workbench/checks.js");
      const print = (name: string, status: string, text: string) =>
        console.log(`${status.padEnd(8)} ${name.padEnd(11)} ${oneLine(text).trim()}`);
      for (const [name, check] of Object.entries(CHECKS)) {
        try {
          print(name, ...(await check()));
        } catch (error) {
          print(name, "PROBLEM", messageOf(error));
          process.exitCode = 1;
        }
      }
    });
}
