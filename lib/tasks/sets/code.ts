import type { CodeItem } from "../types";
import { eachRow, LIST, type SetReader, TEXT } from "./reader";

const OPTIONAL = { type: "text", optional: true } as const;

/** The lines of the reference solution stand in for difficulty, which these sets do not state. */
const linesOf = (code = ""): number => code.split("\n").filter((line) => line.trim()).length;
const fenced = (language: string, code: string): string => `\`\`\`${language}\n${code.trim()}\n\`\`\``;
const complete = (language: string, code: string): string =>
  `Complete this function.\n\n${fenced(language, code)}`;
const withoutSpaces = (text: string): string => text.replace(/\s/g, "").replaceAll('"', "'");

/** HumanEval marks no test as an example, so those whose call the docstring shows are taken. */
function shownAsserts(test: string, prompt: string, entry: string): string {
  const asserts = test.matchAll(/^ {4}assert candidate(\(.*\)) == (.*[^[({,\\\s])$/gm);
  return [...asserts]
    .filter(([, call]) => withoutSpaces(prompt).includes(entry + withoutSpaces(call)))
    .filter(([, call]) => !/^\([a-z_]+\)$/.test(call))
    .map(([, call, expected]) => `assert ${entry}${call} == ${expected}`)
    .join("\n");
}

export const humanEval: SetReader<CodeItem> = eachRow(
  { task_id: TEXT, prompt: TEXT, entry_point: TEXT, canonical_solution: TEXT, test: TEXT },
  ({ task_id, prompt, entry_point: entry, canonical_solution: body, test }) => ({
    id: `humaneval/${task_id.split("/")[1]}`,
    kind: "code",
    language: "python",
    question: complete("python", prompt),
    entry,
    setup: prompt,
    opening: prompt,
    tests: { visible: shownAsserts(test, prompt, entry), hidden: `${test}\ncheck(${entry})` },
    reference: prompt + body,
    difficulty: linesOf(body),
  }),
);

export const mbpp: SetReader<CodeItem> = eachRow(
  {
    task_id: TEXT,
    prompt: TEXT,
    code: TEXT,
    test_imports: { type: "list", optional: true },
    test_list: LIST,
  },
  ({ task_id, prompt, code, test_imports = [], test_list }) => {
    const example = String(test_list[0]);
    const defined = [...code.matchAll(/^def +(\w+)/gm)].map((match) => match[1]);
    return {
      id: `mbpp/${task_id}`,
      kind: "code",
      language: "python",
      question: `${prompt}\nIt should pass this test:\n${example}`,
      entry: defined.findLast((name) => new RegExp(`\\b${name} *\\(`).test(example)) ?? "",
      setup: test_imports.join("\n"),
      tests: { visible: example, hidden: test_list.join("\n") },
      reference: code,
      difficulty: linesOf(code),
    };
  },
);

export const humanEvalJs: SetReader<CodeItem> = eachRow(
  {
    task_id: TEXT,
    prompt: TEXT,
    declaration: TEXT,
    canonical_solution: TEXT,
    test: TEXT,
    example_test: OPTIONAL,
  },
  ({ task_id, prompt, declaration, canonical_solution: body, test, example_test = "" }) => {
    const last = [...declaration.matchAll(/^const (\w+) =/gm)].at(-1) as RegExpExecArray;
    return {
      id: `humaneval-x-js/${task_id.split("/")[1]}`,
      kind: "code",
      language: "javascript",
      question: complete("javascript", prompt),
      entry: last[1],
      // As properties, the helpers can be declared again by a reply that repeats them.
      setup: declaration.slice(0, last.index).replace(/^const /gm, "globalThis."),
      opening: prompt,
      // The example test of task 32 ends by calling a function that it never defines.
      tests: {
        visible: example_test.replace(/^testPoly\(\)\ntestfindZero\(\)$/m, "testPoly()"),
        hidden: test,
      },
      reference: prompt + body,
      difficulty: linesOf(body),
    };
  },
);

/** Keeps the first example of an MBJSP prompt. Its examples are its tests, so the rest would give all away. */
function withOneExample(prompt: string): string {
  const second = [...prompt.matchAll(/^ \* > /gm)][1];
  return second ? prompt.slice(0, second.index) + prompt.slice(prompt.lastIndexOf(" */")) : prompt;
}

/** MBJSP's cases, one `assertEqual` each. As published they load lodash, and their failure message fails. */
function mbjspCases(test: string): string[] {
  const cases = test.split(/^if\(!compare\(x\d, v\d\)\)\{\n.*\n\}$/m).slice(0, -1);
  return cases.map((text, index) => {
    const values = new Map(
      [...text.matchAll(/^var (\w+) = (.*);$/gm)].map(([, name, value]) => [name, value]),
    );
    const call = values.get(`x${index}`)?.replace(/\barg\d+\b/g, (name) => String(values.get(name)));
    const expected = String(values.get(`v${index}`));
    // Inside a set, lodash ignores the order of arrays too, and the keys rely on that.
    if (expected.includes("new Set(")) return `assert(require("lodash").isEqual(${call}, ${expected}));`;
    return `assertEqual(${call}, ${expected});`;
  });
}

/** Many MBJSP signatures spell a parameter otherwise than their reference: in lower case, or `ch` for `char`. */
function signatureFor(opening: string, body: string): string {
  const used: string[] = body.match(/(?<![\w)\]]\.)\b[a-z]\w*/g) ?? [];
  const spelling = (name: string) =>
    used.find((word) => word !== name && word.toLowerCase() === name) ??
    (name === "ch" && used.includes("char") && !used.includes("ch") ? "char" : name);
  return opening.replace(/\([^()]*\) \{\s*$/, (parameters) => parameters.replace(/\w+/g, spelling));
}

/** What the published tests leave in scope, and solutions lean on. lodash is slow to load, so it waits. */
const MBJSP_SETUP = `
Object.defineProperty(globalThis, "_", {
  configurable: true,
  get: () => delete globalThis._ && (globalThis._ = require("lodash")),
});
globalThis.compare = (a, b) => require("lodash").isEqual(a, b);`;

export const mbjsp: SetReader<CodeItem> = eachRow(
  { task_id: TEXT, prompt: TEXT, entry_point: TEXT, canonical_solution: OPTIONAL, test: TEXT },
  ({ task_id, prompt, entry_point: entry, canonical_solution: body, test }) => {
    const opening = withOneExample(prompt);
    const cases = mbjspCases(test);
    return {
      id: `mbjsp/${task_id.split("/")[1]}`,
      kind: "code",
      language: "javascript",
      question: complete("javascript", opening),
      entry,
      setup: MBJSP_SETUP,
      opening,
      tests: { visible: cases[0], hidden: cases.join("\n") },
      reference: body && signatureFor(opening, body) + body,
      difficulty: body ? linesOf(body) : undefined,
    };
  },
);
