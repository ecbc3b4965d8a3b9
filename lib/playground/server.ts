/** Serves a chat's page on this computer alone, to whoever has its token. */
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { codeOf, messageOf, UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import type { Chat } from "./chat";
import { settingsSchema } from "./options";
import { pageFor } from "./page";

const HOST = "127.0.0.1";
const MAX_BYTES = 1e6;
/** Long enough to scroll to a cell that was run out of sight. */
const TICKET_MS = 3600_000;

const actionSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("say"), message: z.string().min(1) }),
  z.strictObject({ type: z.literal("set"), settings: settingsSchema }),
  z.strictObject({ type: z.enum(["stop", "clear"]) }),
]);

/** An address that leads to the page once, until a time, and so may be stored in a notebook. */
export interface Ticket {
  address: string;
  until: number;
}

export interface PageServer {
  url: string;
  ticket: Ticket;
  /** Sends the open pages what `view` gives now. */
  refresh(): void;
  close(): Promise<void>;
}

const newSecret = () => randomBytes(24).toString("hex");

function matches(given: string | null, secret: string | undefined): boolean {
  if (!given || !secret || Buffer.byteLength(given) !== secret.length) return false;
  return timingSafeEqual(Buffer.from(given), Buffer.from(secret));
}

async function act(chat: Chat, request: IncomingMessage): Promise<void> {
  if (!(Number(request.headers["content-length"]) <= MAX_BYTES))
    throw new UsageError("A message may have a megabyte at most.");
  const action = parseOptions("playground", actionSchema, await json(request));
  if (action.type === "say") void chat.say(action.message);
  else if (action.type === "set") chat.set(action.settings);
  else chat[action.type]();
}

export async function servePage(chat: Chat, view: () => object, port = 0): Promise<PageServer> {
  const token = newSecret();
  let ticket: string | undefined = newSecret();
  const until = Date.now() + TICKET_MS;
  const { html, policy } = pageFor(chat);
  const listeners = new Set<ServerResponse>();
  const event = () => `data: ${JSON.stringify(view())}\n\n`;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { pathname, searchParams } = new URL(request.url!, `http://${HOST}`);
    const route = `${request.method} ${pathname}`;
    const secret = searchParams.get("token");
    response.setHeader("content-type", "text/plain; charset=utf-8");
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("referrer-policy", "no-referrer");
    response.setHeader("cache-control", "no-store");
    if (route === "GET /ticket") {
      // A notebook's page asks, from an origin that we cannot know.
      response.setHeader("access-control-allow-origin", "*");
      if (Date.now() > until || !matches(secret, ticket)) return response.writeHead(204).end();
      ticket = undefined;
      return response.end(`/?token=${token}`);
    }
    if (!matches(secret, token)) return response.writeHead(403).end("Use the whole address, with its token.");
    if (route === "GET /") {
      const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": policy };
      return response.writeHead(200, headers).end(html);
    }
    if (route === "GET /events") {
      listeners.add(response.on("close", () => listeners.delete(response)));
      return response.writeHead(200, { "content-type": "text/event-stream" }).write(event());
    }
    if (route !== "POST /act") return response.writeHead(404).end("There is no such page.");
    await act(chat, request);
    return response.end();
  }

  const server = createServer((request, response) =>
    answer(request, response).catch((error: unknown) => response.writeHead(400).end(messageOf(error))),
  );
  await once(server.listen(port, HOST), "listening").catch((error: unknown) => {
    if (codeOf(error) !== "EADDRINUSE") throw error;
    throw new UsageError(`The port ${port} is taken. Choose another, or leave it out.`);
  });
  const origin = `http://${HOST}:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${token}`,
    ticket: { address: `${origin}/ticket?token=${ticket}`, until },
    refresh() {
      const text = listeners.size ? event() : "";
      for (const listener of listeners) listener.write(text);
    },
    close() {
      for (const listener of listeners) listener.end("event: end\ndata:\n\n");
      listeners.clear();
      return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    },
  };
}
