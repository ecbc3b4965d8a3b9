import assert from "node:assert/strict";
import { test } from "node:test";
import { hello, refuse, setUp } from "./mock-server.mjs";

const FAULTS = {
  "a rate limit": (response) => refuse(response, 429, "Slow down"),
  "a bad gateway": (response) => refuse(response, 502, "Bad gateway"),
  "an internal error": (response) => refuse(response, 500, "Oops"),
  "dropped connections": (response) => response.destroy(),
};
for (const [name, fault] of Object.entries(FAULTS)) {
  test(`${name} is waited out wherever it ends, with one warning`, async (t) => {
    let left = 0;
    const { model, warnings } = await setUp(
      t,
      (request, response) => (left-- > 0 ? fault(response) : hello(request, response)),
      { retryDelayMs: 0 },
    );
    await model.generate("Hi");
    for (const length of [5, 6, 7, 8, 9, 40]) {
      [left, warnings.length] = [length, 0];
      assert.equal((await model.generate("Hi")).text, "Hello");
    }
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /Waiting until it answers/);
  });
}

test("a request that fails while others work is an error of its own", async (t) => {
  const { model } = await setUp(t, (request, response) =>
    request.body.messages[0].content === "Poison"
      ? refuse(response, 500, "Failed to parse")
      : hello(request, response),
  );
  await assert.rejects(model.generate("Poison"), { name: "Error", message: /500 .*Failed to parse/ });
});

test("a server that has never worked is not waited for", async (t) => {
  const { model } = await setUp(t, (_, response) => refuse(response, 500, "model failed to load"));
  await assert.rejects(model.generate("Hi"), { name: "OutageError", message: /failed to load/ });
});

test("a long Retry-After is announced, and can be interrupted", async (t) => {
  const controller = new AbortController();
  const onWarning = (message) => controller.abort(new Error(message));
  const { model } = await setUp(
    t,
    (_, response) => refuse(response, 429, "Later", { "retry-after": "7200" }),
    { onWarning },
  );
  await assert.rejects(model.generate("Hi", { signal: controller.signal }), /Later\. Waiting 7200 s/);
});

test("a server that comes back with other weights is not used", async (t) => {
  const listing = (root) => ({ data: [{ id: "big", owned_by: "vllm", root }] });
  const pages = { "/v1/models": listing("first") };
  const restart = (_, response) => {
    pages["/v1/models"] = listing("second");
    response.destroy();
  };
  const { model } = await setUp(t, restart, { pages });
  await assert.rejects(model.generate("Hi"), { name: "OutageError", message: /in place of/ });
});
