import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A path among the SAEs that test/oracles/sae-imports.py and sae-libraries.py wrote. */
export const imported = (name) =>
  fileURLToPath(new URL(`../fixtures/interpret/imports/${name}`, import.meta.url));
const read = (name) => JSON.parse(readFileSync(imported(name), "utf8"));
export const { inputs } = read("expected.json");
export const cases = { ...read("expected.json").cases, ...read("libraries.json") };
export const INPUTS = { shape: [8, 6], data: Float32Array.from(inputs) };

/** A model whose every capture gives these activations. */
export function modelGiving(activations, family = "llama") {
  const ids = Array.from({ length: activations.shape[0] }, (_, i) => i);
  const capture = async (_, { hooks: [hook] }) => {
    return { from: 1, ids, special: ids.map(() => false), activations: { [hook]: activations } };
  };
  return { info: { id: "planted", revision: "r1", capabilities: ["internals"], shape: { family } }, capture };
}
