/** tslab's kernel, with its faults mended. This uses tslab's internals, so its version is pinned. */
import { isRunning } from "../../formats/atomic";
import { codeOf, messageOf } from "../../formats/errors";
import { load } from "../load";
import { provideImports } from "./imports";
import { mendConverter } from "./converter";

const INTERRUPTED = "Interrupted. The variables of earlier cells are kept.";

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

/** tslab reports an interrupt as an error, with a stack that points into tslab. */
function reportInterruptsPlainly(): void {
  const executors = load("tslab/dist/executor");
  const create = executors.createExecutor;
  const isInterrupt = (error: unknown) =>
    codeOf(error) === "ERR_SCRIPT_EXECUTION_INTERRUPTED" || messageOf(error) === "Interrupted asynchronously";
  executors.createExecutor = (folder: string, converters: unknown, { log, error }: Console) =>
    create(folder, converters, {
      log,
      error: (...parts: unknown[]) =>
        parts[0] instanceof Error && isInterrupt(parts[0]) ? error(INTERRUPTED) : error(...parts),
    });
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
  const server: Server = load("tslab/dist/jupyter").ZmqServer.prototype;
  keepAllOutput(server);
  answerFurtherRequests(server);
  reportInterruptsPlainly();
  endWithJupyter();
  provideImports(process.cwd());
  mendConverter();
  load("tslab/dist/main").startKernel({ configPath: connectionFile, enableFindLocal: false });
}
