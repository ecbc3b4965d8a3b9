// What test/oracles/release.mjs stores for a release, and test/releases.test.mjs does again with today's code.
import { join } from "node:path";
import { buildProgram } from "../../dist/cli/main.js";
import { packagePath } from "../../dist/formats/paths.js";
import * as api from "../../dist/index.js";
import { tinyPath } from "./tiny-models.mjs";

export const RELEASES = packagePath("test", "fixtures", "releases");
export const [HOOK, PROMPT] = ["blocks.1.hook_resid_post", "My day is"];

/** A folder's model is named by its path, which differs between machines. */
export async function releaseModel() {
  const model = await api.loadModel(tinyPath("llama"), { precision: "f32", device: "cpu", threads: 1 });
  return { ...model, info: { ...model.info, id: "tiny-llama" } };
}

/** The exported values, and each command with each of its flags. */
export function surface() {
  const flagsOf = (command, words) => [
    words,
    ...command.options.map(({ long }) => `${words} ${long}`),
    ...command.commands.flatMap((child) => flagsOf(child, `${words} ${child.name()}`)),
  ];
  const exported = [...Object.keys(api.default), ...Object.keys(api.stats).map((name) => `stats.${name}`)];
  return [...exported.sort(), ...flagsOf(buildProgram(), "affect-lab")];
}

/** What the SAE, probe and dials in `folder` make of one prompt. */
export async function readings(model, folder) {
  const [sae, probe] = [
    await api.loadSae(join(folder, "sae")),
    api.loadProbe(join(folder, "probe.safetensors")),
  ];
  const steer = api.loadDials(join(folder, "kit", "dials.safetensors")).at({ valence: 6, dominance: -3 });
  // The readings were stored from a prompt without the empty thinking block.
  const { activations } = await model.capture(PROMPT, {
    thinking: true,
    hooks: [HOOK],
    prefill: "It",
    steer,
    pool: "last",
  });
  const state = { shape: [1, 32], data: activations[HOOK].data };
  const { readOuts } = await model.generate(PROMPT, {
    thinking: true,
    thinkingTokens: 1,
    maxTokens: 1,
    read: [probe.readOut({ name: "probe" })],
  });
  return {
    steered: [...state.data],
    decoded: [...api.decodeLatents(sae, await api.encodeLatents(sae, state)).data],
    probed: readOuts.probe.slice(0, 1),
  };
}

export function tuneIn(model, folder) {
  return api.tune(model, api.generateItems("arithmetic", { count: 20, difficulty: 1 }), {
    dials: api.loadDials(join(folder, "kit", "dials.safetensors")),
    settings: [{ valence: 6 }],
    ...{ maxTokens: 2, reasoning: false, out: join(folder, "tuning"), onProgress() {} },
  });
}
