/** The entry point of the engine's thread. `session.run` blocks, so it must not run on the caller's. */
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../../formats/errors";
import { Engine } from "./engine";
import type { Command, EngineSettings, Event } from "./protocol";

const port = parentPort!;
const emit = (event: Event): void => port.postMessage(event);

const opening = Engine.open(workerData as EngineSettings, emit).then(
  (engine) => {
    emit({ type: "ready" });
    return engine;
  },
  (error: unknown) => emit({ type: "failed", message: messageOf(error) }),
);

port.on("message", async (command: Command) => {
  const engine = (await opening) ?? undefined;
  if (command.type === "start") engine?.start(command.id, command.job);
  else if (command.type === "stop") engine?.stop(command.id);
  else if (command.type === "clear") engine?.clear();
  else {
    await engine?.close();
    port.close();
  }
});
