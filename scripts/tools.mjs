/** Runs other Node programs without a shell, so that the scripts work alike on every system. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs `node` in the project's folder, and ends this process if it fails. */
export function node(...args) {
  const { status, error } = spawnSync(process.execPath, args, { cwd: root, stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

export const tsc = (...args) => node(join(root, "node_modules/typescript/bin/tsc"), ...args);
export const eslint = (...args) => node(join(root, "node_modules/eslint/bin/eslint.js"), ...args);
export const prettier = (...args) => node(join(root, "node_modules/prettier/bin/prettier.cjs"), ...args);
