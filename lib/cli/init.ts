import { resolve } from "node:path";
import type { Command } from "commander";

/** Adds `affect-lab init`. */
export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("copy the notebooks into your project; files that exist are kept")
    .argument("[folder]", "where to put them", "notebooks")
    .action(async (folder: string) => {
      const { copyNotebooks } = await import("./workbench/copy-notebooks.js");
      const { copied, kept } = copyNotebooks(resolve(folder));
      if (copied.length) console.log(`Copied to ${resolve(folder)}: ${copied.join(", ")}`);
      if (kept.length) console.log(`Kept as they were: ${kept.join(", ")}`);
      console.log(`Open them with: npx affect-lab lab${folder === "notebooks" ? "" : ` "${folder}"`}`);
    });
}
