/** Asks a server which program it is, and what it serves under a model's name. */
import { z } from "zod";
import { hashValue } from "../../formats/hash";
import type { Software } from "./dialects";
import { askServer } from "./exchange";
import type { ServerSettings } from "./settings";

export interface Identity {
  software: Software;
  /** What the server says of the weights and the template behind the name. */
  served?: string;
  /** The request fields that it does not ignore, if it lists them. */
  parameters?: string[];
  /** What its chat template would leave out. */
  drops?: "tools" | "calls";
}

const listSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.string().nullish(),
      // Only OpenRouter lists this.
      canonical_slug: z.string().nullish(),
      root: z.string().nullish(),
      meta: z.object({ n_params: z.number(), size: z.number() }).nullish().catch(undefined),
      supported_parameters: z.array(z.string()).nullish(),
    }),
  ),
});
const propsSchema = z.object({
  chat_template: z.string(),
  chat_template_caps: z
    .object({ supports_tools: z.boolean(), supports_tool_calls: z.boolean() })
    .partial()
    .optional(),
});
const tagsSchema = z.object({ models: z.array(z.object({ name: z.string(), digest: z.string() })) });

const short = (value: unknown): string => hashValue(value).slice(0, 12);

export async function identify(server: ServerSettings, name: string, signal: AbortSignal): Promise<Identity> {
  if (server.base.hostname === "api.openai.com") return { software: "openai" };
  const models = listSchema.safeParse(await askServer(server, "/models", signal)).data?.data;
  if (!models) return { software: "other" };
  const named = models.find(({ id }) => id === name);
  // llama.cpp answers to any name.
  const model = named ?? models.at(0);

  if (model?.owned_by === "llamacpp") {
    const path = `/../props?model=${encodeURIComponent(name)}`;
    const props = propsSchema.safeParse(await askServer(server, path, signal)).data;
    const { supports_tools: tools = true, supports_tool_calls: calls = true } =
      props?.chat_template_caps ?? {};
    const file = model.id.split(/[\\/]/).at(-1);
    const served = `${file} (${short([model.meta, props?.chat_template])})`;
    return { software: "llama.cpp", served, drops: !tools ? "tools" : !calls ? "calls" : undefined };
  }
  if (model?.owned_by === "vllm")
    return { software: "vllm", served: named?.root ? short(named.root) : undefined };
  if (model?.supported_parameters && model.canonical_slug)
    return { software: "openrouter", parameters: named?.supported_parameters ?? undefined };

  const tags = tagsSchema.safeParse(await askServer(server, "/../api/tags", signal)).data?.models;
  if (!tags) return { software: "other" };
  const tag = tags.find((one) =>
    [name, `${name}:latest`].some((full) => full.toLowerCase() === one.name.toLowerCase()),
  );
  return { software: "ollama", served: tag?.digest.slice(0, 12) };
}
