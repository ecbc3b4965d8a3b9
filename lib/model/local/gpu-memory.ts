/** WebGPU does not say how much memory a card has, so each maker is asked in its own way. */
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** About what macOS lets the GPU keep of the memory that it shares with the processor. */
const APPLE_SHARE = 2 / 3;
const LINUX_CARDS = "/sys/class/drm";

async function nvidia(): Promise<number | undefined> {
  const query = ["--query-gpu=memory.free", "--format=csv,noheader,nounits"];
  const answer = await promisify(execFile)("nvidia-smi", query, { timeout: 10_000, windowsHide: true }).catch(
    () => undefined,
  );
  return parseInt(answer?.stdout ?? "") * 2 ** 20 || undefined;
}

function amd(): number | undefined {
  const free = (existsSync(LINUX_CARDS) ? readdirSync(LINUX_CARDS) : []).flatMap((card) => {
    const [total, used] = ["total", "used"].map((name) =>
      join(LINUX_CARDS, card, "device", `mem_info_vram_${name}`),
    );
    return existsSync(total) ? Number(readFileSync(total, "utf8")) - Number(readFileSync(used, "utf8")) : [];
  });
  return free.length ? Math.max(...free) : undefined;
}

/** The bytes that are free on the card, where that can be asked. */
export async function freeGpuMemory(): Promise<number | undefined> {
  if (process.platform === "darwin") return totalmem() * APPLE_SHARE;
  return (await nvidia()) ?? amd();
}
