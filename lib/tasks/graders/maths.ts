/** Compares mathematics by value. */
import type { Complex, MathJsInstance } from "mathjs";
import { toExpression, withPlainSigns } from "./notation";
import { plain } from "./plain";

const MAX_LENGTH = 200;
/** Formulas that agree at these unrelated points, of both signs, count as the same formula. */
const POINTS = [0.7311, 1.9173, -1.3719];

// mathjs loads on first use, from its one-file build, which takes a fifth of the time of its modules.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const mathjs = (): MathJsInstance => require("mathjs/lib/browser/math.js");

/** An expression's value, with each variable near `point`. Without a point it may have no variables. */
function evaluate(text: string, point?: number): Complex | undefined {
  const expression = text.length <= MAX_LENGTH && toExpression(text);
  if (!expression || expression.includes(";")) return undefined;
  const variables = expression.split(" ").filter((token) => /^[^ei\P{L}]$/u.test(token));
  if (variables.length && point === undefined) return undefined;
  const scope = new Map(
    variables.map((name) => [name, point! * (1.5 + Math.sin(name.charCodeAt(0) * point!))]),
  );
  const math = mathjs();
  try {
    return math.complex(math.evaluate(expression, scope));
  } catch {
    return undefined;
  }
}

/** The real number that an expression such as `2^{10}` or `\frac{\sqrt3}{2}` comes to, if it comes to one. */
export function valueOf(text: string): number | undefined {
  const value = evaluate(text);
  return value && value.im === 0 && Number.isFinite(value.re) ? Number(value.re.toPrecision(15)) : undefined;
}

/** Whether two numbers are equal, or one is the other's endless decimal rounded to three digits or more. */
export function sameNumber(a: number, b: number): boolean {
  if (a === b) return true;
  if ((Number.isInteger(a) && Number.isInteger(b)) || !Number.isFinite(a - b)) return false;
  if (Math.abs(a - b) <= 1e-12 * Math.abs(a)) return true;
  const digits = (x: number) => x.toExponential().replace(/^-|\.|e.*/g, "").length;
  const [short, long] = digits(a) < digits(b) ? [a, b] : [b, a];
  if (Number.isInteger(short) || digits(short) < 3 || digits(long) < 13) return false;
  return Number(long.toPrecision(digits(short))) === short;
}

function sameValue(a: string, b: string): boolean {
  return POINTS.every((point) => {
    const [x, y] = [evaluate(a, point), evaluate(b, point)];
    if (!x || !y) return false;
    const isNear = Math.hypot(x.re - y.re, x.im - y.im) < 1e-12 * Math.hypot(x.re, x.im);
    return isNear || (sameNumber(x.re, y.re) && sameNumber(x.im, y.im));
  });
}

/** The expressions of an answer, and the signs around them that make it a point, an interval or a relation. */
function structureOf(text: string): { frame: string; parts: string[]; ordered: boolean } {
  const whole = withPlainSigns(plain(text))
    .replace(/\\leq?\b|≤/g, "<=")
    .replace(/\\geq?\b|≥/g, ">=")
    .replace(/\\cup/g, "∪")
    .replace(/\\([{}])/g, "$1")
    .replace(/(?<=\d),(?=\d{3}\b)(?!.*[)\]]$)/g, "")
    .replace(/,? (?:and|or) /g, ",")
    .trim();
  const frame: string[] = [];
  const parts = whole.split(/ ?(∪) ?/).flatMap((piece) => {
    const [, open = "", inside = piece, close = ""] = /^([([{])(.*,.*)([)\]}])$/.exec(piece) ?? [];
    const pieces = inside.split(/([<>]=?|[,:=∪])/);
    frame.push(open, ...pieces.filter((_, i) => i % 2), close);
    return pieces.filter((part, i) => i % 2 === 0 && part.trim());
  });
  const signs = frame.join("").replace(/^\{(,+)\}$/, "$1");
  return { frame: signs, parts, ordered: !/^(?:,+|=)$/.test(signs) };
}

/** Whether a key is mathematics. A date, a score or a code such as "1990-1991" or "033" is not. */
export function isMaths(key: string): boolean {
  if (/^[\d\s.,:/–-]*$/.test(key) || !/[\d\\+^=√π]/.test(key)) return false;
  return structureOf(key).parts.every((part) => evaluate(part, POINTS[0]));
}

/** Whether two expressions, points, intervals, sets or relations have the same values in the same places. */
export function sameMaths(answer: string, key: string): boolean {
  // "x = 3" answers as "3" does, unless both are equations.
  const bothEquations = answer.includes("=") && key.includes("=");
  const [given, wanted] = [answer, key].map((text) =>
    structureOf(bothEquations ? text : text.replace(/\b[a-z] ?= ?/gi, "").replace(/^[^<>]*=/, "")),
  );
  if (given.frame !== wanted.frame || given.parts.length !== wanted.parts.length) return false;
  if (wanted.ordered) return wanted.parts.every((part, i) => sameValue(given.parts[i], part));
  const covers = (some: string[], all: string[]) => all.every((a) => some.some((b) => sameValue(a, b)));
  return covers(given.parts, wanted.parts) && covers(wanted.parts, given.parts);
}
