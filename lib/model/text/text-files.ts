/** Reads what a model's repository says about text, apart from `tokenizer.json`. */
import { readFileSync } from "node:fs";
import { readJson } from "../../formats/json";
import type { Repository } from "../hub";

/** The local path of a repository's file, or undefined if it has none. */
export type FindFile = Repository["find"];

export interface TextSettings {
  /** Jinja sources by name: "default", and sometimes "tool_use". */
  templates: Record<string, string>;
  /** `bos_token`, `eos_token` and the like, which templates use as variables. */
  namedTokens: Record<string, string>;
  /** The `eos_token_id`s of the model's and the generation settings. */
  endIds: number[];
  /** `generation_config.json`. */
  generation: Settings;
}

type Settings = Record<string, unknown>;

async function readSettings(find: FindFile, name: string, certain = false): Promise<Settings> {
  const path = await find(name, { certain });
  return path ? ((readJson(path) as Settings | null) ?? {}) : {};
}

function namedTemplates(value: unknown): Record<string, string> | undefined {
  if (typeof value === "string" && value) return { default: value };
  if (!Array.isArray(value)) return undefined;
  return Object.fromEntries(
    value.map((entry: { name: string; template: string }) => [entry.name, entry.template]),
  );
}

async function readTemplates(find: FindFile, config: Settings): Promise<Record<string, string>> {
  const path = await find("chat_template.jinja", { certain: !config.chat_template });
  if (path) {
    const read = (file: string) => readFileSync(file, "utf8").replace(/^\uFEFF/, "");
    // Saving a model that has named templates moves them to this folder.
    const forTools = await find("additional_chat_templates/tool_use.jinja");
    return { default: read(path), ...(forTools && { tool_use: read(forTools) }) };
  }
  return (
    namedTemplates(config.chat_template) ??
    namedTemplates((await readSettings(find, "chat_template.json")).chat_template) ??
    {}
  );
}

function namedTokens(settings: Settings): Record<string, string> {
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    const content = (value as { content?: unknown } | null)?.content ?? value;
    return key.endsWith("_token") && typeof content === "string" ? [[key, content]] : [];
  });
  return Object.fromEntries(entries);
}

/** Reads the chat templates and the tokens that have a role. Every file is optional. */
export async function readTextSettings(find: FindFile): Promise<TextSettings> {
  const names = ["tokenizer_config.json", "special_tokens_map.json", "generation_config.json", "config.json"];
  const [tokenizer, tokenMap, generation, model] = await Promise.all(
    names.map((name) => readSettings(find, name, name !== "special_tokens_map.json")),
  );
  return {
    generation,
    templates: await readTemplates(find, tokenizer),
    namedTokens: { ...namedTokens(tokenMap), ...namedTokens(tokenizer) },
    endIds: [generation, model, model.text_config as Settings | undefined]
      .map((settings) => settings?.eos_token_id)
      .flat()
      .filter((id) => typeof id === "number"),
  };
}
