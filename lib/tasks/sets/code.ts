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
      tests: { visible: example_test, hidden: test },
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

export const mbjsp: SetReader<CodeItem> = eachRow(
  { task_id: TEXT, prompt: TEXT, entry_point: TEXT, canonical_solution: OPTIONAL, test: TEXT },
  ({ task_id, prompt, entry_point: entry, canonical_solution: body, test }) => {
    const opening = withOneExample(prompt);
    // As published, the failure message itself fails, on a variable that does not exist.
    const hidden = test.replace(
      /if\(!compare\((x\d), (v\d)\)\)\{\n.*\n/g,
      'if(!compare($1, $2)){\nthrow Error("expected " + JSON.stringify($2) + ", got " + JSON.stringify($1))\n',
    );
    return {
      id: `mbjsp/${task_id.split("/")[1]}`,
      kind: "code",
      language: "javascript",
      question: complete("javascript", opening),
      entry,
      opening,
      tests: { visible: hidden.split(/^var (?:arg10|x1) =/m)[0], hidden },
      reference: body && opening + body,
      difficulty: body ? linesOf(body) : undefined,
    };
  },
);
