/** tslab's kernel, with its faults mended. This uses tslab's internals, so its version is pinned. */
import { load } from "../load";
import { provideImports } from "./imports";
import { mendShorthand } from "./shorthand";

interface Socket {
  sendTimeout: number;
  sendHighWaterMark: number;
}

interface Message {
  header: { msg_type: string };
  content: unknown;
  createReply(): Message;
  signAndSend(key: string, socket: Socket): void;
}

interface Server {
  hb: Socket;
  control: Socket;
  connInfo: { key: string };
  bindSocket(socket: Socket, port: number): Promise<void>;
  publishStatus(status: string, request: Message): void;
}

/** tslab does not wait for its sends, and ZeroMQ drops the rest of a burst after about 512 of them. */
function keepAllOutput(server: Server): void {
  const bind = server.bindSocket;
  server.bindSocket = function (socket, port) {
    if (socket !== this.hb) Object.assign(socket, { sendTimeout: 0, sendHighWaterMark: 0 });
    return bind.call(this, socket, port);
  };
}

/** Windows has no SIGINT for Jupyter to send, so there it sends a message, which tslab does not know. */
function acceptInterruptMessages(server: Server): void {
  const publish = server.publishStatus;
  server.publishStatus = function (status, request) {
    publish.call(this, status, request);
    if (status !== "busy" || request.header.msg_type !== "interrupt_request") return;
    process.emit("SIGINT");
    const reply = Object.assign(request.createReply(), { content: { status: "ok" } });
    reply.header.msg_type = "interrupt_reply";
    reply.signAndSend(this.connInfo.key, this.control);
    // tslab's next statement warns of an unknown message.
    const { warn } = console;
    console.warn = () => (console.warn = warn);
  };
}

/** Serves Jupyter on the ports that its connection file names. */
export function startKernel(connectionFile: string): void {
  const server: Server = load("tslab/dist/jupyter").ZmqServer.prototype;
  keepAllOutput(server);
  acceptInterruptMessages(server);
  provideImports(process.cwd());
  mendShorthand();
  load("tslab/dist/main").startKernel({ configPath: connectionFile, enableFindLocal: false });
}
