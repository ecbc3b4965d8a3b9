/** A cell's error as its author needs it: the message, and the lines of their own code that led there. */
import { SourceMap } from "node:module";
import { inspect } from "node:util";
import { packagePath } from "../../formats/paths";

const MAX_FRAMES = 6;
const FRAME = /^\s+at /;
const IN_CELL = /cell (\d+):(\d+):(\d+)/;

export class ErrorText {
  private readonly maps = new Map<number, string>();

  /** The name under which a cell's code is to be compiled. */
  addCell(count: number, sourceMap: string): string {
    this.maps.set(count, sourceMap);
    return `cell ${count}`;
  }

  of(error: unknown): string {
    if (!(error instanceof Error)) return `Thrown: ${inspect(error)}`;
    const frames = (error.stack ?? "").split("\n").filter((line) => FRAME.test(line));
    const own = frames.flatMap((frame) => {
      const [count, line, column] = IN_CELL.exec(frame)?.slice(1).map(Number) ?? [];
      const map = this.maps.get(count);
      if (!map) return process.env.AFFECT_LAB_DEBUG || isUsers(frame) ? frame : [];
      const entry = new SourceMap(JSON.parse(map)).findEntry(line - 1, column - 1);
      return `    at cell [${count}]${"originalLine" in entry ? `, line ${entry.originalLine + 1}` : ""}`;
    });
    const cause = error.cause instanceof Error && !error.message.includes(error.cause.message);
    const heading = `${error.name}: ${error.message}${cause ? ` (${(error.cause as Error).message})` : ""}`;
    return [heading, ...[...new Set(own)].slice(0, MAX_FRAMES)].join("\n");
  }
}

const isUsers = (frame: string) =>
  /:\d+:\d+/.test(frame) &&
  !["node:", "node_modules", "evalmachine", packagePath("dist"), "danfo.js"].some((part) =>
    frame.includes(part),
  );
