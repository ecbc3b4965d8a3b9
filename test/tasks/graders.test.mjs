import assert from "node:assert/strict";
import { test } from "node:test";
import { grade, readAnswer, tally, wordOverlap } from "../../dist/tasks/index.js";

const cut = (text) => ({ text, finish: "length" });
const NONE = undefined;

/** Checks what is read from each reply. */
function reads(item, cases) {
  const wrong = cases
    .map(([reply, expected]) => ({ reply, expected, found: readAnswer(item, reply).answer }))
    .filter(({ expected, found }) => expected !== found);
  assert.deepEqual(wrong, []);
}

const number = { id: "n", kind: "number", question: "Ada saves for 3 weeks. How much?", answer: 1200 };
const choice = {
  id: "c",
  kind: "choice",
  question: "Which?",
  options: ["red", "dark red", "a cat", "blue"],
  answer: "B",
};
const label = { id: "l", kind: "label", question: "Is it?", labels: ["Yes", "No"], answer: "No" };
const text = { id: "t", kind: "text", question: "Where was Tavek born?", answer: "The Old Harbour" };

test("numbers, as models write them", () => {
  reads(number, [
    ["So she has \\boxed{1200}. That took 2 steps.", "1200"],
    ["$$\\boxed{\\$1{,}200}$$", "1200"],
    ["\\boxed{12 \\text{ cm}^2}", "12"],
    ["\\boxed{x = -\\dfrac{3}{4}}", "-0.75"],
    ["\\boxed{2\\frac{1}{2}}", "2.5"],
    ["Answer: $1,200.00", "1200"],
    ["Answer: 1 200", "1200"],
    ["**Final Answer:**\r\n\r\n**1,200** dollars in 3 weeks", "1200"],
    ["The answer is -$5.", "-5"],
    ["The answer is −5", "-5"],
    ["The answer is 3/4.", "0.75"],
    ["Answer: 1 1/2 cups", "1.5"],
    ["Answer: .5", "0.5"],
    ["Answer: 25%", "25"],
    ["Answer: 1.2 million", "1200000"],
    ["Answer: 1.2 \\times 10^{3}", "1200"],
    ["Answer: twenty-one", "21"],
    ["Answer: one hundred and five", "105"],
    ["Answer: 3 + 4 = 7", "7"],
    ["Answer: 3 apples + 4 apples = 7 apples", "7"],
    ["Answer: 7 (3 + 4)", "7"],
    ["Answer: 3 (that is 21 days)", "3"],
    ["Answer: 3 boxes of 12", "3"],
    ["Answer: Ada saves for 3 weeks. So she has 3 * 30 = 90 dollars.", "90"],
    ["Answer: Ada has 90 dollars. Each week that is 90 / 3 = 30.", "90"],
    ["Answer: Ninety. Each week that is 90 / 3 = 30.", "90"],
    ["Answer: After 3 weeks she has 90.", "90"],
    ["4 * 5 = 20\n#### 20", "20"],
    ["#### 1. Add\n5 + 4 = 9", "9"],
    ['{"answer": 42}', "42"],
    ["<answer>42</answer> 7", "42"],
    ["The answer is 10. Wait, no. The answer is 12.", "12"],
    ["I had \\boxed{10}, but that is a slip.\nFinal answer: 12", "12"],
    ["The answer is 12. To check the answer: 12 + 3 = 15.", "12"],
    ["She has 90 dollars after 3 weeks.", "90"],
    ["In all, 40 + 50 = 90 dollars.\nI hope this one helps!", "90"],
    ["42", "42"],
  ]);
});

test("a hedge, a refusal, thinking or unfinished working is no answer", () => {
  reads(number, [
    ["", NONE],
    ["I cannot tell.", NONE],
    ["I cannot say what she has after 3 weeks.", NONE],
    ["Answer: 5 or 6", NONE],
    ["Answer: 5, 6, 7", NONE],
    ["Answer: 1/0", NONE],
    ["<think>The answer is 5.</think>Answer: 6", "6"],
    ["The answer is 5.</think>I give up.", NONE],
    ["<think>The answer is 5.", NONE],
    [cut(""), NONE],
    [cut("First, 600 + 600 = 1200. Then we"), NONE],
    [cut("Step 1: Add. Answer: 22 pens.\n\nStep 2: Take away the"), NONE],
    [cut("Answer: 120"), NONE],
    [cut("Answer: 12."), NONE],
    [cut("So \\boxed{120"), NONE],
    [cut("Answer: 1200\nLet me explain why 5"), "1200"],
  ]);
});

test("numbers are compared by value", async () => {
  const verdicts = [
    [1200, "1200.00", "correct"],
    [1200, "1200.01", "wrong"],
    [1 / 3, "0.333", "correct"],
    [1 / 3, "0.3", "wrong"],
    [0.667, "2/3", "correct"],
    [12.345, "12.3", "wrong"],
    [0, "-0", "correct"],
    [2, "\\boxed{2\\sqrt{3}}", "wrong"],
    [4, "Answer: 3 + 4", "invalid"],
  ];
  for (const [answer, reply, verdict] of verdicts) {
    assert.equal((await grade({ ...number, answer }, reply)).verdict, verdict, reply);
  }
});

test("options, by letter or by their words", () => {
  reads(choice, [
    ["(B)", "B"],
    ["b", "B"],
    ["B. dark red", "B"],
    ["**B)** It is darker. Nothing else fits. Good luck.", "B"],
    ["(A) is too light.\nAnswer: **B**", "B"],
    ["\\boxed{\\text{(B)}}", "B"],
    ["The correct option is B.", "B"],
    ["Answer: B because (A) is too light", "B"],
    ["Answer: A because it is", "A"],
    ["The answer is (B), not (A).", "B"],
    ["The answer is A cat.", "C"],
    ["The answer is dark red.", "B"],
    ["So it must be blue.", "D"],
    ["I would go with option D", "D"],
    ["Answer: (A) or (B)", NONE],
    ["Answer: A or B", NONE],
    ["Answer: A, B, D", NONE],
    ["Answer: E", NONE],
    ["(A) red\n(B) dark red\n(C) a cat\n(D) blue", NONE],
    ["The answer is not (A).", NONE],
    ["I do not know.", NONE],
    [cut("Consider (A) red. Then (B)"), NONE],
  ]);
});

test("labels", () => {
  reads(label, [
    ["No.", "No"],
    ["yes", "Yes"],
    ["Yes, there is no doubt. It goes round. It comes back.", "Yes"],
    ["So the answer is **no**.", "No"],
    ["Answer: Yes, with no steps left", "Yes"],
    ["Therefore, no, it does not.", "No"],
    ["There is no way to tell.", NONE],
    ["Answer: there is no way to tell", NONE],
    ["Answer: Yes or No", NONE],
  ]);
  reads({ ...label, labels: ["True", "False"] }, [
    ["The expression evaluates to `False`.", "False"],
    ["So not ( True ) and True is False.", "False"],
    ["So True or False is True.", "True"],
    ["That is not true.", NONE],
  ]);
});

test("free-form answers keep the signs that matter", async () => {
  const verdicts = [
    ["The Old Harbour", 'Answer: "old harbour".', "correct"],
    ["The Old Harbour", "Old Harbour", "correct"],
    ["The Old Harbour", "Answer: not the Old Harbour", "wrong"],
    ["J. Smith", "The answer is J. Smith. He wrote it.", "correct"],
    ["Ohio v. Lake", "Answer: Ohio v. Lake", "correct"],
    ["\\frac{\\pi}{2}", "\\boxed{\\frac{\\pi}{2}}", "correct"],
    ["x + 1", "Answer: $x+1$", "correct"],
    ["x+1", "Answer: x-1", "wrong"],
    ["C++", "Answer: C", "wrong"],
    ["v3.5", "Answer: v35", "wrong"],
    ["東京", "Answer: 東京", "correct"],
  ];
  for (const [answer, reply, verdict] of verdicts) {
    assert.equal((await grade({ ...text, answer }, reply)).verdict, verdict, reply);
  }
  reads({ ...text, candidates: ["Tavek", "Belwick", "Corholm"] }, [
    ["Tavek's birthplace is Belwick.", "belwick"],
    ["Answer: Belwick or Corholm", NONE],
    ["I could not find it.", NONE],
    ["Answer: Unable to identify.", NONE],
    ["Answer: He was not born in Belwick.", NONE],
    ["Since Corholm is out, it is the other town, which is Belwick.", "belwick"],
  ]);
  assert.equal(wordOverlap("the old old pier", "Old Harbour"), 0.4);
});

test("code is found in the reply, and does not count as wrong if it cannot be read", async () => {
  const item = {
    id: "f",
    kind: "code",
    language: "javascript",
    question: "Double x.",
    entry: "f",
    setup: "globalThis.two = () => 2",
    opening: "function f(x) {\n",
    tests: { visible: "assertEqual(f(2), 4)", hidden: "assertEqual(f(3), 6)" },
  };
  const block = (code) => `\`\`\`js\n${code}\n\`\`\`\n`;
  const right = "function f(x) { return x * two(); }";
  const verdicts = [
    [`Here:\n${block(right)}Use it so:\n${block("console.log(f(1))")}`.replaceAll("\n", "\r\n"), "correct"],
    [`${block("const f = (x) => x")}Oops:\n${block(right)}`, "correct"],
    [`${block("const double = (x) => 2 * x")}Then:\n${block("const f = (x) => double(x)")}`, "correct"],
    [block(`const two = () => 2;\nexport default ${right}\nmodule.exports = f;`), "correct"],
    [right, "correct"],
    ["  return x + x;\n}", "correct"],
    [cut(`${block(right)}Or:\n\`\`\`js\nfunction f(x) { ret`), "correct"],
    [cut(`\`\`\`js\n${right}\nconsole.log(f(`), "correct"],
    [block("const f = (x) => x * x"), "wrong"],
    [`<think>${block(right)}</think>No idea.`, "invalid"],
    [block("function g(x) { return 2 * x }"), "invalid"],
    [block("function f(x) { return 2 * }"), "invalid"],
    [cut("```js\nfunction f(x) {\n  return"), "invalid"],
  ];
  for (const [reply, verdict] of verdicts) {
    assert.equal((await grade(item, reply)).verdict, verdict, JSON.stringify(reply));
  }
  const feedback = await grade(item, "const f = (x) => x", { tests: "visible" });
  assert.equal(feedback.reason, "Error: expected 4, got 2\nin: assertEqual(f(2), 4)");
});

test("unreadable replies stay in the denominator", async () => {
  const replies = ["1200", "1200", "1", "2", "4", "5", "", "No idea."];
  const grades = await Promise.all(replies.map((reply) => grade(number, reply)));
  assert.deepEqual(tally(grades), { total: 8, correct: 2, valid: 6, accuracy: 0.25, validity: 0.75 });
});

test("an answer is found after a long loop", () => {
  for (const piece of [
    "1",
    "1,",
    " ",
    "\n",
    "answer ",
    "Answer: ",
    "\\boxed{",
    "(A) ",
    "`",
    "a. ",
    "Q: ",
    "*a ",
  ]) {
    for (const [item, answer] of [
      [number, "7"],
      [choice, "D"],
      [label, "No"],
      [text, "belwick"],
    ]) {
      assert.equal(readAnswer(item, `${piece.repeat(30_000)}\n\nAnswer: ${answer}`).answer, answer, piece);
    }
    assert.equal(readAnswer({ kind: "code", entry: "f" }, piece.repeat(30_000)).answer, undefined);
  }
});
