/** Finds an SAE's files in a folder or on the hub, and reads what its config and its path say about it. */
import { statSync } from "node:fs";
import { basename, dirname, posix, relative, resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../../formats/errors";
import { openNpz } from "../../../formats/npz";
import type { JobOptions } from "../../../formats/progress";
import { SafetensorsFile } from "../../../formats/safetensors";
import type { TensorFile } from "../../../formats/tensor";
import { openTorch } from "../../../formats/torch";
import { openRepository } from "../../../model/hub";
import { expandHome } from "../../../model/hub/settings";
import { CONFIG, describeConfig, type Description, parseSettings, readSettings, WEIGHTS } from "../sae-lens";
import { describeDictionary } from "./dictionary-learning";
import { describeSparsify, isSparsify, SPARSIFY_WEIGHTS } from "./sparsify";

export interface Located extends Description {
  format: "SAELens" | "Gemma Scope" | "Gemma Scope 2" | "Qwen-Scope" | "sparsify" | "dictionary_learning";
  /** Downloads the weights, if that has not been done, and opens them. */
  open(): Promise<TensorFile>;
}

const [SCOPE_1, SCOPE_2, DICTIONARY] = ["params.npz", "params.safetensors", "ae.pt"];
const SCOPE_1_SITES: Record<string, string> = {
  res: "hook_resid_post",
  mlp: "hook_mlp_out",
  att: "attn.hook_z",
};
const SCOPE_2_SITES: Record<string, string> = {
  resid_post: "hook_resid_post",
  mlp_out: "hook_mlp_out",
  attn_out: "attn.hook_z",
};
/** Hugging Face's modules, as Gemma Scope 2's configs name them. */
const MODULE_SITES = new Map([
  ["output", "hook_resid_post"],
  ["post_feedforward_layernorm.output", "hook_mlp_out"],
  ["self_attn.o_proj.input", "attn.hook_z"],
]);
const scope2Schema = z.object({
  architecture: z.literal("jump_relu").optional(),
  model_name: z.string().optional(),
  hf_hook_point_in: z.string().optional(),
});

/** The groups of the last match, since the folders nearest to a file say most about it. */
const lastMatch = (pattern: RegExp, place: string): (string | undefined)[] =>
  [...place.matchAll(pattern)].at(-1)?.slice(1) ?? [];
const hookAt = (block?: string, site?: string) =>
  block && site ? `blocks.${Number(block)}.${site}` : undefined;

function qwenScope(place: string): Description {
  const [model, k] = lastMatch(/SAE-Res-([^/]+)-W\d+K-L0_(\d+)/gi, place);
  const [block] = lastMatch(/layer(\d+)\.sae\.pt$/g, place);
  const hook = hookAt(block, "hook_resid_post");
  return {
    kind: "topk",
    k: Number(k) || undefined,
    transposed: ["W_enc", "W_dec"],
    subtractBias: false,
    hook,
    trainedOn: model,
  };
}

function gemmaScope(place: string): Description {
  const [size, tuning, site] = lastMatch(/gemma-scope-(\d+b)-(pt|it)-(res|mlp|att)/g, place);
  if (/\/embedding\/width_|gemma-scope-\w+-pt-transcoders/.test(place)) {
    throw new UsageError(`${place} is a transcoder or an SAE of the embeddings, which are not supported.`);
  }
  const [block] = lastMatch(/layer_(\d+)/g, place);
  const trainedOn = size && `gemma-2-${size}${tuning === "it" ? "-it" : ""}`;
  return {
    kind: "jumprelu",
    subtractBias: false,
    hook: hookAt(block, site && SCOPE_1_SITES[site]),
    trainedOn,
  };
}

function gemmaScope2(place: string, configPath?: string): Description {
  const config = configPath ? parseSettings(scope2Schema, readSettings(configPath), configPath) : {};
  const [folder, block] = lastMatch(/\/(resid_post|mlp_out|attn_out|transcoder)\w*\/layer_(\d+)/g, place);
  const [layer, module = ""] = lastMatch(/layers\.(\d+)\.(.+)/g, config.hf_hook_point_in ?? "");
  if (folder === "transcoder" || module.startsWith("pre_feedforward")) {
    throw new UsageError(`${place} is a transcoder, not an SAE.`);
  }
  const hook = hookAt(layer, MODULE_SITES.get(module)) ?? hookAt(block, folder && SCOPE_2_SITES[folder]);
  return { kind: "jumprelu", subtractBias: false, hook, trainedOn: config.model_name };
}

/** `source` is a hub id, a folder or a file, and `path` leads from the first two to a folder or a file. */
export async function locate(
  source: string,
  { path = "", ...options }: JobOptions & { path?: string; revision?: string },
): Promise<Located> {
  const local = resolve(expandHome(source));
  if (!path && statSync(local, { throwIfNoEntry: false })?.isFile()) {
    const root = basename(dirname(local)) === "checkpoints" ? dirname(dirname(local)) : dirname(local);
    return locate(root, { ...options, path: relative(root, local) });
  }
  const repository = await openRepository(source, options);
  const inside = posix.join(".", path.replaceAll("\\", "/"));
  const place = posix.join(repository.commit ? repository.id : local.replaceAll("\\", "/"), inside);
  const name = posix.basename(inside);
  const isFile = name === CONFIG || /\.(pt|npz|safetensors)$/.test(name);
  const beside = (file: string) => posix.join(isFile ? posix.dirname(inside) : inside, file);
  const find = (file: string) => repository.find(beside(file));

  /** dictionary_learning keeps its checkpoints in a folder below their config. */
  async function torchFile(file: string): Promise<Located> {
    const open = async () => openTorch(await repository.get(beside(file)));
    const isCheckpoint = posix.basename(posix.dirname(beside(file))) === "checkpoints";
    const path = await find(isCheckpoint ? "../config.json" : "config.json");
    const json = path ? readSettings(path) : {};
    if ("trainer" in json) return { format: "dictionary_learning", ...describeDictionary(json, path!), open };
    if (!/^ae(_\d+)?\.pt$/.test(file)) return { format: "Qwen-Scope", ...qwenScope(place), open };
    throw new UsageError(
      `${place} needs the config.json of dictionary_learning, which says what kind of SAE it is.`,
    );
  }

  if (name.endsWith(".pt")) return torchFile(name);
  const configPath = name.endsWith(".npz") ? undefined : await find(CONFIG);
  if (configPath) {
    const json = readSettings(configPath);
    const opener = (usual: string) => async () =>
      new SafetensorsFile(await repository.get(beside(name.endsWith(".safetensors") ? name : usual)));
    if (!isSparsify(json))
      return { format: "SAELens", ...describeConfig(json, configPath), open: opener(WEIGHTS) };
    const folder = isFile ? posix.dirname(place) : place.replace(/\/$/, "");
    return {
      format: "sparsify",
      ...describeSparsify(json, configPath, folder),
      open: opener(SPARSIFY_WEIGHTS),
    };
  }
  const archive = name.endsWith(".npz") ? await repository.get(inside) : !isFile && (await find(SCOPE_1));
  if (archive) return { format: "Gemma Scope", ...gemmaScope(place), open: async () => openNpz(archive) };
  const params = (!isFile || name === SCOPE_2) && (await find(SCOPE_2));
  if (params) {
    const description = gemmaScope2(place, await find("config.json"));
    return { format: "Gemma Scope 2", ...description, open: async () => new SafetensorsFile(params) };
  }
  if (!isFile && (await find(DICTIONARY))) return torchFile(DICTIONARY);
  throw new UsageError(
    `There is no SAE at ${place}: no ${CONFIG}, ${DICTIONARY}, ${SCOPE_1} or ${SCOPE_2}. Give { path }: the folder of one SAE, ` +
      'or for Qwen-Scope a file such as "layer20.sae.pt".',
  );
}
