import { join } from "node:path";
import type { Command } from "commander";
import { installKernel } from "../view/notebook/install";

/** Adds `affect-lab kernel install`. */
export function addKernelCommand(program: Command): void {
  program
    .command("kernel")
    .description("manage the notebook kernel")
    .command("install")
    .description("add the TypeScript kernel to a Jupyter that you already have")
    .option("--prefix <dir>", "install into this virtual or conda environment, not your user folder")
    .action(({ prefix }: { prefix?: string }) => {
      const folder = installKernel(prefix ? join(prefix, "share", "jupyter") : undefined);
      console.log(`Installed the kernel "TypeScript (affect-lab)" in ${folder}`);
    });
}
