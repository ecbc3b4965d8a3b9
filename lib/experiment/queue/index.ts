/** Trials on many machines. Only `--queue` and `affect-lab worker` load this, and with it BullMQ. */
export { checkQueue } from "./connection";
export { runOnQueue } from "./coordinator";
export { runWorker } from "./worker";
