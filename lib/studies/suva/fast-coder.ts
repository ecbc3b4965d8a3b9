/** Codes a sentence by the codebook's phrases. */
import { type Code, NONE, rejected } from "./codebook";
import { literally, plainText } from "./sentences";

const WILDCARDS: Record<string, string> = {
  "#": String.raw`\$?\d[\d,.]*`,
  "...": String.raw`(?:[^\s,;]+ ){0,4}?`,
};

function patternOf(phrase: string): RegExp {
  const words = phrase.replace(/’/g, "'").split(/\s+/);
  const source = words.map((word) => {
    if (word === "...") return WILDCARDS[word];
    return `${
      word === "#"
        ? WILDCARDS[word]
        : word
            .split("*")
            .map(literally)
            .join(String.raw`\p{L}*`)
    } `;
  });
  return new RegExp(String.raw`(?<![\p{L}\d])${source.join("").trimEnd()}(?![\p{L}\d])`, "giu");
}

const CLAUSE_END = /[,;:]|\b(?:but|because|since|although|though|while|whereas|so|and (?=I\b))/gi;
const NEGATOR =
  /\b(?:not(?! (?:only|just))|no|never|neither|nor|without|cannot|regardless of|rather than|instead of|ignor\w+|avoid\w*)\b|n't\b/gi;
const DISMISSAL =
  /^(?: \S+){0,3}? (?:(?:does|do|should)(?: not|n't) (?:\w+ )?(?:matter|concern|count)|(?:is|are)(?: not|n't) (?:\w+ )?(?:important|relevant|my|a (?:concern|priority|factor))|(?:is|are) (?:irrelevant|unimportant))/i;

/** Whether the clause round a phrase turns it down. Two negations cancel. */
function isNegated(sentence: string, from: number, to: number): boolean {
  const before = sentence.slice(0, from).split(CLAUSE_END).at(-1)!;
  const negations = (before.match(NEGATOR)?.length ?? 0) + Number(DISMISSAL.test(sentence.slice(to)));
  return negations % 2 === 1;
}

/**
 * One label for a sentence: a value that it appeals to, else one that it rejects, else a kind of understanding.
 * Of overlapping phrases the longest counts, so "not fair" can be listed as an appeal to fairness. Among the
 * codes of one rank, that with most phrases wins, and then the one listed first.
 */
export function fastCoder(codebook: readonly Code[]): (sentence: string) => string {
  const patterns = codebook.flatMap((code) =>
    code.phrases.map((phrase) => ({ code, pattern: patternOf(phrase) })),
  );
  return (written) => {
    const sentence = plainText(written).replace(/\s+/g, " ");
    const found = patterns.flatMap(({ code, pattern }) =>
      [...sentence.matchAll(pattern)].map(({ index, 0: match }) => ({
        code,
        from: index,
        to: index + match.length,
      })),
    );
    const values = found.filter(({ code }) => code.kind === "value");
    const inside = (a: (typeof found)[number], b: typeof a) =>
      b.from <= a.from && a.to <= b.to && b.to - b.from > a.to - a.from;
    const whole = values.filter((match) => !values.some((other) => inside(match, other)));
    const [denied, affirmed] = [true, false].map((negated) =>
      whole.filter(({ from, to }) => isNegated(sentence, from, to) === negated).map(({ code }) => code.code),
    );
    const understood = found.filter(({ code }) => code.kind === "understanding").map(({ code }) => code.code);
    // A kind of understanding often names another ("I get more than you"), so there only the order counts.
    return commonest(affirmed) ?? commonest(denied.map(rejected)) ?? understood[0] ?? NONE;
  };
}

function commonest(labels: string[]): string | undefined {
  const count = (label: string) => labels.filter((other) => other === label).length;
  return [...labels].sort((a, b) => count(b) - count(a))[0];
}
