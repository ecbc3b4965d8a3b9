/** A mistyped output path must not cost the user a model, a run or a data set. */
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { UsageError } from "./errors";

const HEAD_BYTES = 4096;

/** Refuses to write over a folder, or over a file whose start lacks the `mark` of its `kind`. */
export function checkReplaceable(path: string, kind: string, mark: RegExp): void {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) throw new UsageError(`${path} is a folder. Name a file.`);
  if (!found?.size) return;
  const [fd, head] = [openSync(path, "r"), Buffer.alloc(HEAD_BYTES)];
  try {
    readSync(fd, head);
  } finally {
    closeSync(fd);
  }
  if (!mark.test(head.toString("latin1")))
    throw new UsageError(`${path} exists and is not ${kind}, so it is left alone. Name another file.`);
}

/** The same for one of our safetensors files, whose header begins with its stamp. */
export function checkStampReplaceable(path: string, kind: string): void {
  checkReplaceable(path, `a file of affect-lab ${kind}`, new RegExp(`"format": ?"affect-lab/${kind}"`));
}
