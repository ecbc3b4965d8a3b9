import { createHash } from "node:crypto";
import { join } from "node:path";
import { scratchFolder, sendBytes, serve, setEnvironment } from "./loopback.mjs";

export const COMMIT = "1".repeat(40);
export const FILES = {
  "config.json": Buffer.from('{"model_type": "llama"}'),
  "onnx/notes 1.txt": Buffer.from("a file in a folder"),
  "model.safetensors": Buffer.alloc(200_000, "weights"),
};

/** The hash that the hub gives as a file's etag. */
export function etagOf(name, bytes = FILES[name]) {
  const hash = name.endsWith(".safetensors")
    ? createHash("sha256")
    : createHash("sha1").update(`blob ${bytes.length}\0`);
  return hash.update(bytes).digest("hex");
}

/**
 * A hub with one repository, lab/tiny, and an empty cache that the HF_* variables point at. Like the public
 * hub it redirects small files within its own host, and weights to a storage host with other etags.
 * A test may change `commit` and `files`, or set `fault` to answer in the hub's place.
 */
export async function mockHub(t, variables = {}) {
  const hub = { commit: COMMIT, files: { ...FILES }, fault: undefined };
  const storage = await serve(t, (request, response) =>
    sendBytes(request, response, hub.files["model.safetensors"], { extra: { etag: '"storage-etag"' } }),
  );
  const { url, requests } = await serve(t, (request, response) => {
    if (hub.fault) return hub.fault(request, response);
    const answer = (status, headers) => response.writeHead(status, headers).end();
    const [, moved, id, revision, name] =
      /^(\/api\/resolve-cache)?\/(.+?)\/resolve\/([^/]+)\/(.+)$/
        .exec(request.url)
        ?.map((part) => part && decodeURIComponent(part)) ?? [];
    if (id !== "lab/tiny") return answer(401, { "x-error-code": "RepoNotFound" });
    if (!["main", "refs/pr/1", hub.commit].includes(revision))
      return answer(404, { "x-error-code": "RevisionNotFound" });
    const commit = { "x-repo-commit": hub.commit };
    const bytes = hub.files[name];
    if (!bytes) return answer(404, { ...commit, "x-error-code": "EntryNotFound" });
    const etag = `"${etagOf(name, bytes)}"`;
    if (name.endsWith(".safetensors")) {
      return answer(302, {
        ...commit,
        "x-linked-etag": etag,
        "x-linked-size": bytes.length,
        location: `${storage.url}/blob`,
      });
    }
    if (!moved)
      return answer(307, { ...commit, "x-linked-etag": etag, location: `/api/resolve-cache${request.url}` });
    return sendBytes(request, response, bytes, { extra: { ...commit, etag } });
  });
  const home = scratchFolder(t);
  const inherited = Object.keys(process.env).filter((name) => /^(HF_|HUGGING|TRANSFORMERS_)/.test(name));
  setEnvironment(t, {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    HF_ENDPOINT: url,
    HF_HOME: home,
    AFFECT_LAB_CACHE: join(home, "ours"),
    ...variables,
  });
  return Object.assign(hub, { requests, storage, home, folder: join(home, "hub", "models--lab--tiny") });
}
