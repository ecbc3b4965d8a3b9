import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import { callback, jobOptions, parseOptions } from "../../dist/formats/options.js";

const push = z.strictObject({ hook: z.string(), strength: z.number().optional() });
const schema = z.strictObject({
  count: z.int().positive().default(100),
  maxTokens: z.int().optional(),
  device: z.enum(["cpu", "gpu"]).optional(),
  steer: z.union([push, z.array(push)]).optional(),
  onText: callback().optional(),
  ...jobOptions,
});
const parse = (options) => parseOptions("load", schema, options);

test("options get their defaults, and functions and signals pass as they are", () => {
  assert.deepEqual(parse(undefined), { count: 100 });
  const given = { count: 3, onText: () => {}, signal: new AbortController().signal };
  const { onText, signal } = parse(given);
  assert.ok(onText === given.onText && signal === given.signal);
});

for (const [options, message] of [
  [{ cuont: 3 }, /^load has no option "cuont"\. Did you mean "count"\? It has count, maxTokens/],
  [{ max_tokens: 3 }, /Did you mean "maxTokens"/],
  [{ max: 3 }, /Did you mean "maxTokens"/],
  [{ steering: {} }, /Did you mean "steer"/],
  [{ elephant: 1 }, /no option "elephant"\. It has/],
  [{ steer: { hook: "a", strenght: 1 } }, /no option "steer\.strenght"\. Did you mean "strength"/],
  [{ steer: [{ hook: "a" }, { hok: "a" }] }, /no option "steer\[1\]\.hok"\. Did you mean "hook"/],
  [{ steer: [{ hook: 1 }] }, /steer\[0\]\.hook of load is not valid \(1\): expected string/],
  [{ count: "3" }, /count of load is not valid \("3"\): expected number/],
  [{ device: "tpu" }, /\("tpu"\): expected one of "cpu"\|"gpu"/],
  [{ onText: 1 }, /expected a function/],
  [3, /The options of load are not valid \(3\): expected object/],
]) {
  test(`${JSON.stringify(options)} is refused by name`, () =>
    assert.throws(() => parse(options), { name: "UsageError", message }));
}
