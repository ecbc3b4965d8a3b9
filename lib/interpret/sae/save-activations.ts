import { closeSync, existsSync, fsyncSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { z } from "zod";
import { rename, writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { jobOptions, parseOptions } from "../../formats/options";
import { SafetensorsFile, safetensorsHeader } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import type { Model, Prompt } from "../../model/types";
import { ordinaryTokens } from "../activations";
import { ACTIVATIONS } from "./rows";

const { name: NAME, version: VERSION } = ACTIVATIONS;
/** The header keeps one length while its counts grow. Rows of a power of two then start on disk pages. */
const HEADER_BYTES = 4096;
const PROMPTS_AT_ONCE = 32;

const optionsSchema = z.strictObject({ hook: z.string(), ...jobOptions });

interface Written {
  prompts: number;
  shape: number[];
}

function writtenIn(path: string, key: string): Written {
  const file = new SafetensorsFile(path);
  file.close();
  checkStamp(path, file.metadata, NAME, VERSION);
  if (file.metadata.key !== key) {
    throw new UsageError(
      `${path} holds other prompts, another hook or another model. Delete it, or name another.`,
    );
  }
  return { prompts: Number(file.metadata.prompts), shape: file.shape(NAME) };
}

function writeAt(fd: number, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length;) {
    done += writeSync(fd, bytes, done, Math.min(bytes.length - done, 2 ** 30), position + done);
  }
}

/**
 * Writes the activations of the prompts' ordinary tokens to a file that `trainSae` streams from, holding only
 * a few prompts' worth in memory. If it is stopped, the same call carries on. Returns the number of tokens.
 */
export async function saveActivations(
  model: Model,
  prompts: readonly Prompt[],
  path: string,
  options: z.input<typeof optionsSchema>,
): Promise<number> {
  const { hook, onProgress, signal } = parseOptions("saveActivations", optionsSchema, options);
  if (!prompts.length) throw new UsageError("There are no prompts to take activations from.");
  const { id, revision, precision } = model.info;
  const key = prompts.reduce<string>(
    (sum, prompt) => hashValue([sum, prompt]),
    hashValue([revision, precision, hook]),
  );
  if (existsSync(path)) return writtenIn(path, key).shape[0];

  const facts = { ...stamp(NAME, VERSION), model: id, revision, precision, hook, key };
  const headerOf = ({ prompts, shape }: Written) =>
    safetensorsHeader({ [NAME]: { shape } }, { ...facts, prompts: String(prompts) }, HEADER_BYTES);
  const endOf = ({ shape: [tokens, width] }: Written) => HEADER_BYTES + 4 * tokens * width;
  const partial = `${path}.partial`;
  let written = existsSync(partial) ? writtenIn(partial, key) : { prompts: 0, shape: [0, 0] };
  let fd: number | undefined;
  try {
    while (written.prompts < prompts.length) {
      onProgress?.({
        task: "Saving activations",
        done: written.prompts,
        total: prompts.length,
        unit: "prompts",
      });
      const group = prompts.slice(written.prompts, written.prompts + PROMPTS_AT_ONCE);
      const captures = await Promise.all(
        group.map((prompt) => model.capture(prompt, { hooks: [hook], signal })),
      );
      const { shape, data } = ordinaryTokens(captures, hook).activations;
      // Only now, so that a wrong hook leaves no file behind.
      if (!existsSync(partial)) writeFileAtomic(partial, headerOf(written));
      fd ??= openSync(partial, "r+");
      ftruncateSync(fd, endOf(written));
      writeAt(fd, new Uint8Array(data.buffer), endOf(written));
      // The header counts rows only once they are on the disk.
      fsyncSync(fd);
      written = { prompts: written.prompts + group.length, shape: [written.shape[0] + shape[0], shape[1]] };
      writeAt(fd, headerOf(written), 0);
    }
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  rename(partial, path);
  onProgress?.({ task: "Saving activations", done: prompts.length, total: prompts.length, unit: "prompts" });
  return written.shape[0];
}
