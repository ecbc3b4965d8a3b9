import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createFolderAtomic, writeFileAtomic } from "../../dist/formats/atomic.js";
import { scratchFolder } from "../helpers/loopback.mjs";

/** The next three renames fail, as they do while a virus scanner has the file open. */
function lockBriefly(t, platform) {
  const real = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { value: platform });
  t.after(() => Object.defineProperty(process, "platform", real));
  const { mock } = t.mock.method(fs, "renameSync");
  const locked = () => {
    throw Object.assign(new Error("locked"), { code: "EPERM" });
  };
  for (const call of [0, 1, 2]) mock.mockImplementationOnce(locked, call);
}

test("on Windows, a finished folder outlasts a passing lock", async (t) => {
  const path = join(scratchFolder(t), "graph");
  lockBriefly(t, "win32");
  await createFolderAtomic(path, (draft) => fs.writeFileSync(join(draft, "a"), "kept"));
  assert.equal(fs.readFileSync(join(path, "a"), "utf8"), "kept");
});

test("elsewhere, EPERM is final", (t) => {
  const path = join(scratchFolder(t), "a");
  lockBriefly(t, "linux");
  assert.throws(() => writeFileAtomic(path, "x"), /locked/);
});
