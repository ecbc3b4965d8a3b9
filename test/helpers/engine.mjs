import { compile } from "../../dist/model/local/build/compile.js";
import { Engine } from "../../dist/model/local/engine/engine.js";

/** Builds an f32 graph, and opens an engine on it in this thread, where a test can watch it. */
export async function openEngine(settings, emit) {
  return Engine.open({ ...settings, folder: await compile(settings, undefined, {}) }, emit);
}

export const GREEDY = { temperature: 0, topP: 1, topK: Infinity, minP: 0, repetitionPenalty: 1, seed: 0 };
