/** Finds the numbers in a sentence, written in digits, in words or as arithmetic. */
import { valueOf } from "./maths";
import { withPlainSigns } from "./notation";
import { plain } from "./plain";

const UNITS =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const PARTS = "half third quarter fifth sixth seventh eighth ninth tenth".split(" ");
const SCALES: Record<string, number> = { dozen: 12, hundred: 100, thousand: 1e3, million: 1e6, billion: 1e9 };

const SMALL = new RegExp(
  `\\b(?:(${TENS.join("|")})(?:[- ](${UNITS.slice(1, 10).join("|")}))?|(${UNITS.join("|")}))\\b`,
  "gi",
);
const PART = new RegExp(
  `\\b(?:(\\d+) and )?(an?|\\d)[- ](${PARTS.join("|")}|fourth)s?\\b(?![- ]grade)`,
  "gi",
);
const NUMERAL = /^-?(?:\d*\.)?\d+(?:e[-+]?\d+)?$/i;
/** A run of digits, signs, LaTeX commands and lone letters. */
const STRETCH =
  /(?:\\[a-z]+(?:\[\d\])?|\b(?:sqrt|pi)\b|(?:\d*\.)?\d+(?:e[-+]?\d+)?|(?<=\d)(?: ?:(?=\d)|\.(?=\\[a-z]))|!(?= ?[*/)}])|[-+*/^(){}√π∞± ]|(?<![\p{L}'])\p{L}(?![\p{L}']|\.\p{L}))+/giu;

/** A number in a sentence. Its value is undefined for mathematics that is no number, such as "2x + 1". */
export interface Quantity {
  value: number | undefined;
  text: string;
  before: string;
  /** The text up to the next quantity. */
  after: string;
}

/** Writes "minus twenty-one", "two and a half" and "1.2 million" in digits, except for the scale `kept`. */
export function inDigits(text: string, kept?: string): string {
  let digits = text
    .replace(SMALL, (_, tens, unit = "zero", alone) => {
      const units = UNITS.indexOf((alone ?? unit).toLowerCase());
      return String(alone ? units : 20 + 10 * TENS.indexOf(tens.toLowerCase()) + units);
    })
    .replace(/(\d) point ((?:\d+ )*\d+)/gi, (_, whole, rest) => `${whole}.${rest.replaceAll(" ", "")}`)
    .replace(/\bhalf a (?=dozen|million)/gi, "0.5 ")
    .replace(/^half\W*$/i, "1/2")
    .replace(PART, (_, whole, count, part) => {
      const below = PARTS.indexOf(part.toLowerCase().replace("fourth", "quarter")) + 2;
      const above = Number(count) || 1;
      return whole ? String(Number(whole) + above / below) : `${above}/${below}`;
    });
  for (const [word, size] of Object.entries(SCALES).filter(([word]) => word !== kept)) {
    const scaled = new RegExp(`(\\d*\\.?\\d+|\\ba) ${word}\\b(?:,? (?:and )?(\\d+)\\b)?`, "gi");
    digits = digits.replace(scaled, (_, many, rest = 0) =>
      String(Number(((/a/i.test(many) ? 1 : many) * size + Number(rest)).toPrecision(15))),
    );
  }
  return digits
    .replace(
      /(?<=\d) (plus|minus|times|divided by) (?=\d)/gi,
      (_, word) => ` ${"+-*/"["pmtd".indexOf(word[0].toLowerCase())]} `,
    )
    .replace(/\b(?:negative|minus) (?=\.?\d|\\frac)/gi, "-")
    .replace(/([\d.]+)(?: degrees?| ?[CF])? below 0\b/gi, "-$1");
}

/** Takes out currency, units of one letter and the separators of thousands. */
export function standardise(span: string): string {
  return withPlainSigns(span)
    .replace(/(?<![\d.,])\d{1,3}(?:(?:,\d\d)*(?:,\d{3})+|(?: \d{3})+(?!\/))(?!\d)/g, (all) =>
      all.replace(/\D/g, ""),
    )
    .replace(/(?<=\d) ?x ?(?=\d)/g, " * ")
    .replace(/(?<=\d)[kM]\b/g, (scale) => (scale === "k" ? " thousand" : " million"))
    .replace(/(?<=\p{L}{2}|\d ?m) ?\^\{?[23]\}?/gu, "")
    .replace(/(?<=\d) ?[mgshlLpVWJKNCF](?: ?\/ ?[a-z]+)?\b(?! ?[-+*^] ?\w)/g, " units")
    .replace(/(\d) (\p{L}+) ([-+]) (?=[\d.]+ \2)/gu, "$1 $3 ");
}

/** A stretch without the words, dashes and brackets of the prose around it. */
function trimmed(stretch: string): string {
  let text = stretch.trim().replace(/^\p{L} (?=-?\d)|^- (?=.)|(?: +[aAI]|[-/( ])+$/gu, "");
  const count = (sign: string) => text.split(sign).length;
  if (count("(") > count(")")) text = text.replace(/^\(| ?\([^()]*$/, "");
  if (count(")") > count("(")) text = text.replace(/^\)|\)$/, "");
  if (count("}") > count("{")) text = text.replace(/\}$/, "");
  return text.trim();
}

/** The quantities of a text that `standardise` and `inDigits` have rewritten. */
export function quantitiesIn(text: string): Quantity[] {
  // "5-6" is a range, "3 5-cent coins" are two numbers, and the hyphen of "mid-20s" is no sign.
  const spaced = text
    .replace(/(?<![-+*/^({\d.] ?)([\d.]+)-(?=[\d.]+(?![\d.]| ?[-+*/^)}]))/g, "$1 to ")
    .replace(/(?<=\d) (?=\d+(?![\d/]))/g, ", ")
    .replace(/(?<=\p{L}{2})-(?=\d)/gu, " ");
  // The digits of "CO2" belong to its name.
  const stretches = [...spaced.matchAll(STRETCH)].filter(
    ({ 0: stretch, index }) =>
      /[\dπ∞]|\\(?:pi|infty)/.test(stretch) && !/^\p{L}\d/u.test(spaced.slice(Math.max(0, index - 1))),
  );
  return stretches.map(({ 0: stretch, index }, i) => {
    const [before, after] = [
      spaced.slice(0, index),
      spaced.slice(index + stretch.length, stretches[i + 1]?.index),
    ];
    const text = trimmed(before ? stretch : stretch.replace(/^- /, "-"));
    const value = NUMERAL.test(text) ? Number(text) : /^[*/^]|^\+ /.test(text) ? undefined : valueOf(text);
    return { value: Number.isFinite(value) ? value : undefined, text, before, after };
  });
}

/** The value of a text that is one number and nothing else, such as "$1,200.00" or "3/4". */
export function parseNumber(text: string): number | undefined {
  const bare = standardise(plain(text)).trim().replace(/ ?%$/, "");
  const [, digits, scale] = /^(.*?)( (?:hundred|thousand|million|billion))?$/.exec(bare) ?? [];
  if (NUMERAL.test(digits) && !/\d[kM]\b/.test(text)) return Number(scale ? inDigits(bare) : digits);
  const isFraction = /^-?(?:\d+ )?[\d.]+ ?\/ ?[\d.]+$|^-?\d* ?\\frac ?\{-?[\d.]+\}\{[\d.]+\}$/.test(bare);
  return isFraction || /^-?[\d.]+ ?\* ?10\^\{?[-+]?\d+\}?$/.test(bare) ? valueOf(bare) : undefined;
}
