import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openRepository } from "../../dist/model/hub/index.js";
import { loadTextCodec } from "../../dist/model/text/index.js";

export const fixture = (path) => fileURLToPath(new URL(`../fixtures/${path}`, import.meta.url));
export const readFixture = (path) => JSON.parse(readFileSync(fixture(path), "utf8"));

export async function codecOf(source) {
  const repository = await openRepository(source);
  return loadTextCodec(repository.find);
}

/** The codec of a folder that holds these files, and the tokenizer of the fixture `base` if one is named. */
export async function codecWith(files, base = "models/qwen3") {
  const folder = mkdtempSync(join(tmpdir(), "text codec "));
  try {
    if (base) cpSync(fixture(`${base}/tokenizer.json`), join(folder, "tokenizer.json"));
    for (const [name, content] of Object.entries(files)) {
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    }
    return await codecOf(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A prompt as the model sees it. */
export const rendered = (codec, prompt, options) =>
  codec.pieces(codec.encodePrompt(prompt, options).ids).join("");

export const user = (content) => ({ role: "user", content });
export const assistant = (content, toolCalls) => ({ role: "assistant", content, toolCalls });
