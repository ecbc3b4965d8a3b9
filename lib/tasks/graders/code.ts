import { runSandboxed, type SandboxOptions } from "../sandbox";
import type { CodeItem, Grade } from "../types";
import { CUT_SHORT, type Reading, type Spoken } from "./reply";

/** The fenced blocks of a reply, without the fence's own indentation. The last need not be closed. */
function blocksOf(text: string): string[] {
  const blocks = text.matchAll(/^([ \t]{0,16})(?:\S[^\n`]*[:.] ?)?```[\w+#-]* *\n([^]*?)(?:```|(?![^]))/gm);
  return [...blocks].map(([, indent, body]) => body.replace(new RegExp(`^${indent}`, "gm"), ""));
}

function definition({ language, entry }: CodeItem): RegExp {
  const name = entry.replace(/\W/g, "\\$&");
  return language === "python"
    ? new RegExp(`^(?:def ${name} *\\(|${name} *=)`, "m")
    : new RegExp(`\\bfunction\\*? +${name} *\\(|^ {0,16}(?:export )?(?:(?:const|let|var) +)?${name} *=`, "m");
}

/** Whether an earlier block opens by defining something that the code uses and does not define itself. */
function isHelper(block: string, code: string): boolean {
  const name = /^\s*(?:function|const|def|import) +(\w+)/.exec(block)?.[1];
  if (!name || new RegExp(`\\b(?:function|const|let|var|def|import) +${name}\\b`).test(code)) return false;
  return new RegExp(`\\b${name}[(.]`).test(code);
}

/** The code that a reply offers: its last block that defines the function, or a body for the opening. */
export function readCode({ text, cutShort }: Spoken, item: CodeItem): Reading {
  const fenced = blocksOf(text);
  const blocks = fenced.length ? fenced : [text.split("```")[0]];
  const defines = (block: string) => definition(item).test(block);
  // A reply that runs out inside a block may have finished the function earlier, in it or before it.
  if (cutShort && text.split("```").length % 2 === 0) {
    const open = blocks.pop() ?? "";
    const finished =
      item.language === "javascript" ? /^[^]*^(?:\};?|function .*\})$/m.exec(open)?.[0] : undefined;
    if (finished && defines(finished)) blocks.push(finished);
    else if (!blocks.some(defines)) blocks.push(open);
  }
  const last = blocks.findLastIndex(defines);
  if (last >= 0) {
    const helpers = blocks.slice(0, last).filter((block) => !defines(block) && isHelper(block, blocks[last]));
    const code = [...helpers, blocks[last]].join("\n");
    return { answer: code.replace(/^export (?:default )?(?=\w)|^export \{.*\};?/gm, "").trim() };
  }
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
