import { join } from "node:path";
import { LineFile } from "../../../experiment/line-file";
import { readLines } from "../../../experiment/lines";
import { lockFolder } from "../../../experiment/lock";
import { UsageError } from "../../../formats/errors";
import type { Reply } from "../../../model/types";
import type { Setting } from "./types";

const FORMAT = 1;

/** A line of `replies.jsonl`. Its id is a hash of the model, the prompt, the steering and the sampling. */
export interface Entry extends Pick<Reply, "text" | "finish" | "usage"> {
  id: string;
  model: string;
  /** A hash of `model.info.fingerprint`. Version 0.1.0 stored none. */
  fingerprint?: string;
  item: string;
  setting: Setting;
}

export interface Journal {
  entries: ReadonlyMap<string, Entry>;
  add(entry: Entry): void;
  close(): void;
}

/** The replies of earlier searches in a folder, and the place for this one's. One writer at a time. */
export async function openJournal(folder: string): Promise<Journal> {
  const path = join(folder, "replies.jsonl");
  const lock = await lockFolder(folder);
  try {
    const entries = new Map<string, Entry>();
    for await (const entry of readLines<Entry & { format?: number }>(path)) {
      if (entry.format !== FORMAT) {
        const writer = Number(entry.format) > FORMAT ? "a newer affect-lab" : "something other than tune";
        throw new UsageError(`${path} was written by ${writer}. Use another folder (--out).`);
      }
      entries.set(entry.id, entry);
    }
    const file = new LineFile(path);
    return {
      entries,
      add(entry) {
        const line = { format: FORMAT, ...entry };
        lock.check();
        file.append(line);
      },
      close() {
        lock.release();
        file.close();
      },
    };
  } catch (error) {
    lock.release();
    throw error;
  }
}
