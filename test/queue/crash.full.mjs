import { test } from "node:test";
import { crashEverything } from "./crash.mjs";
import { options } from "./setup.mjs";

test("a run survives the death of a worker, a server with persistence and the coordinator", options, (t) =>
  crashEverything(t, { appendonly: "yes", appendfsync: "always" }),
);
