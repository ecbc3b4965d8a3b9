/** Fitted artefacts travel through the server in pieces, named by their hashes, when a worker asks. */
import { appendFileSync, createReadStream, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { createFolderAtomic } from "../../formats/atomic";
import { cachePath } from "../../formats/paths";
import { hashFolder, listFiles } from "../artefacts";
import { replies } from "./connection";
import { decode, keyOf, PREFIX } from "./protocol";

const PIECE_BYTES = 1 << 20;
const KEEP_MS = 3600 * 1000;
const POLL_MS = 200;

/** A relative path that stays inside its folder on every system. */
const inside = z
  .string()
  .refine((name) => name.split("/").every((part) => /^(?![. ]*$)[^\\:\0]+$/.test(part)));
const indexSchema = z.array(z.object({ name: inside, pieces: z.int().min(0) }));

const keyFor = (hash: string) => `${PREFIX}:artefact:${hash}`;

/** Puts an artefact on the server for an hour, unless it is there. It calls `meanwhile` between pieces. */
export async function upload(
  redis: Redis,
  folder: string,
  hash: string,
  meanwhile: () => Promise<void>,
): Promise<void> {
  const key = keyFor(hash);
  if (await redis.hexists(key, "index")) return;
  const put = (field: string, value: string | Buffer) =>
    replies(redis.pipeline().hset(key, field, value).pexpire(key, KEEP_MS));
  const index: z.infer<typeof indexSchema> = [];
  for (const [file, name] of listFiles(folder).entries()) {
    let pieces = 0;
    for await (const piece of createReadStream(join(folder, name), { highWaterMark: PIECE_BYTES })) {
      await put(`${file}/${pieces++}`, piece as Buffer);
      await meanwhile();
    }
    index.push({ name, pieces });
  }
  await put("index", JSON.stringify(index));
}

/** Fills `folder` from the server. False if a piece is missing, as after the server's restart. */
async function readPieces(redis: Redis, key: string, listed: string, folder: string): Promise<boolean> {
  const index = decode(indexSchema, listed);
  if (!index) throw new Error("An artefact on the server lists a file that cannot be written safely here.");
  for (const [file, { name, pieces }] of index.entries()) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
    for (let piece = 0; piece < pieces; piece++) {
      const bytes = await redis.hgetBuffer(key, `${file}/${piece}`);
      if (!bytes) return false;
      appendFileSync(path, bytes);
    }
  }
  return true;
}

/** The folder of an artefact in this machine's cache, fetched if need be and checked against its hash. */
export async function download(
  redis: Redis,
  run: string,
  hash: string,
  signal: AbortSignal,
): Promise<string> {
  const [path, key, wanted] = [cachePath("artefacts", hash), keyFor(hash), keyOf(run, "wanted")];
  if (existsSync(path) && (await hashFolder(path)) === hash) return path;
  rmSync(path, { recursive: true, force: true });
  await createFolderAtomic(path, async (draft) => {
    for (let damaged = 0; damaged < 3;) {
      const listed = await redis.hget(key, "index");
      if (listed) {
        if ((await readPieces(redis, key, listed, draft)) && (await hashFolder(draft)) === hash) return;
        damaged++;
        rmSync(draft, { recursive: true });
        mkdirSync(draft);
        await redis.del(key);
      }
      await replies(redis.pipeline().sadd(wanted, hash).pexpire(wanted, KEEP_MS));
      await sleep(POLL_MS, undefined, { signal });
    }
    throw new Error(`The artefact ${hash.slice(0, 12)} does not match its hash when it arrives.`);
  });
  return path;
}
