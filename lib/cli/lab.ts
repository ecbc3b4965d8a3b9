import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { UsageError } from "../formats/errors";
import { numberWhere } from "./arguments";

interface Flags {
  port?: number;
  browser: boolean;
  private?: boolean;
}

/** SIGHUP is a closed terminal, on Windows too. */
const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

async function lab(given: string | undefined, flags: Flags, signal: AbortSignal): Promise<void> {
  const folder = resolve(given ?? "notebooks");
  if (
    (given !== undefined || existsSync(folder)) &&
    !statSync(folder, { throwIfNoEntry: false })?.isDirectory()
  ) {
    throw new UsageError(`${folder} is not a folder. "affect-lab init" makes one with our notebooks.`);
  }
  const { findJupyter, installJupyter } = await import("./workbench/jupyter.js");
  const jupyter = (flags.private ? undefined : await findJupyter()) ?? (await installJupyter(signal));
  if (jupyter.plotly === false) {
    console.error(
      `Figures will be pictures. For interactive ones, use --private or run: ${jupyter.command[0]} -m pip install plotly`,
    );
  }
  if (!existsSync(folder)) {
    (await import("./workbench/copy-notebooks.js")).copyNotebooks(folder);
    console.error(`Copied the notebooks to ${folder}`);
  }
  await (await import("./workbench/server.js")).serveNotebooks(jupyter, folder, { ...flags, signal });
}

/** Adds `affect-lab lab`. */
export function addLabCommand(program: Command): void {
  const port = numberWhere("a port from 1 to 65535", (n) => Number.isInteger(n) && n > 0 && n < 65536);
  program
    .command("lab")
    .description("open the notebooks in JupyterLab, which is installed privately if you have none")
    .argument("[folder]", "the notebooks (default: notebooks, filled with ours if it does not exist)")
    .option("--port <n>", "the port on this computer (default: the first free one from 8888)", port)
    .option("--no-browser", "only print the address")
    .option("--private", "use the private JupyterLab although you have one")
    .action(async (folder: string | undefined, flags: Flags) => {
      const controller = new AbortController();
      for (const name of STOPS) process.on(name, () => controller.abort());
      await lab(folder, flags, controller.signal).catch((error: unknown) => {
        if (!controller.signal.aborted) throw error;
        process.exitCode = 130;
      });
    });
}
