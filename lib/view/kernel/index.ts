/** tslab's kernel, with our executor and with its faults mended. This uses tslab's internals, so its version is pinned. */
import ts from "typescript";
import { isRunning } from "../../formats/atomic";
import { load } from "../load";
import { Executor } from "./executor";
import { isInterrupt } from "./interrupt";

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
  shell: Socket;
  control: Socket;
  connInfo: { key: string };
  bindSocket(socket: Socket, port: number): Promise<void>;
  publishStatus(status: string, request: Message): void;
  init(): Promise<void>;
}

/** tslab does not wait for its sends, and ZeroMQ drops the rest of a burst after about 512 of them. */
function keepAllOutput(server: Server): void {
  const bind = server.bindSocket;
  server.bindSocket = function (socket, port) {
    if (socket !== this.hb) Object.assign(socket, { sendTimeout: 0, sendHighWaterMark: 0 });
    return bind.call(this, socket, port);
  };
}

/** The requests that tslab does not know, each with the channel and content of our reply. */
const FURTHER_REQUESTS: Record<string, { channel: "shell" | "control"; reply: () => object }> = {
  // Windows has no SIGINT for Jupyter to send, so there it sends this.
  interrupt_request: {
    channel: "control",
    reply() {
      process.emit("SIGINT");
      return { status: "ok" };
    },
  },
  // JupyterLab asks whenever a notebook is opened, and tslab would complain into the last cell.
  history_request: { channel: "shell", reply: () => ({ status: "ok", history: [] }) },
};

function answerFurtherRequests(server: Server): void {
  const publish = server.publishStatus;
  server.publishStatus = function (status, request) {
    publish.call(this, status, request);
    const type = request.header.msg_type;
    if (status !== "busy" || !Object.hasOwn(FURTHER_REQUESTS, type)) return;
    const { channel, reply } = FURTHER_REQUESTS[type];
    const message = Object.assign(request.createReply(), { content: reply() });
    message.header.msg_type = type.replace("_request", "_reply");
    message.signAndSend(this.connInfo.key, this[channel]);
    // tslab's next statement warns of an unknown message.
    const { warn } = console;
    console.warn = () => (console.warn = warn);
  };
}

/** A kernel holds a model in memory, so it must not outlive a Jupyter that was killed. */
function endWithJupyter(): void {
  if (!process.env.JPY_PARENT_PID) return;
  // On Windows the variable holds a handle, not a process id.
  const parent = process.ppid;
  const isOrphan = () => process.ppid !== parent || !isRunning(parent);
  setInterval(() => isOrphan() && process.kill(process.pid, "SIGKILL"), 2000).unref();
}

/** Serves Jupyter on the ports that its connection file names. */
export function startKernel(connectionFile: string): void {
  const { JupyterHandlerImpl, ZmqServer } = load("tslab/dist/jupyter");
  const executor = new Executor(process.cwd());
  const handler = new JupyterHandlerImpl(executor, false);
  const info = handler.handleKernel();
  handler.handleKernel = () => ({ ...info, language_info: { ...info.language_info, version: ts.version } });
  const server: Server = new ZmqServer(handler, connectionFile);
  keepAllOutput(server);
  answerFurtherRequests(server);
  endWithJupyter();
  const report = (kind: string) => (error: unknown) => {
    if (!isInterrupt(error)) console.error("%s: %s", kind, executor.errors.of(error));
  };
  process.on("SIGINT", () => executor.interrupt());
  process.on("uncaughtException", report("UncaughtException"));
  process.on("unhandledRejection", report("UnhandledPromiseRejection"));
  void server.init();
}
