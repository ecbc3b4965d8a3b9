import { join } from "node:path";
import { type Html, tag } from "../html";
import { load } from "../load";

/** One output in several forms, by mime type. A notebook's viewer picks the richest that it knows. */
export interface Output {
  data: { "text/plain": string; [mime: string]: unknown };
}

/** An output in HTML and plain text. The classes keep MathJax from reading "$5 or $6" as a formula. */
export function card(text: (string | undefined)[], ...html: (Html | "" | undefined)[]): Output {
  const holder = tag("div", { class: "tex2jax_ignore mathjax_ignore" }, html);
  return { data: { "text/html": holder.markup, "text/plain": text.filter(Boolean).join("\n") } };
}

type Writer = (output: object, update: boolean) => void;

/** tslab's public interface sends one mime type at a time. The running kernel may be any copy of it. */
function kernelWriter(): Writer | undefined {
  const ending = join("tslab", "dist", "jupyter.js");
  const copies = Object.keys(load.cache).filter((path) => path.endsWith(ending));
  return copies.map((path) => load.cache[path]?.exports.lastWriteDisplayData).find(Boolean);
}

/** Whether this code runs in a notebook's kernel. */
export function inKernel(): boolean {
  return kernelWriter() !== undefined;
}

export type Display = (output: Output, id?: string, update?: boolean) => void;

/** A `display` that keeps to the running cell, also after others have run. */
export function displayHere(): Display {
  const write = kernelWriter();
  return ({ data }, id, update = false) =>
    write?.({ data, metadata: {}, transient: id ? { display_id: id } : {} }, update);
}

/** Adds an output to the running cell, or with `update` replaces the one that was sent under `id`. */
export const display: Display = (...given) => displayHere()(...given);
