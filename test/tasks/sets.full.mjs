import assert from "node:assert/strict";
import { test } from "node:test";
import { loadTask } from "../../dist/tasks/index.js";
import { CODE_SETS, codeFaults, skipCodeSet } from "../helpers/public-sets.mjs";

for (const [name, { broken }] of Object.entries(CODE_SETS)) {
  test(
    `${name}: every reference passes and every empty function fails`,
    { skip: await skipCodeSet(name) },
    async () => {
      assert.deepEqual(await codeFaults(await loadTask(name)), broken);
    },
  );
}
