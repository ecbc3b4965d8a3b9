import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * A server on a free loopback port that lives as long as the test and records what it is asked. It answers a
 * remote model's questions about the server itself, unrecorded, from `pages`.
 */
export async function serve(t, handle, pages = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    let text = "";
    for await (const chunk of request.setEncoding("utf8")) text += chunk;
    const { method, url, headers } = request;
    const [path] = url.split("?");
    if (["/v1/models", "/props", "/api/tags"].includes(path))
      return void response.writeHead(pages[path] ? 200 : 404).end(JSON.stringify(pages[path]));
    const seen = { method, url, headers, body: text && JSON.parse(text), at: Date.now() };
    requests.push(seen);
    await handle(seen, response, requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}

/** Answers with bytes, honouring Range. With `cut`, the connection drops after that many. */
export function sendBytes({ headers }, response, bytes, { cut, extra } = {}) {
  const from = Number(/bytes=(\d+)-/.exec(headers.range ?? "")?.[1] ?? 0);
  response.writeHead(from ? 206 : 200, {
    "content-length": bytes.length - from,
    ...(from && { "content-range": `bytes ${from}-${bytes.length - 1}/${bytes.length}` }),
    ...extra,
  });
  if (cut === undefined) response.end(bytes.subarray(from));
  else response.write(bytes.subarray(from, from + cut), () => setTimeout(() => response.destroy(), 50));
}

/** An empty folder, with a space in its name, that is removed after the test. */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "affect lab "));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives the test its own environment, with these changes; undefined removes a variable. */
export function setEnvironment(t, changes) {
  const before = process.env;
  const entries = Object.entries({ ...before, ...changes });
  process.env = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  t.after(() => (process.env = before));
}
