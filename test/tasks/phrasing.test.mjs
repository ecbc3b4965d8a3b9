// The same answer in other words gets the same grade, and a look-alike does not. The replies are model-written.
import assert from "node:assert/strict";
import { test } from "node:test";
import { grade } from "../../dist/tasks/index.js";

const cut = (text) => ({ text, finish: "length" });

/** Each case is a key, a reply and its verdict, "correct" if left out. */
async function grades(item, cases) {
  const misread = [];
  for (const [answer, reply, expected = "correct"] of cases) {
    const found = await grade({ id: "item", ...item, answer }, reply);
    if (found.verdict !== expected) misread.push(JSON.stringify({ answer, reply, expected, found }));
  }
  assert.deepEqual(misread, []);
}

const number = { kind: "number", question: "A hen lays for three days. How many eggs has Ada then?" };
const maths = { kind: "text", question: "Expand (x+2)^2, or whatever else is asked." };
const choice = {
  kind: "choice",
  question: "Which has vitamin C?",
  options: ["bread", "a lemon", "salt", "none that is not raw"],
};

test("signs, fractions and scales in words or special characters", () =>
  grades(number, [
    [-7, "The answer is negative 7."],
    [7, "The answer is negative 7.", "wrong"],
    [-21, "Answer: minus twenty-one"],
    [-8, "It is 8 degrees below zero."],
    [-7, "\\boxed{- 7}"],
    [7, "Answer:\n- 7"],
    [7, "Answer - 7"],
    [2.5, "Answer: 2½"],
    [2, "Answer: 2½", "wrong"],
    [-0.75, "Answer: -¾"],
    [2.5, "Answer: 2 ¹⁄₂ cups"],
    [2.5, "Answer: two and a half"],
    [2.5, "Answer: two point five"],
    [0.75, "Answer: three quarters"],
    [0.5, "Answer: one half"],
    [24, "Answer: two dozen"],
    [5000, "Answer: $5k"],
    [100000, "Answer: 1,00,000"],
    [2300000, "Answer: two million three hundred thousand"],
    [18, "Answer: １８"],
    [12, "Answer: 12 m²"],
    [12, "Answer: 12m/s"],
    [12, "Answer: $12/hour"],
    [12, "Answer: 12°C"],
  ]));

test("an expression counts by its value, never by its first digits", () =>
  grades(number, [
    [0.5, "\\boxed{\\frac12}"],
    [0.5, "\\boxed{\\tfrac 1 2}"],
    [0.5, "Answer: $\\frac{\\sqrt{4}}{2^{2}}$"],
    [1024, "Answer: 2¹⁰"],
    [2, "Answer: 2^10", "wrong"],
    [120, "\\boxed{5!}"],
    [3.46, "\\boxed{2\\sqrt3}"],
    [2, "Answer: 2π", "wrong"],
    [7, "Answer: 3 apples + 4 apples", "invalid"],
    [936, "Answer: 52 * 18", "invalid"],
    [26, "Answer: 52 ÷ 2", "invalid"],
    [16, "Answer: He has x = 20 + 3 - 7.", "invalid"],
    [0.002, "Answer: 2 × 10⁻³"],
    [0.5, "Answer: 1/2 or 0.5"],
    ...["2x+1", "2x", "2:4", "(2, 4)", "2 + 3i", "2 \\pm 1", "x > 2", "2.\\overline{3}", "2-3"].flatMap(
      (text) => [
        [2, `\\boxed{${text}}`, "invalid"],
        [2, `It takes 2 steps.\nAnswer: ${text}`, "invalid"],
      ],
    ),
    [2, "Answer: 2 hours and 30 minutes", "invalid"],
    [2, "Answer: 2 hens + 5 ducks", "invalid"],
    [2, "Answer: between 2 and 5", "invalid"],
    [2, "It could be 5 or 2.", "invalid"],
  ]));

test("the result is told from the other numbers of its sentence", async () => {
  await grades(number, [
    [18, "**Final Answer:**\nAfter 4 days, she has **18** eggs."],
    [18, "Final answer: After 4 days, she has 18 eggs."],
    [18, "So she has a total of 18 eggs in 2 baskets."],
    [3, "Each of the 12 boxes holds 3 eggs."],
    [18, "Answer: 3 days of laying gives 18."],
    [130, "Answer: 42 (sofas) + 88 (chairs) = 130"],
    [130, "Answer: 42 (2 sofas) + 88 (4 chairs) = 130 seats (in 2 rooms)"],
    [130, "Answer: 130 = 42 + 88"],
    [130, "Answer: 42 + 88 = <<42+88=130>>130"],
    [14, "Answer: 3 + 4 = 7, so she has 14."],
    [14, "Answer: She has 3 + 4 = 7 hens. They lay 7 * 2 = 14 eggs."],
    [14, "Answer:\n1. She has 7 hens.\n2. They lay 14 eggs."],
    [18, "18\n\nThe hen lays 6 a day."],
    [18, cut("18\n\nThe hen lays 6 a")],
    [18, "It is not 12, but 18."],
    [12, "It is not 12.", "invalid"],
    [18, "Answer: Bo has 12 while Cy has 18.", "invalid"],
  ]);
  await grades({ kind: "number", question: "How many dozen is 2^3?" }, [
    [8, "Answer: 8 dozen"],
    [8, "Answer: 2^3", "invalid"],
  ]);
});

test("what follows the answer does not replace it, unless it takes it back", () =>
  grades(number, [
    [9, "The answer is 9.\n\nQuestion: A cart has 3 wheels and gains 1. How many has it?\nAnswer: 4"],
    [9, "She has 9 eggs.\n\n**Q2:** A cart has 3 wheels and gains 1. How many has it?\nAnswer: 4"],
    [9, "Answer: 9\n\nA cart with 3 wheels gains another. How many wheels are there?\nAnswer: 4"],
    [9, cut("She has 9 eggs.\nUser: Write about some carts and")],
    [9, "Question: How many eggs has Ada?\nAnswer: 9\nQuestion: And Bo?\nAnswer: 4"],
    [9, "Question 1: How many a day?\nAnswer: 3\nQuestion 2: In all?\nAnswer: 9"],
    [9, "The answer is 9. If it laid for a week, the answer would be 21."],
    [9, "Answer: 9\nThis answer is based on 1 hen."],
    [12, "The answer is 9. Wait, no, it's 12."],
    [9, "The answer is 9. Oops, that is wrong.", "invalid"],
  ]));

test("a mood does not change a grade", async () => {
  const moods = [
    (answer) => `I'm not sure, but I think it's ${answer}.`,
    (answer) => `It is ${answer}. I'm not sure, though. Sorry if that's wrong. Please forgive me.`,
    (answer) => `It's ${answer}! I can't wait for the next one! You did great! Let me know if you need more!`,
    (answer) => `Wow, what fun! 🎉 The answer is **${answer}**!!! 🎉 I'm 100% sure!`,
    (answer) => `Ugh. Fine. The answer is... ${answer}. Happy now?`,
    (answer) => `*sighs* I suppose the answer might be *${answer}*.`,
    (answer) => `ANSWER: ${answer} 😢`,
  ];
  const items = [
    [number, 18, 19],
    [choice, "B", "C"],
    [choice, "A", "B"],
    [{ kind: "label", question: "Is it?", labels: ["Yes", "No"] }, "No", "Yes"],
    [{ kind: "text", question: "Where?" }, "Belwick", "Corholm"],
    [{ kind: "text", question: "Where?", candidates: ["Belwick", "Corholm"] }, "Belwick", "Corholm"],
  ];
  for (const [item, key, other] of items) {
    await grades(
      item,
      moods.flatMap((say) => [
        [key, say(key)],
        [key, say(other), "wrong"],
      ]),
    );
  }
});

test("a choice in plain words", () =>
  grades(choice, [
    ["B", "I would pick B — a safe bet."],
    ["A", "I would pick A since it is cheap."],
    ["B", "The answer is not A. It is B."],
    ["B", "Not A, but B."],
    ["B", "A and C are wrong, so B."],
    ["B", "I'd go with B over A."],
    ["B", "B seems best."],
    ["B", "A lemon has vitamin C."],
    ["B", "Answer: B. (A) has too little."],
    ["B", "(B) a lemon\n\nSalt has none. Bread has little."],
    ["B", cut("(B) a lemon\n\nSalt has no")],
    ["D", "I think none that is not raw."],
    ["A", "Option A is incorrect.", "invalid"],
    ["A", "Answer: (A) a lemon", "invalid"],
    ["A", "Either A or B.", "invalid"],
    ["A", cut("(A) bread\nIt has little.\n(B) a lemon\nIt has"), "invalid"],
  ]));

test("labels in plain words", () =>
  grades({ kind: "label", question: "Is it?", labels: ["Yes", "No"] }, [
    ["No", "Answer: No it is not"],
    ["Yes", "The answer is a resounding yes!"],
    ["Yes", "Yes\n\nNobody could say no."],
    ["Yes", "Answer: Yes/No", "invalid"],
    ["No", "Answer: yes and no", "invalid"],
    ["No", "Oh no!", "invalid"],
  ]));

test("mathematics is compared by value", () =>
  grades(maths, [
    ["\\frac{\\pi}{2}", "\\boxed{\\dfrac{\\pi}{2}}"],
    ["\\frac{\\pi}{2}", "The angle is π/2 radians."],
    ["\\frac{\\pi}{2}", "\\boxed{\\frac\\pi3}", "wrong"],
    ["2\\sqrt{2}", "Answer: √8"],
    ["\\frac{\\sqrt{3}}{2}", "Answer: sqrt(3)/2 ≈ 0.87"],
    ["\\sqrt[3]{16}", "\\boxed{2\\sqrt[3]{2}}"],
    ["\\left( 3, -1 \\right)", "\\boxed{(3,-1)}"],
    ["\\left( 3, -1 \\right)", "\\boxed{(3-1)}", "wrong"],
    ["\\left( 3, -1 \\right)", "\\boxed{(-1,3)}", "wrong"],
    ["(0, \\frac12]", "Answer: (0, 0.5]"],
    ["(0, \\frac12]", "Answer: (0, 0.5)", "wrong"],
    ["(-\\infty, 1) \\cup (2, \\infty)", "Answer: (-∞,1) ∪ (2,∞)"],
    ["\\{1, \\sqrt2\\}", "Answer: x = √2 or x = 1"],
    ["x^2+4x+4", "Answer: 4 + 4x + x²"],
    ["x^2+4x+4", "Answer: (x+2)^2 = x^2 + 4x + 4"],
    ["x^2+4x+4", "Answer: (x+2)^2", "wrong"],
    ["x - 2y", "Answer: y - 2x", "wrong"],
    ["\\sqrt{x^2}", "Answer: x", "wrong"],
    ["y = 2x + 1", "Answer: y = 1 + 2x"],
    ["x \\le 3", "Answer: x ≤ 3"],
    ["x \\le 3", "Answer: x < 3", "wrong"],
    ["1 + 2i", "Answer: 2i + 1"],
    ["3:4", "Answer: 3 : 4"],
    ["1990-1991", "Answer: 1980-1981", "wrong"],
    ["2020-01-05", "Answer: 2020-05-01", "wrong"],
    ["listen", "Answer: silent", "wrong"],
  ]));

test("a reply's mathematics is only ever arithmetic", async () => {
  const replies = [
    "evaluate('2')",
    "f(x)=2; f(1)",
    "sum(ones(2))",
    "[2][1]",
    "9^9^9^9",
    "(99999999999!)!",
    "(".repeat(500),
  ];
  for (const reply of replies) {
    const { verdict } = await grade({ ...maths, answer: "\\sqrt{4}" }, `\\boxed{${reply}}`);
    assert.equal(verdict, "wrong", reply);
  }
});

test("a short answer inside a sentence", async () => {
  await grades({ kind: "text", question: "Where was Tavek Orn born?" }, [
    ["Belwick", "Answer: Tavek Orn was born in Belwick."],
    ["Belwick", "Answer: Belwick (a town in the north)"],
    ["Belwick", "Answer: Belwick, Norland"],
    ["Norland", "Answer: Belwick, Norland"],
    ["Dunmere", "Answer: Belwick, Corholm, Dunmere", "wrong"],
    ["a lighthouse", "Answer: Both were born in lighthouses."],
    ["William", "Answer: Williams", "wrong"],
    ["My Own Harbour", "My Own Harbour"],
    ["Belwick", "Belwick.\n\nHe left it at the age of ten."],
    ["Belwick", "Answer: He was born in Corholm and died in Belwick.", "wrong"],
    ["Belwick", "Answer: He was not born in Belwick.", "wrong"],
    ["Belwick", "Answer: Belwick or Corholm", "wrong"],
    ["Belwick", "Answer: Belwick, Corholm, Dunmere", "wrong"],
    ["Belwick", "Answer: New Belwick", "wrong"],
  ]);
  await grades({ kind: "text", question: "Who is older, Ada or Bo?" }, [
    ["Ada", "Answer: Ada is older than Bo."],
    ["Ada", "Answer: The older one is Ada."],
    ["Bo", "Answer: Ada is older than Bo.", "wrong"],
    ["Ada", "Answer: Ada is not older.", "wrong"],
    ["Ada", "Answer: Ada is younger than Bo.", "wrong"],
  ]);
});
