import { runSandboxed, type SandboxOptions } from "../sandbox";
import type { CodeItem, Grade } from "../types";
import { CUT_SHORT, type Reading, type Spoken } from "./reply";

/** The fenced blocks of a reply, without the fence's own indentation. The last need not be closed. */
function blocksOf(text: string): string[] {
  const blocks = text.matchAll(/^([ \t]*)(?:[^\n`]*[:.] ?)?```[\w+#-]* *\n([^]*?)(?:```|(?![^]))/gm);
  return [...blocks].map(([, indent, body]) => body.replace(new RegExp(`^${indent}`, "gm"), ""));
}

function definition({ language, entry }: CodeItem): RegExp {
  const name = entry.replace(/\W/g, "\\$&");
  return language === "python"
    ? new RegExp(`^(?:def ${name} *\\(|${name} *=)`, "m")
    : new RegExp(`\\bfunction\\*? +${name} *\\(|^ *(?:export )?(?:(?:const|let|var) +)?${name} *=`, "m");
}

/** The code that a reply offers: its last block that defines the function, or a body for the opening. */
export function readCode({ text, cutShort }: Spoken, item: CodeItem): Reading {
  const fenced = blocksOf(text);
  const blocks = fenced.length ? fenced : [text.split("```")[0]];
  const defining = blocks.filter((block) => definition(item).test(block));
  // A reply that runs out while writing the function again still has its finished version.
  const unfinished = cutShort && defining.length > 1 && text.split("```").length % 2 === 0;
  const code = defining.at(unfinished && defining.at(-1) === blocks.at(-1) ? -2 : -1);
  if (code) return { answer: code.replace(/^export (?:default )?(?=\w)|^export \{.*\};?/gm, "").trim() };
  const isBody = /^\n*[ \t]+\S/.test(blocks[0]) && /\breturn\b/.test(blocks[0]);
  if (item.opening && isBody) return { answer: item.opening + blocks[0] };
  return { reason: cutShort ? CUT_SHORT : `the reply does not define ${item.entry}` };
}

/** Runs a reply's code against tests. Code that does not parse is invalid; any other failure is wrong. */
export async function gradeCode(
  item: CodeItem,
  reply: Spoken,
  { tests = "hidden", ...sandbox }: SandboxOptions & { tests?: "visible" | "hidden" },
): Promise<Grade> {
  const { answer, reason } = readCode(reply, item);
  if (answer === undefined) return { verdict: "invalid", reason };
  const program = { language: item.language, setup: item.setup, code: answer, tests: item.tests[tests] };
  const { status, detail } = await runSandboxed(program, sandbox);
  if (status === "passed") return { verdict: "correct", answer };
  if (status === "syntax") return { verdict: "invalid", answer, reason: reply.cutShort ? CUT_SHORT : detail };
  return { verdict: "wrong", answer, reason: detail };
}
