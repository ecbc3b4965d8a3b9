import { test } from "node:test";
import { crashEverything } from "./crash.mjs";
import { options } from "./setup.mjs";

test("a run survives the death of a worker, a server without persistence and the coordinator", options, (t) =>
  crashEverything(t, {}),
);
