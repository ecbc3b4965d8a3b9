import assert from "node:assert/strict";
import fs, {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openRepository } from "../../dist/model/hub/index.js";
import { hubSettings } from "../../dist/model/hub/settings.js";
import { weightFiles } from "../../dist/model/local/weight-files.js";
import { loadTextCodec } from "../../dist/model/text/index.js";
import { scratchFolder, sendBytes } from "../helpers/loopback.mjs";
import { COMMIT, etagOf, FILES, mockHub } from "../helpers/mock-hub.mjs";

const WEIGHTS = "model.safetensors";
const usage = (message) => ({ name: "UsageError", message });

/** Opens the repository as a model's loader does, and checks every file. */
async function load(options) {
  const repository = await openRepository("lab/tiny", options);
  for (const [name, bytes] of Object.entries(FILES))
    assert.ok(readFileSync(await repository.get(name)).equals(bytes));
  assert.equal(await repository.find("absent.json"), undefined);
  return repository;
}

test("files land in the standard layout, and a second load asks one question", async (t) => {
  const hub = await mockHub(t, { HF_HUB_ETAG_TIMEOUT: "1500000000" });
  const repository = await load();
  assert.equal(repository.commit, COMMIT);
  assert.equal(await repository.get(WEIGHTS), join(hub.folder, "snapshots", COMMIT, WEIGHTS));
  assert.equal(readFileSync(join(hub.folder, "refs", "main"), "utf8"), COMMIT);
  assert.ok(existsSync(join(hub.folder, ".no_exist", COMMIT, "absent.json")));
  await assert.rejects(repository.get("absent.json"), /lab\/tiny has no file absent.json/);

  hub.requests.length = 0;
  await load({ revision: COMMIT });
  assert.deepEqual(hub.requests, []);
  await load();
  assert.deepEqual(
    hub.requests.map(({ method, url }) => `${method} ${url}`),
    ["HEAD /lab/tiny/resolve/main/config.json"],
  );
});

test(
  "a new commit reuses the blobs that did not change",
  { skip: process.platform === "win32" },
  async (t) => {
    const hub = await mockHub(t);
    await load();
    hub.commit = "2".repeat(40);
    assert.equal((await load({ revision: "refs/pr/1" })).commit, hub.commit);
    assert.equal(hub.storage.requests.length, 1);
    assert.ok(existsSync(join(hub.folder, "blobs", etagOf(WEIGHTS))));
  },
);

test("the token goes to the hub, and never to the storage host", async (t) => {
  const hub = await mockHub(t);
  writeFileSync(join(hub.home, "token"), "hf_example\r\n");
  await load();
  assert.ok(hub.requests.every(({ headers }) => headers.authorization === "Bearer hf_example"));
  assert.deepEqual(
    hub.storage.requests.map(({ headers }) => headers.authorization),
    [undefined],
  );
  process.env.HF_TOKEN = "hf_other";
  assert.equal(hubSettings().token, "hf_other");
  process.env.HF_HUB_DISABLE_IMPLICIT_TOKEN = "yes";
  assert.equal(hubSettings().token, undefined);
});

test("the cache's place follows Python's order, with variables expanded", async (t) => {
  const { home } = await mockHub(t);
  process.env.HUGGINGFACE_HUB_CACHE = join("$HF_HOME", "old");
  assert.equal(hubSettings().cache, join(home, "old"));
  process.env.HF_HUB_CACHE = join("${HF_HOME}", "new");
  assert.equal(hubSettings().cache, join(home, "new"));
});

test("offline mode sends nothing, and says what the cache lacks", async (t) => {
  const hub = await mockHub(t);
  await load();
  hub.requests.length = 0;
  process.env.HF_HUB_OFFLINE = "1";
  const repository = await load();
  assert.equal(await repository.find("never-asked.json"), undefined);
  await assert.rejects(
    repository.get("shard-2.safetensors"),
    /shard-2.safetensors .* not in the cache.*HF_HUB_OFFLINE/,
  );
  await assert.rejects(openRepository("lab/other"), usage(/lab\/other .* nor in the cache.*Offline mode/));
  assert.deepEqual(hub.requests, []);
});

test("offline, tokenizer files and weights count as absent only if the hub has said so", async (t) => {
  await mockHub(t);
  const offline = async (use) => {
    process.env.HF_HUB_OFFLINE = "1";
    return use(await openRepository("lab/tiny")).finally(() => delete process.env.HF_HUB_OFFLINE);
  };
  const online = await openRepository("lab/tiny");
  await online.get("config.json");
  await assert.rejects(offline(weightFiles), /model.safetensors .* not in the cache.*Offline mode/);
  for (const name of [
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
    "chat_template.jinja",
  ]) {
    await assert.rejects(
      offline(({ find }) => loadTextCodec(find)),
      /not in the cache.*Offline mode/,
    );
    await online.find(name);
  }
  assert.deepEqual((await offline(({ find }) => loadTextCodec(find))).endIds, []);
});

test("a rate limit is waited out for as long as its header says, with a partly cached model too", async (t) => {
  const hub = await mockHub(t);
  await (await openRepository("lab/tiny")).get("config.json");
  hub.requests.length = 0;
  hub.fault = (_, response) => {
    if (hub.requests.length === 2) hub.fault = undefined;
    response.writeHead(429, { ratelimit: '"resolvers";r=0;t=1' }).end();
  };
  await weightFiles(await openRepository("lab/tiny"));
  assert.ok(hub.requests[2].at - hub.requests[1].at >= 1000);
});

const OUTAGES = {
  "drops the connection": (_, response) => response.destroy(),
  "never answers": () => {},
  "answers 503": (_, response) => response.writeHead(503).end(),
  "shows a sign-in page": (_, response) => response.end("Welcome"),
};
for (const [name, fault] of Object.entries(OUTAGES)) {
  test(`the cache serves when the network ${name}`, async (t) => {
    const hub = await mockHub(t);
    await load();
    process.env.HF_HUB_ETAG_TIMEOUT = "0.3";
    hub.fault = fault;
    hub.requests.length = 0;
    await assert.rejects((await load()).get("shard-2.safetensors"), /not in the cache.*127\.0\.0\.1/);
    assert.ok(hub.requests.length <= 1);
  });
}

test("a mirror's bare 404 is remembered, but not in the shared cache", async (t) => {
  const hub = await mockHub(t);
  const repository = await load();
  hub.fault = (_, response) => response.writeHead(404).end();
  hub.requests.length = 0;
  assert.equal(await repository.find("late.json"), undefined);
  assert.equal(await repository.find("late.json"), undefined);
  assert.equal(hub.requests.length, 1);
  hub.fault = undefined;
  hub.files["late.json"] = Buffer.from("{}");
  assert.equal(readFileSync(await repository.get("late.json"), "utf8"), "{}");
});

test("Python's list of a commit's files tells absent from not yet fetched", async (t) => {
  const hub = await mockHub(t);
  await (await openRepository("lab/tiny")).get("config.json");
  mkdirSync(join(hub.folder, "trees"));
  const files = {
    "config.json": { blob_id: etagOf("config.json") },
    "chat_template.jinja": { blob_id: COMMIT },
  };
  writeFileSync(join(hub.folder, "trees", `${COMMIT}.json`), JSON.stringify({ format_version: 1, files }));
  process.env.TRANSFORMERS_OFFLINE = "true";
  const repository = await openRepository("lab/tiny");
  assert.equal(await repository.find("other.json"), undefined);
  await assert.rejects(repository.find("chat_template.jinja"), /not in the cache/);
});

for (const links of ["with", "without"]) {
  test(`a damaged file is named offline and mended online, ${links} symbolic links`, async (t) => {
    await mockHub(t);
    if (links === "without") t.mock.method(fs, "symlinkSync", () => assert.fail("EPERM"));
    const path = await (await load()).get(WEIGHTS);
    if (links === "without") assert.ok(lstatSync(path).isFile());
    truncateSync(path, 1000);
    process.env.HF_HUB_OFFLINE = "1";
    await assert.rejects(load(), /model.safetensors is truncated or damaged.*Offline mode/);
    delete process.env.HF_HUB_OFFLINE;
    const tasks = new Set();
    await load({ onProgress: ({ task }) => tasks.add(task) });
    assert.deepEqual([...tasks], ["Downloading model.safetensors (the cached copy was damaged)"]);
  });
}

test(
  "changed bytes in a file that we never checked, and a deleted blob, are mended",
  { skip: process.platform === "win32" },
  async (t) => {
    const hub = await mockHub(t);
    const path = await (await load()).get(WEIGHTS);
    rmSync(process.env.AFFECT_LAB_CACHE, { recursive: true });
    writeFileSync(path, Buffer.alloc(FILES[WEIGHTS].length));
    rmSync(join(hub.folder, "blobs", etagOf("config.json")));
    await load();
    assert.equal(hub.storage.requests.length, 2);
  },
);

test("wrong bytes never enter the cache", async (t) => {
  const hub = await mockHub(t);
  const repository = await openRepository("lab/tiny");
  const extra = { "x-repo-commit": COMMIT, etag: etagOf(WEIGHTS) };
  hub.fault = (request, response) => sendBytes(request, response, Buffer.from("wrong"), { extra });
  await assert.rejects(repository.get(WEIGHTS), /model.safetensors .* has the wrong hash/);
  assert.deepEqual(fs.readdirSync(join(hub.folder, "snapshots", COMMIT)), []);
  hub.fault = undefined;
  await load();
});

test("a missing or gated repository, a wrong revision and a mistyped folder are explained", async (t) => {
  const hub = await mockHub(t);
  await assert.rejects(
    openRepository("models/typo"),
    usage(/neither a folder here nor a model at.*HF_TOKEN/),
  );
  await assert.rejects(openRepository("lab/tiny", { revision: "v9" }), usage(/no branch, tag or commit v9/));
  hub.fault = (_, response) => response.writeHead(401, { "x-error-code": "GatedRepo" }).end();
  await assert.rejects(openRepository("lab/tiny"), usage(/gated. Accept its terms at http.*\/lab\/tiny/));
  assert.ok(!existsSync(join(hub.home, "hub")));
  hub.requests.length = 0;
  for (const source of ["./my modle", "a/b/c", join(hub.home, "nothing")]) {
    await assert.rejects(openRepository(source), usage(/There is no folder/));
  }
  assert.deepEqual(hub.requests, []);
});

test("a folder is a repository, and no name leads out of it", async (t) => {
  const folder = scratchFolder(t);
  const config = join(folder, "config.json");
  writeFileSync(config, "{}");
  const repository = await openRepository(folder);
  assert.equal(repository.commit, undefined);
  assert.equal(await repository.get("config.json"), config);
  assert.equal(await repository.find(WEIGHTS), undefined);
  await assert.rejects(repository.get(WEIGHTS), /has no file model.safetensors/);
  await assert.rejects(repository.find("../config.json"), usage(/not a name inside a repository/));
  await assert.rejects(openRepository(config), usage(/is a file. Give the model's folder/));
});
